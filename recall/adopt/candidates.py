"""Rules and nodes as claims-to-be, with those that say the same thing made one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from recall.adopt.rules import Rule
from recall.adopt.sources import Source
from recall.adopt.total_recall import Node
from recall.instructions import fingerprints
from recall.vault import claimfile, conflicts, naming
from recall.vault.claim import ACTIVE, ID_PREFIXES, Claim

Forbids = Callable[[str], bool]
"""Whether the compiler takes a statement for a prohibition as it stands."""


class Place(NamedTuple):
    """Where something was said. A vault's node has no `rule`."""

    name: str
    line: int
    passages: tuple[str, ...]
    rule: Rule | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.line}"


class Candidate(NamedTuple):
    """`claim` has no place in a vault yet. `bare` is its statement without the context."""

    claim: Claim
    bare: str
    places: Sequence[Place]
    node: Node | None = None


def of_sources(sources: Sequence[Source], forbids: Forbids) -> list[Candidate]:
    alike: dict[tuple[object, ...], list[tuple[Source, Rule]]] = {}
    for source in sources:
        for rule in filter(lambda rule: rule.text, source.rules):
            key = (gist(rule.text), frozenset(source.paths), rule.modality.endswith("_not"))
            alike.setdefault(key, []).append((source, rule))
    return [_merged(sayings, forbids) for sayings in alike.values()]


def of_nodes(
    nodes: Sequence[Node], name: Callable[[str], str], forbids: Forbids
) -> list[Candidate]:
    """Active nodes come first, so that they prevail over retired ones with the same words."""
    found = []
    for node in sorted(nodes, key=lambda node: node.claim.status != ACTIVE):
        claim = node.claim
        if claim.modality.endswith("_not") and not forbids(claim.statement):
            # "Must not:" goes before the whole statement, and would turn the advice round.
            advice = claim.statement.removeprefix(claim.title).lstrip(". ")
            if advice != claim.statement and advice:
                claim = claim._replace(statement=claim.title, why=f"{advice} {claim.why}".strip())
        place = Place(name(node.path), 1, fingerprints.of_lines([claim.statement]))
        found.append(Candidate(claim, claim.statement, [place], node))
    return found


def gist(text: str) -> str:
    return conflicts.gist(text.replace("**", ""))


def _merged(sayings: Sequence[tuple[Source, Rule]], forbids: Forbids) -> Candidate:
    """What one file says of everything, another need not narrow."""
    (source, first), rules = sayings[0], [rule for _, rule in sayings]
    contexts = _distinct(rule.context for rule in rules)
    text = first.text if not all(contexts) else f"{' / '.join(contexts)}: {first.text}"
    modality = min(rule.modality for rule in rules)
    if not forbids(text):
        modality = modality.removesuffix("_not")  # The author's words must render as written.
    named = naming.suggest(first.text, ())
    claim = Claim(
        id=f"{ID_PREFIXES['preference']}-{named.slug}",
        statement=text,
        title=claimfile.short_title(text),
        type="preference",
        subject=named.subject,
        relation=named.relation,
        derived=True,
        modality=modality,
        paths=source.paths,
        topics=_distinct(topic for rule in rules for topic in rule.topics),
        source="",
    )
    places = [Place(source.name, rule.start + 1, rule.passages, rule) for source, rule in sayings]
    return Candidate(claim, first.text, places)


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
