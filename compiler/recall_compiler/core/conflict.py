"""Undoing the git conflict of two branches that each added a file's first block."""

import re

from recall.instructions.markers import BEGINS, END

_BEGIN = "|".join(BEGINS.values())
_SIDE = r"((?:(?![<|=>]{7}).*\n)*)"
_WITH_BASE = rf"(?m)^<{{7}}.*\n{_SIDE}\|{{7}}.*\n{_SIDE}={{7}}\r?\n{_SIDE}>{{7}}.*\n?"


def joined(text: str) -> str:
    """`text` with both sides' lines in one block, where the sides differ in nothing else.

    Only the diff3 style needs this. The others leave the lines that both sides share, our
    markers among them, outside the conflict.
    """
    return re.sub(_WITH_BASE, _joined, text) if "\n|||||||" in text else text


def _joined(conflict: re.Match[str]) -> str:
    ours, base, theirs = conflict.groups()
    mine, other = _parts(ours), _parts(theirs)
    if mine is None or other is None or re.search(_BEGIN, base) or END in base:
        return conflict[0]
    if (mine[0], mine[2]) != (other[0], other[2]):
        return conflict[0]
    begin: str = max(re.findall(_BEGIN, ours + theirs))
    return mine[0] + begin + mine[1] + other[1] + END + mine[2]


def _parts(side: str) -> tuple[str, str, str] | None:
    """What lies above, inside and below the one block of a conflict's side."""
    above, *rest = re.split(_BEGIN, side)
    inside, end, below = "".join(rest).partition(END)
    return (above, inside, below) if end and len(rest) == 1 and END not in below else None
