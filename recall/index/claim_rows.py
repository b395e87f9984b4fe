"""Every claim that applies here, parsed once and then served from a cache.

The catalog is a file of its own beside `index.db`, so that a hook or a write never waits for
the repo's prose to be indexed. Where it cannot be used, the claims are parsed afresh.
"""

from __future__ import annotations

import marshal
import os
import time

import apsw

from recall import build_id, files, locations
from recall.errors import BadFile, StorageError
from recall.finding import Finding
from recall.git.repo import Repo
from recall.stamps import Stamp, settled, stamp
from recall.vault import layers as vault_layers
from recall.vault.catalog import Catalog, _collect, _parse, _unreadable
from recall.vault.claim import ACTIVE, SUPERSEDED, Claim
from recall.vault.layers import Layer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    _Entry = tuple[tuple[Any, ...] | None, list[tuple[Any, ...]]]
    """A claim's values, unless its file is broken, and its findings' values."""

FILE_NAME = "claims.db"

_BUSY_MS = 50
_ABSENT: Stamp = (-1, 0, 0, 0)
# A retired claim's text must not linger in the file's free pages.
_SCHEMA = (
    "PRAGMA secure_delete = ON;"
    "CREATE TABLE IF NOT EXISTS layers(name TEXT PRIMARY KEY, key TEXT, entries BLOB);"
    "CREATE TABLE IF NOT EXISTS views(name TEXT PRIMARY KEY, key BLOB, value BLOB);"
)


def load(
    repo: Repo | None,
    layers: Sequence[Layer] | None = None,
    *,
    write: bool = True,
    cache_file: str | None = None,
) -> Catalog:
    """The claims of `layers`, by default all that are visible, as they are on disk now.

    `cache_file` stands in for the account's cache, and has a row for each layer's folder.
    """
    cache = _Cache(repo, write=write, path=cache_file)
    try:
        return _of_layers(vault_layers.visible(repo) if layers is None else layers, cache.entries)
    finally:
        cache.close()


def view(
    repo: Repo | None,
    layers: Sequence[Layer],
    name: str,
    make: Callable[[Catalog], Any],
    inputs: Sequence[str] = (),
    given: bytes = b"",
) -> Any:
    """What `make` gives for the claims of `layers`, kept until a claim or one of `inputs` changes.

    The value must be plain data. `inputs` are the files that it depends on, its code among them,
    and `given` is whatever else it does. Where the layers hold no claim file, it is None.
    """
    started = time.time_ns()
    found = [path for layer in layers for path in vault_layers.claim_files(layer)[0]]
    if not found:
        return None
    stamps = _stamps([*found, *inputs])
    key = marshal.dumps(
        (ascii(layers), "\0".join(found), hash((*stamps, build_id.installed())), given), 0
    )
    cache = _Cache(repo)
    try:
        if (value := cache.read_view(name, key)) is None:
            value = make(load(repo, layers))
            if all(seen is _ABSENT or settled(seen, started) for seen in stamps):
                cache.save_view(name, key, value)
        return value
    finally:
        cache.close()


def _stamps(paths: Iterable[str]) -> list[Stamp]:
    stamps: list[Stamp] = []
    pending = map(stamp, map(os.stat, paths))
    while True:
        try:
            stamps += pending
            return stamps
        except OSError:
            stamps.append(_ABSENT)


def uncached(layers: Iterable[Layer]) -> Catalog:
    """`load` for a command that must write nothing, not even a cache."""
    return _of_layers(layers, lambda layer, paths: [_parse(layer, path) for path in paths])


def _of_layers(
    layers: Iterable[Layer], read: Callable[[Layer, list[str]], list[_Entry]]
) -> Catalog:
    claims: list[Claim] = []
    findings: list[Finding] = []
    for layer in layers:
        paths, skipped = vault_layers.claim_files(layer)
        catalog = _caught_up(layer, paths, read(layer, paths) if paths else [])
        claims += catalog.claims
        findings += skipped + catalog.findings
    return Catalog(claims, findings)


