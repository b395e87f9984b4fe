"""Raise the block's budgets, so that imported rules are not condensed."""

import sys
from collections.abc import Mapping

from recall import files, locations
from recall.config import Config
from recall.git.repo import Repo
from recall.vault.claim import GLOBAL
from recall.vault.layers import Layer
from recall_compiler.core import budget, render
from recall_compiler.plan import Plan

_STEP = 1000
_SPARE = 1.2


def settings(repo: Repo | None, layer: Layer) -> Config:
    if repo is None or layer.name == GLOBAL:
        return locations.personal_config()
    return locations.project_config(repo)


def needed(config: Config, plan: Plan | None) -> dict[str, int]:
    """New values for the budgets that a block outgrows. One that the user has set is kept."""
    raised: dict[str, int] = {}
    for section in plan.blocks if plan else ():
        whole = budget.fit(section.name, [entry.claim for entry in section.entries], sys.maxsize)
        if whole.used > config.get(key := f"budget.{section.name}") and not config.is_set(key):
            size = (int(whole.used * _SPARE) // _STEP + 1) * _STEP
            raised[section.name] = max(size, raised.get(section.name, 0))
    return raised


def condensed(config: Config, plan: Plan | None) -> set[str]:
    """The ids of the rules that a budget which the user has set leaves no room to state whole."""
    return {
        entry.claim.id
        for section in (plan.blocks if plan else ())
        if config.is_set(key := f"budget.{section.name}") or section.budget != config.get(key)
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
