"""What someone typed, as terms that the index holds. No input can be a syntax error."""

from __future__ import annotations

from recall.english.stop_words import STOPWORDS
from recall.index import tokens
from recall.index.tokens import Tokenizer
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    Count = Callable[[str], int]
    """How many passages match an FTS5 expression."""


_MOST_WORDS, _MOST_REPAIRS = 64, 4
_SHORTEST_PART = 3
_REPAIRABLE_LENGTHS = range(5, 21)
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Term(Record):
    """One idea in the query. Its `forms` are phrases that count as the same word."""

    rows: int
    forms: tuple[str, ...]


class Query(Record):
    """`terms` come rarest first. `pairs` are the query's adjacent words, as phrases.

    `required` holds an expression for each thing typed, and `symbols` what was typed that has no
    letters. `unknown` maps each word that is found nowhere to a close one that is, or to nothing.
    """

    terms: list[Term]
    pairs: list[str]
    stopwords: list[str]
    required: list[str]
    symbols: list[str]
    unknown: dict[str, str]


def any_of(phrases: Iterable[str]) -> str:
    """An FTS5 expression. A phrase is made of our own words, which hold no quote."""
    # One CJK character is found as the start of a pair.
    return " OR ".join(
        f'"{phrase}"*' if len(phrase) == 1 and tokens.is_cjk(phrase) else f'"{phrase}"'
        for phrase in dict.fromkeys(phrases)
    )


def parse(
    text: str,
    tokenizer: Tokenizer,
    count: Count,
    visible: Count,
    *,
    synonyms: Sequence[Sequence[str]] = (),
    literal: bool = False,
) -> Query:
    """With `literal`, no word is stood in for by a synonym, a compound or a repair.

    `visible` counts only passages that may be shown, since a repair quotes a word of theirs.
    """
    typed = {piece: _words(piece, tokenizer) for piece in tokens.composed(text).split()}
    words = _words(text, tokenizer)
    content = list(dict.fromkeys(w for w in words if w not in STOPWORDS))
    if len(content) > _MOST_WORDS:  # Of a pasted log, the rarest words that are found say most.
        content.sort(key=lambda word: count(any_of([word])) or float("inf"))
    content = (content or words)[:_MOST_WORDS]
    words = words[: 2 * _MOST_WORDS]
    forms = _Forms(tokenizer, count, content)
    forms.add_identifiers(dict(list(typed.items())[:_MOST_WORDS]))
    if not literal:
        forms.add_compounds(words)
        forms.add_synonyms(words, synonyms)
    terms, missing = forms.terms()
    unknown = {word: "" if literal else _repair(word, visible) for word in missing[:_MOST_REPAIRS]}
    unknown.update(dict.fromkeys(missing[_MOST_REPAIRS:], ""))
    if terms:  # A repair joins words that matched. Alone, it would hide that nothing did.
        terms += [Term(count(any_of([word])), (word,)) for word in unknown.values() if word]
    adjacent = zip(words, words[1:], strict=False)  # noqa: RUF007
    return Query(
        sorted(terms),
        [f"{a} {b}" for a, b in adjacent if not (a in STOPWORDS and b in STOPWORDS)],
        [word for word in words if word in STOPWORDS],
        [any_of(_names(piece) or [" ".join(own)]) for piece, own in typed.items() if own],
        [piece for piece, own in typed.items() if not own and (len(typed) == 1 or _is_sign(piece))],
        _as_typed(unknown, typed),
    )


def _words(text: str, tokenizer: Tokenizer) -> list[str]:
    return tokenizer.words(tokens.bigrams(tokens.composed(text)))


def _names(piece: str) -> list[str]:
    return [spelling for _, _, spelling in tokens.symbol_names(piece.encode(errors="replace"))]


def _is_sign(piece: str) -> bool:
    """Whether something without letters is an operator or emoji rather than punctuation."""
    return bool(piece.strip("-?!.,;\"'()–—“”‘’…")) and (len(piece) > 1 or not piece.isascii())


