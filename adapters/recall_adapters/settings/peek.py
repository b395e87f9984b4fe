"""Looking into an agent's own files. One that cannot be read counts as empty, as for the agent."""

from __future__ import annotations

import os

from recall import files, limits, paths
from recall.errors import RecallError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any


def data(path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
    try:
        return files.read(path, limit=limit)
    except (RecallError, ValueError):
        return None


def local(folders: Sequence[str], *names: str, within: Sequence[str] = ()) -> list[str]:
    """A repo's settings files, in its last folder or those `within`, that are safe to read.

    `folders` starts at the repo's top. A file is left out if it is too large, or a link out.
    """
    found = (os.path.join(f, *name.split("/")) for f in within or folders[-1:] for name in names)
    return [
        path
        for path in found
        if os.path.isfile(path)
        and paths.stays_in_tree(path, folders[0])
        and os.path.getsize(path) <= limits.SETTINGS_BYTES
    ]


def setting(places: Iterable[str], *keys: str, comments: bool = False) -> Any:
    """The value under `keys` in the last of these JSON or TOML files that sets it, or None."""
    for path in reversed(list(places)):
        text = files.decode(data(path), lenient=True)
        # A parser is slow to load, and most files leave most settings out.
        if keys[-1] in text and (value := below(parsed(text, path, comments), *keys)) is not None:
            return value
    return None


def below(value: Any, *keys: str) -> Any:
    """What nested tables hold under `keys`, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: object) -> list[Any]:
    """The items of a list, and none of anything else."""
    return value if isinstance(value, list) else []


def strings(value: object) -> tuple[str, ...]:
    """A setting that takes one name or a list of them."""
    return tuple(x for x in (value if isinstance(value, list) else [value]) if isinstance(x, str))


def parsed(text: str, path: str = "", comments: bool = False) -> Any:
    """The value of some JSON, or of TOML if `path` says so; None if it is damaged."""
    try:
        if path.endswith(".toml"):
            from recall_adapters.settings import toml_edit

            return toml_edit.parse(text, path)
        import json

        from recall_adapters.settings import json_edit

        return json.loads(json_edit.without_comments(text) if comments else text)
    except (RecallError, ValueError, RecursionError):
        return None


def bom_fault(path: str) -> str:
    """For an agent that takes no byte order mark: what to say if the file starts with one."""
    marked = (data(path) or b"").startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
    return "the agent cannot read a file with a BOM; save it as UTF-8 without one" if marked else ""
