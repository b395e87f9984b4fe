"""A page's current version ranks above its older ones, unless the query names one of those.

Pages are versions of each other if their folders say so, they have one name or title, and they
share most of their words.
"""

from __future__ import annotations

from recall.english.stop_words import STOPWORDS
from recall.index import db, tokens
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    import apsw

    from recall.index.rank import File, Ranked

_SHELVED = frozenset("archive archived archives deprecated legacy obsolete old outdated".split())
_SEPARATORS = str.maketrans("-_/,:;?!()\"'`", " " * 13)
_LEAST_SHARED = 0.5
_LEAST_SCORE = 0.5
"""Of the older page's. Numbered folders may hold release notes, which only look alike."""
_MOST_COMPARED, _PASSAGES_COMPARED = 3, 20


class _Age(Record):
    """What a path's folders say: the words that put it on the shelf, and a version number."""

    shelved: frozenset[str]
    number: tuple[int, ...]

    @property
    def order(self) -> tuple[bool, bool, tuple[int, ...]]:
        """Highest for the current page."""
        return not self.shelved, not self.number, self.number


def current_first(
    ranked: Ranked, limit: int, text: str, index: apsw.Connection, among: Callable[[str], Ranked]
) -> Ranked:
    """`ranked`, with the wanted version of each of its first pages moved up to that page's place.

    `among` ranks the passages that meet an SQL condition: many versions can crowd one out.
    """
    pages, ranked, done = _Pages(index, text), list(ranked), set()
    for at in range(min(limit, len(ranked))):
        score, passage = ranked[at]
        if passage.file.status or passage.file.id in done:
            continue
        done.add(passage.file.id)
        if not (wanted := pages.wanted_for(passage.file)) or wanted[0] in done:
            continue
        file, age = wanted
        found = [entry for entry in ranked if entry[1].file.id == file]
        found = found or among(f"+rowid IN (SELECT id FROM passages WHERE file = {file})")
        if found and (not age.number or found[0][0] >= _LEAST_SCORE * score):
            done.add(file)
            ranked = [entry for entry in ranked if entry is not found[0]]
            ranked.insert(at, (score, found[0][1]))
    return ranked


class _Pages:
    def __init__(self, index: apsw.Connection, query: str) -> None:
        self._index, self._tokenizer = index, tokens.Tokenizer(index)
        self._asked = _parts(query)
        self._numbers = _numbers(self._asked)
        self._words: dict[int, set[str]] = {}

    def wanted_for(self, page: File) -> tuple[int, _Age] | None:
        """The file that should rank above `page`, if there is one."""
        own = _age(page.path)
        if not (own.shelved or own.number or self._numbers or _SHELVED.intersection(self._asked)):
            return None
        *folders, name = page.path.split("/")
        query = "SELECT id, display FROM files WHERE NOT length(status) AND id != ? AND"
        query += " (instr('/' || display, ?) OR (title = ? AND length(title)))"
        namesakes = db.rows(self._index, query, page.id, f"/{name.rpartition('.')[0]}.", page.title)
        others = []
        for file, path in namesakes:
            age, apart = _age(path), set(folders) ^ set(path.split("/")[:-1])
            named = self._is_named(age, page.id)
            if (named, age.order) > (self._is_named(own, file), own.order):
                distance = sum(not any(_age(f"{folder}/")) for folder in apart)
                others.append((named, -distance, age.order, path, file, age))
        for *_, file, age in sorted(others, reverse=True)[:_MOST_COMPARED]:
            ours, theirs = self._words_of(page.id), self._words_of(file)
            if len(ours & theirs) >= _LEAST_SHARED * max(1, min(len(ours), len(theirs))):
                return file, age
        return None

    def _is_named(self, age: _Age, other: int) -> bool:
        """A word that the `other` page uses is a subject, as in "archive the logs"."""
        if any(age.number[: len(number)] == number for number in self._numbers):
            return True
        asked = self._stems(" ".join(self._asked)) if age.shelved else set()
        named = asked & self._stems(" ".join(age.shelved))
        return bool(named and named - self._words_of(other))

    def _words_of(self, file: int) -> set[str]:
        if file not in self._words:
            query = "SELECT texts.heading || ' ' || body FROM passages JOIN texts USING (id)"
            rows = db.rows(self._index, f"{query} WHERE file = ? LIMIT ?", file, _PASSAGES_COMPARED)
            words = self._stems(" ".join(text for (text,) in rows))
            self._words[file] = words - self._stems(" ".join(STOPWORDS))
        return self._words[file]

    def _stems(self, text: str) -> set[str]:
        return set(self._tokenizer.stems(tokens.expand(text)).split())


def _age(path: str) -> _Age:
    parts = _parts(path.rpartition("/")[0])
    return _Age(_SHELVED.intersection(parts), [*_numbers(parts), ()][0])


def _parts(text: str) -> list[str]:
    return [part.strip(".") for part in text.lower().translate(_SEPARATORS).split()]


def _numbers(parts: list[str]) -> list[tuple[int, ...]]:
    """The versions among `parts`: `v2`, `2.1`, `2.x` or `version 2`, but not a bare `2`."""
    found = []
    for before, part in zip(["", *parts], parts, strict=False):
        figures = part.removeprefix("v").removesuffix(".x").split(".")
        marked = before in ("version", "versions") or not part.isdecimal()
        if marked and all(figure.isdecimal() and len(figure) < 9 for figure in figures):
            found.append(tuple(map(int, figures)))
    return found
