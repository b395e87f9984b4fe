"""recall's own files in the personal vault, and the hashes that tell them from a person's edits.

The manifest takes a file's new hash beside its old one before the file is written. So wherever
a run is killed, any later release still knows the file for its own.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from recall import __version__, backups, files
from recall.errors import BadFile

MANIFEST = ".recall-manifest"
VERSION = 1
CURRENT, MISSING, OUTDATED, EDITED, UNRECORDED, LINKED, RETIRED, RETIRED_EDITED, GONE = (
    "current", "missing", "outdated", "edited", "unrecorded", "linked", "retired",
    "retired and edited", "gone",
)  # fmt: skip

_HEAD = re.compile(r"(?m)^# recall-manifest (\d{1,9}), release (\S+)")
# The manifest is synced and decides what is removed, so it may name nothing but our own places.
_ENTRY = re.compile(r"(?m)^([0-9a-f]{64})  (SCHEMA\.md|(?:bin|adapters)(?:/\w[\w.-]*)+)\r?$")


class Manifest(NamedTuple):
    release: str
    hashes: dict[str, frozenset[str]]

    @property
    def is_newer(self) -> bool:
        """Whether a later release wrote it, as on a machine that was upgraded first."""
        return _numbers(self.release) > _numbers(__version__)


class File(NamedTuple):
    """`new` is this release's copy, and None for a retired file."""

    name: str
    path: str
    state: str
    old: bytes | None
    new: bytes | None

    @property
    def is_users(self) -> bool:
        return self.state in (EDITED, UNRECORDED, LINKED, RETIRED_EDITED)


def load(vault: str) -> Manifest:
    """A line that cannot be read records nothing, which leaves its file alone."""
    path = os.path.join(vault, MANIFEST)
    text = files.decode(files.read(path), lenient=True)
    head = _HEAD.search(text)
    if head and int(head[1]) > VERSION:
        raise BadFile(path, 1, "a newer recall wrote this file; install that release here")
    hashes: dict[str, frozenset[str]] = {}
    for digest, name in _ENTRY.findall(text):
        hashes[name] = hashes.get(name, frozenset()) | {digest}
    return Manifest(head[2] if head else "", hashes)


def survey(vault: str, shipped: Mapping[str, bytes], manifest: Manifest) -> list[File]:
    """How each file that is shipped now, or was before, stands in the vault."""
    found = []
    for name in sorted({*shipped, *manifest.hashes}):
        path, new = os.path.join(vault, *name.split("/")), shipped.get(name)
        plain = os.path.realpath(path) == path and not os.path.isdir(path)
        old = files.read(path) if plain else None
        state = _state(old, new, manifest.hashes.get(name, frozenset())) if plain else LINKED
        found.append(File(name, path, state, old, new))
    return found


def announce(vault: str, manifest: Manifest, changing: list[File]) -> None:
    """Record the hashes of what is about to be written, beside the old ones."""
    hashes = dict(manifest.hashes)
    for file in changing:
        if file.new is not None:
            hashes[file.name] = hashes.get(file.name, frozenset()) | {backups.digest(file.new)}
    if changing:
        _save(vault, hashes)


def put(vault: str, file: File) -> None:
    """Make a file as this release has it. A retired one goes, with the folders it leaves empty."""
    if file.new is not None:
        program = file.name.startswith("bin/")
        files.replace(file.path, file.old, file.new, mode=0o777 if program else None)
        if program and not os.access(file.path, os.X_OK):
            with suppress(OSError):  # Some sync clients drop the mode, and some disks have none.
                os.chmod(file.path, (mode := os.stat(file.path).st_mode) | (mode & 0o444) >> 2)
        return
    if file.old is not None:
        files.remove(file.path, file.old)
    folder = file.path
    while (folder := os.path.dirname(folder)) != vault:
        with suppress(OSError):
            os.rmdir(folder)


def record(vault: str, manifest: Manifest, done: list[File]) -> None:
    """Record `done` as this release's. The entries of all other files stay as they were."""
    hashes = dict(manifest.hashes)
    for file in done:
        hashes[file.name] = frozenset([] if file.new is None else [backups.digest(file.new)])
    _save(vault, hashes)


def _state(old: bytes | None, new: bytes | None, recorded: frozenset[str]) -> str:
    if old is None:
        return GONE if new is None else MISSING
    ours = backups.digest(old) in recorded
    if new is None:
        return RETIRED if ours else RETIRED_EDITED
    return CURRENT if old == new else OUTDATED if ours else EDITED if recorded else UNRECORDED


def _save(vault: str, hashes: Mapping[str, frozenset[str]]) -> None:
    """It holds no date, so two machines on one release write the same bytes."""
    lines = [f"# recall-manifest {VERSION}, release {__version__}"]
    lines += (f"{digest}  {name}" for name in sorted(hashes) for digest in sorted(hashes[name]))
    files.write(os.path.join(vault, MANIFEST), "".join(f"{line}\n" for line in lines).encode())


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", release)[:3]]
