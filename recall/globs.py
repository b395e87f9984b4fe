"""Matching paths against a claim's globs, much as .gitignore does, in polynomial time.

A glob comes from a repo that may be hostile, so it is never made into a regular expression.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

_MOST_ALTERNATIVES = 64


def matches(glob: str, name: str) -> bool:
    """Whether `name`, with `/` between its parts, matches `glob` or lies below a match.

    A glob with no `/` before its end matches at any depth.
    """
    parts = [part for part in name.split("/") if part]
    return any(
        _wildcard([*_segments(one), "**"], parts, "**", _segment_matches)
        for one in alternatives(glob)
    )


def selects(patterns: Sequence[str], name: str) -> bool:
    """Whether `name` matches one of `patterns`, and none of those that start with `!`.

    Exclusions alone select everything else.
    """
    wanted, excluded = parted(patterns)
    return any(matches(g, name) for g in wanted) and not any(matches(g, name) for g in excluded)


def parted(patterns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The globs that select, and those that exclude, without their `!`."""
    wanted = [glob for glob in patterns if not glob.startswith("!")]
    excluded = [glob[1:] for glob in patterns if glob.startswith("!")]
    return wanted or (["**"] if excluded else []), excluded


def required_text(glob: str) -> str:
    """Plain text that every match holds: a quick way to rule out most names."""
    pieces, depth = [""], 0
    for character in glob.strip().partition("[")[0]:
        depth += character == "{"
        if depth or character in "*?/\\~":
            pieces.append("")
        else:
            pieces[-1] += character
        depth -= depth > 0 and character == "}"
    return max((piece for piece in pieces if piece != "."), key=len, default="")


def listed(text: str) -> list[str]:
    """The globs in `a,b`. A comma inside braces belongs to its glob."""
    found, depth, start = [], 0, 0
    for at, character in enumerate(text):
        depth = max(0, depth + {"{": 1, "}": -1}.get(character, 0))
        if character == "," and not depth:
            found.append(text[start:at])
            start = at + 1
    return [glob for part in (*found, text[start:]) if (glob := part.strip(" \t\"'"))]


def base_holds(glob: str, name: str) -> bool:
    """Whether `name` is, or lies in, the folder that `glob` starts with: `web` in `web/**/*.ts`."""
    for one in alternatives(glob):
        segments = _segments(one)
        wild = [at for at, part in enumerate(segments) if part == "**"] or [len(segments) - 1]
        if wild[0] > 0 and matches("/" + "/".join(segments[: wild[0]]), name):
            return True
    return False


def fixed_starts(glob: str) -> list[str]:
    """The path that each match starts with: `src/gen` for `src/gen/**`, and none for `*.lock`."""
    starts = []
    for one in alternatives(glob):
        segments = _segments(one)
        wild = [at for at, part in enumerate(segments) if "*" in part or "?" in part]
        starts.append("/".join(segments[: wild[0] if wild else None]))
    return [start for start in starts if start]


def _segments(glob: str) -> list[str]:
    segments = [part for part in glob.split("/") if part not in ("", ".")]
    return segments if "/" in glob.rstrip("/") else ["**", *segments]


def alternatives(glob: str) -> list[str]:
    """`*.{js,ts}` as `*.js` and `*.ts`."""
    done, pending = [], [glob.strip()]
    for _ in range(_MOST_ALTERNATIVES):
        if not pending:
            break
        head, closed, tail = pending.pop().partition("}")
        start, opened, choices = head.rpartition("{")
        if opened and closed and "," in choices:
            pending += [start + one + tail for one in choices.split(",")[:_MOST_ALTERNATIVES]]
        else:
            done.append(head + closed + tail)
    return done


def _wildcard(
    pattern: Sequence[str], items: Sequence[str], star: str, same: Callable[[str, str], bool]
) -> bool:
    """Only the last star is ever tried again, which is enough and keeps this quadratic."""
    at = item = 0
    retry: tuple[int, int] | None = None
    while item < len(items):
        if at < len(pattern) and pattern[at] == star:
            at += 1
            retry = at, item + 1
        elif at < len(pattern) and same(pattern[at], items[item]):
            at, item = at + 1, item + 1
        elif retry:
            at, item = retry
            retry = at, item + 1
        else:
            return False
    return all(rest == star for rest in pattern[at:])


def _segment_matches(pattern: str, part: str) -> bool:
    # Equality comes first, since `[id]` is also a folder's name in several web frameworks.
    return pattern == part or _wildcard(_pieces(pattern), part, "*", _piece_matches)


def _pieces(pattern: str) -> list[str]:
    """Single characters, and classes such as `[a-z]`."""
    pieces, at = [], 0
    while at < len(pattern):
        end = max(at, pattern.find("]", at + 2)) if pattern[at] == "[" else at
        pieces.append(pattern[at : end + 1])
        at = end + 1
    return pieces


def _piece_matches(piece: str, character: str) -> bool:
    if len(piece) == 1:
        return piece in ("?", character)
    negated = piece[1] in "!^"
    members, at = piece[1 + negated : -1], 0
    while at < len(members):
        width = 3 if members[at + 1 : at + 2] == "-" and at + 2 < len(members) else 1
        if members[at] <= character <= members[at + width - 1]:
            return not negated
        at += width
    return negated
