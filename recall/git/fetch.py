"""Reading one commit of another repository. Nothing is checked out, so no filter or hook runs."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from recall import limits
from recall.git import ancestry
from recall.git.run import GitFailed, contact, git, names

_FETCHED = "refs/fetched"
_EVERYTHING = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")
_FATAL = 128


class TreeEntry(NamedTuple):
    """`size` is None for a link or a submodule."""

    name: str
    blob: str
    size: int | None


class Fetched(NamedTuple):
    """A commit, and the temporary repository that holds it."""

    store: str
    commit: str

    def entries(self, folder: str) -> list[TreeEntry]:
        """All that lies below `folder`, by names relative to it. Empty if it is no plain folder."""
        tree = f"{self.commit}:{folder}"
        found = []
        for row in names(git(self.store, "ls-tree", "-r", "-l", "-z", tree, allow=(0, _FATAL))):
            head, _, name = row.partition("\t")
            mode, _, blob, size = head.split()
            found.append(TreeEntry(name, blob, int(size) if mode.startswith("100") else None))
        return found


class NotFetched(GitFailed):
    """The message is git's own."""


@contextmanager
def commit_of(url: str, ref: str) -> Iterator[Fetched]:
    """Fetch `ref`, or with none the default branch. The caller has checked both."""
    with tempfile.TemporaryDirectory(prefix="recall-pack-", ignore_cleanup_errors=True) as store:

        def run(*args: str) -> str:
            return contact(store, *args, seconds=limits.FETCH_SECONDS)

        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
        one, wanted = ("--", url, f"{ref or 'HEAD'}:{_FETCHED}"), _FETCHED
        failure = run("init", "--quiet", "--template=") or run(*fetch, "--depth=1", *one)
        if "shallow" in failure:  # A plain web server cannot cut the history.
            failure = run(*fetch, *one)
        # A server does not resolve a short id, and an old one serves only branches and tags.
        refused = re.search("remote ref|not our ref|unadvertised", failure)
        if refused and re.fullmatch("[0-9a-f]{7,40}", ref):
            failure, wanted = run(*fetch, "--", url, *_EVERYTHING), ref
        if failure:
            raise NotFetched(failure)
        if not (commit := ancestry.commit_id(store, wanted)):
            raise NotFetched(f"couldn't find remote ref {ref}")
        yield Fetched(store, commit)
