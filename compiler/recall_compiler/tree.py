"""The files of a repo as the planner sees them: in the work tree, or in git's index."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Protocol

from recall import files, limits, paths

_MAX_LINKS = 40


class Links(Protocol):
    """A name is relative to `top`, with `/` between its parts."""

    top: str

    def link(self, name: str) -> str | None:
        """Where a symbolic link points, as written; None for anything else."""


class Tree(Links, Protocol):
    def read(self, name: str, limit: int = ...) -> bytes | None:
        """The bytes of a regular file, or None if there is none. `name` holds no link."""

    def under(self, folder: str) -> list[str]:
        """The files and links at any depth below `folder`, which holds no link."""


class WorkTree:
    """`edited` has bytes that stand in for those on disk."""

    def __init__(self, top: str, edited: Mapping[str, bytes] | None = None) -> None:
        self.top, self._edited = top, edited or {}

    def read(self, name: str, limit: int = limits.INSTRUCTION_BYTES) -> bytes | None:
        if name in self._edited:
            return self._edited[name]
        return files.read(os.path.join(self.top, name), limit=limit)

    def link(self, name: str) -> str | None:
        try:
            return os.readlink(os.path.join(self.top, name))
        except (OSError, ValueError):
            return None

    def under(self, folder: str) -> list[str]:
        start = os.path.join(self.top, *folder.split("/"))
        return [
            folder + os.path.join(parent, name).removeprefix(start).replace(os.sep, "/")
            for parent, _, names in os.walk(start)
            for name in names
        ]


def resolve(tree: Links, name: str) -> str | None:
    """`name` with every link followed; None if it leaves the tree, enters `.git` or loops."""
    done: list[str] = []
    pending = name.split("/")[::-1]
    links = 0
    while pending:
        part = pending.pop()
        if part in ("", "."):
            continue
        if part == ".." and done:
            done.pop()
            continue
        # Windows ignores a name's trailing dots and spaces, and knows `.git` as `git~1` too.
        if part == ".." or part.lower().rstrip(". ") in (".git", "git~1") or "\0" in part:
            return None
        if os.path.splitdrive(part)[0]:  # Joined to a folder, `C:x` would take its place.
            return None
        target = tree.link("/".join([*done, part]))
        if target is None:
            done.append(part)
            continue
        links += 1
        if links > _MAX_LINKS or (os.path.isabs(target) and not paths.inside(target, tree.top)):
            return None
        if os.path.isabs(target):
            done, target = [], target[len(tree.top) :]
        pending += target.replace(os.sep, "/").split("/")[::-1]
    return "/".join(done) or None
