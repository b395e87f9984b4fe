"""Adding an agent to a project's `targets`."""

from __future__ import annotations

import json
import re

from recall import config, files
from recall.errors import BadFile
from recall.git.repo import Repo
from recall.instructions.agent import Agent
from recall_adapters import readers
from recall_compiler import targets
from recall_compiler.rewrite import Target
from recall_compiler.tree import WorkTree, resolve

_LIST_START = r"""(?m)^[ \t]*["']?targets["']?[ \t]*=[ \t]*\["""


def target_edit(repo: Repo, agent: Agent) -> Target | None:
    """The change to the project's config that makes `agent` a target; None if it needs none."""
    tree, known = WorkTree(repo.top), readers.every()
    settings = targets.settings(tree)
    chosen = targets.configured(settings, known).everyone
    reader = next((reader for reader in known if reader.name == agent.name), None)
    if reader is None or reader in chosen:
        return None
    shares_a_file = reader.project_file in targets.USUAL and reader.project_file in (
        r.project_file for r in chosen
    )
    if shares_a_file and not reader.loader:
        return None
    name = resolve(tree, targets.SETTINGS_FILE) or targets.SETTINGS_FILE
    old = tree.read(name)
    text = files.decode(old, settings.path)
    entries = settings.get("targets")
    # Folders alone stand for the usual files too.
    implied = targets.USUAL if entries and not any(isinstance(e, str) for e in entries) else ()
    new = _with_entries(text, settings, [*implied, agent.name])
    return Target(name, old, files.encode(new, like=old))


def _with_entries(text: str, settings: config.Config, added: list[str]) -> str:
    """Every other byte stays. Each edit is parsed again, as a `]` may be part of a string."""
    wanted = [*settings.get("targets"), *added]
    if not settings.is_set("targets"):
        newline = "\r\n" if "\r\n" in text else "\n"
        line = f"targets = {json.dumps(wanted)}"
        if shown := re.search(r"(?m)^# targets = [^\r\n]*", text.partition("\n[")[0]):
            return text[: shown.end()] + newline + line + text[shown.end() :]
        return line + newline + text
    start, items = re.search(_LIST_START, text), json.dumps(added)[1:-1]
    for end in re.finditer(r"\s*\]", text) if start else ():
        for lead in ("", " ", ", ", "\n", "\n, ") if start and end.start() >= start.end() else ():
            if not lead and text[end.start() - 1] != "[":
                continue
            edited = text[: end.start()] + lead + items + text[end.start() :]
            if _entries(edited) == wanted:
                return edited
    raise settings.fault("targets", f"cannot edit `targets` as it is written; add {items} to it")


def _entries(text: str) -> object:
    try:
        return config.Config("", config.PROJECT, data=text.encode()).get("targets")
    except BadFile:
        return None
