"""What is wrong with a set of claims, judged from the claims alone."""

import shlex
from collections.abc import Iterator, Sequence

from recall.finding import Finding
from recall.guard import faults
from recall.vault import conflicts, reconcile, standing
from recall.vault.catalog import Catalog
from recall.vault.claim import PROPOSED, Claim


def lint(catalog: Catalog, top: str | None = None) -> list[Finding]:
    """Broken files and conflicts are errors. Likely conflicts and dead guards are warnings."""
    claims = catalog.claims
    found = (*_conflicts(claims), *_proposals(claims), *_supersessions(claims))
    dead = (finding for claim in standing.live(claims) for finding in faults.findings(claim, top))
    return sorted([*catalog.findings, *found, *dead])


def settling_command(loser: Claim, winner: Claim) -> str:
    """The one command that settles a conflict in favour of `winner`."""
    return shlex.join(["recall", "forget", loser.id, "--by", winner.id])


def keep_one_or_both(claim: Claim, other: Claim) -> str:
    both = f"recall review keep {claim.id} {other.id}"
    return f"keep one: `{settling_command(other, claim)}`, or both: `{both}`"


def about(claim: Claim, code: str, message: str, *, error: bool = False) -> Finding:
    return Finding(claim.path, claim.line, code, message, error)


def _conflicts(claims: Sequence[Claim]) -> Iterator[Finding]:
    certain = set()
    for winner, *others in reconcile.contested(claims):
        certain.update([winner, *others])
        for claim in others:
            message = (
                f"{claim.id} and {winner.id} are both active for "
                f"{claim.subject} / {claim.relation}; keep one: `{settling_command(claim, winner)}`"
            )
            yield about(claim, "conflict", message, error=True)
    for claim, other, _ in conflicts.probable_pairs(standing.live(claims)):
        if claim not in certain or other not in certain:
            cause = f'{claim.id} probably conflicts with {other.id}, "{other.title}"'
            yield about(claim, "probable-conflict", f"{cause}; {keep_one_or_both(claim, other)}")


def _proposals(claims: Sequence[Claim]) -> Iterator[Finding]:
    for claim in claims:
        if claim.status == PROPOSED:
            against = f" against {', '.join(claim.supersedes)}" if claim.supersedes else ""
            message = (
                f"{claim.id} is proposed{against}; `recall review accept {claim.id}` or `reject` it"
            )
            yield about(claim, "proposal", message)


def _supersessions(claims: Sequence[Claim]) -> Iterator[Finding]:
    retiring = standing.named_for_retirement(claims)
    for claim, successor in retiring.items():
        message = f"{successor.id} supersedes {claim.id}, which is still marked active"
        yield about(claim, "not-retired", f"{message}; run `recall lint --fix`")
    live = {(claim.scope, claim.id): claim for claim in standing.live(claims)}
    for claim in live.values():
        for name in claim.supersedes:
            if other := live.get((claim.scope, name)):
                message = (
                    f"{claim.id} and {name} supersede each other in a circle, so both still hold;"
                    f" keep one: `{settling_command(other, claim)}`"
                )
                yield about(claim, "not-retired", message)
