"""`@path`, by which one instruction file brings in another. This is the only parser of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from recall import markdown

DEPTH = 5
"""How many files long a chain of imports may be."""


def named(text: str, *, parses_markdown: bool = True) -> list[str]:
    """The paths that `text` imports, as written. None counts in a code span or fence.

    A client that parses markdown, as Claude Code does, skips indented code and comments too.
    """
    if "@" not in text or not any(word[0] == "@" for word in text.split()):
        return []
    import re

    prose = "\n".join(markdown.without_fences(text.split("\n")))
    prose = re.sub(r"(`{1,9})[^`\n]+\1", "x", prose)
    if parses_markdown:
        prose = markdown.without_comments(prose)
        prose = re.sub(r"\n[^\S\n]*\n(?:(?: {4}|\t)(?![ \t]*[-*+] ).*\n?)+", "\n", prose)
    return list(dict.fromkeys(re.findall(r"(?<!\S)@(\S+)", prose)))


def reached(
    names: Iterable[str], resolve: Callable[[str], str | None], read: Callable[[str], str]
) -> list[str]:
    """These files of a repo and all that they import from it, by their resolved names."""
    import posixpath

    seen: dict[str, None] = {}
    for _ in range(DEPTH):
        found = []
        for name in names:
            if (real := resolve(name)) and real not in seen:
                seen[real] = None
                inside = (path for path in named(read(real)) if path[0] not in "/~")
                found += [posixpath.join(posixpath.dirname(name), path) for path in inside]
        names = found
    return list(seen)
