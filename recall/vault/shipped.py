"""recall's own files in the personal vault, and the hashes that tell them from a person's edits.

A file's new hash is recorded beside its old one before the file is written. So after a killed
run, any later release still recognises the file as recall's.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall import __version__, backups, files, ownership
from recall.errors import BadFile
from recall.files import FileChange

MANIFEST = ".recall-manifest"
VERSION = 1
CURRENT, MISSING, OUTDATED, EDITED, UNRECORDED, LINKED, RETIRED, RETIRED_EDITED, GONE = (
    "current", "missing", "outdated", "edited", "unrecorded", "linked", "retired",
    "retired and edited", "gone",
)  # fmt: skip

_HEAD = re.compile(r"(?m)^# recall-manifest (\d{1,9}), release (\S+)")
# The manifest is synced and decides what is removed, so it may name nothing but our own places.
_ENTRY = re.compile(r"(?m)^([0-9a-f]{64})  (SCHEMA\.md|(?:bin|adapters)(?:/\w[\w.-]*)+)\r?$")


class ShippedHashes(NamedTuple):
    release: str
    hashes: dict[str, frozenset[str]]

    @property
    def is_newer(self) -> bool:
        """Whether a later release wrote it, as on a machine that was upgraded first."""
        return _numbers(self.release) > _numbers(__version__)


class ShippedFile(NamedTuple):
    """`change` makes the file as this release has it, and removes a retired one."""

    name: str
    state: str
    change: FileChange

    @property
    def is_users(self) -> bool:
        return self.state in (EDITED, UNRECORDED, LINKED, RETIRED_EDITED)


def load(vault: str) -> ShippedHashes:
    """A line that cannot be read records nothing, which leaves its file alone."""
    path = os.path.join(vault, MANIFEST)
    text = files.decode(files.read(path), lenient=True)
    head = _HEAD.search(text)
    if head and int(head[1]) > VERSION:
        raise BadFile(path, 1, "a newer recall wrote this file; install that release here")
    hashes: dict[str, frozenset[str]] = {}
    for digest, name in _ENTRY.findall(text):
        hashes[name] = hashes.get(name, frozenset()) | {digest}
    return ShippedHashes(head[2] if head else "", hashes)


def survey(vault: str, shipped: Mapping[str, bytes], manifest: ShippedHashes) -> list[ShippedFile]:
    """The state in the vault of each file that is shipped now, or was before."""
    found = []
    for name in sorted({*shipped, *manifest.hashes}):
        path, new = os.path.join(vault, *name.split("/")), shipped.get(name)
        plain = os.path.realpath(path) == path and not os.path.isdir(path)
        old = files.read(path) if plain else None
        state = _state(old, new, manifest.hashes.get(name, frozenset())) if plain else LINKED
        mode = 0o777 if name.startswith("bin/") else None
        found.append(ShippedFile(name, state, FileChange(path, old, new, mode)))
    return found


def announce(vault: str, manifest: ShippedHashes, changing: list[ShippedFile]) -> None:
    """Record the hashes of what is about to be written, beside the old ones."""
    hashes = dict(manifest.hashes)
    for file in changing:
        if (new := file.change.new) is not None:
            hashes[file.name] = hashes.get(file.name, frozenset()) | {backups.digest(new)}
    if changing:
        _save(vault, hashes)


def put(vault: str, file: ShippedFile) -> None:
    """Make a file as this release has it. A retired one goes, with the folders it leaves empty."""
    change = file.change
    change.apply()
    if change.new is None:
        files.remove_empty_folders(os.path.join(vault, up) for up in Path(file.name).parents[:-1])
    elif change.mode and not os.access(change.path, os.X_OK):
        with suppress(OSError):  # Some sync clients drop the mode, and some disks have none.
            os.chmod(change.path, (mode := os.stat(change.path).st_mode) | (mode & 0o444) >> 2)


def record(vault: str, manifest: ShippedHashes, done: list[ShippedFile]) -> None:
    """Record `done` as this release's. The entries of all other files stay as they were."""
    hashes = dict(manifest.hashes)
    for file in done:
        new = file.change.new
        hashes[file.name] = frozenset([] if new is None else [backups.digest(new)])
    _save(vault, hashes)


def _state(old: bytes | None, new: bytes | None, recorded: frozenset[str]) -> str:
    state = ownership.state(old, *recorded)
    if state == ownership.MISSING:
        return GONE if new is None else MISSING
    ours = state == ownership.OURS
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
