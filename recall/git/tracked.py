"""Which files every clone has. Only these may decide what a tracked file holds."""

import os
from bisect import bisect_left, bisect_right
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
        self.repo, self.on_disk = repo, staged is None
        self._top, self._staged = repo.top, staged
        patterns = os.path.join(repo.git_dir, "info", "sparse-checkout")
        self.is_sparse = self.on_disk and os.path.exists(patterns)
        self._rules: dict[str, str] = {}

    def has(self, name: str) -> bool:
        return name in self._names

    def holding(self, part: str) -> list[str]:
        """The tracked names that hold `part`."""
        return sorted(name for name in self._names if part in name)

    def left_out(self, name: str) -> list[str]:
        """This file, or those in this folder, if a sparse checkout keeps them off the disk."""
        skipped, folder = self._skipped, f"{name}/"
        found = skipped[bisect_left(skipped, folder) : bisect_left(skipped, f"{name}0")]
        found += skipped[bisect_left(skipped, name) : bisect_right(skipped, name)]
        return [each for each in found if not os.path.lexists(os.path.join(self._top, each))]

    def checking_out(self, name: str) -> str:
        """The command that brings a file or folder which is left out onto the disk."""
        import shlex

        is_file = self.has(name)
        pattern = f"/{name}" if is_file else f"/{name}/**"
        if queries.is_cone(self._top):
            pattern = name.rpartition("/")[0] if is_file else name
        return f"git sparse-checkout add {shlex.quote(pattern)}"

    def submodule_of(self, name: str) -> str:
        """The submodule that holds `name` or is `name`, if any."""
        while name and self._has_submodules:
            if name in self._submodules:
                return name
            name = name.rpartition("/")[0]
        return ""

    def missing_submodule(self, name: str) -> str:
        """A submodule that is not checked out, and that holds `name` or lies within it."""
        if not self._has_submodules:
            return ""
        within = (each for each in sorted(self._submodules) if each.startswith(f"{name}/"))
        found = filter(None, (self.submodule_of(name), *within))
        return next((s for s in found if not os.path.lexists(f"{self._top}/{s}/.git")), "")

    @cached_property
    def _skipped(self) -> list[str]:
        try:
            return sorted(queries.skipped(self._top)) if self.is_sparse else []
        except GitFailed:
            return []

    @cached_property
    def _has_submodules(self) -> bool:
        return os.path.exists(os.path.join(self._top, ".gitmodules"))

    @cached_property
    def _submodules(self) -> set[str]:
        try:
            return {
                name for name, mode, *_ in queries.staged(self._top) if mode == queries.SUBMODULE
            }
        except GitFailed:
            return set()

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
