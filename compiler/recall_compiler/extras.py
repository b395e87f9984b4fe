"""The generated files that hold no block: agents' settings, and our list of unusual targets."""

import os
from collections.abc import Collection, Iterator, Sequence

from recall.errors import RecallError
from recall.finding import Finding
from recall.instructions.agent import Agent
from recall_compiler import targets
from recall_compiler.targets import Choice
from recall_compiler.tree import Tree, resolve

Extra = tuple[str, bytes | None, bytes | None, list[Finding]]
"""A file's name, its old and new bytes, and warnings."""


def plan(
    tree: Tree, choice: Choice, known: Sequence[Agent], homes: Collection[str], *, active: bool
) -> Iterator[Extra]:
    """`active` says that there are rules; without any, none of these files is needed."""
    name = targets.LIST_FILE
    text = targets.listing(choice, known, homes) if active else None
    usable, old = _read(tree, name)
    if usable:
        new = None if text is None else text.encode()
        yield name, old, old if _lf(old) == new else new, []
    for agent in known:
        if agent.loader:
            yield _loader(tree, agent, *agent.loader, active and agent in choice.everyone)


def _loader(tree: Tree, agent: Agent, name: str, text: str, wanted: bool) -> Extra:
    """The file is ours only while it holds exactly our text. The user's is never edited."""
    usable, old = _read(tree, name)
    if usable and _lf(old) in (None, text.encode()):
        return name, old, (old or text.encode()) if wanted else None, []
    lines = (old or b"").split(b"\n")
    if not wanted or any(agent.project_file.encode() in line.partition(b"#")[0] for line in lines):
        return name, old, old, []
    message = f"{agent.name} will not load {agent.project_file}; add `{text.splitlines()[-1]}` here"
    return name, old, old, [Finding(os.path.join(tree.top, name), 1, "not-loaded", message)]


def _read(tree: Tree, name: str) -> tuple[bool, bytes | None]:
    """Whether a plain file is or can be at `name`, and its bytes."""
    try:
        return (True, tree.read(name)) if resolve(tree, name) == name else (False, None)
    except RecallError:
        return False, None


def _lf(data: bytes | None) -> bytes | None:
    return data and data.replace(b"\r\n", b"\n")
