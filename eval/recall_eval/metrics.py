"""recall@k and MRR, from the rank of each query's first expected hit. Rank 0 is a miss."""

from collections.abc import Sequence
from math import sqrt

_Z_95 = 1.959964


def recall_at(k: int, ranks: Sequence[int]) -> float:
    return sum(0 < rank <= k for rank in ranks) / len(ranks)


def mrr_at(k: int, ranks: Sequence[int]) -> float:
    return sum(1 / rank for rank in ranks if 0 < rank <= k) / len(ranks)


def interval(mean: float, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for the mean of `n` scores between 0 and 1.

    It takes the variance of hit-or-miss scores, the largest possible, so for MRR it errs wide.
    Unlike a bootstrap, it does not shrink to a point when a few queries all score alike.
    """
    weight = _Z_95**2 / n
    centre = (mean + weight / 2) / (1 + weight)
    margin = sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    return max(0.0, centre - margin), min(1.0, centre + margin)
