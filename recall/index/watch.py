"""The freshness check: one lstat for each path that the index depends on, and nothing else."""

from __future__ import annotations

import os
import stat
import sys
from operator import attrgetter

from recall import stamps
from recall.record import Record

ABSENT = 0
UNTRUSTED = 1
"""The mark of a path that must be looked at again, whatever its stamp is by then."""

_FAT_TICK_NS = 10**7
# The fields of `stamps.stamp`, read without a call in Python for each of thousands of files.
_fields = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


class Watch(Record):
    """Paths, joined by NUL bytes, and the mark that each had when it was last read."""

    paths: bytes = b""
    marks: list[int] = []  # noqa: RUF012

    def sweep(self) -> list[int]:
        """The marks that the paths have now."""
        paths = self.paths.split(b"\0") if self.paths else []
        marks: list[int] = []
        pending = map(hash, map(_fields, map(os.lstat, paths)))
        while True:
            try:
                marks += pending
                return marks
            except OSError:
                marks.append(ABSENT)  # The marks so far are kept, and `pending` goes on.

    def by_path(self, marks: list[int] | None = None) -> dict[str, int]:
        paths = os.fsdecode(self.paths).split("\0") if self.paths else []
        return dict(zip(paths, self.marks if marks is None else marks, strict=True))


def of(marks: dict[str, int]) -> Watch:
    return Watch(os.fsencode("\0".join(marks)), list(marks.values()))


def mark(path: str, now_ns: int, *, follow: bool = False) -> int:
    """The mark to store for `path`. Take it before reading the path, and `now_ns` before that."""
    try:
        seen = stamps.stamp(status := os.stat(path, follow_symlinks=follow))
    except OSError:
        return ABSENT
    # On FAT, known by its round times, Windows leaves a folder's time alone when files are added.
    if sys.platform == "win32" and stat.S_ISDIR(status.st_mode) and not seen[1] % _FAT_TICK_NS:
        return UNTRUSTED
    return hash(seen) if stamps.settled(seen, now_ns) else UNTRUSTED


def through_links(path: str, now_ns: int) -> dict[str, int]:
    """Marks for a path that may be a link: its own, and its target's."""
    return {name: mark(name, now_ns) for name in (path, os.path.realpath(path))}
