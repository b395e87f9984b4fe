"""One id on two different claims: in two files, or in one that a merge left in conflict.

The older claim keeps the id and the newer is numbered. A file is written before the one that it
replaces is changed, so a repair that is cut short loses nothing.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recall import files, limits
from recall.errors import RecallError
from recall.files import FileChange
from recall.finding import Finding
from recall.vault import claim_store, claimfile, conflicts, frontmatter
from recall.vault.catalog import Catalog
from recall.vault.claim import SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change

_HUNK = re.compile(
    r"(?ms)^<{7}(?: [^\n]*)?\r?\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*(?:\n|\Z)"
)


class Side(NamedTuple):
    """A claim, the bytes that hold it alone, and the bytes that its file has now."""

    claim: Claim
    data: bytes
    stored: bytes


class Collision(NamedTuple):
    """`path` is the broken file. With `same`, both sides of its conflict are one claim."""

    path: str
    older: Side
    newer: Side
    same: bool = False


def find(layer: Layer, catalog: Catalog) -> Iterator[Collision]:
    """The collisions that need no judgement, among the broken files of one layer's catalog."""
    holders = {claim.id: claim.path for claim in catalog.claims}
    for finding in catalog.broken:
        try:
            if finding.code == "duplicate-id":
                second = _side(layer, finding.path)
                sides = [_side(layer, holders[second.claim.id]), second]
            elif finding.code == "invalid-claim":
                sides = _merged_sides(layer, finding.path)
            else:
                continue
        except (RecallError, KeyError):
            continue
        if len({side.claim.id for side in sides}) != 1:
            continue
        older, newer = sorted(sides, key=lambda side: side.claim.created or "9")
        if not conflicts.same_saying(older.claim, newer.claim):
            yield Collision(finding.path, older, newer)
        elif older.claim.path == newer.claim.path and _undated(older) == _undated(newer):
            yield Collision(finding.path, older, newer, same=True)


def with_fix_named(layer: Layer, catalog: Catalog, found: Sequence[Finding]) -> list[Finding]:
    """Point a layer's collisions to `lint --fix`. The usual "keep one side" loses a claim."""
    own = [f for f in catalog.broken if f.path.startswith(layer.folder + os.sep)]
    claims = [claim for claim in catalog.claims if claim.scope == layer.scope]
    fixable = {collision.path: collision for collision in find(layer, Catalog(claims, own))}
    named = []
    for finding in found:
        collision = fixable.get(finding.path)
        if collision and finding.code in ("duplicate-id", "invalid-claim"):
            name, older = collision.older.claim.id, os.path.basename(collision.older.claim.path)
            if finding.code == "duplicate-id":
                newer = os.path.basename(collision.newer.claim.path)
                message = f"{older} and {newer} both have the id `{name}`"
            else:
                message = f"holds git conflict lines, between two claims with the id `{name}`"
            finding = finding._replace(message=f"{message}; run `recall lint --fix`")
        named.append(finding)
    return named


def repair(layer: Layer, catalog: Catalog, collision: Collision) -> tuple[Claim, list[FileChange]]:
    """The newer claim, and the writes that give each claim a file and an id of its own."""
    _, older, newer, same = collision
    path = newer.claim.path
    for side in (older, newer):
        files.require_writable(side.claim.path)
    if same:
        return older.claim, [FileChange(path, older.stored, older.data)]
    taken = catalog._replace(claims=[*catalog.claims, older.claim])
    beside = layer._replace(folder=os.path.dirname(path))
    numbered = claim_store.placed(newer.claim, beside, taken)
    text = files.decode(newer.data, path)
    data = files.encode(frontmatter.edit(text, path, {"id": numbered.id}), like=newer.data)
    references = following(catalog.claims, older.claim, newer.claim, numbered.id)
    writes = [FileChange(numbered.path, None, data), *claim_store.prepare(layer, references)]
    if path == older.claim.path:
        writes.append(FileChange(path, older.stored, older.data))
    elif os.path.basename(path) == f"{older.claim.id}.md":
        writes.append(FileChange(path, newer.stored, older.data))
        writes.append(FileChange(older.claim.path, older.stored, None))
    else:
        writes.append(FileChange(path, newer.stored, None))
    return numbered, writes


def _side(layer: Layer, path: str) -> Side:
    if os.path.islink(path):
        raise RecallError(f"{path} is a link, which a rename would break; make it a plain file")
    data = files.read(path, limit=limits.CLAIM_BYTES) or b""
    claim = claimfile.parse(data, path, layer.name, layer.scope)[0]
    return Side(_nameable(claim), data, data)


def both_sides(text: str) -> list[str]:
    """`text` with every git conflict settled for our side, and then for theirs."""
    return [_HUNK.sub(side, text) for side in (r"\1", r"\2")]


def _merged_sides(layer: Layer, path: str) -> list[Side]:
    stored = files.read(path, limit=limits.CLAIM_BYTES) or b""
    text = files.decode(stored, path)
    versions = [files.encode(side, like=stored) for side in both_sides(text)]
    return [
        Side(_nameable(claimfile.parse(data, path, layer.name, layer.scope)[0]), data, stored)
        for data in (versions if _HUNK.search(text) else ())
    ]


def can_name_a_file(claim_id: str) -> bool:
    """The id becomes a file's name, so one like `../x` is left for a person."""
    return bool(re.fullmatch(r"\w[\w. -]*", claim_id))


def _nameable(claim: Claim) -> Claim:
    if not can_name_a_file(claim.id):
        raise RecallError(f"`{claim.id}` cannot name a file; change the id")
    return claim


def _undated(side: Side) -> bytes:
    return re.sub(rb"(?m)^(?:created|modified):.*", b"", side.data)


def following(claims: Sequence[Claim], older: Claim, newer: Claim, new_id: str) -> list[Change]:
    """The changes by which references to the newer claim follow it to `new_id`."""

    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new_id if name == older.id else name for name in names)

    return [
        Change(
            c, c._replace(supersedes=renamed(c.supersedes), distinct_from=renamed(c.distinct_from))
        )
        for c in claims
        if older.id in (*c.supersedes, *c.distinct_from)
        and c.id != older.id
        and _means_newer(c, older, newer)
    ]


def _means_newer(referrer: Claim, older: Claim, newer: Claim) -> bool:
    """A reference follows the newer claim, unless something shows that it meant the older."""
    retired = [claim for claim in (older, newer) if claim.status == SUPERSEDED]
    alike = [claim for claim in (older, newer) if claim.identity == referrer.identity is not None]
    if len(retired) == 1 and older.id in referrer.supersedes:
        return retired == [newer]
    if len(alike) == 1:
        return alike == [newer]
    return not "" < max(referrer.created, referrer.modified) < newer.created
