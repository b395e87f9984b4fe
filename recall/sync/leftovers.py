"""What sync clients leave in a vault: conflict copies, and files that have not fully arrived."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

_MARK = re.compile(
    r"""\.sync-conflict-\d{8}-\d{6}(?:-\w{7})?  # Syncthing
    | \ ?\(.*conflict.*\)                       # Dropbox, Nextcloud, unison, Seafile
    | _conflict-20\d{6}-\d{6}                   # ownCloud
    | \.conflict\d*(?=\.|$)                     # Resilio, rclone
    """,
    re.VERBOSE | re.IGNORECASE,
)
# iCloud's `x 2`, Google Drive's `x (1)`, Dropbox in other languages, and OneDrive's `x-HOST`.
_SUFFIX = re.compile(r"( \d+| ?\(.*\)|-(?=[\w-]*[A-Z])[\w-]+)$")
_PARTIAL = re.compile(
    r"""[.~]syncthing[.~].*\.tmp | \.unison\..*\.tmp | \..*\.~\w+ | \..*\.(?:md|toml|txt)\.\w{6}
    | .*\.(?:!sync|partial)""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"\..+\.icloud")
_SEARCHED = ("knowledge", "inbox", "adapters", "bin", "machines")

COPY, LOOKALIKE, PARTIAL, PLACEHOLDER = "copy", "lookalike", "partial", "placeholder"


class Leftover(NamedTuple):
    """A LOOKALIKE is named as a person might name a file too, so its name proves nothing."""

    kind: str
    path: str
    original: str = ""


def find(vault: str) -> Iterator[Leftover]:
    """The archive is not searched: nothing reads it, and a copy there does no harm."""
    for parent, folders, names in os.walk(vault):
        there = {*names, *folders}
        for name in sorted(there):
            if found := _judge(name, there):
                yield Leftover(found[0], os.path.join(parent, name), os.path.join(parent, found[1]))
        wanted = (f for f in folders if f[0] != "." and not _MARK.search(f))
        folders[:] = sorted(f for f in wanted if parent != vault or f in _SEARCHED)


def _judge(name: str, there: set[str]) -> tuple[str, str] | None:
    if name.endswith(".recall-tmp"):
        return None
    if _PARTIAL.fullmatch(name):
        return PARTIAL, ""
    if _PLACEHOLDER.fullmatch(name):
        return PLACEHOLDER, name[1:].removesuffix(".icloud")
    if (original := _MARK.sub("", name)) != name:
        return COPY, original
    stem, ending = os.path.splitext(name)
    if " " in stem or "(" in stem or not stem.islower():
        for start in range(len(stem) - 1, 0, -1):
            if _SUFFIX.match(stem, start) and stem[:start] + ending in there:
                return LOOKALIKE, stem[:start] + ending
    return None
