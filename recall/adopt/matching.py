"""Weighing candidates against a vault: which are new, which are known, and which contradict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from recall.adopt.candidates import Candidate, Place, gist
from recall.english import directives
from recall.instructions import fingerprints
from recall.vault import claim_store, conflicts, standing
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, HUMAN, LAYERS, PROPOSED, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change


class Entry(NamedTuple):
    """A candidate's fate. `claim` is as it will stand, and `old` as it stood, if it did."""

    claim: Claim
    old: Claim | None
    candidate: Candidate

    @property
    def action(self) -> str:
        if self.old is None:
            return "proposed" if self.claim.status == PROPOSED else "added"
        return "retired" if self.claim.status == SUPERSEDED else "known"

    def carries(self, place: Place) -> bool:
        """Whether the claim binds, and says all that was said at `place`."""
        rule, said = place.rule, gist(self.claim.statement)
        if rule is None or not self.claim.binding or gist(rule.text) not in said:
            return False
        in_context = said == gist(rule.text) or (rule.context and gist(rule.context) in said)
        return bool(in_context) and set(self.claim.paths) == set(self.candidate.claim.paths)


class Contradiction(NamedTuple):
    """`other` is a claim of this import, or one that the vault held before."""

    claim: Claim
    other: Claim


class Outcome(NamedTuple):
    entries: list[Entry]
    contradictions: list[Contradiction]

    @property
    def changes(self) -> list[Change]:
        last = {entry.claim.path: entry for entry in self.entries}
        return [Change(e.old, e.claim) for e in last.values() if e.claim != e.old]


def weigh(
    candidates: Sequence[Candidate], catalog: Catalog, layer: Layer, author: str, now: str
) -> Outcome:
    """What importing `candidates` into `layer` comes to. Nothing is ever superseded."""
    vault = _Vault([claim for claim in catalog.claims if claim.scope == layer.scope])
    weighed = LAYERS[LAYERS.index(layer.name) :]
    live = standing.live([claim for claim in catalog.claims if claim.layer in weighed])
    placed, entries, contradictions = list(catalog.claims), [], []
    for candidate in candidates:
        if known := vault.match(candidate):
            claim = _confirmed(vault.current[known.path], candidate, author)
            entries.append(Entry(claim, vault.stored.get(known.path), candidate))
        else:
            claim = claim_store.placed(_new(candidate, author, now), layer, Catalog(placed, []))
            pairs = _against(claim, candidate.bare, live)
            if held := [
                p.other for p in pairs if p.sure and not standing.may_retire(claim, p.other)
            ]:
                targets = tuple(other.id for other in held if other.scope == claim.scope)
                claim = claim._replace(status=PROPOSED, supersedes=targets)
            contradictions += [Contradiction(claim, pair.other) for pair in pairs]
            entries.append(Entry(claim, None, candidate))
            placed.append(claim)
        vault.note(claim)
    entries = _chained([entry._replace(claim=vault.current[entry.claim.path]) for entry in entries])
    return Outcome(entries, list(dict.fromkeys(contradictions + _among(entries))))


