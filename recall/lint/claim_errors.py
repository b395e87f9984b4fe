"""What is wrong with a set of claims, judged from the claims alone."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from recall.finding import Finding
from recall.guard import faults
from recall.vault import conflicts, standing, upkeep
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, PROJECT, PROPOSED, Claim

PACK_CONFLICT = "pack-conflict"


def lint(catalog: Catalog, top: str | None = None) -> list[Finding]:
    """Broken files and conflicts are errors. Likely conflicts and dead guards are warnings."""
    claims = catalog.claims
    found = (*_conflicts(claims), *_proposals(claims), *_supersessions(claims))
    dead = (finding for claim in standing.live(claims) for finding in faults.findings(claim, top))
    return sorted([*catalog.findings, *found, *dead, *across_packs(claims)])


def without_advice_on_packs(found: Sequence[Finding], claims: Sequence[Claim]) -> list[Finding]:
    """Only a pack's source can act on a warning about its files."""
    packed = {claim.path for claim in claims if claim.pack}
    return [f for f in found if f.error or f.path not in packed or f.code == PACK_CONFLICT]


def across_packs(claims: Sequence[Claim]) -> list[Finding]:
    """Conflicts between a pack and another pack or the project. One identity makes an error."""
    if not any(claim.pack for claim in claims):
        return []
    held = [claim for claim in standing.prevailing(claims) if claim.in_repo]
    originals = {claim._replace(scope=PROJECT): claim for claim in held}
    groups = upkeep.contested([c._replace(supersedes=(), id=c.path) for c in originals])
    by_path = {claim.path: claim for claim in held}
    pairs = {
        frozenset((by_path[one.path], by_path[other.path])): True
        for group in groups
        for one, other in pairwise(sorted(group, key=lambda claim: claim.path))
    }
    for one, other, _ in conflicts.probable_pairs(list(originals)):
        pairs.setdefault(frozenset((originals[one], originals[other])), False)
    found = []
    for pair, certain in pairs.items():
        one, other = sorted(pair, key=lambda claim: claim.pack)
        if one.scope != other.scope:
            cause = f"are both active for {one.subject} / {one.relation}"
            fix = f"opt out of one, as in `recall forget {shlex.quote(other.name)} --why REASON`"
            if not one.pack:
                fix = f"to override the pack's: `{settling_command(other, one)}`"
            message = (
                f"{one.id} ({one.place}) and {other.id} ({other.place})"
                f" {cause if certain else 'probably conflict'}; {fix}"
            )
            found.append(about(other, PACK_CONFLICT, message, error=certain))
    return sorted(found)


def settling_command(loser: Claim, winner: Claim) -> str:
    """The one command that settles a conflict in favour of `winner`."""
    return shlex.join(["recall", "forget", loser.name, "--by", winner.id])


def keep_one_or_both(claim: Claim, other: Claim) -> str:
    both = f"recall review keep {claim.id} {other.id}"
    return f"keep one: `{settling_command(other, claim)}`, or both: `{both}`"


def about(claim: Claim, code: str, message: str, *, error: bool = False) -> Finding:
    return Finding(claim.path, claim.line, code, message, error)


def _conflicts(claims: Sequence[Claim]) -> Iterator[Finding]:
    certain = set()
    for winner, *others in upkeep.contested(claims):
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


def forks(claims: Sequence[Claim], *, error: bool = False) -> Iterator[Finding]:
    """Two branches replaced the same claim, and the merge kept both replacements."""
    if not any(claim.supersedes for claim in claims):
        return
    contested = {claim for group in upkeep.contested(claims) for claim in group}
    by_id = {(claim.scope, claim.id): claim for claim in claims}
    heirs: dict[tuple[str, str], list[Claim]] = {}
    lines: dict[Claim, dict[str, None]] = {}
    for claim in (claim for claim in standing.live(claims) if claim.supersedes):
        line, pending = lines.setdefault(claim, {claim.id: None}), [*claim.supersedes]
        for name in pending:  # It grows as the chain is followed back.
            earlier = by_id.get((claim.scope, name))
            if name not in line and not (earlier and earlier.status == ACTIVE):
                line[name] = None
                heirs.setdefault((claim.scope, name), []).append(claim)
                pending += earlier.supersedes if earlier else ()

    def parted(claim: Claim, other: Claim) -> bool:
        known = filter(None, (by_id.get((claim.scope, name)) for name in lines[claim]))
        apart = {claim.id, *(name for each in known for name in each.distinct_from)}
        return not apart.isdisjoint(lines[other])

    pairs: dict[tuple[Claim, Claim], str] = {}
    for (_, name), found in heirs.items():
        for pair in pairwise(found):
            pairs.setdefault(pair, name)
    for (other, claim), name in pairs.items():
        if not (parted(claim, other) or parted(other, claim) or {claim, other} <= contested):
            message = f"{claim.id} and {other.id} both replace {name}"
            message += f"; {keep_one_or_both(claim, other)}"
            yield about(claim, "forked-chain", message, error=error)


def _proposals(claims: Sequence[Claim]) -> Iterator[Finding]:
    for claim in claims:
        if claim.status == PROPOSED:
            names = ", ".join((*claim.supersedes, *claim.overrides))
            against = f" against {names}" if names else ""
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
