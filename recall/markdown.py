"""Where a markdown text's frontmatter, code and comments are, with no parser loaded.

Block version 1 places its markers by `frontmatter_end` and `fences`, so their answers must stay.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence


def frontmatter_end(lines: Sequence[str]) -> int:
    """The index of the first line below the frontmatter; 0 where there is none."""
    if lines and lines[0].rstrip() in ("---", "+++"):
        closers = ("+++",) if lines[0][0] == "+" else ("---", "...")
        for index in range(1, len(lines)):
            if lines[index].rstrip() in closers:
                return index + 1
            if lines[index].startswith(("```", "~~~")):
                break  # The first line was a horizontal rule, and a later one may be in this fence.
    return 0


def fences(lines: Sequence[str]) -> Iterator[tuple[int, int | None]]:
    """Each code fence's first index and the one past its last; None if it is never closed."""
    index = frontmatter_end(lines)
    while index < len(lines):
        line = lines[index]
        if ("```" in line or "~~~" in line) and (opener := _opener(line)):
            end = _fence_end(lines, index, *opener)
            yield index, end
            index = end or len(lines)
        else:
            index += 1


def _fence_end(lines: Sequence[str], start: int, run: str, item_indent: int) -> int | None:
    for index in range(start + 1, len(lines)):
        line = lines[index].rstrip()
        indent = len(line) - len(line.lstrip(" "))
        if line.startswith(run, indent) and not line[indent:].strip(run[0]):
            if indent < item_indent + 4:
                return index + 1
        elif line and indent < item_indent:
            return index  # The list item that held the fence has ended.
    return None


def without_fences(lines: Sequence[str]) -> list[str]:
    """`lines` with those of each code fence blanked."""
    kept = list(lines)
    for start, end in fences(lines):
        kept[start:end] = [""] * len(kept[start:end])
    return kept


def _opener(line: str) -> tuple[str, int] | None:
    """The run that opens a fence on this line, and the indent of a list item that starts there."""
    text, indent = line.lstrip(" "), 0
    digits = len(text) - len(text.lstrip("0123456789"))
    is_step = 0 < digits < 10 and text[digits : digits + 1] in (".", ")")
    if (is_step or text[:1] in ("-", "*", "+")) and len(line) - len(text) < 4:
        after = text[digits + 1 :] if is_step else text[1:]
        gap = len(after) - len(after.lstrip(" "))
        if not gap:
            return None
        indent = len(line) - len(after) + min(gap, 4)
    rest = line[indent:]
    text = rest.lstrip(" ")
    run = text[: len(text) - len(text.lstrip(text[:1]))]
    if len(rest) - len(text) > 3 or not run.startswith(("```", "~~~")):
        return None
    return None if run[0] == "`" and "`" in text[len(run) :] else (run, indent)


def without_comments(text: str) -> str:
    """`text` less every HTML comment. One that is never closed runs to the end."""
    kept, at = [], 0
    while (start := text.find("<!--", at)) >= 0:
        kept.append(text[at:start])
        end = text.find("-->", start + 4)
        at = len(text) if end < 0 else end + 3
    return "".join(kept) + text[at:]
