"""Which files every clone has. Only these may decide what a tracked file holds."""

from __future__ import annotations

import os
from collections.abc import Collection

from recall import files
from recall.errors import RecallError
from recall.git.repo import Repo

_PLAIN_INDEX = b"DIRC\0\0\0\2"
_NAME_LENGTH = 0xFFF


class Tracking:
    """Answers from git's index, or from `staged`, the names in a commit that is being made.

    Starting git costs a tenth of a compile, so the index's bytes answer wherever they can.
    """

    def __init__(self, repo: Repo, staged: Collection[str] | None = None) -> None:
        self._repo = repo
        self._names = staged
        self._index = _plain_index(repo) if staged is None else None
        self._rules: dict[str, str] = {}

    def has(self, name: str) -> bool:
        if self._index is None:
            return name in self._listed()
        entry = os.fsencode(name)
        at = self._index.find(entry + b"\0")
        while at >= 0:
            # An entry's name follows two bytes that end in its length.
            if int.from_bytes(self._index[at - 2 : at]) & _NAME_LENGTH == len(entry):
                return True
            at = self._index.find(entry + b"\0", at + 1)
        return False

    def holding(self, part: str) -> list[str]:
        """The tracked names that hold `part`."""
        if self._index is not None and os.fsencode(part) not in self._index:
            return []
        return sorted(name for name in self._listed() if part in name)

    def ignores(self, name: str) -> bool:
        """Whether `git add` would leave this file out."""
        return not self.has(name) and bool(self._rule_file(name))

    def every_clone_ignores(self, name: str) -> bool:
        """As `ignores`, but by the repo's `.gitignore` files, and not by anyone's own settings."""
        source = "" if self.has(name) else self._rule_file(name)
        return not os.path.isabs(source) and source.rpartition("/")[2] == ".gitignore"

    def _listed(self) -> Collection[str]:
        if self._names is None:
            self._names = set(self._git("ls-files", "-z"))
        return self._names

    def _rule_file(self, name: str) -> str:
        """The file whose rule makes git ignore `name`, or nothing."""
        if name not in self._rules:
            options = ("--no-index", "--verbose", "--stdin", "-z")
            found = self._git("check-ignore", *options, stdin=os.fsencode(f"./{name}\0"))
            self._rules[name] = found[0] if found and not found[2].startswith("!") else ""
        return self._rules[name]

    def _git(self, *args: str, stdin: bytes = b"") -> list[str]:
        from recall.git import run

        try:
            return run.names(run.git(self._repo.top, *args, stdin=stdin, allow=(0, 1)))
        except run.GitFailed:
            return []  # As for a name behind a link. Compiling must work without git, too.


def _plain_index(repo: Repo) -> bytes | None:
    """The index, if it spells out every name: not so when compressed, split or sparse."""
    try:
        data = files.read(os.path.join(repo.git_dir, "index"))
        split = any(name.startswith("sharedindex.") for name in os.listdir(repo.git_dir))
    except (RecallError, OSError):
        return None
    if data is None:
        return b""
    return data if data.startswith(_PLAIN_INDEX) and not split else None
