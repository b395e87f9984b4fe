"""Search: refresh the index, find candidates, rank them, and present the best as hits."""

from __future__ import annotations

import os

import apsw

from recall import limits
from recall.english.stop_words import STOPWORDS
from recall.errors import BadQuery, Locked, NoSources, UsageError
from recall.git.repo import Repo
from recall.index import candidates, db, rank, snippet, tokens, versions
from recall.index import query as queries
from recall.index.query import Query
from recall.index.rank import Candidate, Ranked
from recall.index.refresh import Index
from recall.index.scope import Filter, condition
from recall.index.snippet import Wanted
from recall.index.state import Summary
from recall.record import Record
from recall.vault.claim import Claim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from recall.embeddings.hybrid import Hybrid
    from recall.index.state import Progress, State

    _Answer = tuple[list["Hit"], dict[str, str]]

DEFAULT_LIMIT = 8
HYBRID_SWITCH = "embeddings.on"
"""While this file lies beside the index, a search uses embeddings too."""

_FIRST_POOL, _POOL_GROWTH = 100, 4
_LOOKED_IN_REPO = (
    "no sources to search; looked for prose in docs/ and the rest of the repo, claims in"
    " .recall/facts/, .todos/, handoffs, findings and the agent's memory;"
    " add a page, or run `recall remember`"
)
_LOOKED_IN_VAULT = "the personal vault has no claims; add one with `recall remember --global`"


class Hit(Record):
    """`path` is as shown, and `line` is the heading's. Prose has no `claim` and no `status`."""

    rank: int
    score: float
    path: str
    line: int
    kind: str
    heading: str
    snippet: str
    claim: Claim | None = None
    status: str = ""


class Result(Record):
    """`repairs` has a close word for some of the `unknown_words`. `summary` is the refresh's."""

    hits: list[Hit]
    warnings: list[str]
    unknown_words: list[str]
    summary: Summary | None
    repairs: dict[str, str]


def search(
    repo: Repo | None,
    query: str,
    *,
    limit: int = DEFAULT_LIMIT,
    kinds: Iterable[str] = (),
    raw: bool = False,
    refresh: bool = True,
    all_terms: bool = False,
    sections: bool = False,
    history: bool = False,
    subject: str = "",
    relation: str = "",
    scope: str = "",
    progress: Progress | None = None,
    hybrid: bool | None = None,
    may_fork: bool = False,
) -> Result:
    """Search a repo, or with None the personal vault alone. Finding nothing is no error.

    `may_fork` is faster, and is for a process that has no other thread.
    """
    wanted = Filter(tuple(kinds), history, subject, relation, scope)
    request = _Request(query, limit, raw, all_terms, sections, wanted).checked()
    first = request if may_fork else None
    with Searcher(repo, refresh=refresh, progress=progress, hybrid=hybrid, first=first) as searcher:
        return searcher._answer(request)


class _Request(Record):
    text: str
    limit: int
    raw: bool
    all_terms: bool
    sections: bool
    filter: Filter

    def checked(self) -> _Request:
        if not self.text.strip() and not self.filter.claims_only:
            raise UsageError("the query is blank; give some words to search for")
        limits.check_query(self.text)
        if self.limit < 1:
            raise UsageError("the limit must be 1 or more")
        self.filter.check()
        return self._replace(text=self.text.replace("\0", " ").encode(errors="replace").decode())


