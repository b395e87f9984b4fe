"""Where a branch left its base, and the files that a commit holds."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from recall.errors import Refused
from recall.git import queries
from recall.git.repo import Repo
from recall.git.run import git, names

_LINK = "120000"
_DEEPEN = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class Branch(NamedTuple):
    """Three commits: the branch's last, the base's last, and the last that they share."""

    head: str
    base: str
    fork: str


def against(repo: Repo, ref: str) -> Branch:
    """HEAD as a branch of `ref`. Raises Refused if git cannot tell where they part."""
    shallow = os.path.exists(os.path.join(repo.common_dir, "shallow"))
    if not (base := _commit(repo.top, ref)):
        fix = "fetch it, or name one that is here, such as origin/main"
        if shallow:
            fix = f"the clone is shallow: {_DEEPEN}; then {fix}"
        raise Refused(f"the base `{ref}` is no commit in this clone; {fix}")
    if not (head := _commit(repo.top, "HEAD")):
        raise Refused("this branch has no commit to compare with its base; make a commit first")
    if fork := git(repo.top, "merge-base", base, head, allow=(0, 1)).decode().strip():
        return Branch(head, base, fork)
    if shallow:
        raise Refused(f"the clone is too shallow to show where HEAD left `{ref}`; {_DEEPEN}")
    raise Refused(f"HEAD and `{ref}` share no history; name the branch that this one started from")


def _commit(top: str, ref: str) -> str:
    query = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    found = git(top, *query, allow=(0, 1, 128)).decode(errors="replace").strip()
    return found if found.isalnum() else ""  # `^main` is answered with `^` and an id.


class CommitTree:
    """The files of one commit. Names are relative to the repo's top."""

    def __init__(self, top: str, commit: str) -> None:
        self.top = top
        self._entries: dict[str, tuple[str, str]] = {}
        for row in names(git(top, "ls-tree", "-r", "-z", commit)):
            head, _, name = row.partition("\t")
            mode, kind, blob = head.split()
            if kind == "blob":
                self._entries[name] = mode, blob

    def link(self, name: str) -> str | None:
        """Where a symbolic link points, as written; None for anything else."""
        is_link = name in self._entries and self._entries[name][0] == _LINK
        return os.fsdecode(self.contents([name]).get(name, b"")) if is_link else None

    def under(self, folder: str) -> list[str]:
        return [name for name in self._entries if name.startswith(f"{folder}/")]

    def contents(self, wanted: Iterable[str]) -> dict[str, bytes]:
        """The bytes of those files that are there, by one git process."""
        blobs = {name: self._entries[name][1] for name in wanted if name in self._entries}
        found = queries.blobs(self.top, set(blobs.values())) if blobs else {}
        return {name: found[blob] for name, blob in blobs.items() if blob in found}
