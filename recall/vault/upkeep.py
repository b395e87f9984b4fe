"""What time, merges and hand edits leave to settle. Changes are in the order of `reconcile`."""

from collections.abc import Sequence

from recall.vault import conflicts, standing
from recall.vault.claim import GUARD_FIELDS, PRIORITIES, PROPOSED, SUPERSEDED, Claim, Identity
from recall.vault.reconcile import Change, ids, retire


def expired(claims: Sequence[Claim], now: str) -> list[Change]:
    """Retire the claims whose last day is over."""
    return [retire(c, now) for c in claims if c.status != SUPERSEDED and "" < c.expires < now[:10]]


def merge_duplicates(claims: Sequence[Claim], now: str) -> list[Change]:
    """Of live claims that say exactly the same, keep one. No guard or stated identity is lost."""
    groups: dict[object, list[Claim]] = {}
    for claim in standing.live(claims):
        force = (claim.modality, claim.expires, *(getattr(claim, name) for name in GUARD_FIELDS))
        saying = (claim.scope, conflicts.gist(claim.statement), frozenset(claim.paths))
        groups.setdefault((saying, force), []).append(claim)
    changes = []
    for group in groups.values():
        if len(group) == 1:
            continue
        keeper, *others = sorted(group, key=_worth_keeping)
        if copies := [claim for claim in others if _adds_nothing(claim, keeper)]:
            names = tuple(dict.fromkeys(keeper.supersedes + ids(copies)))
            changes.append(Change(keeper, keeper._replace(supersedes=names)))
            changes += [retire(claim, now) for claim in copies]
    return changes


def _worth_keeping(claim: Claim) -> tuple[object, ...]:
    lacks = (not claim.by_person, not claim.stated_identity, PRIORITIES.index(claim.priority))
    return (*lacks, not claim.why, claim.created, len(claim.id), claim.id)


def _adds_nothing(claim: Claim, keeper: Claim) -> bool:
    return (
        claim.stated_identity in (None, keeper.stated_identity)
        and set(claim.overrides) <= set(keeper.overrides)
        and PRIORITIES.index(claim.priority) >= PRIORITIES.index(keeper.priority)
        and keeper.id not in claim.distinct_from
        and claim.id not in keeper.distinct_from
    )


def unfinished(claims: Sequence[Claim], now: str) -> list[Change]:
    """Retire whatever an active claim names in `supersedes`."""
    return [retire(claim, now) for claim in standing.named_for_retirement(claims)]


def contested(claims: Sequence[Claim]) -> list[list[Claim]]:
    """Groups of live claims with one scope and stated identity, the one that should win first."""
    groups: dict[tuple[str, Identity], list[Claim]] = {}
    for claim in standing.live(claims):
        if identity := claim.stated_identity:
            groups.setdefault((claim.scope, identity), []).append(claim)
    return [sorted(g, key=_precedence, reverse=True) for g in groups.values() if len(g) > 1]


def settle(claims: Sequence[Claim], now: str) -> list[Change]:
    """Resolve what merges and hand edits left. A tie is left for a person."""
    changes = []
    for winner, *others in contested(claims):
        if _precedence(winner) == _precedence(others[0]):
            continue
        # Against a person's claim, an agent's later one is a proposal; an earlier one is retired.
        held = [
            c
            for c in others
            if not standing.may_retire(c, winner) and c.modified >= winner.modified
        ]
        losers = [claim for claim in others if claim not in held]
        if losers:
            names = winner.supersedes + ids(losers)
            changes.append(Change(winner, winner._replace(supersedes=names)))
        changes += [retire(claim, now) for claim in losers]
        changes += [
            Change(claim, claim._replace(status=PROPOSED, supersedes=(winner.id,), modified=now))
            for claim in held
        ]
    return changes


def _precedence(claim: Claim) -> tuple[bool, str]:
    return claim.by_person, claim.modified or claim.created
