"""Lock files. The system releases one when its process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from recall import files
from recall.errors import Locked, Refused

WAIT_SECONDS = 120


@contextmanager
def held(path: str, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Hold the lock file at `path`, whose folder exists."""
    from filelock import FileLock, Timeout

    if os.path.islink(path):
        raise Refused(f"{path} is a link; delete it")
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=wait, poll_interval=0.02)
    except Timeout:
        raise Locked(f"another recall process holds the lock {path}; try again") from None
    except OSError as error:
        raise files.unusable("lock", path, error) from error
    try:
        yield
    finally:
        lock.release()
