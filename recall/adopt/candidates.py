"""Turn rules and Total Recall nodes into unsaved claims. Rules that say the same are merged."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from recall.adopt.rules import Rule
from recall.adopt.sources import Source
from recall.adopt.total_recall import MemoryNode
from recall.instructions import fingerprints
from recall.vault import claimfile, conflicts, naming
from recall.vault.claim import ACTIVE, ID_PREFIXES, Claim

Forbids = Callable[[str], bool]
"""Whether the compiler takes a statement for a prohibition as it stands."""


class SourceLine(NamedTuple):
    """The file and line that a candidate came from. A Total Recall node has no `rule`."""

    name: str
    line: int
    passages: tuple[str, ...]
    rule: Rule | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.line}"


class ClaimCandidate(NamedTuple):
    """`claim` is not saved yet. `bare` is its statement without the context."""

    claim: Claim
    bare: str
    places: Sequence[SourceLine]
    node: MemoryNode | None = None


def of_sources(sources: Sequence[Source], forbids: Forbids) -> list[ClaimCandidate]:
    alike: dict[tuple[object, ...], list[tuple[Source, Rule]]] = {}
    for source in sources:
        for rule in filter(lambda rule: rule.text, source.rules):
            key = (gist(rule.text), frozenset(source.paths), rule.modality.endswith("_not"))
            alike.setdefault(key, []).append((source, rule))
    return [_merged(copies, forbids) for copies in alike.values()]


def of_nodes(
    nodes: Sequence[MemoryNode], name: Callable[[str], str], forbids: Forbids
) -> list[ClaimCandidate]:
    """Active nodes come first, so that they prevail over retired ones with the same words."""
    found = []
    for node in sorted(nodes, key=lambda node: node.claim.status != ACTIVE):
        claim = node.claim
        if claim.modality.endswith("_not") and not forbids(claim.statement):
            # "Must not:" goes before the whole statement, and would reverse the advice.
            advice = claim.statement.removeprefix(claim.title).lstrip(". ")
            if advice != claim.statement and advice:
                claim = claim._replace(statement=claim.title, why=f"{advice} {claim.why}".strip())
        place = SourceLine(name(node.path), 1, fingerprints.of_lines([claim.statement]))
        found.append(ClaimCandidate(claim, claim.statement, [place], node))
    return found


def gist(text: str) -> str:
    return conflicts.gist(text.replace("**", ""))


def _merged(copies: Sequence[tuple[Source, Rule]], forbids: Forbids) -> ClaimCandidate:
    """One claim for equal rules. It has no context if any of them has none."""
    (source, first), rules = copies[0], [rule for _, rule in copies]
    contexts = dict.fromkeys(rule.context for rule in rules)
    text = first.text if not all(contexts) else f"{' / '.join(contexts)}: {first.text}"
    modality = min(rule.modality for rule in rules)
    reversed_by_label = modality.endswith("_not") and not forbids(first.text)
    named = naming.suggest(first.text, (), negated=reversed_by_label)
    if not forbids(text):
        modality = modality.removesuffix("_not")  # The author's words must render as written.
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
        topics=tuple(dict.fromkeys(topic for rule in rules for topic in rule.topics)),
        source="",
    )
    places = [SourceLine(s.name, rule.start + 1, rule.passages, rule) for s, rule in copies]
    return ClaimCandidate(claim, first.text, places)
