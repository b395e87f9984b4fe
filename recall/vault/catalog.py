"""The claims of some layers, and what is wrong with their files."""

from __future__ import annotations

import os

from recall import files, limits
from recall.errors import BadFile, StorageError
from recall.finding import Finding
from recall.record import Record
from recall.vault import layers as vault_layers
from recall.vault.claim import Claim
from recall.vault.layers import Layer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    _Entry = tuple[tuple[Any, ...] | None, list[tuple[Any, ...]]]
    """A claim's values, unless its file is broken, and its findings' values."""


class Catalog(Record):
    """Claims of any status, strongest layer first, and findings on their files.

    A finding that is an error stands for a file whose claim is missing from `claims`.
    """

    claims: list[Claim]
    findings: list[Finding]

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.error]


def from_contents(layer: Layer, contents: dict[str, bytes]) -> Catalog:
    """The catalog that a layer would have with these files in it, such as the staged ones."""
    entries: list[_Entry] = []
    for path, data in sorted(contents.items()):
        if not vault_layers.is_claim_name(os.path.basename(path)):
            continue
        copy = vault_layers.conflict_copy(path)
        entries.append((None, [copy]) if copy else _parse(layer, path, data))
    return _collect(entries)


def _collect(entries: Iterable[_Entry]) -> Catalog:
    """Make records of one layer's entries. An id belongs to the file that is named for it."""
    claims: dict[str, Claim] = {}
    findings: list[Finding] = []
    for values, notes in entries:
        if notes:
            findings += map(Finding._make, notes)
        if values is None:
            continue
        claim = Claim._make(values)
        other = claims.setdefault(claim.id, claim)
        if other is not claim:
            if os.path.basename(claim.path) == f"{claim.id}.md":
                claims[claim.id], claim, other = claim, other, claim
            message = (
                f"{os.path.basename(other.path)} has the id `{claim.id}` too; give this one another"
            )
            findings.append(Finding(claim.path, 1, "duplicate-id", message, error=True))
    return Catalog(list(claims.values()), findings)


def _parse(layer: Layer, path: str, data: bytes | None = None) -> _Entry:
    # Imported late: YAML takes 14 ms to load, and most runs parse nothing.
    from recall.vault import claimfile

    try:
        if data is None:
            data = files.read(path, limit=limits.CLAIM_BYTES)
        if data is None:
            return _unreadable(path, "it is gone, or a link to nothing")
        claim, warnings = claimfile.parse(data, path, layer.name, layer.scope)
    except BadFile as error:
        return None, [(path, error.line, "invalid-claim", error.cause, True)]
    except StorageError as error:
        return _unreadable(path, str(getattr(error.__cause__, "strerror", "not a regular file")))
    return tuple(claim), [tuple(warning) for warning in warnings]


def _unreadable(path: str, cause: str) -> _Entry:
    return None, [(path, 1, "unreadable", f"cannot be read ({cause}); mend or remove it", True)]
