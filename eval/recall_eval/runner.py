"""Scoring golden queries against a search function, whichever ranking is behind it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from recall.errors import did_you_mean
from recall_eval import golden
from recall_eval.golden import GoldenQuery

Search = Callable[[str, int, bool], Sequence[tuple[str, str]]]
"""(query, limit, every section?) to the shown path and heading of each hit, best first."""


@dataclass(frozen=True)
class RankedQuery:
    """`rank` is that of the first expected hit, from 1; 0 is a miss."""

    entry: GoldenQuery
    rank: int

    def within(self, k: int) -> RankedQuery:
        return self if self.rank <= k else RankedQuery(self.entry, 0)


def target(expected: str, indexed: Collection[str]) -> tuple[str, str]:
    """The path and heading of `path#heading`. Either may itself hold a `#`."""
    cuts = [len(expected), *(at for at, char in enumerate(expected) if char == "#")]
    for cut in cuts:
        if expected[:cut] in indexed:
            return expected[:cut], expected[cut + 1 :].strip()
    path, _, heading = expected.partition("#")
    return path, heading.strip()


def check_paths(entries: Iterable[GoldenQuery], indexed: Collection[str]) -> None:
    """Raise BadEvalInput if an entry expects a file that search cannot return."""
    for entry in entries:
        for expected in entry.expect if entry.note != golden.MISSING_SOURCE else ():
            path, _ = target(expected, indexed)
            if path not in indexed:
                raise golden.fault(
                    entry.line,
                    f"{path} is not indexed{did_you_mean(path, indexed)}; give the path as"
                    " `recall search` shows it, or use the note missing-source",
                )


def rank_of(entry: GoldenQuery, search: Search, indexed: Collection[str], k: int) -> int:
    """A file is sought among `k` files, a `path#heading` among `k` sections; the best counts."""
    if entry.note == golden.MISSING_SOURCE:
        return 0
    targets = [target(expected, indexed) for expected in entry.expect]
    ranks: list[int] = []
    if whole := {path for path, heading in targets if not heading}:
        hits = enumerate(search(entry.q, k, False), 1)
        ranks += [rank for rank, (path, _) in hits if path in whole]
    if parts := {(path, _heading_key(heading)) for path, heading in targets if heading}:
        hits = enumerate(search(entry.q, k, True), 1)
        ranks += [rank for rank, (path, heading) in hits if (path, _heading_key(heading)) in parts]
    return min(ranks, default=0)


def run(
    entries: Sequence[GoldenQuery], search: Search, indexed: Collection[str], k: int
) -> list[RankedQuery]:
    check_paths(entries, indexed)
    return [RankedQuery(entry, rank_of(entry, search, indexed, k)) for entry in entries]


def misses_by_note(outcomes: Iterable[RankedQuery]) -> dict[str, list[GoldenQuery]]:
    """Notes in alphabetical order, each with its missed entries in the file's order."""
    missed = [outcome.entry for outcome in outcomes if not outcome.rank]
    notes = sorted({entry.note for entry in missed})
    return {note: [entry for entry in missed if entry.note == note] for note in notes}


def _heading_key(heading: str) -> str:
    return "".join(normalize("NFC", heading).casefold().split())