class Searcher:
    """Opens and refreshes the index once, for any number of queries.

    `hybrid` says whether to use embeddings; None leaves that to `recall embed enable`.
    `first` is a request to work on while the files are checked.
    """

    def __init__(
        self,
        repo: Repo | None,
        *,
        refresh: bool = True,
        progress: Progress | None = None,
        hybrid: bool | None = None,
        first: _Request | None = None,
    ) -> None:
        self._index = Index(repo, progress)
        self.hybrid = _hybrid(self._index, hybrid)
        self._early: tuple[_Request, State, _Answer] | None = None
        try:
            if refresh and first and not self.hybrid:  # Embedding stale text would cost money.
                self._index.refresh(lambda: self._answer_early(first))
            elif refresh:
                self._index.refresh()
            elif not self._index.open_stored(or_temporary=True):
                raise Locked("there is no index yet; leave out --no-refresh, or run `recall index`")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Searcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.hybrid:
            self.hybrid.close()
        self._index.close()

    @property
    def index_path(self) -> str:
        return self._index.path

    @property
    def last_index(self) -> str | None:
        """When the index was last written, in UTC."""
        return self._index.read(lambda: self._index.last_index)

    @property
    def summary(self) -> Summary | None:
        return self._index.summary

    @property
    def warnings(self) -> list[str]:
        return self._index.warnings()

    def paths(self) -> list[str]:
        """Every indexed file, as hits show it."""
        query = "SELECT display FROM files ORDER BY display"
        return [path for (path,) in self._index.read(lambda: db.rows(self._index.db, query))]

    def search(
        self,
        query: str,
        *,
        limit: int = DEFAULT_LIMIT,
        raw: bool = False,
        all_terms: bool = False,
        sections: bool = False,
    ) -> Result:
        """Search every kind of source, with no filter."""
        return self._answer(_Request(query, limit, raw, all_terms, sections, Filter()).checked())

    def _answer_early(self, request: _Request) -> None:
        self._early = request, self._index.state, _Run(self._index, request, None).answer()

    def _answer(self, request: _Request) -> Result:
        if not self._index.state.files:
            causes = "".join(f"; {warning}" for warning in self.warnings)
            raise NoSources(
                (_LOOKED_IN_REPO if self._index.origin.repo else _LOOKED_IN_VAULT) + causes
            )
        index, early = self._index, self._early
        if early and early[0] is request and early[1] is index.state:
            hits, unknown = early[2]
        else:
            hits, unknown = index.read(lambda: _Run(index, request, self.hybrid).answer())
        repairs = {word: repair for word, repair in unknown.items() if repair}
        return Result(hits, self.warnings, list(unknown), self.summary, repairs)


def _hybrid(index: Index, wanted: bool | None) -> Hybrid | None:
    if wanted is None:
        wanted = os.path.exists(os.path.join(index.storage.folder, HYBRID_SWITCH))
    if not wanted:
        return None
    from recall.embeddings.hybrid import Hybrid

    return Hybrid(index)


