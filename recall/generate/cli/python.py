"""Python source, laid out as ruff formats it. Text gets into it only as an ASCII literal."""

import re
from dataclasses import dataclass

WIDTH = 88


@dataclass(frozen=True)
class Code:
    """Source of our own making, never text from the input."""

    source: str


class CallCode:
    """A call. Keyword arguments that are None are left out."""

    def __init__(self, function: str, /, *arguments: object, **keywords: object) -> None:
        self.function = function
        self.arguments = [("", value) for value in arguments]
        self.arguments += [(f"{k}=", value) for k, value in keywords.items() if value is not None]


def lines(value: object, indent: int = 0, before: str = "", after: str = "") -> list[str]:
    """A CallCode, Code, list, text or number as source, broken over lines where it is too long."""
    margin = " " * indent
    whole = f"{margin}{before}{_flat(value)}{after}"
    if len(whole) <= WIDTH:
        return [whole]
    if isinstance(value, str) and value:
        inner = [f"{margin}    {piece}" for piece in _pieces(value, WIDTH - indent - 4)]
        return [f"{margin}{before}(", *inner, f"{margin}){after}"]
    if isinstance(value, CallCode):
        opening, members, closing = f"{value.function}(", value.arguments, ")"
    elif isinstance(value, list):
        opening, members, closing = "[", [("", member) for member in value], "]"
    else:
        return [whole]
    inner = [line for name, member in members for line in lines(member, indent + 4, name, ",")]
    return [margin + before + opening, *inner, margin + closing + after]


def _flat(value: object) -> str:
    if isinstance(value, Code):
        return value.source
    if isinstance(value, CallCode):
        return f"{value.function}({', '.join(name + _flat(v) for name, v in value.arguments)})"
    if isinstance(value, list):
        return f"[{', '.join(map(_flat, value))}]"
    return _literal(value) if isinstance(value, str) else repr(value).replace("e+", "e")


def _literal(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + text.encode("unicode_escape").decode().replace(quote, "\\" + quote) + quote


def _pieces(text: str, room: int) -> list[str]:
    """Literals of at most `room` columns that together spell `text`, cut between words."""
    pieces = [""]
    for word in re.findall(r"\S+\s?|\s", text):
        for part in [word] if len(_literal(word)) <= room else word:
            if pieces[-1] and len(_literal(pieces[-1] + part)) > room:
                pieces.append("")
            pieces[-1] += part
    return [_literal(piece) for piece in pieces]
