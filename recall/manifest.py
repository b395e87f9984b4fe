"""The record of what recall has put outside its vaults on this machine.

An entry is saved before the file that it describes is written. So a killed run leaves nothing
unrecorded, and a hash that does not match means only that the file is not as we would leave it.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from recall import files, locations, lock, ownership
from recall.errors import BadFile

VERSION = 1


class Entry(NamedTuple):
    """What `owner` has put at `path`. SCHEMA.md explains the fields."""

    owner: str
    kind: str
    path: str
    sha256: str = ""
    backup: str = ""
    folders: tuple[str, ...] = ()
    vault: str = ""

    def is_untouched(self, data: bytes | None) -> bool:
        """Whether `data`, the file's bytes now, are those that we left there."""
        return ownership.state(data, self.sha256) == ownership.OURS


def path() -> str:
    return os.path.join(locations.data_folder(), "manifest.json")


def load() -> list[Entry]:
    return [_entry(fields) for fields in _stored()]


def update(put: Iterable[Entry] = (), drop: Iterable[Entry] = ()) -> None:
    """Add, replace and remove entries, each known by its owner and path. Call it under `locked`."""
    stored = _stored()
    entries = {(fields["owner"], fields["path"]): fields for fields in stored}
    for entry in drop:
        entries.pop((entry.owner, entry.path), None)
    for entry in put:
        key = entry.owner, entry.path
        entries[key] = entries.get(key, {}) | entry._asdict()
    if stored or entries:
        text = json.dumps({"version": VERSION, "entries": list(entries.values())}, indent=1)
        files.write(path(), f"{text}\n".encode(), mode=0o600)


@contextmanager
def locked() -> Iterator[None]:
    """Be the one process that changes the manifest and its files. Take it before a vault's lock."""
    files.make_folder(locations.data_folder(), private=True)
    with lock.held(f"{path()}.lock"):
        yield


def missing_folders(file: str) -> tuple[str, ...]:
    """The folders that writing `file` would create, innermost first."""
    folder = os.path.dirname(file)
    return () if os.path.lexists(folder) else (folder, *missing_folders(folder))


def _stored() -> list[dict[str, Any]]:
    data = files.read(path())
    if data is None:
        return []
    try:
        stored = json.loads(data)
        if stored["version"] > VERSION:
            raise BadFile(path(), 1, "a newer recall wrote this file; upgrade recall")
        for fields in stored["entries"]:
            _entry(fields)
        return list(stored["entries"])
    except (ValueError, TypeError, LookupError, RecursionError):
        cause = "not a readable manifest; delete it, then run `recall install` again"
        raise BadFile(path(), 1, cause) from None


def _entry(fields: dict[str, Any]) -> Entry:
    entry = Entry(**{name: fields[name] for name in Entry._fields if name in fields})
    texts = [value for name, value in entry._asdict().items() if name != "folders"]
    if not all(isinstance(value, str) for value in (*texts, *entry.folders)):
        raise TypeError
    return entry._replace(folders=tuple(entry.folders))
