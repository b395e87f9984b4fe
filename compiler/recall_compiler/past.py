"""A block's earlier versions: the one that recall last wrote here, and those that git has."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from recall import files, locations
from recall.errors import RecallError
from recall.git import ancestry, queries
from recall.git.branch import CommitTree
from recall.git.repo import Repo
from recall.git.run import GitFailed
from recall.instructions import markers
from recall_compiler.core import block, conflict, reading
from recall_compiler.origins import LastWrite
from recall_compiler.tree import resolve

NOW, WRITTEN, BASE = "now", "written", "base"
"""Versions that are no commit: today's, recall's last, and the base of a conflict."""
_RECENT_COMMITS = 50


class Change(NamedTuple):
    """The version that made a change, and the first of those just before it."""

    version: str
    before: str


def tree_of(top: str, commit: str, *within: str) -> CommitTree:
    """A commit's files, with claims under their usual names even if their folder is a link."""
    tree = CommitTree(top, commit, *within)
    for folder in (locations.PROJECT_VAULT, locations.PROJECT_FACTS):
        if tree.link(folder) and (real := resolve(tree, folder)):
            tree.graft(folder, CommitTree(top, commit, real), real)
    return tree


class BlockPast:
    """The versions of the block in the file `name`. Where git fails, there are none."""

    def __init__(self, repo: Repo, name: str, now: list[str], last: LastWrite) -> None:
        self.repo, self.name, self.last = repo, name, last
        self._trees: dict[str, CommitTree] = {}
        self._blocks: dict[str, list[str] | None] = {NOW: now}
        self._graph: dict[str, list[str]] = {}

    def changes(self, was: Callable[[str], object], claim: str) -> Iterator[Change | None]:
        """Where `was`, true of the versions before, stopped being true. None for a cut history.

        The search ends where the file `claim` begins. A merge that only took one side's block
        changes nothing: the search goes on in that side.
        """
        pending, seen = [NOW], {NOW, WRITTEN, BASE}
        try:
            while pending:
                version = pending.pop()
                if version != NOW and not self.tree(version).has(claim):
                    continue
                if version in self._cut:
                    yield None
                before = self._before(version) if self.block(version) is not None else []
                others = [earlier for earlier in before if not was(earlier)]
                # Either side of a conflict lacks lines that only the other ever had.
                lone_conflict = len(before) == 1 and reading.sides(self.block(version) or [])[1:]
                if before and not others and not lone_conflict:
                    yield Change(version, before[0])
                pending += [earlier for earlier in others if earlier not in seen]
                seen.update(others)
        except GitFailed:
            if self._trees:  # Else git does not work here at all.
                yield None

    def block(self, version: str) -> list[str] | None:
        """Its lines, or None if there was no block. Raises if a partial clone lacks the file."""
        if version not in self._blocks:
            tree = self.tree(version)
            data = tree.read(self.name)
            if data is None and tree.has(self.name):
                raise GitFailed(f"this clone lacks {self.name} of {version}; fetch it")
            self._blocks[version] = self._lines(data)
        return self._blocks[version]

    def tree(self, commit: str) -> CommitTree:
        """The file and the vault."""
        if commit not in self._trees:
            self._trees[commit] = tree_of(self.repo.top, commit, self.name, locations.PROJECT_VAULT)
        return self._trees[commit]

    def _before(self, version: str) -> list[str]:
        return self._before_now if version == NOW else self._graph.get(version, [])

    @cached_property
    def _before_now(self) -> list[str]:
        top, incoming = self.repo.top, ancestry.incoming(self.repo)
        head = ancestry.head(self.repo)
        committed = self.block(head) if head else None
        staged = queries.staged(top, f":(literal){self.name}")
        base = [blob for _, _, blob, stage in staged if stage == "1"]
        is_own = not (incoming or base) and committed != self._blocks[NOW]
        if is_own and self.name in self.last.blocks and committed == self._at_last_write(head):
            return [WRITTEN]
        before = []
        for commit in filter(None, [head, *incoming]):
            found = ancestry.of_file(top, commit, self.name, _RECENT_COMMITS)
            self._graph |= found
            before.append(next(iter(found), commit))
        if base:
            self._blocks[BASE] = self._lines(queries.blobs(top, base).get(base[0]))
        return before + [BASE] * len(base)

    def _at_last_write(self, head: str) -> list[str] | None:
        then = self.last.head
        if then != head:
            then = then and ancestry.commit_id(self.repo.top, then)
        return self.block(then) if then else None

    @cached_property
    def _cut(self) -> set[str]:
        return ancestry.cut_at(self.repo)

    def _lines(self, data: bytes | None) -> list[str] | None:
        try:
            text = conflict.joined(files.decode(data, self.name))
            span = markers.find(text, self.name)
        except RecallError:
            return None
        return block.inner_lines(text, span) if span else None
