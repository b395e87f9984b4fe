"""What changed in a work tree during one turn of an agent, whatever program changed it.

The turn's start is noted on disk: its time, git's status, and a checksum of each uncommitted line.
"""

from __future__ import annotations

import marshal
import os
import stat
import time
from collections.abc import Callable, Iterable
from zlib import crc32

from recall import files, limits, paths
from recall.errors import RecallError
from recall.git import status
from recall.record import Record

_MOST_FILES_NOTED = 2000
_DELETED = "D"


class Start(Record):
    """`differing` is as `status.start` gives it. `lines` has those that git held no copy of."""

    top: str
    time_ns: int
    head: str
    differing: dict[str, tuple[str, str]]
    lines: dict[str, list[int]]


def note_start(top: str, reads_text: Callable[[str], bool]) -> Callable[[], bytes]:
    """Begin to take a note of the tree. The returned function finishes it."""
    now, answer = time.time_ns(), status.start(top)

    def note() -> bytes:
        head, differing = answer()
        unstaged = [name for name, (state, _) in differing.items() if state not in (".", _DELETED)]
        read = [name for name in unstaged if reads_text(name)][:_MOST_FILES_NOTED]
        lines = {name: _checksums(text_of(top, name)) for name in read}
        return marshal.dumps((top, now, head, differing, lines))

    return note


def changed_at(top: str, name: str) -> int:
    """When a file last changed. For one that is gone, when its folder did."""
    path = os.path.join(top, name)
    while not os.path.lexists(path) and path != top:
        path = os.path.dirname(path)
    seen = os.lstat(path)
    return seen.st_ctime_ns if os.name == "posix" else seen.st_mtime_ns


class Turn:
    """`changed` are the turn's own files, and `uncommitted` all that differ from HEAD."""

    def __init__(self, note: bytes) -> None:
        self._start = start = Start._make(marshal.loads(note))
        self.top = start.top
        head, self.uncommitted = status.start(self.top)()
        names = [*self.uncommitted, *(name for name in start.differing if not self._exists(name))]
        if head != start.head:
            # By the author's time, so that what a pull or a rebase brings does not count.
            names += status.committed(self.top, after=start.head, since=start.time_ns / 1e9)
        self.changed = [name for name in dict.fromkeys(names) if self._is_own(name)]

    def added_text(self, name: str) -> str:
        """A file's text with each line blanked that it, or a file moved in the turn, had before."""
        before, gone = self._start, [n for n in self.changed if not self._exists(n)]
        if (
            name in before.differing
            and name not in before.lines
            and before.differing[name][0] not in (".", _DELETED)
        ):
            return ""  # It was uncommitted, and too much else was for its lines to be noted.
        left: dict[int, int] = {}
        for checksum in self._earlier([name, *gone[:_MOST_FILES_NOTED]]):
            left[checksum] = left.get(checksum, 0) + 1
        text, kept = text_of(self.top, name), []
        for line, checksum in zip(text.split("\n"), _checksums(text), strict=True):
            left[checksum] = left.get(checksum, 0) - 1
            kept.append(line.rstrip("\r") if left[checksum] < 0 else "")
        return "\n".join(kept)

    def _is_own(self, name: str) -> bool:
        if name not in self._start.differing:
            return True
        if not self._exists(name):
            state, blob = self._start.differing[name]
            return state != _DELETED and not (state == "." and not blob.strip("0"))
        return changed_at(self.top, name) >= self._start.time_ns

    def _exists(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self.top, name))

    def _earlier(self, names: list[str]) -> Iterable[int]:
        from recall.git import queries

        _, _, head, differing, lines = self._start
        asked = []
        for name in names:
            if name in lines:
                yield from lines[name]
            elif "\n" not in name and (head or name in differing):
                asked.append(differing[name][1] if name in differing else f"{head}:{name}")
        for data in queries.blobs(self.top, filter(None, asked)).values():
            yield from _checksums(files.decode(data, lenient=True))


def text_of(top: str, name: str) -> str:
    """A plain file's text, with our own block blanked. A link or a binary file has none."""
    path = os.path.join(top, name)
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode) or not paths.stays_in_tree(path, top):
            return ""
        text = files.decode(files.read(path, limit=limits.DOCUMENT_BYTES), lenient=True)
    except (OSError, RecallError):
        return ""
    if "<!-- recall:" in text:
        from recall.instructions import markers

        text = markers.without_block(text)
    return "" if "\0" in text else text


def _checksums(text: str) -> list[int]:
    """Indentation does not count, so a line that was only moved into a block is not new."""
    return [crc32(line.strip().encode(errors="replace")) for line in text.split("\n")]
