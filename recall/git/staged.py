"""git's index as a read-only tree: what a commit made now would hold.

Names are relative to the repo's top, with `/` between their parts. Bytes are the blobs as
git stores them, so `core.autocrlf` and the work tree have no say.
"""

import hashlib
import os
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from recall import limits
from recall.errors import StorageError
from recall.git import queries, run
from recall.git.repo import Repo

_HASHES = {40: "sha1", 64: "sha256"}


class _StagedFile(NamedTuple):
    mode: str
    blob: str


class StagedTree:
    """One git process lists the index, and one more serves each batch of reads.

    `unmerged` holds the names that a merge left unresolved. They have no content here.
    """

    def __init__(self, repo: Repo) -> None:
        self.top = repo.top
        self.unmerged: set[str] = set()
        self._index_file = _index_being_committed(repo)
        self._entries: dict[str, _StagedFile] = {}
        self._blobs: dict[str, bytes] = {}
        for name, mode, blob, stage in queries.staged(self.top, index_file=self._index_file):
            if stage == "0":
                self._entries[name] = _StagedFile(mode, blob)
            else:
                self.unmerged.add(name)

    def read(self, name: str, limit: int | None = None) -> bytes | None:
        """The bytes of a regular file, or None if the commit would hold none by that name."""
        entry = self._entry(name)
        data = self._content(entry) if entry and entry.mode != queries.LINK else None
        if data and limit and len(data) > limit:
            raise limits.too_large(os.path.join(self.top, name), limit)
        return data

    def link(self, name: str) -> str | None:
        """Where a symbolic link points, as written; None for anything else."""
        entry = self._entry(name)
        return os.fsdecode(self._content(entry)) if entry and entry.mode == queries.LINK else None

    def names(self) -> set[str]:
        return {name for name in self._entries if self._entry(name)}

    def under(self, folder: str) -> list[str]:
        """The files and links at any depth below `folder`."""
        prefix = f"{folder}/"
        return [name for name in self._entries if name.startswith(prefix) and self._entry(name)]

    def in_submodule(self, name: str) -> bool:
        """Whether `name` belongs to another repository, whose content this index does not hold."""
        while name:
            if (entry := self._entries.get(name)) and entry.mode == queries.SUBMODULE:
                return True
            name = name.rpartition("/")[0]
        return False

    def prefetch(self, names: Iterable[str]) -> None:
        """Load many files by one git process, where reading each would start its own."""
        self._load(entry.blob for name in names if (entry := self._entry(name)))

    def diff(self, *commit: str) -> bytes:
        """The patch from `commit`, by default HEAD, without context, whatever git's settings."""
        plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--find-renames")
        shape = ("--unified=0", "--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/")
        return self._git("diff", "--cached", "--ignore-submodules", *plain, *shape, *commit, "--")

    def _entry(self, name: str) -> _StagedFile | None:
        entry = self._entries.get(name)
        if entry is None or entry.mode == queries.SUBMODULE:
            return None
        # `git add -N` leaves an empty entry that no commit will hold.
        if entry.blob == _empty("blob", like=entry.blob) and name not in self._committable:
            return None
        return entry

    def _content(self, entry: _StagedFile) -> bytes:
        self._load([entry.blob])
        return self._blobs[entry.blob]

    @cached_property
    def _committable(self) -> set[str]:
        nothing = _empty("tree", like=next(iter(self._entries.values())).blob)
        options = ("--cached", "--ita-invisible-in-index", "--name-only", "-z")
        return set(run.names(self._git("diff-index", *options, nothing, "--")))

    def _load(self, blobs: Iterable[str]) -> None:
        if not (missing := sorted({blob for blob in blobs if blob not in self._blobs})):
            return
        self._blobs |= queries.blobs(self.top, missing)
        if lost := [blob for blob in missing if blob not in self._blobs]:
            raise StorageError(f"{self.top} lacks the staged object {lost[0]}; run `git fsck`")

    def _git(self, *args: str) -> bytes:
        return run.git(self.top, *args, index_file=self._index_file)


def _empty(kind: str, *, like: str) -> str:
    """The id of git's empty blob or tree, under the hash function that made the id `like`."""
    data = f"{kind} 0\0".encode()
    return hashlib.new(_HASHES[len(like)], data, usedforsecurity=False).hexdigest()


def _index_being_committed(repo: Repo) -> str | None:
    """`GIT_INDEX_FILE`, unless it was inherited from a commit to some other repository.

    `git commit -a` and `git commit FILE` build the commit in a temporary index that it names.
    """
    if not (name := os.environ.get("GIT_INDEX_FILE")):
        return None
    path = os.path.join(repo.top, name)
    folder = os.path.realpath(os.path.dirname(path))
    if folder == repo.git_dir:
        return path
    owner = os.path.realpath(os.path.join(repo.top, os.environ.get("GIT_DIR") or repo.git_dir))
    foreign = owner != repo.git_dir or os.path.lexists(os.path.join(folder, "HEAD"))
    return None if foreign or not os.path.isfile(path) else path
