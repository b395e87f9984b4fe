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

_NAMED, _TELLING, _EVERYDAY = 1.8, 1.4, 0.55
_PAIR = 0.5
_CJK_PAIR = 0.5
_IN_REASON, _IN_TOPIC, _IN_COMPOUND = 0.6, 0.9, 0.5
_IMPLIED = 0.85
_FEW_CLAIMS = 4
_MOST_HOLDERS = 200
_CROWD = 200
_SHORT_TEXT_WORDS = 6
_DILUTION, _FADING, _SHARING = 0.3, 0.2, 0.2

# A capital inside a sentence marks a product or a place, unless the words are a heading.
_NAME = re.compile(r"(?<!\S)[a-z]+,? ([A-Z]\w+)|`([\w.-]+)`")
# Adverbs and comparatives say how, and never what.
_MANNER = re.compile(r"\b[a-z]{2,}(?:(?<![mp][bp])ly|ier|iest)\b")
# A part of a path or an identifier, as "tmp" in `/tmp/a.toml`, is seldom the subject.
_COMPOUND = re.compile(r"\w[._=]\w|/\w")


def postings(claims: Sequence[Claim], synonyms: Sequence[Sequence[str]] = ()) -> Postings:
    """Claims are numbered by their place in `claims`."""
    # The more claims there are, the likelier it is that one shares a word with a prompt by chance.
    crowding = min(1, max(1, len(claims)) / _CROWD)
    scale = _Scale([*(group.split(", ") for group in word_lists.ALIKE), *synonyms], crowding)
    weighed = [scale.terms(claim) for claim in claims]
    holders = Counter(term for own, _ in weighed for term in own)
    # A word that many claims share singles out none of them, and needs a second one beside it.
    few = max(_FEW_CLAIMS, len(claims) / 50)
    found: dict[str, list[int]] = {}
    for number, (own, implied) in enumerate(weighed):
        for term, weight in _highest(own, implied).items():
            if holders[term] <= _MOST_HOLDERS:
                rarity = min(1, few / max(1, holders[term])) ** _SHARING
                found.setdefault(term, []).append(posting(number, ENOUGH * weight * rarity))
    return {term: tuple(entries) for term, entries in found.items()}


def _highest(*weights: dict[str, float]) -> dict[str, float]:
    found: dict[str, float] = {}
    for some in weights:
        found |= {term: weight for term, weight in some.items() if weight > found.get(term, 0)}
    return found


class _Scale:
    """As `crowding` grows from 0 to 1, a word must be ever more central to its text to count."""

    def __init__(self, alike: Sequence[Sequence[str]], crowding: float) -> None:
        self._crowding = crowding
        self._tokenizer = new_tokenizer()
        self._empty = set(self._stems(" ".join(word_lists.EMPTY)))
        self._everyday = set(self._stems(" ".join(word_lists.EVERYDAY)))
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
        # A title that is only the statement's start says nothing more of its subject.
        title = "" if claim.statement.startswith(claim.title.removesuffix("…")) else claim.title
        named = (claim.statement, title, *identity, *claim.deny_commands)
        weighed = [self._weighed(text, 1) for text in named if text]
        weighed += [self._weighed(text, _IN_TOPIC) for text in claim.topics]
        weighed += [self._weighed(re.sub(r"[./_]", " ", glob), 1) for glob in claim.paths]
        reason = self._weighed(claim.why, _IN_REASON)[0]
        return _highest(reason, *(own for own, _ in weighed)), _highest(*(i for _, i in weighed))

    def _weighed(self, text: str, share: float) -> tuple[dict[str, float], dict[str, float]]:
        words = self._stems(text)
        names = set(self._stems(" ".join(map("".join, _NAME.findall(text)))))
        manners = set(self._stems(" ".join(_MANNER.findall(text))))
        alone = set(self._stems(" ".join(w for w in text.split() if not _COMPOUND.search(w))))
        places, length = {}, 0.0
        for word in words:
            if word not in self._empty and word not in places:
                places[word] = length
                length += _CJK_PAIR if tokens.is_cjk(word) else 1
        # A long text mentions much in passing, and names its subject near its start.
        share *= min(1, _SHORT_TEXT_WORDS / self._crowding / max(1, length)) ** _DILUTION
        focus = {w: share / (1 + at) ** (_FADING * self._crowding) for w, at in places.items()}
        found = {
            word: self._weight(word, names, manners) * part * (1 if word in alone else _IN_COMPOUND)
            for word, part in focus.items()
        }
        for first, second in pairwise(words):
            if first in focus and second in focus and not tokens.is_cjk(f"{first} {second}"):
                found.setdefault(f"{first} {second}", _PAIR * focus[first])
        implied = {
            other: _IMPLIED * max(_TELLING * focus.get(term.split()[0], share), found.get(term, 0))
            for term in (*words, *map(" ".join, pairwise(words)))
            for other in self._alike.get(term, ())
        }
        return found, implied

    def _weight(self, word: str, names: set[str], manners: set[str]) -> float:
        if tokens.is_cjk(word):
            return _CJK_PAIR if len(word) > 1 else 0
        if word in self._everyday or len(word) == 1 or (word.isdecimal() and len(word) < 4):
            return _EVERYDAY
        if word in names:
            return _NAMED
        return _EVERYDAY if word in manners else _TELLING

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
