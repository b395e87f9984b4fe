"""Proposing a synonym for a missed query. A pair is proposed only if the swap finds the file."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from recall.english.stop_words import STOPWORDS

_WORD = re.compile(r"[^\W_]+")
_MAX_TRIALS = 12
_MAX_WORD_LENGTH = 24
_STEM_LENGTH = 4


def propose(query: str, text: str, finds: Callable[[str], bool]) -> tuple[str, str] | None:
    """A word of `query` that `text` lacks, and the word that `text` likely has in its place.

    `text` is what the query should find, and `finds` says whether another query does find it.
    """
    asked = _words(query)
    for lacking, offered in islice(_candidates(asked, text), _MAX_TRIALS):
        if finds(" ".join(offered if word == lacking else word for word in asked)):
            return lacking, offered
    return None


def _candidates(asked: list[str], text: str) -> Iterator[tuple[str, str]]:
    """Pairs, likeliest first: by sharing a neighbour, then by headings, then by frequency."""
    written = _words(text)
    counts = Counter(filter(_is_content, written))
    headed = set(_words(" ".join(re.findall(r"(?m)^(?:#{1,3} |title:)(.*)", text))))
    neighbours = set(pairwise(written))
    offered = [word for word in counts if not any(_alike(word, other) for other in asked)]
    scores: dict[tuple[str, str], tuple[int, bool, int]] = {}
    for before, word, after in zip(["", *asked], asked, [*asked[1:], ""], strict=False):
        if _is_content(word) and not any(_alike(word, other) for other in counts):
            for other in offered:
                shared = _is_content(before) and (before, other) in neighbours
                score = shared + (_is_content(after) and (other, after) in neighbours)
                scores[word, other] = (score, other in headed, counts[other])
    return iter(sorted(scores, key=scores.__getitem__, reverse=True))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _is_content(word: str) -> bool:
    return 1 < len(word) <= _MAX_WORD_LENGTH and word not in STOPWORDS and not word.isdigit()


def _alike(one: str, other: str) -> bool:
    """Roughly whether stemming already makes these one word."""
    shorter, longer = sorted((len(one), len(other)))
    stem = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    return one == other or (stem >= min(_STEM_LENGTH, max(shorter, 3)) and longer - stem <= 3)
