"""Compare candidates with a vault: which are new, which are known, and which contradict."""

from collections.abc import Sequence
from typing import NamedTuple

from recall.adopt.candidates import ClaimCandidate, SourceLine, gist
from recall.english import directives
from recall.instructions import fingerprints
from recall.vault import claim_store, conflicts, standing
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, HUMAN, LAYERS, PROPOSED, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change


class ImportedClaim(NamedTuple):
    """`claim` is the candidate as it will be stored. `old` is the stored claim that it matched."""

    claim: Claim
    old: Claim | None
    candidate: ClaimCandidate

    @property
    def action(self) -> str:
        if self.old is None:
            return "proposed" if self.claim.status == PROPOSED else "added"
        return "retired" if self.claim.status == SUPERSEDED else "known"

    def covers(self, place: SourceLine) -> bool:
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


class ImportOutcome(NamedTuple):
    entries: list[ImportedClaim]
    contradictions: list[Contradiction]

    @property
    def changes(self) -> list[Change]:
        last = {entry.claim.path: entry for entry in self.entries}
        return [Change(e.old, e.claim) for e in last.values() if e.claim != e.old]


def match(
    candidates: Sequence[ClaimCandidate], catalog: Catalog, layer: Layer, author: str, now: str
) -> ImportOutcome:
    """The result of importing `candidates` into `layer`. No stored claim is superseded."""
    vault = _KnownClaims([claim for claim in catalog.claims if claim.scope == layer.scope])
    compared = LAYERS[LAYERS.index(layer.name) :]
    live = standing.live([claim for claim in catalog.claims if claim.layer in compared])
    placed, entries, contradictions = list(catalog.claims), [], []
    for candidate in candidates:
        if known := vault.match(candidate):
            claim = _updated(vault.current[known.path], candidate, author)
            entries.append(ImportedClaim(claim, vault.stored.get(known.path), candidate))
        else:
            claim = claim_store.placed(_new(candidate, author, now), layer, Catalog(placed, []))
            pairs = _conflicts_with_live(claim, candidate.bare, live)
            if held := [
                p.other for p in pairs if p.sure and not standing.may_retire(claim, p.other)
            ]:
                targets = tuple(other.id for other in held if other.scope == claim.scope)
                claim = claim._replace(status=PROPOSED, supersedes=targets)
            contradictions += [Contradiction(claim, pair.other) for pair in pairs]
            entries.append(ImportedClaim(claim, None, candidate))
            placed.append(claim)
        vault.add(claim)
    entries = _with_history([e._replace(claim=vault.current[e.claim.path]) for e in entries])
    return ImportOutcome(entries, list(dict.fromkeys(contradictions + _conflicts_within(entries))))


class _KnownClaims:
    """A layer's claims, those of this import included, by their words and by their origin."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        retiring = standing.named_for_retirement(claims)
        claims = [c._replace(status=SUPERSEDED) if c in retiring else c for c in claims]
        self.stored = {claim.path: claim for claim in claims}
        self.current: dict[str, Claim] = {}
        self._by_words: dict[str, list[Claim]] = {}
        self._by_origin: dict[tuple[str, ...], list[Claim]] = {}
        for claim in claims:
            self.add(claim)
            for entry in claim.origin:
                self._by_origin.setdefault(fingerprints.passages_of(entry), []).append(claim)

    def add(self, claim: Claim) -> None:
        if claim.path not in self.current and not claim.intent:
            self._by_words.setdefault(gist(claim.statement), []).append(claim)
        self.current[claim.path] = claim

    def match(self, candidate: ClaimCandidate) -> Claim | None:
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
            if set(claim.paths) == set(new.paths) or _cites(claim, place)
        ]
        return min(found, key=lambda claim: claim.status != ACTIVE, default=None)


def _forbids(claim: Claim) -> bool:
    return any(m.endswith("_not") for m in (claim.modality, directives.modality(claim.statement)))


def _cites(claim: Claim, place: SourceLine) -> bool:
    return any(item.rpartition(":")[0] == place.name for item in claim.evidence.split("; "))


def _new(candidate: ClaimCandidate, author: str, now: str) -> Claim:
    claim = candidate.claim
    # A node may name the agent that wrote it, but only a person can vouch that a person did.
    source = claim.source if claim.source and author == HUMAN else author
    claim = claim._replace(source=source, created=claim.created or now)
    return _with_sources(claim._replace(modified=claim.modified or now), candidate.places)


def _updated(claim: Claim, candidate: ClaimCandidate, author: str) -> Claim:
    """Add new sources to a known claim. If a person imports it, its source becomes `human`."""
    if claim.status != ACTIVE or (claim.by_person and author != HUMAN and claim.origin):
        return claim
    entry = ImportedClaim(claim, None, candidate)
    if not (places := [place for place in candidate.places if entry.covers(place)]):
        return claim
    topics = tuple(dict.fromkeys(claim.topics + candidate.claim.topics))
    traced = _with_sources(claim, places)
    claim = traced._replace(topics=topics) if traced != claim else claim
    return claim._replace(source=HUMAN) if author == HUMAN and not claim.by_person else claim


def _with_sources(claim: Claim, places: Sequence[SourceLine]) -> Claim:
    """`claim` with each file named once in its evidence, and each wording in its origin."""
    for place in places:
        if not _cites(claim, place):
            claim = claim._replace(evidence="; ".join(filter(None, (claim.evidence, str(place)))))
        if (entry := fingerprints.entry(claim.statement, place.passages)) not in claim.origin:
            claim = claim._replace(origin=(*claim.origin, entry))
    return claim


def _with_history(entries: list[ImportedClaim]) -> list[ImportedClaim]:
    """Keep Total Recall's history: each new claim supersedes those that its node replaced."""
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


def _conflicts_with_live(claim: Claim, bare: str, live: Sequence[Claim]) -> list[conflicts.Pair]:
    if claim.status != ACTIVE:
        return []
    wordings = dict.fromkeys((claim, claim._replace(statement=bare)))
    return list({p.other: p for c in wordings for p in conflicts.probable(c, live)}.values())


def _conflicts_within(entries: Sequence[ImportedClaim]) -> list[Contradiction]:
    """Contradictions within this import. In one file, they count only under the same heading."""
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
