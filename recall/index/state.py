"""What an index was built from, and what it holds: all that a warm search reads to trust it."""

from __future__ import annotations

import os
import sys

from recall import locations
from recall.git.repo import Repo
from recall.index import db
from recall.index.watch import Watch
from recall.record import Record
from recall.vault import layers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    import apsw

    Progress = Callable[[int, int], None]
    """Told how many files are done, of how many."""

CLAIM = "claim"
KINDS = ("memory", "extra", "findings", "handoffs", "todos", "docs", CLAIM)
OVERRIDDEN = "overridden"
"""The standing of a live claim whose identity a stronger layer holds."""

_IGNORE_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


class Origin(Record):
    """Everything but the files themselves that decides what the index holds."""

    repo: Repo | None
    account: str
    layers: list[layers.Layer]
    extra_globs: str

    @property
    def prose_key(self) -> str:
        variables = [os.environ.get(name) for name in _IGNORE_VARIABLES]
        variables += [sys.prefix, os.environ.get("PYTHONPATH")]  # They decide on the plugins.
        return ascii((self.repo, self.account, self.extra_globs, self.layers[-1].vault, variables))

    @property
    def claims_key(self) -> str:
        return ascii(self.layers)


def origin(repo: Repo | None, storage: locations.Storage) -> Origin:
    globs = os.environ.get("RECALL_EXTRA_GLOBS", "")
    return Origin(repo, storage.account, layers.visible(repo), globs)


class Summary(Record):
    files: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    chunks: int = 0

    def __str__(self) -> str:
        changes = f"+{self.added} ~{self.changed} -{self.removed}"
        return f"indexed {self.files} files ({changes}), {self.chunks} chunks"


class State(Record):
    """`places` are the folders and ignore files that decide which `prose` files there are.

    `vaults` are the claim files, their folders and the project's config. The warnings are kept so
    that every search repeats them until their cause is gone.
    """

    prose_key: str = ""
    claims_key: str = ""
    places: Watch = Watch()
    prose: Watch = Watch()
    vaults: Watch = Watch()
    kinds: bytes = b""
    listing_warnings: tuple[str, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()
    vault_warnings: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    files: int = 0
    chunks: int = 0
    words: int = 0

    def sweep(self) -> list[list[int]]:
        return [self.places.sweep(), self.prose.sweep(), self.vaults.sweep()]

    def is_current(self, source: Origin, swept: list[list[int]]) -> bool:
        return (
            self.prose_key == source.prose_key
            and self.claims_key == source.claims_key
            and swept == [self.places.marks, self.prose.marks, self.vaults.marks]
        )


def load(index: apsw.Connection) -> State | None:
    """The stored state, or None if the file holds no finished index of this layout."""
    if not db.is_ours(index):
        return None
    try:
        prose_key, claims_key, places, prose, vaults, *rest = db.load(index, "state")
        return State(prose_key, claims_key, Watch(*places), Watch(*prose), Watch(*vaults), *rest)
    except (TypeError, ValueError) as error:
        raise db.Damaged from error


def save(index: apsw.Connection, state: State) -> None:
    db.save(index, "state", [tuple(v) if isinstance(v, Watch) else v for v in state])
