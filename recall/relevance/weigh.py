"""Giving each word of each claim its points, ahead of any prompt."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from recall.english import word_lists
from recall.index import tokens
from recall.instructions.passages import Passage
from recall.relevance.match import ENOUGH, new_tokenizer, posting, stems
from recall.vault.claim import Claim

if TYPE_CHECKING:
    from recall.relevance.match import Postings

_NAMED = 1.3
_TELLING = 1.05
_ORDINARY = 0.6
_EVERYDAY = 0.4
_PAIR = 0.4
_IN_REASON = 0.6
_IMPLIED = 0.96
_CJK_PAIR = 0.5
_FEW_CLAIMS = 3
_MOST_HOLDERS = 200
_SHORT_TEXT_WORDS = 7
_WORDS_OF_ALL = 1500
_DILUTION = 0.35

# A capital inside a sentence marks a product or a place, unless the words are a heading.
_NAME = re.compile(r"(?<!\S)[a-z]+,? ([A-Z]\w+)|`([\w.-]+)`")
# Adverbs and comparatives say how, and never what.
_MANNER = re.compile(r"\b[a-z]{2,}(?:(?<![mp][bp])ly|ier|iest)\b")


def postings(claims: Sequence[Claim], synonyms: Sequence[Sequence[str]] = ()) -> Postings:
    """Claims are numbered by their place in `claims`."""
    # The more claims there are, the likelier it is that one shares a word with a prompt by chance.
    short = max(_SHORT_TEXT_WORDS, _WORDS_OF_ALL / max(1, len(claims)))
    scale = _Scale([*(group.split(", ") for group in word_lists.ALIKE), *synonyms], short)
    weighed = [scale.terms(claim) for claim in claims]
    holders = Counter(term for own, _ in weighed for term in own)
    # A word that many claims share singles out none of them, and needs a second one beside it.
    few = max(_FEW_CLAIMS, len(claims) / 50)
    found: dict[str, list[int]] = {}
    for number, (own, implied) in enumerate(weighed):
        for term, weight in (implied | own).items():
            if holders[term] <= _MOST_HOLDERS:
                rarity = min(1, few / max(1, holders[term])) ** 0.25
                found.setdefault(term, []).append(posting(number, ENOUGH * weight * rarity))
    return {term: tuple(entries) for term, entries in found.items()}


class _Scale:
    """A text of up to `short` different words has each at its full weight."""

    def __init__(self, alike: Sequence[Sequence[str]], short: float) -> None:
        self._short = short
        self._tokenizer = new_tokenizer()
        self._empty = set(self._stems(" ".join(word_lists.EMPTY)))
        self._everyday = set(self._stems(" ".join(word_lists.EVERYDAY)))
        self._ordinary = set(self._stems(" ".join(word_lists.ORDINARY)))
        self._alike: dict[str, list[str]] = {}
        for group in alike:
            phrases = [self._tokenizer.stems(phrase) for phrase in group]
            for phrase in phrases:
                # A prompt is looked up by its words and pairs of words.
                others = (" ".join(other.split()[-2:]) for other in phrases if other != phrase)
                self._alike.setdefault(" ".join(phrase.split()[-2:]), []).extend(others)

    def terms(self, claim: Claim) -> tuple[dict[str, float], dict[str, float]]:
        """The weight of each term that the claim holds, and of each that it implies."""
        identity = () if claim.derived else (claim.subject,)
        named = (claim.statement, claim.title, *identity, *claim.topics, *claim.deny_commands)
        own = {term: _IN_REASON * weight for term, weight in self._weighed(claim.why)[0].items()}
        implied: dict[str, float] = {}
        for text in (*named, *claim.paths):
            for best, found in zip((own, implied), self._weighed(text), strict=True):
                best.update({t: weight for t, weight in found.items() if weight > best.get(t, 0)})
        return own, implied

    def _weighed(self, text: str) -> tuple[dict[str, float], dict[str, float]]:
        words = self._stems(text)
        names = set(self._stems(" ".join(map("".join, _NAME.findall(text)))))
        manners = set(self._stems(" ".join(_MANNER.findall(text))))
        found = {w: self._weight(w, names, manners) for w in words if w not in self._empty}
        # A long text mentions much in passing, so each of its words says less of its subject.
        length = sum(_CJK_PAIR if tokens.is_cjk(word) else 1 for word in found)
        focus = min(1, self._short / max(1, length)) ** _DILUTION
        pairs = [f"{a} {b}" for a, b in pairwise(words) if a in found and b in found]
        found |= dict.fromkeys((pair for pair in pairs if not tokens.is_cjk(pair)), _PAIR)
        said = (*words, *map(" ".join, pairwise(words)))
        implied = {
            other: _IMPLIED * max(_TELLING, found.get(term, 0)) * focus
            for term in said
            for other in self._alike.get(term, ())
        }
        return {term: weight * focus for term, weight in found.items()}, implied

    def _weight(self, word: str, names: set[str], manners: set[str]) -> float:
        if tokens.is_cjk(word):
            return _CJK_PAIR if len(word) > 1 else 0
        if word in self._everyday or len(word) == 1 or (word.isdecimal() and len(word) < 4):
            return _EVERYDAY
        if word in names:
            return _NAMED
        return _ORDINARY if word in self._ordinary or word in manners else _TELLING

    def _stems(self, text: str) -> list[str]:
        return stems(self._tokenizer, text)


def of_passages(passages: Sequence[Passage], about: str) -> Postings:
    """Passages are weighed as claims are: headings count as a reason, and `about` as a topic."""
    return postings(
        [
            Claim(
                "",
                passage.text if passage.key else "",
                why=" ".join(passages[at].text for at in passage.parents) if passage.key else "",
                topics=(about,) if passage.key else (),
            )
            for passage in passages
        ]
    )
