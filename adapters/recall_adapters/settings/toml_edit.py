"""Editing one table of a TOML file as text, so that every other byte stays.

Each edit is parsed again, and gives None unless it changed just what was meant.
"""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from recall import config

Keys = tuple[str, str]

_VALUE = r"""\[[^\]]*\]|"(?:[^"\\]|\\.)*"|'[^']*'"""


def parse(text: str, path: str) -> dict[str, Any]:
    return config.parse_toml(text, path)


def put(text: str, keys: Keys, fields: Mapping[str, object]) -> str | None:
    """Set `fields`, which are strings or lists of them, in the table under `keys`."""
    wanted = parse(text, "")
    wanted.setdefault(keys[0], {}).setdefault(keys[1], {}).update(fields)
    newline = "\r\n" if text.rpartition("\n")[0].endswith("\r") else "\n"
    lines = {key: f"{key} = {written(value)}" for key, value in fields.items()}
    spans = _spans(text, keys)
    if not spans:
        table = newline.join([f"[{'.'.join(keys)}]", *lines.values()])
        ended = not text or text.endswith("\n")
        lead = newline * (bool(text) + (not ended))
        return _if_it_reads(text + lead + table + newline * ended, wanted)
    start, end = spans[0]
    table = text[start:end]
    for key, line in lines.items():
        old = re.search(rf"(?m)^[ \t]*{key}[ \t]*=[ \t]*(?:{_VALUE})", table)
        table = table.replace(old[0], line) if old else table + newline + line
    return _if_it_reads(text[:start] + table + text[end:], wanted)


def remove(text: str, keys: Keys) -> str | None:
    """Take out the table under `keys` and those below it. This undoes `put`."""
    wanted = parse(text, "")
    del wanted[keys[0]][keys[1]]
    for start, end in reversed(_spans(text, keys)):
        before, after = text[:start], text[end:]
        if before:
            text = re.sub(r"(?:\r?\n){1,2}\Z", "", before) + after
        else:
            text = re.sub(r"\A(?:\r?\n){1,2}", "", after)
    bare = {key: value for key, value in wanted.items() if key != keys[0] or value}
    return _if_it_reads(text, wanted, bare)


def written(value: object) -> str:
    """JSON's strings are TOML's, except that TOML also wants DEL escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _spans(text: str, keys: Keys) -> list[tuple[int, int]]:
    """From each header to the end of its last value. A comment below that is the next table's."""
    name = r"[ \t]*\.[ \t]*".join(rf"[\"']?{key}[\"']?" for key in keys)
    header = rf"^[ \t]*\[[ \t]*{name}[ \t]*[.\]][^\r\n]*"
    value = r"(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s#\[][^\r\n]*"
    return [match.span() for match in re.finditer(f"(?m){header}(?:{value})*", text)]


def _if_it_reads(text: str, *wanted: dict[str, Any]) -> str | None:
    try:
        return text if tomllib.loads(text) in wanted else None
    except tomllib.TOMLDecodeError:
        return None
