"""Who supersedes whom. Each function takes the claims as they are and returns the changes.

Changes come in a safe order: a successor is written before the claim that it retires, so a
write that is cut short leaves a pair which every reader, and the next write, resolves alike.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from recall.errors import Refused
from recall.vault import conflicts, revision, standing
from recall.vault.claim import (
    ACTIVE,
    GUARD_FIELDS,
    HUMAN,
    LAYERS,
    PROJECT,
    PROPOSED,
    SUPERSEDED,
    Claim,
)

_RESTATABLE = ("why", "title", "type", "modality", "priority", *GUARD_FIELDS)


class Change(NamedTuple):
    """`old` is None for a new claim."""

    old: Claim | None
    new: Claim


class Decision(NamedTuple):
    """`claim` is what the verb was about, as it stands once the changes are made.

    `held_for` are the person's claims that keep it a proposal; `doubts` are probable conflicts.
    `original` is the claim that it is a copy of, whose file may hold more than a Claim does.
    """

    claim: Claim
    changes: Sequence[Change] = ()
    held_for: Sequence[Claim] = ()
    doubts: Sequence[Claim] = ()
    original: Claim | None = None

    @property
    def conflicts(self) -> list[Claim]:
        return [*self.held_for, *self.doubts]


def applied(claims: Sequence[Claim], changes: Sequence[Change]) -> list[Claim]:
    changed = {change.new.path: change.new for change in changes}
    return [changed.pop(claim.path, claim) for claim in claims] + list(changed.values())


def merged(changes: Sequence[Change]) -> list[Change]:
    """One change for each file, in the place of its first."""
    by_path: dict[str, Change] = {}
    for old, new in changes:
        by_path[new.path] = Change(by_path[new.path].old if new.path in by_path else old, new)
    return [change for change in by_path.values() if change.old != change.new]


def add(
    new: Claim,
    stated: Collection[str],
    claims: Sequence[Claim],
    typed_paths: tuple[str, ...] | None = None,
) -> Decision:
    """Record `new` among `claims`. `stated` names the fields that its author gave explicitly.

    `typed_paths` are its paths before a suggested guard narrowed them. Either may repeat a claim.
    """
    everywhere = standing.live(claims)
    live = [claim for claim in everywhere if claim.scope == new.scope]
    named = [claim for claim in live if claim.id in new.supersedes]
    new = _with_packs_named(new, claims)
    waiting = [c for c in claims if c.status == PROPOSED and c.scope == new.scope and not c.intent]
    echoes = [claim for claim in waiting if _repeats(new, claim)]
    if echoes and not new.by_person:
        new, stated = _restated(new, echoes[0], stated), _RESTATABLE
        if _nothing_new(new, echoes[0]):
            return Decision(echoes[0])
    forms = (
        [new] if typed_paths in (None, new.paths) else [new, new._replace(paths=typed_paths or ())]
    )
    if same := next((claim for form in forms for claim in live if _repeats(form, claim)), None):
        new = _restated(new, same, stated)
        overrides_more = set(new.overrides) - set(same.overrides)
        if _nothing_new(new, same) and not set(named) - {same} and not overrides_more:
            if not new.by_person or same.by_person:
                return Decision(same)
            owned = _owned(same, new.source, new.created)
            return Decision(owned, [Change(same, owned)])
        named.append(same)
    elif not (named or new.overrides) and (shared := _said_by_a_pack(new, stated, everywhere)):
        return Decision(shared)
    return _weighed(new, named, echoes, everywhere)._replace(original=same)


def _with_packs_named(new: Claim, claims: Sequence[Claim]) -> Claim:
    """A pack's file never changes, so to supersede its claim is to override it."""
    names = set(new.supersedes).difference(c.id for c in claims if c.scope == new.scope)
    named = [c.name for c in claims if c.pack and names & {c.id, c.name}] if names else []
    return new._replace(overrides=revision.joined(new.overrides, named))


