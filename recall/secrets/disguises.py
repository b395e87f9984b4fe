"""Finding a value in text: as it is, in base64 or hex, escaped, or wrapped over lines."""

import html
import json
import re
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from urllib.parse import unquote

from recall.credentials import MASK

SHORTEST = 6
"""A shorter value, such as `true` or `8080`, would be found everywhere."""

_SHORTEST_LINE = 24


def line_of(value: str, text: str) -> int | None:
    """The first line of `text` on which `value` shows, if any."""
    return min((first + 1 for first, _ in _occurrences(value, text)), default=None)


def masked(value: str, text: str) -> str:
    """`text` with MASK for each word that shows `value`, and for each line that it wraps over."""
    if line_of(value, text) is None:
        return text
    lines = text.replace(value, MASK).split("\n")
    for first, last in {*_occurrences(value, "\n".join(lines))}:
        if first == last:
            lines[first] = re.sub(
                r"\S+", lambda w: MASK if line_of(value, w[0]) else w[0], lines[first]
            )
        if first != last or line_of(value, lines[first]):
            lines[first : last + 1] = [MASK] * (last + 1 - first)
    return "\n".join(lines)


def _occurrences(value: str, text: str) -> Iterator[tuple[int, int]]:
    """The indexes of the first and last line of each place where `value` shows."""
    if len(_squeezed(value)) < SHORTEST:
        return
    lines = [_squeezed(line) for line in text.split("\n")]
    views = [(lines, _spellings(value)), ([line.lower() for line in lines], _hexes(value))]
    if ">" in text:  # Wrapped inside a quotation.
        views.append(([line.lstrip(">") for line in lines], views[0][1]))
    if "%" in text:
        decoded = [_squeezed(unquote(line, errors="surrogateescape")) for line in lines]
        views.append((decoded, views[0][1]))
    for view, spellings in views:
        joined, ends = "".join(view), list(accumulate(map(len, view)))
        for spelling in spellings:
            at = -1
            while (at := joined.find(spelling, at + 1)) >= 0:
                yield bisect_right(ends, at), bisect_right(ends, at + len(spelling) - 1)


def _spellings(value: str) -> set[str]:
    data = value.encode(errors="surrogateescape")
    # A claim's own fields are quoted as YAML, which escapes as JSON does.
    quoted = (json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False))
    escaped = (*quoted, value.replace("'", "''"), html.escape(value), html.escape(value, False))
    found = {*map(_squeezed, (value, value.replace(" ", "+"), *escaped))}
    # One line of a key file is a leak too, though not its BEGIN and END lines.
    parts = (_squeezed(line) for line in value.splitlines() if not line.startswith("-----"))
    found.update(part for part in parts if len(part) >= _SHORTEST_LINE)
    # Inside a longer encoded text the value can start at any of three offsets. The characters
    # at either end that also depend on its neighbours are left out.
    for offset in range(3):
        encoded = b64encode(bytes(offset) + data).decode()
        core = encoded[(offset * 8 + 5) // 6 : (offset + len(data)) * 8 // 6]
        found.update((core, core.replace("+", "-").replace("/", "_")))
    return found


def _hexes(value: str) -> set[str]:
    digits = value.encode(errors="surrogateescape").hex(":")
    return {digits.replace(":", between) for between in ("", ":", "\\x")}


def _squeezed(text: str) -> str:
    return "".join(text.split())
