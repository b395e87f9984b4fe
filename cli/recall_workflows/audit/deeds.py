"""Acts that broke a rule, and how to count each once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recall.vault.claim import Claim

_CLOCK_SLACK_SECONDS = 60
"""A call that edits and commits may be dated by its end."""

Mark = tuple[str, str]
"""A file, with the forbidden line in it, or with nothing if the file itself is forbidden."""


class Deed(NamedTuple):
    """One tool call or turn, or one `commit`. Its `marks` are what it left in files."""

    claim: Claim
    time: float
    marks: frozenset[Mark] = frozenset()
    commit: str = ""


def distinct(deeds: Iterable[Deed]) -> Iterator[Deed]:
    """Leave out each commit that only recorded what earlier tool calls had done."""
    uncommitted: dict[tuple[Claim, str], set[str]] = {}
    for deed in sorted(deeds, key=lambda d: d.time + (_CLOCK_SLACK_SECONDS if d.commit else 0)):
        if not deed.commit:
            for name, line in deed.marks:
                uncommitted.setdefault((deed.claim, name), set()).add(line)
            yield deed
            continue
        # An edit may give only a part of its line.
        recorded = {
            (name, line): {
                part
                for part in uncommitted.get((deed.claim, name), ())
                if (part in line if part else not line)
            }
            for name, line in deed.marks
        }
        for (name, _), parts in recorded.items():
            uncommitted.get((deed.claim, name), set()).difference_update(parts)
        if not (recorded and all(recorded.values())):
            yield deed
