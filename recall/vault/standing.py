"""Which claims hold now. Every reader asks here, so that all of them agree."""

from __future__ import annotations

from collections.abc import Sequence

from recall.vault.claim import ACTIVE, LAYERS, PROJECT, Claim, Identity


def may_retire(winner: Claim, loser: Claim) -> bool:
    """An agent never overrides a person."""
    return winner.by_person or not loser.by_person


def named_for_retirement(claims: Sequence[Claim]) -> dict[Claim, Claim]:
    """Active claims that another names in `supersedes`, each with the claim that names it.

    An interrupted write leaves such a pair, and so does accepting a proposal by hand. Claims that
    name each other in a circle all stay, since none of them is the successor.
    """
    if not any(claim.supersedes for claim in claims):
        return {}
    active = {(c.scope, c.id): c for c in claims if c.status == ACTIVE}
    successors = {
        loser: winner
        for winner in active.values()
        for name in winner.supersedes
        if (loser := active.get((winner.scope, name)))
    }
    return {loser: winner for loser, winner in successors.items() if _ends(loser, successors)}


def _ends(claim: Claim, successors: dict[Claim, Claim]) -> bool:
    seen = set()
    while claim in successors:
        if claim in seen:
            return False
        seen.add(claim)
        claim = successors[claim]
    return True


def live(claims: Sequence[Claim]) -> list[Claim]:
    """The claims that hold within their own layer."""
    held = [claim for claim in claims if claim.status == ACTIVE and not claim.intent]
    retired = named_for_retirement(claims)
    return [claim for claim in held if claim not in retired] if retired else held


def overridden(live_claims: Sequence[Claim]) -> dict[Claim, Claim]:
    """Live claims whose stated identity a stronger layer also holds, each with the stronger."""
    if len({claim.layer for claim in live_claims}) < 2:
        return {}
    strongest: dict[Identity, Claim] = {}
    losers = {}
    for claim in sorted(live_claims, key=lambda claim: LAYERS.index(claim.layer)):
        if identity := claim.stated_identity:
            winner = strongest.setdefault(identity, claim)
            if winner.layer != claim.layer:
                losers[claim] = winner
    return losers


def prevailing(claims: Sequence[Claim]) -> list[Claim]:
    """The claims that hold here once the stronger layers have had their say."""
    held = live(claims)
    losers = overridden(held)
    return [claim for claim in held if claim not in losers] if losers else held


def guarding(claims: Sequence[Claim]) -> list[Claim]:
    """The claims whose guards hold, the user's own first.

    A project's claim can override a personal rule's words, but never its guard.
    """
    personal = prevailing([claim for claim in claims if claim.layer != PROJECT])
    project = live([claim for claim in claims if claim.layer == PROJECT])
    return [c for c in (*personal, *project) if c.guarded]
