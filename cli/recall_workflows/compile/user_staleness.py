"""A cheap check for stale user-level files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from zlib import crc32

from recall import __version__, config, files, locations
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL
from recall_adapters.settings import peek


def is_stale(catalog: Catalog) -> bool:
    """Whether the global claims in `catalog` may have left the user-level files behind."""
    vault = locations.personal_vault()
    if not os.path.isdir(vault):
        return False  # A vault that is not mounted must not empty the blocks.
    noted = peek.data(note_path(vault)) or b""
    return noted != note(vault, catalog, map(os.fsdecode, noted.split(b"\0")[1:]))


def forget() -> None:
    """Have the next hook look again, as when the connected files have changed."""
    path = note_path(locations.personal_vault())
    if (noted := peek.data(path)) is not None:
        files.remove(path, noted)


def note_path(vault: str) -> str:
    return os.path.join(vault, ".state", "user-level-v1")


def verb_files(vault: str) -> list[str]:
    """The files that may declare a global verb."""
    found = []
    for folder, inner in (("commands", ""), ("plugins", f"{os.sep}plugin.toml")):
        try:
            names = sorted(os.listdir(os.path.join(vault, folder)))
        except OSError:
            continue
        found += [os.path.join(vault, folder, name) + inner for name in names]
    return [path for path in found if path.endswith(".toml")]


def note(vault: str, catalog: Catalog, targets: Iterable[str]) -> bytes:
    """A checksum of all that the blocks depend on, and the paths of their files."""
    paths = list(targets)
    claims = [tuple(claim) for claim in catalog.claims if claim.layer == GLOBAL]
    verbs = verb_files(vault)
    checksum = crc32(ascii((__version__, claims, verbs)).encode())
    for path in (os.path.join(vault, config.FILE_NAME), *verbs, *paths):
        checksum = crc32(peek.data(path) or b"", checksum)
    return b"\0".join([b"%d" % checksum, *map(os.fsencode, paths)])
