"""Statements that say the same, or differ only in a value or a negation.

A match found here is only a suggestion. It never supersedes a claim.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from recall.english.negation import negates
from recall.english.sentences import first_clause
from recall.english.stop_words import FILLER
from recall.english.wording import plain
from recall.vault.claim import Claim

_MAX_WORDS = 80

_TOKEN = re.compile(r"`[^`]+`|[\w@~/.$-]{0,200}\w[/+#%]*(?:'[a-z]+)?")
_CASED = re.compile(r"(`[^`]+`|(?<!\S)-\w\b|(?<==)\w+)")
_FIGURE = re.compile(r"v?\d[\w.%-]*")
_FIGURE_IN_CJK = r"(?<=[\u3040-\ud7af])\d[\d.]*|\d[\d.]{0,40}(?=[\u3040-\ud7af])"
_LEAD_IN = re.compile(r"(?:in|on|for|when|if|before|after|during|under|at|with) [^,:]{1,60}[,:] ")
NUMBER_WORDS = frozenset("one two three four five six seven eight nine ten twelve".split())
_OPPOSITES = {
    word: number
    for number, words in enumerate(
        ("true false", "on off", "enable disable", "enabled disabled", "before after")
    )
    for word in words.split()
}
# After one of these, a plain word is a choice among others: "indent WITH tabs".
_BEFORE_A_VALUE = frozenset("use prefer is are be to with in on via as through from under".split())


class Pair(NamedTuple):
    """`sure` is false where only a plain word differs, which often is no conflict at all."""

    claim: Claim
    other: Claim
    sure: bool


class _Terms(NamedTuple):
    negated: bool
    words: tuple[str, ...]
    code: frozenset[str]


def gist(statement: str) -> str:
    """A statement without what cannot change its meaning: case, spacing, a closing stop."""
    return " ".join(_folded(statement).split()).rstrip(".!。")


def _folded(statement: str) -> str:
    """Lower case, except where case is a value: `git branch -d` is not `git branch -D`."""
    parts = _CASED.split(statement)
    return "".join(part if place % 2 else plain(part) for place, part in enumerate(parts))


def same_saying(claim: Claim, other: Claim) -> bool:
    """Whether two claims have the same words, the same negation and the same paths."""
    return (
        gist(claim.statement) == gist(other.statement)
        and set(claim.paths) == set(other.paths)
        and _terms(claim).negated == _terms(other).negated
    )


def probable(claim: Claim, others: Sequence[Claim]) -> list[Pair]:
    """The claims among `others` that `claim` probably contradicts."""
    own = _terms(claim)
    slots = {slot: (value, sure) for slot, value, sure in _slots(own)}
    longest = sorted((plain(word).removesuffix("s") for word in own.words), key=len)[-3:]
    pairs = []
    for other in others:
        # At most two words differ, so this cheap test passes every real match.
        text = plain(other.statement)
        if not any(word in text for word in longest) or not _may_conflict(claim, other):
            continue
        terms = _terms(other)
        if len(terms.words) != len(own.words):
            continue
        for slot, value, sure in _slots(terms):
            if slot in slots and slots[slot][0] != value:
                pairs.append(Pair(claim, other, sure and slots[slot][1]))
                break
    return pairs


def probable_pairs(claims: Sequence[Claim]) -> list[Pair]:
    """Each claim with the nearest earlier one that it probably contradicts."""
    seen: dict[Hashable, list[tuple[Claim, Hashable]]] = {}
    pairs: dict[Claim, Pair] = {}
    for claim in sorted(claims, key=lambda claim: (claim.created, len(claim.id), claim.id)):
        for slot, value, sure in _slots(_terms(claim)):
            earlier = seen.setdefault((claim.scope, slot), [])
            for other, other_value in reversed(earlier):
                if other_value != value and _may_conflict(claim, other):
                    pairs.setdefault(claim, Pair(claim, other, sure))
                    break
            earlier.append((claim, value))
    return list(pairs.values())


def _may_conflict(claim: Claim, other: Claim) -> bool:
    if claim.id in other.distinct_from or other.id in claim.distinct_from:
        return False
    if not claim.paths or not other.paths:
        return True
    return any(_covers(a, b) or _covers(b, a) for a in claim.paths for b in other.paths)


def _covers(glob: str, other: str) -> bool:
    return glob == other or (glob.endswith(("**", "/")) and other.startswith(glob.rstrip("*")))


def _terms(claim: Claim) -> _Terms:
    """The opening clause's negation becomes a flag; a later one stays, as the word "not"."""
    text = _folded(claim.statement).replace("*", "")
    if not text.isascii():
        text = re.sub(_FIGURE_IN_CJK, r" \g<0> ", text)
    lead_in = _LEAD_IN.match(text)
    opening = lead_in[0] + first_clause(text[lead_in.end() :]) if lead_in else first_clause(text)
    negated = negates(opening) or claim.modality.endswith("_not")
    words, code = [], set()
    for match in _TOKEN.finditer(text):
        word = match[0]
        if word in FILLER:
            continue
        if word[0] == "`" or text[match.start() - 1] == "=":
            words.append(word.strip("`"))
            code.add(words[-1])
        elif negates(word) and word.replace("'", "").isalpha():
            if match.start() >= len(opening):
                words.append("not")
            elif word == "avoid":
                words.append("use")
            elif word in ("isn't", "aren't"):
                words.append(word[:-3])
        else:
            words.append(word.removesuffix("s") if len(word) > 3 and word.isalpha() else word)
    return _Terms(negated, tuple(words), frozenset(code))


def _slots(terms: _Terms) -> Iterator[tuple[Hashable, Hashable, bool]]:
    """Yield (template, value, sure) for each part of a statement that could have another value.

    Two statements probably conflict if they have the same template and different values.
    """
    negated, words, _ = terms
    yield ("negation", words), negated, True
    if len(words) > _MAX_WORDS:
        return
    if "not" in words:
        cut = words.index("not")
        yield ("swap", negated, tuple(sorted(words))), frozenset(words[cut:]), True
    for place, word in enumerate(words):
        template = (negated, words[:place], words[place + 1 :])
        if _FIGURE.fullmatch(word) or word in NUMBER_WORDS:
            yield ("figure", template), word, True
        elif word in _OPPOSITES:
            yield ("opposite", _OPPOSITES[word], template), word, True
        # Prohibitions add up: "never edit gen/" and "never edit dist/" both hold.
        if negated or not place or words[place - 1] == "not":
            continue
        if words[place - 1] in _BEFORE_A_VALUE or not word.isalpha() or word in terms.code:
            yield ("word", template), word, False
