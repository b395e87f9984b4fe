"""Choosing claims by their fields, for listings."""

from collections.abc import Sequence
from typing import NamedTuple

from recall.vault import standing
from recall.vault.claim import LAYERS, PROPOSED, SUPERSEDED, Claim, term_key


class Listed(NamedTuple):
    """`claim` has the status that it really has, even where its file has not caught up."""

    claim: Claim
    overridden_by: Claim | None
    superseded_by: Claim | None


def listed(claims: Sequence[Claim]) -> list[Listed]:
    """Every claim with its standing, strongest layer first, then by id."""
    retiring = standing.named_for_retirement(claims)
    overridden = standing.overridden(standing.live(claims))
    # The latest claim to name another retired it; an earlier one was a rejected proposal.
    in_order = sorted(claims, key=lambda claim: (claim.status != SUPERSEDED, claim.modified))
    successors = {
        (claim.scope, name): claim
        for claim in in_order
        for name in claim.supersedes
        if claim.status != PROPOSED
    }
    rows = []
    for claim in sorted(claims, key=lambda claim: (LAYERS.index(claim.layer), claim.id)):
        shown = claim._replace(status=SUPERSEDED) if claim in retiring else claim
        successor = successors.get((claim.scope, claim.id)) if shown.status == SUPERSEDED else None
        rows.append(Listed(shown, overridden.get(claim), successor))
    return rows


def matches(claim: Claim, *, subject: str = "", relation: str = "", scope: str = "") -> bool:
    """`scope` is a layer's name, a scope such as `project:api`, or just `api`."""
    return (
        (not subject or term_key(subject) == term_key(claim.subject))
        and (not relation or term_key(relation) == term_key(claim.relation))
        and (not scope or scope in (claim.layer, claim.scope) or claim.scope == f"project:{scope}")
    )