def _as_typed(unknown: dict[str, str], typed: dict[str, list[str]]) -> dict[str, str]:
    """Pairs of CJK characters are no words: name what was typed, if none of it was found."""
    named = {word: repair for word, repair in unknown.items() if not tokens.is_cjk(word)}
    for piece, own in typed.items():
        if any(map(tokens.is_cjk, own)) and all(word in unknown for word in own):
            named[piece] = ""
    return named


class _Forms:
    """The spellings of each term, under the stems of the first."""

    def __init__(self, tokenizer: Tokenizer, count: Count, content: list[str]) -> None:
        self._tokenizer, self._count, self._content = tokenizer, count, content
        self._stems = tokenizer.stems
        self._forms: dict[str, list[str]] = {}
        for word in content:
            self._add(word)

    def terms(self) -> tuple[list[Term], list[str]]:
        """The terms that the index holds, and the content words that it does not."""
        terms, missing = [], []
        for forms in self._forms.values():
            if rows := self._count(any_of(forms)):
                terms.append(Term(rows, tuple({self._stems(f): f for f in forms[::-1]}.values())))
            elif forms[0] in self._content:
                missing.append(forms[0])
        return terms, missing

    def add_identifiers(self, typed: dict[str, list[str]]) -> None:
        """`write_json` and `v1.2.3` also count as phrases, and `HealthCheck` as its parts."""
        for piece, own in typed.items():
            for name in _names(piece):
                self._add(name)
            for name in tokens.identifiers(piece.encode(errors="replace")):
                self._add(name.lower(), tokens.parts(name).lower())
            if len(own) > 1 and piece.isascii() and not ("'" in piece and own[-1] in ("s", "t")):
                self._add(" ".join(own))
                if len(typed) == 1:  # It is the whole query, and so counts twice.
                    self._forms[""] = [" ".join(own)]

    def add_compounds(self, words: list[str]) -> None:
        """`roadtrip` and `road trip` find each other, and a run of words its identifier."""
        for word in filter(_is_plain, self._content):
            cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
            self._add(word, *filter(self._occurs, (f"{word[:at]} {word[at:]}" for at in cuts)))
        for at in range(len(words) - 1):
            pair = words[at : at + 2]
            joined = "".join(pair)
            if set(pair) <= set(self._content) and joined.isascii() and self._occurs(joined):
                for word in pair:
                    self._add(word, joined)
            for end in range(at + 3, min(at + 4, len(words)) + 1):
                if (joined := "".join(words[at:end])).isascii():
                    self._add(joined)

    def add_synonyms(self, words: list[str], synonyms: Sequence[Sequence[str]]) -> None:
        asked = f" {self._stems(' '.join(words))} "
        for group in synonyms:
            phrases = [" ".join(own) for entry in group if (own := _words(entry, self._tokenizer))]
            for phrase in phrases:
                if f" {self._stems(phrase)} " in asked:
                    for word in phrase.split():
                        if self._stems(word) in self._forms:
                            self._add(word, *(other for other in phrases if other != phrase))

    def _add(self, phrase: str, *others: str) -> None:
        self._forms.setdefault(self._stems(phrase), [phrase]).extend(others)

    def _occurs(self, phrase: str) -> bool:
        return self._count(any_of([phrase])) > 0


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isalpha() and len(word) <= _REPAIRABLE_LENGTHS[-1]


def _repair(word: str, count: Count) -> str:
    """The commonest indexed word one edit away, first letter kept."""
    if not _is_plain(word) or len(word) not in _REPAIRABLE_LENGTHS:
        return ""
    found = {}
    for at in range(len(word), 0, -1):
        head, tail = word[:at], word[at:]
        edits = [head + tail[1:], head + tail[1::-1] + tail[2:]]
        edits += [head + letter + rest for rest in (tail, tail[1:]) for letter in _LETTERS]
        if count(any_of(edits)):
            found.update({edit: count(any_of([edit])) for edit in edits})
    return max(found, key=found.__getitem__, default="")
