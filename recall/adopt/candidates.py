"""Turn rules and Total Recall nodes into unsaved claims. Rules that say the same are merged."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from recall.adopt import links
from recall.adopt.rules import Rule
from recall.adopt.sources import Source
from recall.adopt.total_recall import MemoryNode
from recall.instructions import fingerprints
from recall.vault import claimfile, draft, naming
from recall.vault.claim import ACTIVE, ID_PREFIXES, Claim

Forbids = Callable[[str], bool]
"""Whether the compiler takes a statement for a prohibition as it stands."""


class SourceLine(NamedTuple):
    """The file and line that a candidate came from. A Total Recall node has no `rule`."""

    name: str
    line: int
    passages: tuple[str, ...]
    rule: Rule | None = None
    link: str = ""

    def __str__(self) -> str:
        return f"{self.name}:{self.line}"


class ClaimCandidate(NamedTuple):
    """`claim` is not saved yet."""

    claim: Claim
    places: Sequence[SourceLine]
    node: MemoryNode | None = None


def of_sources(sources: Sequence[Source]) -> list[ClaimCandidate]:
    """Words that one file has under several headings are several rules."""
    alike: dict[tuple[object, ...], list[tuple[Source, Rule]]] = {}
    for source in sources:
        sections: dict[str, dict[tuple[str, ...], int]] = {}
        for rule in source.rules:
            seen = sections.setdefault(words := links.key(rule.text), {})
            turn = seen.setdefault(rule.headings, len(seen))
            alike.setdefault((words, frozenset(source.paths), turn), []).append((source, rule))
    return [_merged(copies) for copies in alike.values()]


def of_nodes(
    nodes: Sequence[MemoryNode], name: Callable[[str], str], forbids: Forbids
) -> list[ClaimCandidate]:
    """Active nodes come first, so that they prevail over retired ones with the same words."""
    found = []
    for node in sorted(nodes, key=lambda node: node.claim.status != ACTIVE):
        claim = node.claim
        if (
            claim.modality.endswith("_not")
            and not claim.is_excerpt
            and not forbids(claim.statement)
        ):
            # "Must not:" goes before the whole statement, and would reverse the advice.
            advice = claim.statement.removeprefix(claim.title).lstrip(". ")
            if advice != claim.statement and advice:
                claim = claim._replace(statement=claim.title, why=f"{advice} {claim.why}".strip())
        place = SourceLine(name(node.path), 1, fingerprints.of_lines([claim.statement]))
        found.append(ClaimCandidate(claim, [place], node))
    return found


def _merged(copies: Sequence[tuple[Source, Rule]]) -> ClaimCandidate:
    """One claim for equal rules, in the words and under the headings of the first."""
    source, first = copies[0]
    named = naming.suggest(" ".join(first.text.split()), ())
    claim = Claim(
        id=f"{ID_PREFIXES['preference']}-{named.slug}",
        statement=first.text,
        title=claimfile.short_title(" ".join(first.text.split())),
        type="preference",
        subject=named.subject,
        relation=named.relation,
        derived=True,
        modality=first.modality,
        paths=source.paths,
        source="",
        form=draft.form_of(first.text),
        headings=first.headings,
        position=first.start + 1,
        bullet=first.bullet,
    )
    places = [SourceLine(s.name, rule.start + 1, rule.passages, rule, s.link) for s, rule in copies]
    return ClaimCandidate(claim, places)
