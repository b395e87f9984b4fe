"""Keyword search against hybrid search, on the same queries."""

from collections.abc import Sequence
from dataclasses import dataclass

from recall_eval import metrics
from recall_eval.golden import GoldenQuery
from recall_eval.runner import RankedQuery
from recall_eval.verdict import K

GOAL = 0.9
"""The recall@5 at which search needs no more work."""
MRR_ALLOWANCE = 0.01

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Score:
    recall: float
    mrr: float


@dataclass(frozen=True)
class Comparison:
    """`won` are the queries that only hybrid search answers, and `lost` those that it drops."""

    lexical: Score
    hybrid: Score
    won: tuple[GoldenQuery, ...]
    lost: tuple[GoldenQuery, ...]

    @property
    def gain(self) -> bool:
        """Whether more queries are answered, and MRR falls by at most MRR_ALLOWANCE."""
        floor = self.lexical.mrr - MRR_ALLOWANCE - _ROUNDING
        return len(self.won) > len(self.lost) and self.hybrid.mrr >= floor

    @property
    def reached(self) -> bool:
        return self.hybrid.recall >= GOAL


def compare(lexical: Sequence[RankedQuery], hybrid: Sequence[RankedQuery]) -> Comparison:
    pairs = [(a.within(K), b.within(K)) for a, b in zip(lexical, hybrid, strict=True)]
    won = tuple(before.entry for before, after in pairs if after.rank and not before.rank)
    lost = tuple(before.entry for before, after in pairs if before.rank and not after.rank)
    return Comparison(score(lexical), score(hybrid), won, lost)


def score(outcomes: Sequence[RankedQuery], k: int = K) -> Score:
    ranks = [outcome.rank for outcome in outcomes]
    return Score(metrics.recall_at(k, ranks), metrics.mrr_at(k, ranks))
