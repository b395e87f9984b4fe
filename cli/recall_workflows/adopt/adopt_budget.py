"""Raise the block's budgets, so that imported rules are not condensed."""

import sys
from collections.abc import Mapping, Sequence

from recall import files, locations
from recall.config import Config
from recall.git.repo import Repo
from recall.vault.claim import GLOBAL, Claim
from recall.vault.layers import Layer
from recall_compiler.core import block, render

_STEP = 1000
_SPARE = 1.2


def settings(repo: Repo | None, layer: Layer) -> Config:
    if repo is None or layer.name == GLOBAL:
        return locations.personal_config()
    return locations.project_config(repo)


def needed(config: Config, claims: Sequence[Claim]) -> dict[str, int]:
    """New values for the budgets that `claims` outgrow. One that the user has set is kept."""
    unlimited = block.lay_out(claims, dict.fromkeys(render.LABELS, sys.maxsize), "")
    return {
        section.name: (int(section.used * _SPARE) // _STEP + 1) * _STEP
        for section in unlimited.sections
        if section.used > config.get(key := f"budget.{section.name}") and not config.is_set(key)
    }


def condensed(config: Config, raised: Mapping[str, int], claims: Sequence[Claim]) -> set[str]:
    """The ids of the rules that the block has no room to state whole."""
    budgets = {name: raised.get(name, config.get(f"budget.{name}")) for name in render.LABELS}
    return {
        entry.claim.id
        for section in block.lay_out(claims, budgets, "").sections
        for entry in section.entries
        if entry.level not in (render.FULL, render.STATEMENT)
    }


def write(config: Config, raised: Mapping[str, int]) -> None:
    """Add the budgets to the config file. Its comments, order and line ends stay."""
    import tomlkit

    old = files.read(config.path)
    text = files.decode(old, config.path)
    # tomlkit ends each line that it adds with LF.
    ending = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    document = tomlkit.parse(text.replace(ending, "\n"))
    for name, size in raised.items():
        if "budget" in document:
            document["budget"][name] = size
        else:  # A `[budget]` header would capture the settings that the user adds below it.
            document.append(tomlkit.key(["budget", name]), size)
    new = tomlkit.dumps(document).replace("\n", ending)
    files.replace(config.path, old, files.encode(new, like=old))
