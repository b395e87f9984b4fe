"""CSS values from the input. Each is parsed and written anew, so it stays one value."""

import re
from collections.abc import Iterable
from typing import Any

import tinycss2
from coloraide import Color

_FUNCTIONS = frozenset(
    "var calc min max clamp rgb rgba hsl hsla hwb lab lch oklab oklch color color-mix light-dark"
    " linear-gradient radial-gradient conic-gradient blur saturate brightness cubic-bezier steps"
    " linear scale translate translatex translatey rotate".split()
)
_GENERIC_FONTS = frozenset(
    "serif sans-serif monospace cursive fantasy system-ui ui-serif ui-sans-serif ui-monospace"
    " ui-rounded math emoji".split()
)
_WORD = re.compile(r"[-+.#%\w]+")
_MOST_LENGTH = 2000


class BadValue(ValueError):
    """What is wrong with a value."""


def string(text: str) -> str:
    """A CSS string. It is ASCII, and cannot end an HTML element around it."""
    return '"' + re.sub(r"""[^ -~]|["\\<>]""", lambda c: f"\\{ord(c[0]):x} ", text) + '"'


def clean(text: str) -> str:
    """`text` as a value that can neither end its declaration nor load anything."""
    if len(text) > _MOST_LENGTH or text.count("(") > 50:
        raise BadValue("is too long")
    if not (value := _written(tinycss2.parse_component_value_list(text)).strip()):
        raise BadValue("is empty")
    if "/*" in re.sub('"[^"]*"', "", value):
        raise BadValue("opens a comment")
    return value


def _written(tokens: Iterable[Any]) -> str:
    pieces = []
    for token in tokens:
        if token.type in ("whitespace", "comment"):
            pieces.append(" ")
        elif token.type in ("number", "percentage", "dimension") and abs(token.value) > 1e9:
            raise BadValue("has a number that is too large")
        elif token.type == "string":
            pieces.append(string(token.value))
        elif token.type == "literal" and token.value in (",", "/", "*", "+", "-"):
            pieces.append(token.value)
        elif token.type == "function" and token.lower_name in _FUNCTIONS:
            pieces.append(f"{token.lower_name}({_written(token.arguments)})")
        elif token.type == "() block":
            pieces.append(f" ({_written(token.content)})")
        elif token.type == "dimension" and _WORD.fullmatch(token.unit):
            pieces.append(token.representation + token.unit)
        elif token.type in ("ident", "number", "percentage", "hash") and _WORD.fullmatch(
            token.serialize()
        ):
            pieces.append(token.serialize())
        else:
            raise BadValue("is not a plain CSS value")
    return "".join(pieces)


def _parts(text: str) -> list[Any]:
    return [t for t in tinycss2.parse_component_value_list(text) if t.type != "whitespace"]


def font_family(text: str) -> str:
    """Each family quoted, then a generic one, for a machine that lacks the font."""
    names = [name for part in text.split(",") if (name := part.strip().strip("\"'"))]
    if not names:
        raise BadValue("is empty")
    if names[-1].lower() not in _GENERIC_FONTS:
        words = set(names[0].lower().split())
        serif = "serif" in words and "sans" not in words
        names.append(
            "monospace" if words & {"mono", "code"} else "serif" if serif else "sans-serif"
        )
    return ", ".join(name if name.lower() in _GENERIC_FONTS else string(name) for name in names)


def font_settings(text: str) -> str:
    """`tnum, wght 650` with its tags quoted, as CSS wants them."""
    return clean(re.sub(r"""(^|,)(\s*)([A-Za-z]\w{3})(?=\s|,|$)""", r'\1\2"\3"', text))


def lengths(value: str) -> str:
    """`value`, if it is made of lengths. A bare number counts as pixels."""
    written = []
    for token in _parts(value):
        if token.type == "number":
            written.append(f"{token.representation}px")
        elif (
            token.type in ("dimension", "percentage")
            or getattr(token, "lower_name", "") in ("var", "calc", "min", "max", "clamp")
            or token.serialize() in ("/", "auto", "normal", "fit-content", "max-content")
        ):
            written.append(token.serialize())
        else:
            raise BadValue("is not a length, such as 12px")
    return " ".join(written)


def colour(value: str) -> Color | None:
    """The colour that `value` is, or None if only a browser can tell."""
    parts = _parts(value)
    name = getattr(parts[0], "lower_name", "") if len(parts) == 1 else ""
    if name == "color-mix":
        return _mixed(parts[0].arguments)
    if name == "light-dark" or value.lower() in ("currentcolor", "inherit"):
        return None
    try:
        return Color(value)
    except ValueError:
        if name and re.search(r"\bfrom |calc\(|var\(", value):
            return None
        raise BadValue("is not a CSS colour") from None


def _mixed(arguments: list[Any]) -> Color | None:
    groups: list[list[Any]] = [[]]
    for token in arguments:
        if token == ",":
            groups.append([])
        elif token.type != "whitespace":
            groups[-1].append(token)
    if len(groups) != 3 or not all(groups) or len(groups[0]) < 2:
        raise BadValue("is not `color-mix(in SPACE, COLOUR, COLOUR)`")
    first, second = (
        colour(tinycss2.serialize(t for t in group if t.type != "percentage"))
        for group in groups[1:]
    )
    left, right = (
        next((t.value for t in group if t.type == "percentage"), None) for group in groups[1:]
    )
    left = left if left is not None else 50 if right is None else 100 - right
    right = right if right is not None else 100 - left
    space = groups[0][1].serialize()
    if not (first and second and left + right > 0 and space in Color.CS_MAP) or groups[0][2:]:
        return None
    mixed = first.mix(second, right / (left + right), space=space)
    return mixed.set("alpha", mixed.alpha() * min(1, (left + right) / 100))
