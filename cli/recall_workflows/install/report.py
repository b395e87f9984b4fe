"""What `install` and `uninstall` report."""

from typing import NamedTuple

CREATE, UPDATE, REMOVE, UNCHANGED = "create", "update", "remove", "unchanged"
MANUAL, TODO = "manual", "todo"
PROJECT_RULES = "project-rules"
"""The part of a step that compiles a project's file for a new target."""


class Step(NamedTuple):
    """What happens to one file, and to which of our `parts` in it.

    A MANUAL step is a file that was left alone because of `reason`; the user may add `line` to it.
    A TODO is something that only the user can do, and `reason` says what.
    """

    agent: str
    action: str
    path: str
    parts: tuple[str, ...]
    reason: str = ""
    line: str = ""


def action(old: bytes | None, new: bytes | None) -> str:
    if old == new:
        return UNCHANGED
    return CREATE if old is None else REMOVE if new is None else UPDATE
