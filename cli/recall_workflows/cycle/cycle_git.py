"""Running git in the personal vault so that a kill leaves nothing for a person to clear away.

Call these under the vault's lock.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recall import files
from recall.git import run
from recall.git.repo import Repo
from recall.vault.lock import STATE_FOLDER

_MARK, _NEW_REPO = "committing", "new-repo"
_LOCKS = ("index.lock", "next-index-*.lock", "HEAD.lock", "objects/*.lock", "refs/heads/**/*.lock")
_LONGEST_COMMIT_SECONDS = 60


def init(vault: str) -> None:
    """Build the repository aside: git takes a half-made one for none, and looks further up."""
    aside, place = os.path.join(vault, STATE_FOLDER, _NEW_REPO), os.path.join(vault, ".git")
    if os.path.lexists(place):
        run.git(vault, "init", "-q")
        return
    shutil.rmtree(aside, ignore_errors=True)
    run.git(vault, "init", "-q", aside)
    try:
        os.rename(os.path.join(aside, ".git"), place)
    except OSError as error:
        raise files.unusable("create", place, error) from error
    shutil.rmtree(aside, ignore_errors=True)


@contextmanager
def committing(vault: str) -> Iterator[None]:
    """Leave a mark while git runs. git removes its own locks after an error, but not a kill."""
    mark = os.path.join(vault, STATE_FOLDER, _MARK)
    files.write(mark, b"")
    try:
        yield
    finally:
        files.remove(mark, b"")


def recover(repo: Repo) -> None:
    """Remove the locks that date from a killed commit of ours. Any other is someone else's."""
    mark = Path(repo.top, STATE_FOLDER, _MARK)
    if not mark.exists():
        return
    began = mark.stat().st_mtime
    for lock in (path for pattern in _LOCKS for path in Path(repo.git_dir).glob(pattern)):
        with suppress(FileNotFoundError):
            if 0 <= lock.stat().st_mtime - began <= _LONGEST_COMMIT_SECONDS:
                lock.unlink()
    mark.unlink()
