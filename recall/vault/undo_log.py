"""What the last commands changed, as one file for each in a vault's `.state/undo/`."""

import json
import os
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from recall import files, paths
from recall.errors import BadFile
from recall.files import FileChange
from recall.vault import lock
from recall.vault.layers import Layer

STEPS = 20
"""How many commands a vault can take back."""
_FOLDER = "undo"
_DAMAGED = "this record for `undo` is damaged, or not this clone's own; delete it"


class Touched(NamedTuple):
    """A file's bytes before a command, and the digest of those after it. None means no file."""

    path: str
    old: bytes | None
    digest: str | None
    mode: int | None


class Step(NamedTuple):
    """One command. `top` is the repo that it was about, or empty if it was about all."""

    verb: str
    author: str
    top: str
    touched: Sequence[Touched]


def digest(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def touched(changes: Sequence[FileChange]) -> list[Touched]:
    """Each file that ended up changed, in the order of the last writes."""
    net: dict[str, FileChange] = {}
    for change in changes:
        net[change.path] = change._replace(old=net.pop(change.path, change).old)
    return [Touched(c.path, c.old, digest(c.new), c.mode) for c in net.values() if c.differs]


def folder(layer: Layer) -> str:
    return os.path.join(layer.vault, lock.STATE_FOLDER, _FOLDER)


def is_usable(layer: Layer) -> bool:
    """A cloned repo could put a link here, to have us write or delete elsewhere."""
    plain = os.path.join(os.path.realpath(layer.vault), lock.STATE_FOLDER, _FOLDER)
    return not layer.top or (
        paths.stays_in_tree(plain, layer.top) and os.path.realpath(folder(layer)) == plain
    )


def saved(layer: Layer) -> list[str]:
    """The paths of a vault's steps, oldest first."""
    try:
        names = os.listdir(folder(layer)) if is_usable(layer) else []
    except OSError:
        return []
    steps = (name for name in names if name.endswith(".json") and name[:20].isdigit())
    return [os.path.join(folder(layer), name) for name in sorted(steps)]


def save(layer: Layer, step: Step, nanoseconds: int) -> list[str]:
    """The file written, if any. A project's paths are stored from its top, so it can be moved."""
    if not is_usable(layer):
        return []
    rows = [
        (
            os.path.relpath(path, layer.top) if layer.top else path,
            None if old is None else old.decode("latin-1"),
            *rest,
        )
        for path, old, *rest in step.touched
    ]
    earlier = saved(layer)
    # A clock that was set back must not hide the newest step behind older ones.
    latest = int(os.path.basename(earlier[-1])[:20]) if earlier else 0
    stamp = latest + 1 if latest >= time.time_ns() or latest == nanoseconds else nanoseconds
    files.make_folder(folder(layer), private=True)
    path = os.path.join(folder(layer), f"{stamp:020}.json")
    files.replace(path, None, json.dumps([*step[:3], rows]).encode(), mode=0o600)
    drop(earlier[: 1 - STEPS])
    return [path]


def load(layer: Layer, path: str) -> Step:
    try:
        verb, author, top, rows = json.loads(files.read(path) or b"")
        found = [
            Touched(
                os.path.join(layer.top or "", name),
                None if old is None else old.encode("latin-1"),
                after,
                mode and mode & 0o666,
            )
            for name, old, after, mode in rows
        ]
        if not layer.top or all(paths.stays_in_tree(each.path, layer.top) for each in found):
            return Step(str(verb), str(author), layer.top or str(top), found)
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise BadFile(path, 1, _DAMAGED)


def drop(steps: Sequence[str]) -> None:
    for path in steps:
        try:
            os.unlink(path)
        except OSError:
            continue  # Another command has dropped it.
