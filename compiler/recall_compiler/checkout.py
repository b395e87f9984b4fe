"""Work trees that lack files which other clones have: sparse checkouts, and submodules."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from recall import limits
from recall.errors import StorageError
from recall.finding import Finding
from recall.git.tracked import Tracking
from recall.locations import PROJECT_FACTS, PROJECT_VAULT
from recall_compiler.tree import Tree, resolve

if TYPE_CHECKING:
    from recall.git.staged import StagedTree

_INIT = "git submodule update --init"


class WholeTree:
    """A sparse work tree, with what it leaves out read from git's index."""

    def __init__(self, tree: Tree, tracking: Tracking) -> None:
        self.top, self._tree, self._tracking = tree.top, tree, tracking

    def read(self, name: str, limit: int = limits.INSTRUCTION_BYTES) -> bytes | None:
        if name not in self._tracking.left_out(name):
            return self._tree.read(name, limit)
        try:
            return self._index.read(name, limit)
        except StorageError:
            command = self._tracking.checking_out(name)
            raise StorageError(f"this partial clone lacks {name}; run `{command}`") from None

    def link(self, name: str) -> str | None:
        is_left_out = self._tracking.has(name) and self._tracking.left_out(name)
        try:
            return (self._index if is_left_out else self._tree).link(name)
        except StorageError:
            return None  # Reading it says what is wrong.

    def under(self, folder: str) -> list[str]:
        return self._tree.under(folder) + self._tracking.left_out(folder)

    @cached_property
    def _index(self) -> "StagedTree":
        from recall.git.staged import StagedTree

        return StagedTree(self._tracking.repo)


def missing_claims(tree: Tree, tracking: Tracking) -> list[Finding]:
    """An error if the vault is not all here, wherever its links lead."""
    for name in (PROJECT_VAULT, PROJECT_FACTS):
        real = resolve(tree, name) or name
        if tracking.left_out(real):
            cause = "a sparse checkout leaves out some of its files"
            fix = tracking.checking_out(real)
        elif submodule := tracking.missing_submodule(real):
            cause, fix = f"the submodule {submodule} is not checked out", _INIT
        else:
            continue
        return [_error(tree, name, f"{cause}, so rules are missing here; run `{fix}`")]
    return []


def unwritable(tree: Tree, tracking: Tracking, changed: Iterable[str]) -> Iterator[Finding]:
    """An error for each file that has to change, but is not checked out."""
    for name in filter(tracking.left_out, changed):
        cause = "its block has to change, but a sparse checkout leaves it out"
        yield _error(tree, name, f"{cause}; run `{tracking.checking_out(name)}`")


def of_other_projects(tree: Tree, tracking: Tracking, names: Iterable[str]) -> dict[str, Finding]:
    """The files whose blocks hold a submodule's own rules, or may, each with a warning."""
    found, ours = {}, resolve(tree, PROJECT_FACTS)
    for name in names:
        if not (submodule := tracking.submodule_of(name)):
            continue
        facts = f"{submodule}/{PROJECT_FACTS}"
        if tracking.missing_submodule(name):
            message = f"the submodule {submodule} is not checked out; run `{_INIT}`"
        elif facts != ours and os.path.isdir(os.path.join(tree.top, facts)):
            message = f"the submodule {submodule} has rules of its own; take it out of `targets`"
        else:
            continue
        path = os.path.join(tree.top, name)
        found[name] = Finding(path, 1, "in-submodule", f"not compiled, as {message}")
    return found


def _error(tree: Tree, name: str, message: str) -> Finding:
    return Finding(os.path.join(tree.top, name), 1, "not-checked-out", message, error=True)
