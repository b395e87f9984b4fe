"""Committing to a repository that recall owns, so that a kill leaves nothing to clean up by hand.

`scratch` is a folder that git ignores. The caller holds a lock that keeps other writers out.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from recall import files
from recall.git import run
from recall.git.repo import Repo

_MARK, _NEW_REPO = "committing", "new-repo"
_LOCKS = ("index.lock", "next-index-*.lock", "HEAD.lock", "objects/*.lock", "refs/heads/**/*.lock")
_LONGEST_COMMIT_SECONDS = 60
_FALLBACK_IDENTITY = {"user.name": "recall", "user.email": "recall@localhost"}
# By default git does not sync loose objects, and a power cut leaves them empty.
_DURABLY = ("-c", "core.fsync=all")


def init(top: str, scratch: str) -> None:
    """Build the repository aside: git takes a half-made one for none, and looks further up."""
    aside, place = os.path.join(scratch, _NEW_REPO), os.path.join(top, ".git")
    if os.path.lexists(place):
        run.git(top, "init", "-q")
        return
    shutil.rmtree(aside, ignore_errors=True)
    run.git(top, "init", "-q", aside)
    try:
        os.rename(os.path.join(aside, ".git"), place)
    except OSError as error:
        raise files.unusable("create", place, error) from error
    shutil.rmtree(aside, ignore_errors=True)


def changed(top: str, names: Sequence[str]) -> list[str]:
    """Those of `names`, which are at the top, that hold a change which git does not ignore."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    entries = run.names(run.git(top, "status", *options, "--", *names))
    found = {entry[3:].partition("/")[0] for entry in entries}
    return [name for name in names if name in found]


def commit(top: str, names: Sequence[str], message: str, scratch: str) -> None:
    """Commit `names` only. A mark file tells `recover` that git was killed while it held locks."""
    identity = [
        word
        for key, value in _FALLBACK_IDENTITY.items()
        if not run.git(top, "config", key, allow=(0, 1)).strip()
        for word in ("-c", f"{key}={value}")
    ]
    files.write(mark := os.path.join(scratch, _MARK), b"")
    try:
        run.git(top, *_DURABLY, "add", "-A", "--", *names)
        # Signing may ask for a passphrase, and no one is there to give it.
        command = ("commit", "-q", "--no-gpg-sign", "-m", message, "--", *names)
        run.git(top, *_DURABLY, *identity, *command)
    finally:
        files.remove(mark, b"")


def recover(repo: Repo, scratch: str) -> None:
    """Remove the locks that date from a killed commit of ours. Any other is someone else's."""
    mark = Path(scratch, _MARK)
    if not mark.exists():
        return
    began = mark.stat().st_mtime
    for lock in (path for pattern in _LOCKS for path in Path(repo.git_dir).glob(pattern)):
        with suppress(FileNotFoundError):
            if 0 <= lock.stat().st_mtime - began <= _LONGEST_COMMIT_SECONDS:
                lock.unlink()
    mark.unlink()