def _caught_up(layer: Layer, paths: list[str], entries: list[_Entry]) -> Catalog:
    """The catalog of `entries`, with whatever a writer put in their place while they were read.

    A reader holds no lock, so it may list a folder before a successor is written and read the old
    claim after that is retired. The successor is written first, so a second listing has it.
    """
    catalog, known = _collect(entries), dict(zip(paths, entries, strict=True))
    fresh = catalog.claims
    while any(claim.status == SUPERSEDED for claim in fresh):
        added = [path for path in vault_layers.claim_files(layer)[0] if path not in known]
        if not added:
            break
        known |= {path: _parse(layer, path) for path in added}
        claims = _collect(known.values()).claims
        named = {name for claim in claims for name in claim.supersedes}
        outdated = [claim.path for claim in claims if claim.id in named and claim.status == ACTIVE]
        known |= {path: _parse(layer, path) for path in outdated}
        catalog = _collect(known[path] for path in sorted(known))
        fresh = _collect(known[path] for path in (*added, *outdated)).claims
    return catalog


class _Cache:
    """One row a layer: each file's stamp and what it held. Any fault means a miss."""

    def __init__(self, repo: Repo | None, *, write: bool = True, path: str | None = None) -> None:
        self._repo, self._may_write = repo, write
        self._path, self._by_folder = path, path is not None
        self._db: apsw.Connection | None = None

    def entries(self, layer: Layer, paths: list[str]) -> list[_Entry]:
        key, started = _cache_key(layer), time.time_ns()
        known = self._read(layer, key)
        kept: dict[str, tuple[Stamp, _Entry]] = {}
        entries = []
        learnt = False
        for path in paths:
            try:
                seen = stamp(os.stat(path))
            except OSError as error:
                entries.append(_unreadable(path, str(error.strerror)))
                continue
            old = known.get(path)
            if old and old[0] == seen:
                kept[path] = old
                entries.append(old[1])
                continue
            entries.append(_parse(layer, path))
            if settled(seen, started) and entries[-1][0] is not None:
                kept[path], learnt = (seen, entries[-1]), True
        if learnt or len(kept) != len(known):
            self._save(layer, key, kept)
        return entries

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _connect(self, *, create: bool) -> apsw.Connection:
        if self._db is None:
            self._path = self._path or os.path.join(locations.storage(self._repo).folder, FILE_NAME)
            if create:
                files.make_folder(os.path.dirname(self._path), private=True)
                os.close(os.open(self._path, os.O_CREAT | os.O_RDONLY, 0o600))
            self._db = apsw.Connection(self._path, flags=apsw.SQLITE_OPEN_READWRITE)
            self._db.set_busy_timeout(_BUSY_MS)
        return self._db

    def read_view(self, name: str, key: bytes) -> Any:
        return self._value("SELECT value FROM views WHERE name = ? AND key = ?", name, key)

    def save_view(self, name: str, key: bytes, value: Any) -> None:
        self._store("INSERT OR REPLACE INTO views VALUES (?, ?, ?)", name, key, value)

    def _read(self, layer: Layer, key: str) -> dict[str, tuple[Stamp, _Entry]]:
        query = "SELECT entries FROM layers WHERE name = ? AND key = ?"
        known = self._value(query, self._row(layer), key)
        return known if isinstance(known, dict) else {}

    def _save(self, layer: Layer, key: str, kept: dict[str, tuple[Stamp, _Entry]]) -> None:
        # The views quote the claims as they were.
        sql = "BEGIN; DELETE FROM views; INSERT OR REPLACE INTO layers VALUES (?, ?, ?); COMMIT"
        self._store(sql, self._row(layer), key, kept)

    def _row(self, layer: Layer) -> str:
        return ascii(layer.folder) if self._by_folder else layer.name

    def _value(self, query: str, name: str, key: str | bytes) -> Any:
        try:
            rows = self._connect(create=False).execute(query, (name, key)).fetchall()
            return marshal.loads(rows[0][0]) if rows else None  # type: ignore[arg-type]
        except (apsw.Error, StorageError, BadFile, EOFError, ValueError, TypeError):
            return None

    def _store(self, sql: str, name: str, key: str | bytes, value: Any) -> None:
        if not self._may_write:
            return
        try:
            values = (name, key, marshal.dumps(value))
            self._connect(create=True).execute(_SCHEMA + sql, values).fetchall()
        except (apsw.CorruptError, apsw.NotADBError):
            self.close()
            try:
                os.unlink(self._path or "")
            except OSError:
                pass
        except (apsw.Error, StorageError, BadFile, OSError):
            self.close()  # This ends a transaction that was left open.


def _cache_key(layer: Layer) -> str:
    """Changes with the layer's place and with the code that parses claims."""
    return ascii((layer, build_id.installed()))
