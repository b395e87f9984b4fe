"""Scoring a prompt against the weighed words of claims.

A search always ranks something first. Here silence is the usual right answer, so a claim must
gather enough evidence: one telling word, or several everyday ones.
"""

from __future__ import annotations

import apsw

from recall.index import tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Postings = dict[str, tuple[int, ...]]
    """For each stem, the claims that hold it: each as `posting` packs it."""
    LookUp = Callable[[Iterable[str]], Postings]

ENOUGH = 100

_MOST_FOUND = 20
_LONGEST_PROMPT = 8000
_SHORT_PROMPT_WORDS = 25
_SHARE_OF_BEST = 0.6
_REPEATED = 0.5


def stems(tokenizer: tokens.Tokenizer, text: str) -> list[str]:
    return tokenizer.stems(tokens.expand(text)).split()


def new_tokenizer() -> tokens.Tokenizer:
    return tokens.Tokenizer(apsw.Connection(":memory:"))


def posting(number: int, points: float) -> int:
    return number * 2 * ENOUGH + min(round(points), 2 * ENOUGH - 1)


def scores(prompt: str, look_up: LookUp) -> dict[int, int]:
    """The points of each claim that shares a word with `prompt`."""
    return {number: sum(terms.values()) for number, terms in _shared(prompt, look_up)[1].items()}


def _shared(prompt: str, look_up: LookUp) -> tuple[list[str], dict[int, dict[str, int]]]:
    if len(prompt) > _LONGEST_PROMPT:  # What is asked stands before or after what was pasted.
        prompt = f"{prompt[: _LONGEST_PROMPT // 2]} {prompt[-_LONGEST_PROMPT // 2 :]}"
    words = stems(new_tokenizer(), prompt)
    asked = {*words, *map(" ".join, zip(words, words[1:], strict=False))}  # noqa: RUF007
    shared: dict[int, dict[str, int]] = {}
    for term, entries in look_up(asked).items():
        for entry in entries:
            number, points = divmod(entry, 2 * ENOUGH)
            shared.setdefault(number, {})[term] = points
    return words, shared


def bearing_on(prompt: str, look_up: LookUp) -> list[int]:
    """The numbers of the claims that bear on `prompt`, best first."""
    words, shared = _shared(prompt, look_up)
    scores = {number: sum(terms.values()) for number, terms in shared.items()}
    # The longer the prompt, the more words it shares with any claim by chance.
    needed = ENOUGH * max(1, len(set(words)) / _SHORT_PROMPT_WORDS) ** 0.4
    needed = max(needed, _SHARE_OF_BEST * max(scores.values(), default=0))
    found = [number for number, score in scores.items() if score >= needed]
    found.sort(key=lambda number: (-scores[number], number))
    return _varied({number: shared[number] for number in found[:_MOST_FOUND]})


def _varied(shared: dict[int, dict[str, int]]) -> list[int]:
    """A word counts less for each claim already taken on it, lest one word fill the answer."""
    worth = {term: 1.0 for terms in shared.values() for term in terms}
    order = []
    while shared:
        order.append(max(shared, key=lambda n: sum(worth[t] * p for t, p in shared[n].items())))
        for term in shared.pop(order[-1]):
            worth[term] *= _REPEATED
    return order
