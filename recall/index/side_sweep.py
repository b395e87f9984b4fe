"""The freshness check in a forked process, while this one runs the query.

A thread would gain nothing: it needs the interpreter's lock after each lstat. The child never
touches the open database, and ends without closing it.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from recall.index.state import State

FEWEST_FILES = 3000
"""A fork costs about as much CPU time as the check of this many files."""


def sweep(known: State, meanwhile: Callable[[], None]) -> list[list[int]]:
    """As `known.sweep()`. `meanwhile` is called only if a second core does that."""
    if sys.platform == "linux" and known.files >= FEWEST_FILES and len(os.sched_getaffinity(0)) > 1:
        try:
            return _in_child(known, meanwhile)
        except (OSError, EOFError):
            pass  # No process was to be had, or it was killed.
    return known.sweep()


if sys.platform == "linux":

    def _in_child(known: State, meanwhile: Callable[[], None]) -> list[list[int]]:
        ends, child = os.pipe(), 0
        try:
            with open(ends[0], "rb") as reading:
                with open(ends[1], "wb") as writing:
                    if not (child := os.fork()):
                        try:
                            reading.close()  # So that a full pipe cannot outlast the parent.
                            writing.write(marshal.dumps(known.sweep()))
                            writing.flush()
                        finally:
                            os._exit(0)
                meanwhile()
                marks: list[list[int]] = marshal.loads(reading.read())
                return marks
        finally:
            if child:
                os.waitpid(child, 0)
