"""Finding our compiled block in an instruction file. Lines are split at line feeds alone."""

from __future__ import annotations

import re
from collections.abc import Sequence

from recall import markdown
from recall.errors import BadFile
from recall.record import Record

VERSION = 2
"""The newest version that this release reads and writes."""
BEGINS = {version: f"<!-- recall:begin v{version} -->" for version in range(1, VERSION + 1)}
BEGIN, END = BEGINS[1], "<!-- recall:end -->"
OWN_START = "<!-- From .recall/facts. Change these rules there, and run `recall compile`. -->"
OWN_END = "<!-- End of this file's own rules. -->"
"""In a block of version 2, these two enclose the rules that `import --move` took from the file."""

# Text after the comment makes the line a sentence that quotes a marker.
_MARKER = r" {0,3}<!-- recall:(begin|end)(?![\w])(?:(?!-->).)*(?:-->)?\s*"


class Block(Record):
    """The indexes, from 0, of the two marker lines. A block that names no version has 0."""

    begin: int
    end: int
    version: int


def find(text: str, path: str) -> Block | None:
    """Our block, if the file has one. Raises BadFile where the markers are damaged."""
    if "<!-- recall:" not in text and "<<<<<<<" not in text:
        return None
    lines = text.split("\n")
    found = _markers(lines)
    if not found:
        if f"\r{END}" in text:
            raise BadFile(
                path, 1, "its lines end in a bare carriage return; save it with LF or CRLF"
            )
        _refuse_conflict_across_frontmatter(lines, path)
        return None
    _refuse_straddling_conflict(lines, [index for index, _ in found], path)
    (begin, first), *rest = found
    if first == "end":
        cause = f"an end marker with no start above it; delete it, or put {BEGIN} back"
        raise BadFile(path, begin + 1, cause)
    if not rest:
        cause = f"a start marker with no end; put {END} below the last rule, outside any code fence"
        raise BadFile(path, begin + 1, cause)
    if rest[0][1] == "begin" or len(rest) > 1:
        index, kind = rest[0] if rest[0][1] == "begin" else rest[1]
        cause = f"a second recall:{kind} marker; keep one pair of markers and delete the others"
        raise BadFile(path, index + 1, cause)
    version = re.match(
        r"\W*+(?:v|version|format)?\W*+(\d{1,9})", lines[begin].partition("begin")[2]
    )
    return Block(begin, rest[0][0], int(version[1]) if version else 0)


def without_block(text: str) -> str:
    """A file's own words: `text` with each block blanked, but for the rules moved from this file.

    The line count is kept. Never raises.
    """
    return _blanked(text, keep_own=True)


def outside_block(text: str) -> str:
    """As `without_block`, with all of each block blanked."""
    return _blanked(text, keep_own=False)


def own_part(lines: Sequence[str], begin: int, end: int) -> range:
    """The lines of the block from `begin` to `end` that hold the rules moved from its file."""
    inner = [line.strip() for line in lines[begin:end]]
    if OWN_START not in inner:
        return range(0)
    last = begin + inner.index(OWN_END) if OWN_END in inner else end
    return range(begin + inner.index(OWN_START) + 1, last)


def _blanked(text: str, *, keep_own: bool) -> str:
    if "<!-- recall:begin" not in text:
        return text
    lines = text.split("\n")
    begin = None
    for index, kind in _markers(lines):
        if kind == "end" and begin is not None:
            own = own_part(lines, begin, index) if keep_own else range(0)
            lines[begin : index + 1] = [
                lines[n] if n in own else "" for n in range(begin, index + 1)
            ]
        begin = index if kind == "begin" else None
    return "\n".join(lines)


def _markers(lines: Sequence[str]) -> list[tuple[int, str]]:
    """The index and kind of each marker line outside code fences."""
    found = {
        index: match[1]
        for index, line in enumerate(lines)
        if "<!-- recall:" in line and (match := re.fullmatch(_MARKER, line))
    }
    for start, end in markdown.fences(lines) if found else ():
        inside = [index for index in range(start, end or len(lines)) if index in found]
        # A fence left open above the only block must not make us write a second one.
        texts = [lines[index].strip() for index in found]
        if end is None and texts[1:] == [END] and texts[0] in BEGINS.values():
            break
        for index in inside:
            del found[index]
    return list(found.items())


def _refuse_conflict_across_frontmatter(lines: Sequence[str], path: str) -> None:
    """A new block goes just below the frontmatter, which here is inside the conflict."""
    opened = None
    for index, line in enumerate(lines[: markdown.frontmatter_end(lines)]):
        if line.startswith(("<<<<<<<", ">>>>>>>")):
            opened = index if line[0] == "<" else None
    if opened is not None:
        raise BadFile(path, opened + 1, "a git conflict spans the frontmatter's end; resolve it")


def _refuse_straddling_conflict(lines: Sequence[str], markers: list[int], path: str) -> None:
    opened = None
    for index, line in enumerate(lines):
        if line.startswith("<<<<<<<") and opened is None:
            opened = index
        elif line.startswith(">>>>>>>") and opened is not None:
            if any(opened < marker < index for marker in markers):
                cause = "a git conflict spans a recall marker; keep either side, then compile again"
                raise BadFile(path, opened + 1, cause)
            opened = None
