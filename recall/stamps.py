"""Stamps: a file's, which shows that it has not changed since we read it, and a moment's."""

import os
import time

Stamp = tuple[int, int, int, int]

_SECOND = 10**9
_FINE_TICK = _SECOND // 50
_COARSE_TICK = 2 * _SECOND


def stamp(status: os.stat_result) -> Stamp:
    """The change time is what shows an edit that keeps the size and restores the mtime."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def settled(seen: Stamp, read_at_ns: int) -> bool:
    """Whether any edit after `read_at_ns` is sure to give another stamp.

    File times move in ticks, so a second edit within the tick of the first leaves them alone.
    A stamp that is not settled must not be trusted later.
    """
    changed = seen[2] if os.name == "posix" else seen[1]
    tick = _FINE_TICK if changed % _SECOND else _COARSE_TICK
    return changed + tick < read_at_ns


def utc(seconds: float | None = None) -> str:
    """A moment as logs and JSON give it: now, or so many seconds after 1970."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
