"""Which files every clone has. Only these may decide what a tracked file holds."""

import os
from collections.abc import Collection
from functools import cached_property

from recall.git import queries
from recall.git.repo import Repo
from recall.git.run import GitFailed


class Tracking:
    """Answers from git's index, or from `staged`, the names in a commit that is being made.

    Where git fails, nothing is tracked or ignored: compiling must work without git, too.
    """

    def __init__(self, repo: Repo, staged: Collection[str] | None = None) -> None:
        self._top, self._staged = repo.top, staged
        self._sparse = os.path.join(repo.git_dir, "info", "sparse-checkout")
        self._rules: dict[str, str] = {}

    def has(self, name: str) -> bool:
        return name in self._names

    def holding(self, part: str) -> list[str]:
        """The tracked names that hold `part`."""
        return sorted(name for name in self._names if part in name)

    def leaves_out(self, folder: str) -> bool:
        """Whether a sparse checkout keeps some file of `folder` off this disk."""
        if self._staged is not None or not os.path.exists(self._sparse):
            return False
        try:
            skipped = queries.skipped(self._top, folder)
        except GitFailed:
            return False
        return not all(os.path.lexists(os.path.join(self._top, name)) for name in skipped)

    def ignores(self, name: str) -> bool:
        """Whether `git add` would leave this file out."""
        return not self.has(name) and bool(self._rule_file(name))

    def every_clone_ignores(self, name: str) -> bool:
        """As `ignores`, but by the repo's `.gitignore` files, and not by anyone's own settings."""
        source = "" if self.has(name) else self._rule_file(name)
        return not os.path.isabs(source) and source.rpartition("/")[2] == ".gitignore"

    @cached_property
    def _names(self) -> Collection[str]:
        try:
            return set(queries.tracked(self._top)) if self._staged is None else self._staged
        except GitFailed:
            return ()

    def _rule_file(self, name: str) -> str:
        """The file whose rule makes git ignore `name`, or nothing."""
        if name not in self._rules:
            try:
                self._rules[name] = queries.ignore_rules(self._top, [name]).get(name, "")
            except GitFailed:
                self._rules[name] = ""  # As for a name behind a link.
        return self._rules[name]
