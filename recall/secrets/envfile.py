"""What a deploy would do to an env file. It only ever appends."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from dotenv.parser import parse_stream

from recall.errors import BadFile, Refused


@dataclass(frozen=True)
class EnvPlan:
    """`differs` are kept keys whose stored value is another. `fragile` are added ones that a
    shell, or a reader that expands variables, would not take as they are."""

    add: list[str]
    keep: list[str]
    differs: list[str]
    fragile: list[str]
    content: bytes = field(repr=False)


def plan(old: bytes, values: Mapping[str, str], name: str) -> EnvPlan:
    """Append those of `values` that the file lacks. `name` is the file's, for messages."""
    text = old.decode(errors="surrogateescape")
    before = _entries(text, name)
    present = dict(before)
    added = [(key, value) for key, value in values.items() if key not in present]
    if added and re.search(r"(?m)^[^#\n]*\\\r?\n?\Z", text):
        cause = "ends in a backslash, so a shell would join the next key to it; remove it"
        raise BadFile(name, text.rstrip().count("\n") + 1, cause)
    newline = "\r\n" if "\r\n" in text else "\n"
    if added and text.removeprefix("\ufeff") and not text.endswith(("\n", "\r")):
        text += newline
    text += "".join(f"{key}={_quoted(value)}{newline}" for key, value in added)
    if _entries(text, name) != before + added:
        raise Refused(f"{name} would not read back with every key intact; edit it on the host")
    return EnvPlan(
        add=[key for key, _ in added],
        keep=list(present),
        differs=[key for key in values if key in present and present[key] != values[key]],
        fragile=[key for key, value in added if _is_fragile(value)],
        content=text.encode(errors="surrogateescape"),
    )


def _entries(text: str, name: str) -> list[tuple[str, str | None]]:
    if "\0" in text:
        raise BadFile(name, 1, "not UTF-8 text; save it as UTF-8 on the host")
    entries: list[tuple[str, str | None]] = []
    for entry in parse_stream(io.StringIO(text.removeprefix("\ufeff"), newline="")):
        # A stray line, such as part of an unquoted key file, must not be shown as a key's name.
        if entry.error or (entry.key and (entry.value is None or not _is_name(entry.key))):
            source = entry.original.string
            line = entry.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            raise BadFile(name, line, "not a KEY=value line or a comment; make it one on the host")
        if entry.key:
            entries.append((entry.key, entry.value))
    return entries


def _is_name(key: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]+", key))


def _quoted(value: str) -> str:
    """The plainest form that dotenv readers and shells both take literally."""
    if re.fullmatch(r"[\w@%+=:,./-]+", value, re.ASCII):
        return value
    if not re.search(r"['\\]", value):
        return f"'{value}'"
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _is_fragile(value: str) -> bool:
    return "${" in value or bool(re.search(r"['\\]", value) and re.search("[$`]", value))
