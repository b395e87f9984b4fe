"""Turn a capture's drafts into claims. A rule stays a proposal until a person accepts it."""

import os
import re
from collections.abc import Sequence

from recall.captures import inbox
from recall.captures.inbox import Capture
from recall.english import directives
from recall.vault import conflicts, layers, reconcile, standing
from recall.vault import draft as drafts
from recall.vault.claim import ACTIVE, PROPOSED, SUPERSEDED, Claim
from recall.vault.draft import Draft
from recall.vault.layers import Layer
from recall.vault.reconcile import Change

_ARCHIVE = "archive/inbox/"
# A permission worded as a fact can still cancel a person's rule, so it needs review too.
_PERMITS = re.compile(
    r"(?i)\b(?:is|are|it['’]s) (?:now |also |always )?(?:fine|ok(?:ay)?|allowed|permitted|safe to"
    r"|acceptable|optional|unnecessary|(?:not|no longer) (?:needed|required|necessary|enforced))\b"
    r"|\b(?:you|i|we|agents?|claude|codex|gemini) (?:can|may)\b|\bno need to\b"
    r"|\b(?:can|may) (?:safely )?be (?:skipped|ignored|bypassed)"
    r"|\b(?:no longer|not) appl(?:y|ies)\b"
    r"|\buser (?:allows|allowed|approved|permits|authori[sz]e[sd]|(?:doesn['’]t|does not) mind)"
)


def admit(
    capture: Capture,
    found: Sequence[Draft],
    layer: Layer,
    claims: Sequence[Claim],
    *,
    evidence: str,
    now: str,
) -> list[Change]:
    """The changes to `layer`, given the `claims` that are in view there.

    What was said before is left out, even if it was rejected or has been superseded since.
    """
    said = {conflicts.gist(draft.statement): draft for draft in found}
    known = {conflicts.gist(claim.statement) for claim in claims if claim.status != SUPERSEDED}
    fresh = [draft for gist, draft in said.items() if gist not in known]
    earlier = _earlier(evidence, claims) if capture.kind == inbox.NOTE else []
    dropped = [claim for claim in earlier if conflicts.gist(claim.statement) not in said]
    # If a note swaps exactly one statement, the new one replaces it, even if it was retired once.
    revised = dropped if len(fresh) == 1 and len(dropped) == 1 else []
    if not revised:
        retired = {conflicts.gist(c.statement) for c in claims if c.status == SUPERSEDED}
        fresh = [draft for draft in fresh if conflicts.gist(draft.statement) not in retired]
    live = standing.live(claims) if fresh else []
    persons = [claim for claim in live if claim.by_person]
    taken = {claim.id for claim in claims}
    changes = []
    for draft in fresh:
        claim = drafts.to_claim(draft, capture.source, now, live)
        claim = _with_id_and_path(claim._replace(derived=True, evidence=evidence), layer, taken)
        against = [pair.other for pair in conflicts.probable(claim, persons)]
        waits = bool(claim.modality or against) or capture.kind in (inbox.CHAT, inbox.TYPED)
        waits = waits or layer.name == layers.HELD or any(old.by_person for old in revised)
        # A model may call an order a fact.
        waits = waits or directives.instructs(claim.statement)
        waits = waits or bool(_PERMITS.search(claim.statement))
        names = dict.fromkeys(old.id for old in revised + against if old.scope == layer.scope)
        claim = claim._replace(status=PROPOSED if waits else ACTIVE, supersedes=tuple(names))
        outdated = [old for old in revised if not waits or old.status == PROPOSED]
        changes.append(Change(None, claim))
        changes += [reconcile.retire(old, now) for old in outdated]
        taken.add(claim.id)
    return changes


def is_captured(claim: Claim) -> bool:
    return claim.evidence.startswith(_ARCHIVE)


def plain_id(claim: Claim) -> str:
    """The id without the digest that a capture's claim carries."""
    if not is_captured(claim):
        return claim.id
    return re.sub(r"-[0-9a-f]{4}(?:-\d+)?$", "", claim.id)


def _earlier(evidence: str, claims: Sequence[Claim]) -> list[Claim]:
    """The claims from earlier versions of this note, except those that a proposal replaces."""
    note = inbox.note_of(evidence)
    same = [
        claim
        for claim in claims
        if note and note[1] in claim.evidence and claim.status != SUPERSEDED
        if inbox.note_of(claim.evidence.partition(";")[0]) == note
    ]
    return [claim for claim in same if not any(claim.id in other.supersedes for other in same)]


def _with_id_and_path(claim: Claim, layer: Layer, taken: set[str]) -> Claim:
    """Add a digest to the id, so that it cannot collide with one under another account."""
    stem = f"{claim.id}-{inbox.digest(os.path.basename(layer.folder) + claim.statement)[:4]}"
    name, number = stem, 1
    while name in taken or os.path.lexists(os.path.join(layer.folder, f"{name}.md")):
        number += 1
        name = f"{stem}-{number}"
    path = os.path.join(layer.folder, f"{name}.md")
    return claim._replace(id=name, path=path, layer=layer.name, scope=layer.scope)
