"""An instruction file cut into the smallest pieces that can be sent alone, word for word."""

from __future__ import annotations

from zlib import crc32

from recall import markdown
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LONGEST_WHOLE = 3000
"""Numbered steps and tables stay in one piece up to this many characters."""
_ATTACHED = ("fence", "code_block")


class Passage(Record):
    """`text` ends in a line feed. `line` counts from 1.

    `parents` are the numbers of the passages that must come before it: its headings, and what
    leads in to its list. One with no `key`, such as a heading, is never sent alone.
    """

    line: int
    text: str
    key: str
    parents: tuple[int, ...] = ()


def key_of(text: str, lead_in: str = "") -> str:
    """The same for the same words, whatever their wrapping, list marker or closing stop."""
    words = text.split()
    if words and words[0] in ("-", "*", "+"):
        del words[0]
    plain = " ".join([*lead_in.split(), *words]).rstrip(".").encode(errors="replace")
    return f"{crc32(plain):x}.{len(plain)}"


def split(text: str) -> list[Passage]:
    """Paragraphs and list items, each with the code below it. Comments are left out."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    top = markdown.frontmatter_end(lines)
    lines[:top] = [""] * top
    found: list[Passage] = []
    headings: dict[int, int] = {}
    lead: tuple[int, ...] = ()
    for kind, start, end in _pieces(lines):
        body = "\n".join(lines[start:end]).rstrip()
        after = start + body.count("\n") + 1
        body += "\n" if "".join(lines[after : after + 1]).strip() else "\n\n"
        if kind == "hr" or not markdown.without_comments(body).strip():
            continue
        if kind[0] == "h" and kind[1:].isdigit():
            headings, lead = {n: at for n, at in headings.items() if n < int(kind[1:])}, ()
            found.append(Passage(start + 1, body, "", tuple(headings.values())))
            headings[int(kind[1:])] = len(found) - 1
        elif kind in _ATTACHED and found and found[-1].key:
            joined = found[-1].text + body
            found[-1], lead = found[-1]._replace(text=joined, key=key_of(joined)), ()
        elif kind == "item":
            lead_in = "".join(found[at].text for at in lead if _introduces(found[at].text))
            for at in lead:
                if _introduces(found[at].text):
                    found[at] = found[at]._replace(key="")
            parents = (*headings.values(), *lead)
            found.append(Passage(start + 1, body, key_of(body, lead_in), parents))
        else:
            # What ends in a colon, and a table's head, belong to whatever comes next.
            last = tuple(at for at in lead[-1:] if at == len(found) - 1)
            kept = tuple(at for at in last if kind == "head" or _introduces(found[at].text))
            found.append(Passage(start + 1, body, key_of(body), (*headings.values(), *kept)))
            lead = (*kept, len(found) - 1)
    return found


def _introduces(text: str) -> bool:
    return text.rstrip("\n*_ ").endswith((":", "：", "-|", "- |", ":|", ": |"))


def _pieces(lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """The kind and the line range of each top-level block, with long lists and tables cut up."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    whole, done = False, 0
    for token in parser.parse("\n".join(lines)):
        if not token.map:
            continue
        start, end = token.map
        if token.level == 0:
            yield "paragraph", done, start  # Link definitions, which have no token.
            done, kind = end, token.type.removesuffix("_open")
            short = sum(map(len, lines[start:end])) <= _LONGEST_WHOLE
            whole = kind != "bullet_list" and (short or kind not in ("ordered_list", "table"))
            if kind == "heading":
                yield token.tag, start, end
            elif whole:
                yield "item" if kind in ("ordered_list", "table") else kind, start, end
            elif kind == "table":
                yield "head", start, start + 2
                yield from (("item", row, row + 1) for row in range(start + 2, end))
        elif token.level == 1 and token.type == "list_item_open" and not whole:
            yield "item", start, end
    yield "paragraph", done, len(lines)
