"""Where a branch left its base, and the files that a commit holds."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from recall import limits
from recall.errors import Refused
from recall.git import ancestry, queries
from recall.git.repo import Repo
from recall.git.run import git, names

_DEEPEN = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class Branch(NamedTuple):
    """Three commits: the branch's last, the base's last, and the last that they share."""

    head: str
    base: str
    fork: str


def against(repo: Repo, ref: str) -> Branch:
    """HEAD as a branch of `ref`. Raises Refused if git cannot tell where they part."""
    shallow = ancestry.cut_at(repo)
    if not (base := ancestry.commit_id(repo.top, ref)):
        fix = "fetch it, or name one that is here, such as origin/main"
        if shallow:
            fix = f"the clone is shallow: {_DEEPEN}; then {fix}"
        raise Refused(f"the base `{ref}` is no commit in this clone; {fix}")
    if not (head := ancestry.commit_id(repo.top, "HEAD")):
        raise Refused("this branch has no commit to compare with its base; make a commit first")
    if fork := git(repo.top, "merge-base", base, head, allow=(0, 1)).decode().strip():
        return Branch(head, base, fork)
    if shallow:
        raise Refused(f"the clone is too shallow to show where HEAD left `{ref}`; {_DEEPEN}")
    raise Refused(f"HEAD and `{ref}` share no history; name the branch that this one started from")


class CommitTree:
    """The files of one commit, or those `within` some paths. Names start at the repo's top."""

    def __init__(self, top: str, commit: str, *within: str) -> None:
        self.top = top
        specs = (f":(literal){name}" for name in within)
        self._entries: dict[str, tuple[str, str]] = {}
        for row in names(git(top, "ls-tree", "-r", "-z", commit, "--", *specs)):
            head, _, name = row.partition("\t")
            mode, kind, blob = head.split()
            if kind == "blob":
                self._entries[name] = mode, blob

    def graft(self, link: str, other: "CommitTree", folder: str) -> None:
        """Put what `other` has in `folder` in the place of `link`."""
        self._entries.pop(link, None)
        self._entries |= {link + n[len(folder) :]: other._entries[n] for n in other.under(folder)}

    def names(self) -> set[str]:
        return set(self._entries)

    def has(self, name: str) -> bool:
        return name in self._entries

    def read(self, name: str, limit: int | None = None) -> bytes | None:
        """The bytes of a regular file. None also where a partial clone lacks them."""
        is_file = name in self._entries and self._entries[name][0] != queries.LINK
        data = self.contents([name]).get(name) if is_file else None
        if data and limit and len(data) > limit:
            raise limits.too_large(os.path.join(self.top, name), limit)
        return data

    def link(self, name: str) -> str | None:
        """Where a symbolic link points, as written; None for anything else."""
        is_link = name in self._entries and self._entries[name][0] == queries.LINK
        return os.fsdecode(self.contents([name]).get(name, b"")) if is_link else None

    def under(self, folder: str) -> list[str]:
        return [name for name in self._entries if name.startswith(f"{folder}/")]

    def contents(self, wanted: Iterable[str]) -> dict[str, bytes]:
        """The bytes of those files that are there, by one git process."""
        blobs = {name: self._entries[name][1] for name in wanted if name in self._entries}
        found = queries.blobs(self.top, set(blobs.values())) if blobs else {}
        return {name: found[blob] for name, blob in blobs.items() if blob in found}