class _Vault:
    """A layer's claims, those of this import included, by their words and by their origin."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        retiring = standing.named_for_retirement(claims)
        claims = [c._replace(status=SUPERSEDED) if c in retiring else c for c in claims]
        self.stored = {claim.path: claim for claim in claims}
        self.current: dict[str, Claim] = {}
        self._by_words: dict[str, list[Claim]] = {}
        self._by_origin: dict[tuple[str, ...], list[Claim]] = {}
        for claim in claims:
            self.note(claim)
            for entry in claim.origin:
                self._by_origin.setdefault(fingerprints.passages_of(entry), []).append(claim)

    def note(self, claim: Claim) -> None:
        if claim.path not in self.current and not claim.intent:
            self._by_words.setdefault(gist(claim.statement), []).append(claim)
        self.current[claim.path] = claim

    def match(self, candidate: Candidate) -> Claim | None:
        """The claim that says this already, or that was adopted from the same text."""
        new = candidate.claim
        wordings = [new.statement]
        if _forbids(new) == _forbids(Claim("", candidate.bare)):  # Not so under "Never:".
            wordings.append(candidate.bare)
        found = [
            claim
            for words in wordings
            for claim in self._by_words.get(gist(words), ())
            if set(claim.paths) == set(new.paths) and _forbids(claim) == _forbids(new)
        ]
        found += [
            claim
            for place in candidate.places
            for claim in self._by_origin.get(place.passages, ())
            if set(claim.paths) == set(new.paths) or _names(claim, place)
        ]
        return min(found, key=lambda claim: claim.status != ACTIVE, default=None)


def _forbids(claim: Claim) -> bool:
    return any(m.endswith("_not") for m in (claim.modality, directives.modality(claim.statement)))


def _names(claim: Claim, place: Place) -> bool:
    return any(item.rpartition(":")[0] == place.name for item in claim.evidence.split("; "))


def _new(candidate: Candidate, author: str, now: str) -> Claim:
    claim = candidate.claim
    # A node may name the agent that wrote it, but only a person can vouch that a person did.
    source = claim.source if claim.source and author == HUMAN else author
    claim = claim._replace(source=source, created=claim.created or now)
    return _traced(claim._replace(modified=claim.modified or now), candidate.places)


def _confirmed(claim: Claim, candidate: Candidate, author: str) -> Claim:
    """A known claim learns of new places, and becomes the word of the person who imports it."""
    if claim.status != ACTIVE or (claim.by_person and author != HUMAN and claim.origin):
        return claim
    entry = Entry(claim, None, candidate)
    if not (places := [place for place in candidate.places if entry.carries(place)]):
        return claim
    topics = tuple(dict.fromkeys(claim.topics + candidate.claim.topics))
    traced = _traced(claim, places)
    claim = traced._replace(topics=topics) if traced != claim else claim
    return claim._replace(source=HUMAN) if author == HUMAN and not claim.by_person else claim


def _traced(claim: Claim, places: Sequence[Place]) -> Claim:
    """`claim` with each file named once in its evidence, and each wording in its origin."""
    for place in places:
        if not _names(claim, place):
            claim = claim._replace(evidence="; ".join(filter(None, (claim.evidence, str(place)))))
        if (entry := fingerprints.entry(claim.statement, place.passages)) not in claim.origin:
            claim = claim._replace(origin=(*claim.origin, entry))
    return claim


def _chained(entries: list[Entry]) -> list[Entry]:
    """Carry a vault's history over: a new claim names the retired nodes that its node replaced."""
    retired = {
        node.slug: (entry.claim.id, node.replaced_by)
        for entry in entries
        if (node := entry.candidate.node) and entry.claim.status == SUPERSEDED
    }
    for place, entry in enumerate(entries):
        if (node := entry.candidate.node) and entry.old is None and entry.claim.status != PROPOSED:
            names = tuple(
                name
                for slug, (name, successors) in retired.items()
                if (slug in node.replaces or node.slug in successors) and name != entry.claim.id
            )
            entries[place] = entry._replace(claim=entry.claim._replace(supersedes=names))
    return entries


def _against(claim: Claim, bare: str, live: Sequence[Claim]) -> list[conflicts.Pair]:
    if claim.status != ACTIVE:
        return []
    wordings = dict.fromkeys((claim, claim._replace(statement=bare)))
    return list({p.other: p for c in wordings for p in conflicts.probable(c, live)}.values())


def _among(entries: Sequence[Entry]) -> list[Contradiction]:
    """Rules of two files disagree under any headings; those of one file, only under the same."""
    active = {entry.claim.id: entry for entry in entries if entry.claim.status == ACTIVE}
    whole = conflicts.probable_pairs([entry.claim for entry in active.values()])
    bare = conflicts.probable_pairs(
        [entry.claim._replace(statement=entry.candidate.bare) for entry in active.values()]
    )
    found = []
    for pair in whole + bare:
        one, other = active[pair.claim.id], active[pair.other.id]
        names = [{place.name for place in entry.candidate.places} for entry in (one, other)]
        if names[0].isdisjoint(names[1]) or (pair.sure and pair in whole):
            found.append(Contradiction(one.claim, other.claim))
    return found
