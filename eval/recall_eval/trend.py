"""The scores of earlier runs, over the queries that the golden file still holds verbatim."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256

from recall_eval import metrics
from recall_eval.golden import GoldenQuery
from recall_eval.runner import RankedQuery
from recall_eval.verdict import K


@dataclass(frozen=True)
class Point:
    time: str
    n: int
    recall: float
    mrr: float


def key(query: str) -> str:
    """The digest under which the ledger stores a query.

    Eight hex digits tell a file's queries apart, and are too few to give a query back.
    """
    return sha256(query.encode()).hexdigest()[:8]


def ranks_to_keep(outcomes: Iterable[RankedQuery]) -> dict[str, int]:
    return {key(o.entry.q): o.within(K).rank for o in outcomes if not o.entry.redacted}


def points(
    runs: Iterable[tuple[str, Mapping[str, int]]], entries: Iterable[GoldenQuery]
) -> list[Point]:
    """Score past runs on today's entries, so that an entry redacted on any clone is left out."""
    keys = [key(entry.q) for entry in entries if not entry.redacted]
    return [
        Point(time, len(ranks), metrics.recall_at(K, ranks), metrics.mrr_at(K, ranks))
        for time, kept in runs
        if (ranks := [kept[k] for k in keys if k in kept])
    ]
