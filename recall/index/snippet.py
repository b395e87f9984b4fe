"""A few words of a passage's original text, with the matches marked."""

from __future__ import annotations

from recall.index import tokens
from recall.index.tokens import Tokenizer
from recall.record import Record

OPEN, CLOSE, CUT = ">>", "<<", "..."
MOST_WORDS, MOST_CHARACTERS = 24, 200

_LEAD_WORDS = 6
_CJK_WORD = 2

_Span = tuple[int, int, str]
"""Byte offsets into the text, and what lies or matches there."""


class Wanted(Record):
    """What to mark: whole stems, starts of stems, and text as it is written."""

    stems: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()


def make(body: str, heading: str, wanted: Wanted, tokenizer: Tokenizer) -> str:
    """From the body, unless only the heading matches or there is no body."""
    data, words, marks = _scan(body, wanted, tokenizer)
    if not marks:
        other = _scan(heading, wanted, tokenizer)
        if other[2] or not data:
            data, words, marks = other
    if not words:
        return _render(data, marks, 0, len(data))[:MOST_CHARACTERS]
    starts = [start for start, _, _ in words]
    focus = _focus(starts, marks)
    first = max(0, min(focus - _LEAD_WORDS, len(words) - MOST_WORDS))
    last = min(first + MOST_WORDS, len(words)) - 1
    while True:
        start = words[first][0] if first else 0
        end = words[last][1] if last < len(words) - 1 else len(data)
        text = _render(data, marks, start, end)
        if len(text) <= MOST_CHARACTERS:
            return text
        if first == last:
            return _clipped(data, marks, words[first][0])
        if last - focus > 2 * (focus - first):
            last -= 1
        else:
            first += 1


def _scan(
    text: str, wanted: Wanted, tokenizer: Tokenizer
) -> tuple[bytes, list[_Span], list[_Span]]:
    """The text on one line, its words, and its matches."""
    text = " ".join(text.split())
    data = text.encode(errors="replace")
    rest, words = _cjk_words(text, data)
    words = sorted(words + tokenizer.spans(rest)) if words else tokenizer.spans(data)
    stems, prefixes = wanted.stems, wanted.prefixes
    marks = [word for word in words if word[2] in stems]
    if prefixes:
        marks += [word for word in words if word[2].startswith(prefixes)]
    for name in set(tokens.identifiers(data)):
        for stem in stems.intersection(tokenizer.stems(tokens.parts(name)).split()):
            marks += [(start, end, stem) for start, end, _ in _occurrences(data, name)]
    marks += [name for name in tokens.symbol_names(data) if tokenizer.stems(name[2]) in stems]
    for run in {run[0] for run in tokens.odd_width_runs(text)}:
        if stems.intersection(tokenizer.stems(tokens.expand(run)).split()):
            marks += _occurrences(data, run)
    for literal in wanted.literals:
        marks += _occurrences(data, literal)
    return data, words, sorted(marks)


def _cjk_words(text: str, data: bytes) -> tuple[bytes, list[_Span]]:
    """The text with its CJK runs blanked, and those runs in pieces the length of a word."""
    rest, words, done, offset = bytearray(data), [], 0, 0
    for run in tokens.cjk_runs(text):
        offset += len(text[done : run.start()].encode(errors="replace"))
        for at in range(0, len(run[0]), _CJK_WORD):
            size = len(run[0][at : at + _CJK_WORD].encode())
            words.append((offset, offset + size, ""))
            rest[offset : offset + size] = b" " * size
            offset += size
        done = run.end()
    return bytes(rest), words


def _occurrences(data: bytes, text: str) -> list[_Span]:
    sought, found = text.encode(errors="replace"), []
    at = data.find(sought)
    while at >= 0:
        found.append((at, at + len(sought), text))
        at = data.find(sought, at + len(sought))
    return found


def _focus(starts: list[int], marks: list[_Span]) -> int:
    """The matching word that starts the stretch with the most different matches."""
    placed, word = [], 0
    for start, _, what in marks:
        while word + 1 < len(starts) and starts[word + 1] <= start:
            word += 1
        placed.append((word, what))
    focus, most, end = 0, 0, 0
    for at, (word, _) in enumerate(placed):
        while end < len(placed) and placed[end][0] < word + MOST_WORDS - _LEAD_WORDS:
            end += 1
        if end - at > most and (different := len({what for _, what in placed[at:end]})) > most:
            focus, most = word, different
    return focus


def _render(data: bytes, marks: list[_Span], start: int, end: int) -> str:
    pieces, done = [CUT.encode()] if start else [], start
    for low, high, _ in marks:
        low, high = max(low, start), min(high, end)
        if high <= max(low, done):
            continue
        if low <= done and pieces[-1:] == [CLOSE.encode()]:  # It extends the last match.
            pieces[-1:] = [data[done:high], CLOSE.encode()]
        else:
            pieces += [data[done:low], OPEN.encode(), data[low:high], CLOSE.encode()]
        done = high
    pieces += [data[done:end], CUT.encode() if end < len(data) else b""]
    return b"".join(pieces).decode(errors="ignore")


def _clipped(data: bytes, marks: list[_Span], start: int) -> str:
    """For one word, or a stretch of symbols, that is longer than a whole snippet."""
    start = next((low for low, _, _ in marks if low >= start), start)
    end = min(len(data), start + MOST_CHARACTERS)
    while len(text := _render(data, marks, start, end)) > MOST_CHARACTERS:
        end -= 1
    return text
