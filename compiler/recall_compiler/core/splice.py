"""Putting a block into a file's text and taking it out, with no change to any other byte."""

import re
from collections.abc import Sequence

from recall import markdown
from recall.instructions.markers import BEGINS, END, Block


def splice(
    text: str | None, block: Block | None, body: Sequence[str], version: int = 1
) -> str | None:
    """`text` with `body` between the markers. None stands for no file.

    An empty body removes the block, which exactly undoes its insertion.
    """
    if block is None and not body:
        return text
    if text is None:
        return "\n".join([BEGINS[version], *body, END, ""])
    lines = text.split("\n")
    model = lines[block.begin if block else 0]
    newline = "\r\n" if len(lines) > 1 and model.endswith("\r") else "\n"
    new = newline.join([BEGINS[version], *body, END])
    if block is None:
        return _insert(text, _offset(lines, _top(lines)), new, newline)
    before = text[: _offset(lines, block.begin)]
    after = text[_offset(lines, block.end) + len(lines[block.end].removesuffix("\r")) :]
    if body:
        return before + new + after
    if not before and after in ("", "\n", "\r\n"):
        return None
    return _close_gap(before, after, newline)


def _offset(lines: Sequence[str], index: int) -> int:
    return sum(map(len, lines[:index])) + index


def _top(lines: Sequence[str]) -> int:
    """The index of the line above which a new block goes: below any frontmatter and title."""
    start = markdown.frontmatter_end(lines)
    index = _past_blanks(lines, start)
    first, second = [*lines[index : index + 2], "", ""][:2]
    if re.match(r" {0,3}#[ \t]", first):
        return _past_blanks(lines, index + 1)
    if first[:1].isalnum() and re.fullmatch(r"=+\s*", second) and "`" not in first:
        return _past_blanks(lines, index + 2)
    return index if start else 0


def _past_blanks(lines: Sequence[str], index: int) -> int:
    while index < len(lines) - 1 and not lines[index].strip():
        index += 1
    return index


def _insert(text: str, at: int, block: str, newline: str) -> str:
    """Each layout differs in what follows the block, which tells `_close_gap` what was added."""
    if at > len(text):
        return text + newline * 2 + block
    if at == len(text) and text and not text.endswith(newline * 2):
        return text + newline + block + newline
    return text[:at] + block + newline * 2 + text[at:]


def _close_gap(before: str, after: str, newline: str) -> str:
    if not after:
        return before.removesuffix(newline).removesuffix(newline)
    if after == newline:
        return before.removesuffix(newline) if before.endswith("\n" + newline) else before
    return before + re.sub(r"\A\r?\n", "", after).removeprefix(newline)
