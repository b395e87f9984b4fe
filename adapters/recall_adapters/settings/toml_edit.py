"""Editing one table of a TOML file with tomlkit, so that every other byte stays.

Each edit is parsed again, and gives None unless it changed just what was meant.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from recall import config, slips
from recall.errors import BadFile

Keys = tuple[str, str]


def parse(text: str, path: str) -> dict[str, Any]:
    """Read TOML 1.1. The standard parser goes first: it is much faster, but knows only 1.0."""
    with suppress(BadFile):
        return config.parse_toml(text, path)
    import tomlkit

    try:
        return tomlkit.parse(text).unwrap()
    except (tomlkit.exceptions.TOMLKitError, ValueError, RecursionError) as error:
        cause = f"{str(error).partition(' at line ')[0].rstrip('.')}; correct that line"
        raise slips.fault(slips.TOML, text, path, getattr(error, "line", 1), cause) from None


def put(text: str, keys: Keys, fields: Mapping[str, object]) -> str | None:
    """Set `fields` in the table under `keys`. A new table goes at the end of the file."""
    import tomlkit

    wanted = parse(text, "")
    is_new = keys[1] not in wanted.setdefault(keys[0], {})
    wanted[keys[0]].setdefault(keys[1], {}).update(fields)
    if is_new:
        newline = "\r\n" if text.rpartition("\n")[0].endswith("\r") else "\n"
        table = f"[{'.'.join(keys)}]\n" + "".join(
            f"{k} = {written(v)}\n" for k, v in fields.items()
        )
        if text:
            table = f"\n{table}" if text.endswith("\n") else f"\n\n{table[:-1]}"
        # This fails where the parent is an inline table, which no later line may extend.
        if appended := _if_it_reads(text + table.replace("\n", newline), wanted):
            return appended
    if (document := editable(text)) is None:
        return None
    document[keys[0]].setdefault(keys[1], tomlkit.inline_table()).update(fields)
    return _if_it_reads(dumped(document, text), wanted)


def remove(text: str, keys: Keys) -> str | None:
    """Take out the table under `keys` and those below it. This undoes `put`."""
    wanted = parse(text, "")
    del wanted[keys[0]][keys[1]]
    bare = {key: value for key, value in wanted.items() if key != keys[0] or value}
    if (document := editable(text)) is None:
        return None
    # tomlkit would delete the comments below a table with it, so the headers are cut as text.
    _delete_values(document[keys[0]], keys[1])
    name = r"[ \t]*\.[ \t]*".join(rf"[\"']?{key}[\"']?" for key in keys)
    header = rf"[ \t]*\[[ \t]*{name}[ \t]*[.\]][^\r\n]*"
    left = re.sub(rf"\A{header}(?:\r?\n){{0,2}}|(?:\r?\n){{1,2}}{header}", "", document.as_string())
    return _if_it_reads(left if text.endswith("\n") else re.sub(r"\r?\n\Z", "", left), wanted, bare)


def editable(text: str) -> Any:
    """tomlkit's document for `text`, or None if it would not give the same text back."""
    import tomlkit

    with suppress(tomlkit.exceptions.TOMLKitError, ValueError, RecursionError):
        document = tomlkit.parse(text)
        return document if document.as_string() == text else None
    return None


def dumped(document: Any, old: str) -> str:
    """An edited document's text. tomlkit ends its new lines with LF, also in a CRLF file."""
    text: str = document.as_string()
    return re.sub(r"\r?\n", "\r\n", text) if 0 < old.count("\r\n") == old.count("\n") else text


def written(value: object) -> str:
    """A string or a list in TOML 1.0, which is JSON's form with DEL escaped too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _delete_values(parent: Any, key: str) -> None:
    from tomlkit.items import InlineTable

    if isinstance(parent[key], dict) and not isinstance(parent[key], InlineTable):
        for below in list(parent[key]):
            _delete_values(parent[key], below)
    else:
        del parent[key]


def _if_it_reads(text: str, *wanted: dict[str, Any]) -> str | None:
    with suppress(BadFile):
        return text if parse(text, "") in wanted else None
    return None