class _Run:
    """One query, inside one read transaction."""

    def __init__(self, index: Index, request: _Request, hybrid: Hybrid | None) -> None:
        self._hybrid = None if request.all_terms else hybrid
        self._db, self._state, self._request = index.db, index.state, request
        self._tokenizer = tokens.Tokenizer(index.db)
        candidates.prepare(index.db)
        self._only, self._claim = condition(index, request.filter), index.claim

    def answer(self) -> _Answer:
        """The hits, and the words that are found nowhere."""
        request, unknown = self._request, {}
        if request.raw and request.text.strip():
            ranked, wanted = self._rank_raw()
        else:
            query = queries.parse(
                request.text,
                self._tokenizer,
                lambda expression: candidates.count(self._db, expression),
                lambda expression: candidates.count(self._db, expression, self._only),
                synonyms=self._state.synonyms,
                literal=request.all_terms,
            )
            ranked = self._rank(query, self._only)
            wanted, unknown = self._wanted(query), query.unknown
            if self._hybrid:
                ranked = self._hybrid.rerank(
                    ranked,
                    query,
                    request.text,
                    only=self._only,
                    sections=request.sections,
                    limit=request.limit,
                )
            ranked = versions.current_first(
                ranked,
                request.limit,
                request.text,
                self._db,
                lambda only: self._rank(query, f"{self._only} AND {only}"),
            )
        if any(passage.file.status for _, passage in ranked):
            from recall.index import decay_ranks

            ranked = decay_ranks.lowered(ranked, lambda passage: self._source(passage)[2])
        best = rank.claims_first(ranked, request.limit, self._statement, self._tokenizer.stems)
        return [self._present(at, *entry, wanted) for at, entry in enumerate(best, 1)], unknown

    def _rank(self, query: Query, only: str) -> Ranked:
        if self._request.all_terms and self._request.text.strip():
            only += f" AND +rowid IN ({db.numbers(candidates.with_all_terms(self._db, query))})"
        finder = candidates.Finder(self._db, only)
        mean_words = max(self._state.words / max(self._state.files, 1), 1)

        def by_terms(size: int) -> tuple[Ranked, bool]:
            pool = finder.for_terms(query, size, thorough=size > _FIRST_POOL)
            return rank.by_terms(pool, query, self._tokenizer.stems, mean_words), pool.complete

        def by_symbols(size: int) -> tuple[Ranked, bool]:
            pool = finder.for_symbols(query.symbols, size)
            return rank.as_found(pool), pool.complete

        ranked = self._enough(by_terms) if query.terms else []
        if not ranked and (query.symbols or not self._request.text.strip()):
            return self._enough(by_symbols)
        return ranked

    def _rank_raw(self) -> tuple[Ranked, Wanted]:
        expression = tokens.bigrams(tokens.composed(self._request.text))
        finder, stems = candidates.Finder(self._db, self._only), set[str]()

        def by_expression(size: int) -> tuple[Ranked, bool]:
            pool, named = finder.for_expression(expression, size)
            stems.update(named)
            return rank.as_found(pool), pool.complete

        try:
            ranked = self._enough(by_expression)
        except apsw.SQLError as error:
            cause = str(error).removeprefix("SQLError: ")
            raise BadQuery(f"bad --raw query ({cause}); correct it, or leave out --raw") from None
        starred = self._tokenizer.stems(" ".join(w for w in expression.split() if "*" in w))
        literals = tuple(filter(tokens.is_cjk, stems))
        return ranked, Wanted(frozenset(stems), tuple(stems & set(starred.split())), literals)

    def _enough(self, attempt: Callable[[int], tuple[Ranked, bool]]) -> Ranked:
        """Rank ever more passages, until they come from enough files or there are no more."""
        size = _FIRST_POOL
        while True:
            ranked, complete = attempt(size)
            ranked = rank.best_of_each(ranked, sections=self._request.sections)
            if complete or len(ranked) >= self._request.limit:
                return ranked
            size *= _POOL_GROWTH

    def _wanted(self, query: Query) -> Wanted:
        words = " ".join(form for term in query.terms for form in term.forms).split()
        content = [word for word in words if word not in STOPWORDS] or words
        literals = (*filter(tokens.is_cjk, content), *query.symbols)
        return Wanted(frozenset(self._tokenizer.stems(" ".join(content)).split()), (), literals)

    def _source(self, passage: Candidate) -> tuple[str, str, Claim | None]:
        """A passage's heading and original text, and its file's claim."""
        found = db.rows(self._db, "SELECT heading, body FROM texts WHERE id = ?", passage.id)
        if not found:
            raise db.Damaged
        heading, body = found[0]
        return heading, body, self._claim(passage.file.path) if passage.file.status else None

    def _statement(self, passage: Candidate) -> str:
        heading, body, claim = self._source(passage)
        return tokens.expand(claim.statement if claim else f"{heading} {body}")

    def _present(self, position: int, score: float, passage: Candidate, wanted: Wanted) -> Hit:
        heading, body, claim = self._source(passage)
        text, file = snippet.make(body, heading, wanted, self._tokenizer), passage.file
        place = (file.path, passage.line, file.kind, heading)
        return Hit(position, round(float(score), 3), *place, text, claim, file.status)
