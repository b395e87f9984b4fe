"""One ranking from the keyword scores and the likenesses. Pure.

Scores are added, not ranks: a rank does not show that an exact match was far ahead of the next hit.
"""

from recall.index import rank
from recall.index.query import Query
from recall.index.rank import Candidate, Ranked

LEAST_LIKENESS = 0.25
"""A passage that has none of the query's words must be this alike to be a hit."""

_LIKENESS_WEIGHT = 0.75


def fuse(by_words: Ranked, by_meaning: Ranked, query: Query, *, sections: bool) -> Ranked:
    """One passage for each file or section. `by_meaning` has the nearest passages' likenesses."""

    def place(passage: Candidate) -> tuple[int, int]:
        return passage.file.id, passage.line if sections else 0

    # What is not among the nearest is taken to be as far as the farthest of them.
    farthest = max(min((likeness for likeness, _ in by_meaning), default=0), 0)
    scale = _trust(by_words[0][1], query) / (by_words[0][0] or 1) if by_words else 0
    words = {place(passage): (scale * score, passage) for score, passage in by_words}
    meaning: dict[tuple[int, int], tuple[float, Candidate]] = {}
    for likeness, passage in sorted(by_meaning, key=lambda e: (-e[0], e[1].id)):
        if likeness >= (farthest if place(passage) in words else LEAST_LIKENESS):
            meaning.setdefault(place(passage), (likeness, passage))
    fused = []
    for key, (_, passage) in (meaning | words).items():
        score = words[key][0] if key in words else 0
        likeness, nearest = meaning.get(key, (farthest, passage))
        shown = nearest if _LIKENESS_WEIGHT * (likeness - farthest) > score else passage
        fused.append((score + _LIKENESS_WEIGHT * likeness * rank.standing(passage), shown))
    return rank.best_first(fused)


def _trust(best: Candidate, query: Query) -> float:
    """Keywords count for less when even their best hit lacks much of the query."""
    asked = len(query.terms) + sum(not repair for repair in query.unknown.values())
    return len(best.hits) / asked if best.hits else 1