def _said_by_a_pack(new: Claim, stated: Collection[str], live: Sequence[Claim]) -> Claim | None:
    same = [c for c in live if c.pack and _repeats(new, c)]
    same = [claim for claim in same if _nothing_new(_restated(new, claim, stated), claim)]
    return next((claim for claim in same if claim not in standing.displacing(live)), None)


def override(new: Claim, old: Claim, claims: Sequence[Claim]) -> Decision:
    """Put `new`, an edited copy in the project, in the place of `old`, a pack's claim."""
    new = _with_packs_named(new._replace(overrides=(old.name,), distinct_from=()), claims)
    for claim in (c for c in claims if c.status != SUPERSEDED and old.name in c.overrides):
        if revision.same_content(new, claim) and (claim.status == ACTIVE or not new.by_person):
            return Decision(claim, held_for=[old] if claim.status == PROPOSED else [])
    for other in standing.displacing(claims).get(old, ()):
        if other.intent:
            raise Refused(f"this project has opted out of {old.name}; `recall restore` it first")
        raise Refused(f"{old.name} is overridden here; edit its override, {other.id}")
    as_in_pack = new._replace(
        layer=old.layer, scope=old.scope, overrides=(), distinct_from=old.distinct_from
    )
    if revision.same_content(as_in_pack, old) and not new.supersedes:
        return Decision(old)
    live = standing.live(claims)
    named = [c for c in live if c.scope == new.scope and c.id in new.supersedes]
    return _weighed(new, named, [], live)._replace(original=old)


def opt_out(new: Claim, old: Claim, claims: Sequence[Claim]) -> Decision:
    """Record `new`, which says that the project does not follow `old`. An agent's is a proposal."""
    for claim in claims:
        counts = claim.status == ACTIVE and claim.by_person
        waits = claim.status == PROPOSED and not new.by_person
        if claim.intent and (counts or waits) and standing.named_by(claim, [old]):
            return Decision(claim, held_for=[old] if waits else [])
    if not new.by_person:
        new = new._replace(status=PROPOSED)
    return Decision(new, [Change(None, new)], [] if new.by_person else [old])


def replace_by(old: Claim, successor: Claim, now: str) -> Decision:
    """Make a claim that the project already has override `old`, a pack's claim."""
    if standing.named_by(successor, [old]) and successor.by_person:
        return Decision(successor)
    names = revision.joined(successor.overrides, [old.name])
    new = _owned(successor, HUMAN, now)._replace(overrides=names)
    return Decision(new, [Change(successor, new)])


def follow_again(claim: Claim, claims: Sequence[Claim], now: str, *, by_person: bool) -> Decision:
    """Retire the opt-outs and overrides that keep a pack's claim from holding."""
    changes, names = [], standing.names_of(claim)
    for own in standing.displacing(claims).get(claim, ()):
        if not by_person:
            raise Refused(
                f"that would override a person's word in {own.id};"
                f" ask the user to run `recall restore {claim.name}` in their own terminal"
            )
        kept = own._replace(overrides=tuple(n for n in own.overrides if n not in names))
        has_other_work = standing.named_by(kept, claims) and not _rivals(claim, [own])
        changes.append(Change(own, kept) if has_other_work else retire(own, now))
    return Decision(claim, changes)


def edit(new: Claim, old: Claim, claims: Sequence[Claim]) -> Decision:
    """Put `new`, an edited copy, in the place of `old`. The same edit again adds nothing."""
    if old.status == PROPOSED:
        raise Refused(f"{old.id} is a proposal; accept or reject it first, with `recall review`")
    later = [c for c in claims if c.scope == old.scope and old.id in c.supersedes]
    later = [claim for claim in later if claim.status != SUPERSEDED]
    for claim in later:
        if revision.same_content(new, claim) and (claim.status == ACTIVE or not new.by_person):
            return Decision(claim, held_for=[old] if claim.status == PROPOSED else [])
    if old.status == SUPERSEDED:
        successor = next((claim for claim in later if claim.status == ACTIVE), None)
        fix = f"edit its successor, {successor.id}" if successor else "`recall restore` it first"
        raise Refused(f"{old.id} is superseded; {fix}")
    live, new = standing.live(claims), _with_packs_named(new, claims)
    named = [c for c in live if c.scope == old.scope and c.id in new.supersedes and c != old]
    if revision.same_content(new, old) and not named:
        return Decision(old)
    return _weighed(new, [old, *named], [], live)._replace(original=old)


