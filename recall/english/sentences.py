"""Where sentences and clauses end."""

import re

_NOT_ABBREVIATED = r"(?<!e\.g)(?<!i\.e)"
_END = re.compile(rf"{_NOT_ABBREVIATED}(?:(?<!etc)[.!?]|\.(?=\s+[A-Z]))\**(?=\s)|[。！？]\**")
_START = re.compile(r"\s+[A-Z`*\[]")
_CLAUSE_END = re.compile(rf"{_NOT_ABBREVIATED}[.!?;:][\"')]*\s+|\s[-–—]+\s|—")
_OPENING_END = re.compile(r"[,;:.!?](?:\s|$)|\s[-–—(]|\s(?:because|since|unless|so|but|when|if)\s")


def ends(text: str, *, any_case: bool = False) -> list[int]:
    """The offset past each sentence but the last.

    A sentence starts with a capital, code, emphasis or a link. Use `any_case` for chat messages.
    """
    stops = (stop for stop in _END.finditer(text) if stop.end() < len(text))
    return [s.end() for s in stops if any_case or not s[0].isascii() or _START.match(text, s.end())]


def split(text: str, *, any_case: bool = False) -> list[str]:
    cuts = ends(text, any_case=any_case)
    parts = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    return [part for part in parts if part]


def clauses(text: str) -> list[str]:
    """The parts between sentence ends, colons, semicolons and dashes."""
    return _CLAUSE_END.split(text)


def first_clause(text: str) -> str:
    """The text up to the first punctuation, condition or reason."""
    return _OPENING_END.split(text, maxsplit=1)[0]
