"""A file's text as sections, which a hit points at, cut into passages, which are ranked."""

from __future__ import annotations

import re

from recall import markdown
from recall.index import headings
from recall.record import Record

PASSAGE_WORDS = 200

_LONGEST_LINE = 4000
_OUTLINES = {
    **dict.fromkeys(("md", "markdown", "mdx", "mdc"), headings.markdown),
    **dict.fromkeys(("cursorrules", "windsurfrules", "clinerules"), headings.markdown),
    "adoc": headings.asciidoc,
    "rst": headings.restructured,
}
_SPACE, _NON_WORD = re.compile(r"\s"), re.compile(r"\W")
_JSON_ESCAPE = re.compile(r"\\[\\nrt]|(?:\\u[0-9a-fA-F]{4})+")
_ANCHOR = re.compile(r"<a [^<>]*></a>")
_LINK_TARGET = re.compile(r"(\]\([^)\s]{0,2000}+\))")
_LINK_DEFINITION = re.compile(r"(?m)^([ \t]*\[[^\]\n]+\]:[ \t]*\S+[ \t]*)$")
_TAG = re.compile(r"(</?(?:a|br|img|div|span|p|td|tr|th|table|ul|li|b|i|code)\b[^<>\n]*>)")


class Section(Record):
    """`line` counts from 1. `heading` is empty for the text above the first heading.

    `trail` holds the headings above this one, and those of neighbours that have no text.
    """

    line: int
    heading: str
    trail: tuple[str, ...]
    passages: list[str]


class Outline(Record):
    """`title` is the frontmatter's, else `first_heading`: the first of level 1."""

    title: str
    first_heading: str
    sections: list[Section]


def split(text: str, extension: str) -> Outline:
    lines = lines_of(_JSON_ESCAPE.sub(_unescaped, text) if extension == "jsonl" else text)
    find = _OUTLINES.get(extension)
    skipped = markdown.frontmatter_end(lines) if find is headings.markdown else 0
    found = find([""] * skipped + lines[skipped:]) if find else []
    found = [(*place, _ANCHOR.sub("", title).strip()) for *place, title in found]  # type: ignore[misc]
    first = next((title for _, _, level, title in found if level == 1), "")
    return Outline(_stated_title(lines[:skipped]) or first, first, _sections(lines, found))


def lines_of(text: str) -> list[str]:
    """Lines as `grep -n` counts them: only a line feed ends one."""
    text = text.replace("\r\n", "\n")
    return text.replace("\r", " ").replace("\0", " ").split("\n")


def prose(text: str) -> str:
    """`text` without link targets and common HTML tags, whose words are not its subject."""
    return prose_and_markup(text)[0]


def prose_and_markup(text: str) -> tuple[str, str]:
    """The prose, and all that it leaves out."""
    markup: list[str] = []
    for pattern in (_LINK_TARGET, _TAG, *([_LINK_DEFINITION] if "]:" in text else ())):
        pieces = pattern.split(text)
        text = " ".join(pieces[::2])
        markup += pieces[1::2]
    return text, " ".join(markup)


def _unescaped(escape: re.Match[str]) -> str:
    """An escape would hide the letters that it stands for, or glue itself to the next word."""
    if escape[0][1] != "u":
        return escape[0] if escape[0][1] == "\\" else " "
    return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", errors="replace")


def _stated_title(frontmatter: list[str]) -> str:
    titles = (line[6:] for line in frontmatter if line.startswith("title:"))
    return next(titles, "").strip(" \t\"'>|")


def _sections(lines: list[str], found: list[headings.Heading]) -> list[Section]:
    """A section with no text is dropped, but its heading stays findable through a neighbour."""
    starts = [heading[0] for heading in found] + [len(lines)]
    sections = [Section(1, "", (), lead)] if (lead := passages(lines[: starts[0]])) else []
    above: list[tuple[int, str]] = []
    orphans: list[str] = []
    for (start, body, level, title), end in zip(found, starts[1:], strict=True):
        above = [entry for entry in above if entry[0] < level]
        if texts := passages(lines[body:end]):
            trail = dict.fromkeys([*(name for _, name in above), *orphans])
            sections.append(Section(start + 1, title, tuple(trail), texts))
            orphans = []
        else:
            orphans.append(title)
        above.append((level, title))
    if orphans and sections:
        sections[-1] = sections[-1]._replace(trail=(*sections[-1].trail, *orphans))
    elif orphans:
        sections.append(Section(starts[0] + 1, orphans[0], (), ["\n".join(orphans[1:])]))
    return sections


def passages(lines: list[str]) -> list[str]:
    """The text of `lines`, cut at line ends near PASSAGE_WORDS. Blank lines alone give none."""
    if max(map(len, lines), default=0) > _LONGEST_LINE:
        lines = [piece for line in lines for piece in _pieces(line)]
    texts, start, size = [], 0, 0
    for at, words in enumerate(map(len, map(str.split, lines))):
        if size and (size + words > PASSAGE_WORDS or len(lines[at]) >= _LONGEST_LINE // 2):
            texts.append("\n".join(lines[start:at]).strip())
            start, size = at, 0
        size += words
    if size:
        texts.append("\n".join(lines[start:]).strip())
    return texts


def _pieces(line: str) -> list[str]:
    pieces, start = [], 0
    while len(line) - start > _LONGEST_LINE:
        window = start + _LONGEST_LINE // 2, start + _LONGEST_LINE
        gap = _SPACE.search(line, *window) or _NON_WORD.search(line, *window)
        end = gap.start() if gap else window[1]
        pieces.append(line[start:end])
        start = end
    return [*pieces, line[start:]]