def _weighed(
    new: Claim, named: list[Claim], echoes: list[Claim], everywhere: Sequence[Claim]
) -> Decision:
    """Add `new` in the place of `named` and of its rivals, or propose that."""
    revision.check_guards(new)
    live = [claim for claim in everywhere if claim.scope == new.scope]
    losers = list(dict.fromkeys(named + _rivals(new, live)))
    displaced = [c for c in _rivals(new, everywhere) if c.pack and new.layer == PROJECT]
    new = _overriding(new, losers + displaced)
    displaced = standing.named_by(new, everywhere)
    doubts = _doubts(new, everywhere, losers + displaced)
    contradicted = losers + displaced + _overridden(new, everywhere) + doubts
    if held_for := [c for c in dict.fromkeys(contradicted) if not standing.may_retire(new, c)]:
        targets = [c for c in dict.fromkeys(losers + held_for) if c.scope == new.scope]
        new = _overriding(new, held_for)._replace(status=PROPOSED, supersedes=ids(targets))
        outdated = [c for c in echoes if not c.by_person]
        changes = [Change(None, new), *(retire(claim, new.created) for claim in outdated)]
        return Decision(new, changes, held_for)
    new = new._replace(supersedes=ids(losers + echoes))
    changes = [Change(None, new), *(retire(claim, new.created) for claim in losers + echoes)]
    return Decision(new, changes, doubts=doubts)


def _overriding(claim: Claim, replaced: Sequence[Claim]) -> Claim:
    """`claim` with the overrides that it takes on by replacing these claims."""
    names = [name for c in replaced for name in ([c.name] if c.pack else c.overrides)]
    return claim._replace(overrides=revision.joined(claim.overrides, names))


def restore(claim: Claim, claims: Sequence[Claim], now: str, *, by_person: bool) -> Decision:
    """Make a retired claim hold again. A successor stays, unless it has its identity or words."""
    if claim.pack:
        return follow_again(claim, claims, now, by_person=by_person)
    if claim.is_opt_out and claim.status != PROPOSED:
        raise Refused(
            f"{claim.id} is an opt-out; `recall forget` or `recall restore` {claim.overrides[0]}"
        )
    if claim.intent or claim.status == PROPOSED:
        raise Refused(f"{claim.id} is only a proposal; `recall review` settles those")
    others = [other for other in standing.live(claims) if other.path != claim.path]
    live = [other for other in others if other.scope == claim.scope]
    copies = [c for c in live if claim.status == SUPERSEDED and _repeats(claim, c)]
    losers = list(dict.fromkeys(_rivals(claim, live) + copies))
    if claim.status == ACTIVE and not losers:
        return Decision(claim)
    successors = [c for c in live if claim.id in c.supersedes and c not in losers]
    doubts = _doubts(claim, others, losers)
    affected = [claim, *losers, *successors, *doubts, *_overridden(claim, others)]
    affected += standing.named_by(claim, others)
    if not by_person and (theirs := next((c for c in affected if c.by_person or c.pack), None)):
        raise Refused(
            f"that would override a person's word in {theirs.id};"
            f" ask the user to run `recall restore {claim.id}` in their own terminal"
        )
    holding = {other.id for other in live}
    names = tuple(name for name in claim.supersedes if name not in holding)
    back = claim._replace(status=ACTIVE, supersedes=names, modified=now)
    # It comes first, since it does not hold while a successor still names it.
    changes = [Change(claim, back), *(retire(loser, now) for loser in losers)]
    for other in successors:
        rest = tuple(name for name in other.supersedes if name != claim.id)
        changes.append(Change(other, other._replace(supersedes=rest)))
    return Decision(back, changes, doubts=doubts)


