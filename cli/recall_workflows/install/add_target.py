"""Adding an agent to a project's `targets`."""

import re
from collections.abc import Sequence
from contextlib import suppress

from recall import config, files
from recall.git.repo import Repo
from recall.instructions.agent import Agent
from recall_adapters import agents
from recall_adapters.settings import toml_edit
from recall_compiler import targets
from recall_compiler.rewrite import Target
from recall_compiler.tree import WorkTree, resolve


def target_edits(repo: Repo, chosen: Sequence[Agent]) -> dict[str, Target]:
    """By name, the change to the project's config for each agent that needs one, in turn."""
    edits: dict[str, Target] = {}
    for agent in chosen:
        tree = WorkTree(repo.top, {edit.name: edit.new or b"" for edit in edits.values()})
        if edit := _target_edit(tree, agent):
            edits[agent.name] = edit
    return edits


def _target_edit(tree: WorkTree, agent: Agent) -> Target | None:
    known = agents.targetable()
    settings = targets.settings(tree)
    chosen = targets.configured(settings, known).everyone
    reader = next((reader for reader in known if reader.name == agent.name), None)
    if reader is None or reader in chosen:
        return None
    shares_a_file = targets.has_one_usual_file(reader) and reader.project_file in (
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
    """A new setting goes below the comment that shows its default, or else at the top."""
    if not settings.is_set("targets"):
        newline = "\r\n" if "\r\n" in text else "\n"
        line = f"targets = {toml_edit.written([*settings.get('targets'), *added])}"
        if shown := re.search(r"(?m)^# targets = [^\r\n]*", text.partition("\n[")[0]):
            return text[: shown.end()] + newline + line + text[shown.end() :]
        return line + newline + text
    if document := toml_edit.editable(text):
        with suppress(ValueError):  # A list of [[targets]] tables takes no string.
            document["targets"].extend(added)
            return toml_edit.dumped(document, text)
    items = toml_edit.written(added)[1:-1]
    raise settings.fault("targets", f"cannot edit `targets` as it is written; add {items} to it")
