"""Making room in the block for adopted rules, so that no agent gets less than it did."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence

from recall import files, locations
from recall.config import Config
from recall.errors import BadFile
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
    """New values for the budgets that `claims` outgrow. One that the user has set stands."""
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
    """Add the budgets to the config file, and change no line of it."""
    old = files.read(config.path)
    text = files.decode(old, config.path)
    ending = "\r\n" if "\r\n" in text else "\n"
    table = re.search(r"(?m)^[ \t]*\[budget\].*\n", text)
    at = table.end() if table else 0
    prefix = "" if table else "budget."
    added = "".join(f"{prefix}{name} = {size}{ending}" for name, size in raised.items())
    new = files.encode(text[:at] + added + text[at:], like=old)
    try:
        Config(config.path, config.vault, data=new).check()
    except BadFile:
        wanted = ", ".join(f"`budget.{name}` to {size}" for name, size in raised.items())
        raise config.fault("budget", f"the imported rules need more room; set {wanted}") from None
    files.replace(config.path, old, new)