def _doubts(claim: Claim, others: Sequence[Claim], losers: Sequence[Claim]) -> list[Claim]:
    settled = {*losers, *standing.displacing(others)}
    return [pair.other for pair in conflicts.probable(claim, others) if pair.other not in settled]


def _overridden(claim: Claim, others: Sequence[Claim]) -> list[Claim]:
    rank = LAYERS.index(claim.layer)
    return [other for other in _rivals(claim, others) if LAYERS.index(other.layer) > rank]


def forget(claim: Claim, now: str, successor: Claim | None = None) -> Decision:
    """Retire a claim, optionally in favour of another. The caller has checked who asks."""
    if claim.status == SUPERSEDED:
        return Decision(claim)
    changes = [retire(claim, now)]
    if successor and claim.id not in successor.supersedes:
        names = (*successor.supersedes, claim.id)
        heir = _overriding(successor, [claim])._replace(supersedes=names, modified=now)
        changes.append(Change(successor, heir))
    return Decision(changes[0].new, changes)


def propose_forgetting(proposal: Claim, target: Claim, claims: Sequence[Claim]) -> Decision:
    """Hold an agent's wish to retire a person's claim, once."""
    for claim in claims:
        waiting = claim.status == PROPOSED and claim.intent and claim.scope == target.scope
        if waiting and target.id in claim.supersedes:
            return Decision(claim, held_for=[target])
    return Decision(proposal, [Change(None, proposal)], [target])


def accept(proposal: Claim, claims: Sequence[Claim], now: str, person: str) -> Decision:
    """Make a person the claim's author, as of now. The first author is noted in `evidence`."""
    due = is_due(proposal, now)
    if proposal.status == SUPERSEDED or (proposal.by_person and not due):
        require_proposed(proposal)
    live = [c for c in standing.live(claims) if c.scope == proposal.scope and c != proposal]
    [named] = replaced_by([proposal], claims)
    if proposal.intent and not proposal.overrides:
        done = Change(proposal, proposal._replace(status=SUPERSEDED, modified=now))
        return Decision(done.new, [*(retire(claim, now) for claim in named), done])
    losers = list(dict.fromkeys(named + _rivals(proposal, live)))
    accepted = _owned(_overriding(proposal, losers), person, now)._replace(
        status=ACTIVE,
        supersedes=tuple(dict.fromkeys(proposal.supersedes + ids(losers))),
        review_after="" if due else proposal.review_after,
    )
    changes = [Change(proposal, accepted), *(retire(claim, now) for claim in losers)]
    return Decision(accepted, changes, doubts=_doubts(accepted, live, losers))


def replaced_by(proposals: Sequence[Claim], claims: Sequence[Claim]) -> list[list[Claim]]:
    """For each proposal, the live claims that it names, or that have since taken their place."""
    held = [claim for claim in claims if claim.status != PROPOSED]
    live = standing.live(held)
    places = {(claim.scope, claim.id): at for at, claim in enumerate(live)}
    successors: dict[tuple[str, str], list[str]] = {}
    for claim in held:
        for name in claim.supersedes:
            successors.setdefault((claim.scope, name), []).append(claim.id)
    found = []
    for proposal in proposals:
        names = set(proposal.supersedes if proposal.status == PROPOSED else ())
        # A wish to forget one claim says nothing of its successor.
        pending = [] if proposal.intent else [*names]
        while pending:
            later = set(successors.get((proposal.scope, pending.pop()), ())) - names
            names |= later
            pending += later
        keys = places.keys() & {(proposal.scope, name) for name in names}
        found.append([live[at] for at in sorted(places[key] for key in keys)])
    return found


