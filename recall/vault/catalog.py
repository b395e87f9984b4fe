"""The claims of some layers, and what is wrong with their files."""

from __future__ import annotations

import os
from collections.abc import Iterable

from recall import files, limits
from recall.errors import BadFile, StorageError
from recall.finding import Finding
from recall.record import Record
from recall.vault import layers
from recall.vault.claim import ACTIVE, SUPERSEDED, Claim
from recall.vault.layers import Layer

Parsed = tuple[Claim | None, list[Finding]]
"""What one file holds: its claim, unless the file is broken, and the findings on it."""

UNREADABLE, DUPLICATE_ID = "unreadable", "duplicate-id"


class Catalog(Record):
    """Claims of any status, strongest layer first, and findings on their files.

    A finding that is an error stands for a file whose claim is missing from `claims`.
    """

    claims: list[Claim]
    findings: list[Finding]

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.error]


def parse(layer: Layer, path: str, data: bytes | None = None) -> Parsed:
    # Imported late: YAML takes 14 ms to load, and most runs parse nothing.
    from recall.vault import claimfile

    try:
        if data is None:
            data = files.read(path, limit=limits.CLAIM_BYTES)
        if data is not None:
            return claimfile.parse(data, path, layer.name, layer.scope)
        cause = "it is gone, or a link to nothing"
    except BadFile as error:
        return None, [Finding(path, error.line, "invalid-claim", error.cause, True)]
    except StorageError as error:
        cause = str(getattr(error.__cause__, "strerror", "not a regular file"))
    message = f"cannot be read ({cause}); check its rights, or remove it"
    return None, [Finding(path, 1, UNREADABLE, message, True)]


def from_contents(layer: Layer, contents: dict[str, bytes]) -> Catalog:
    """The catalog that a layer would have with these files in it, such as the staged ones."""
    found: list[Parsed] = []
    for path, data in sorted(contents.items()):
        if layers.is_claim_name(os.path.basename(path)):
            copy = layers.conflict_copy(path)
            found.append((None, [copy]) if copy else parse(layer, path, data))
    return _collect(found)


def of_files(layer: Layer, known: dict[str, Parsed]) -> Catalog:
    """The catalog of the files in `known`, and of any successor written while they were read.

    A reader holds no lock, so it may list a folder before a successor is written and read the old
    claim after that is retired. The successor is written first, so a second listing has it.
    """
    catalog = _collect(known.values())
    fresh = catalog.claims
    while any(claim.status == SUPERSEDED for claim in fresh):
        added = [path for path in layers.claim_files(layer)[0] if path not in known]
        if not added:
            break
        known = known | {path: parse(layer, path) for path in added}
        claims = _collect(known.values()).claims
        named = {name for claim in claims for name in claim.supersedes}
        outdated = [claim.path for claim in claims if claim.id in named and claim.status == ACTIVE]
        known |= {path: parse(layer, path) for path in outdated}
        catalog = _collect(known[path] for path in sorted(known))
        fresh = _collect(known[path] for path in (*added, *outdated)).claims
    return catalog


def _collect(found: Iterable[Parsed]) -> Catalog:
    """One layer's catalog. An id belongs to the file that is named for it."""
    claims: dict[str, Claim] = {}
    findings: list[Finding] = []
    for claim, notes in found:
        findings += notes
        if claim is None:
            continue
        other = claims.setdefault(claim.id, claim)
        if other is not claim:
            if os.path.basename(claim.path) == f"{claim.id}.md":
                claims[claim.id], claim, other = claim, other, claim
            message = (
                f"{os.path.basename(other.path)} has the id `{claim.id}` too; give this one another"
            )
            findings.append(Finding(claim.path, 1, DUPLICATE_ID, message, error=True))
    return Catalog(list(claims.values()), findings)