def displaced_by(proposals: Sequence[Claim], claims: Sequence[Claim]) -> list[list[Claim]]:
    """For each proposal, all that would stop holding once it is accepted, in the packs too."""
    packed = [claim for claim in claims if claim.pack]
    pairs = zip(proposals, replaced_by(proposals, claims), strict=True)
    return [own + standing.named_by(proposal, packed) for proposal, own in pairs]


def keep_both(claim: Claim, other: Claim, now: str) -> Decision:
    """Record that two claims do not conflict. A proposal that it held back becomes active."""
    if other.status == PROPOSED:
        claim, other = other, claim
    if _rivals(claim, [other]):
        raise Refused(
            f"{claim.id} and {other.id} have one subject and relation, so only one can hold;"
            " forget one, or edit its `relation`"
        )
    if other.id in claim.distinct_from:
        return Decision(claim)
    rest = tuple(name for name in claim.supersedes if name != other.id)
    freed = claim.status == PROPOSED and not rest and not claim.intent
    kept = claim._replace(
        status=ACTIVE if freed else claim.status,
        supersedes=rest,
        distinct_from=(*claim.distinct_from, other.id),
        modified=now,
    )
    return Decision(kept, [Change(claim, kept)])


def require_proposed(claim: Claim) -> None:
    if claim.status != PROPOSED:
        raise Refused(f"{claim.id} is {claim.status}, not proposed; `recall review` lists those")


def is_due(claim: Claim, now: str) -> bool:
    """Whether an active claim's time for review has come."""
    return claim.status == ACTIVE and "" < claim.review_after <= now[:10]


def retire(claim: Claim, now: str) -> Change:
    """A proposal that never held replaced nothing, so history must not show it as a successor."""
    retired = claim._replace(status=SUPERSEDED, modified=now)
    if claim.status == PROPOSED and claim.supersedes:
        note = f"proposed against {', '.join(claim.supersedes)}"
        retired = retired._replace(supersedes=(), evidence=_noted(claim, note))
    return Change(claim, retired)


def _owned(claim: Claim, person: str, now: str) -> Claim:
    evidence = claim.evidence if claim.by_person else _noted(claim, f"proposed by {claim.source}")
    return claim._replace(source=person, evidence=evidence, modified=now)


def _noted(claim: Claim, note: str) -> str:
    return "; ".join(filter(None, (claim.evidence, note)))


def ids(claims: Sequence[Claim]) -> tuple[str, ...]:
    return tuple(claim.id for claim in claims)


def _rivals(claim: Claim, others: Sequence[Claim]) -> list[Claim]:
    identity = claim.stated_identity
    return [other for other in others if other.stated_identity == identity] if identity else []


def _repeats(new: Claim, old: Claim) -> bool:
    if not conflicts.same_saying(new, old):
        return False
    return None in (new.stated_identity, old.stated_identity) or new.identity == old.identity


def _restated(new: Claim, old: Claim, stated: Collection[str]) -> Claim:
    """Saying a claim again changes only what is stated anew. A guard joins those that it has."""
    inherited = [name for name in _RESTATABLE if name not in stated]
    inherited += ["topics", "review_after", "expires"]
    if not new.stated_identity:
        inherited += ["subject", "relation", "derived"]
    values = {name: getattr(old, name) for name in inherited}
    for name in ("distinct_from", *GUARD_FIELDS):
        if isinstance(getattr(old, name), tuple):
            values[name] = revision.joined(getattr(old, name), getattr(new, name))
    if not values.get("modality", new.modality):
        values |= {name: getattr(new, name) for name in GUARD_FIELDS}  # A fact takes no guard.
    return new._replace(**values)


def _nothing_new(new: Claim, old: Claim) -> bool:
    same_fields = all(getattr(new, name) == getattr(old, name) for name in _RESTATABLE)
    gains_lines = new.statement.count("\n") > old.statement.count("\n")
    return same_fields and new.stated_identity == old.stated_identity and not gains_lines
