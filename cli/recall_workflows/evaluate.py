"""`eval` and its verbs: run the golden queries, keep their history, add and redact them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

from recall import credentials, files, paths, stamps
from recall.errors import NoSources, StorageError
from recall.git.repo import Repo
from recall.search import Searcher
from recall_eval import golden, golden_file, runner, synonyms, trend, verdict
from recall_eval.golden import GoldenQuery
from recall_eval.runner import RankedQuery, Search

if TYPE_CHECKING:
    from recall.index.state import Progress


@dataclass(frozen=True)
class EvalRun:
    """`earlier` holds the runs before this one, oldest first."""

    outcomes: list[RankedQuery]
    index_time: str | None
    earlier: list[trend.Point]
    synonyms: list[tuple[GoldenQuery, tuple[str, str]]]
    warnings: list[str]


@dataclass(frozen=True)
class GoldenChange:
    path: str
    lines: list[int]
    warnings: list[str]


def run(
    repo: Repo,
    file: str | None,
    k: int,
    *,
    propose: bool = False,
    hybrid: bool | None = None,
    progress: Progress | None = None,
) -> EvalRun:
    """Score a golden file at `k`. `hybrid` is as for Searcher.

    Only keyword runs are recorded in the ledger, so that the trend compares like with like.
    """
    path = golden_file.locate(repo, file)
    entries = golden_file.load(path)
    with Searcher(repo, progress=progress, hybrid=hybrid) as searcher:
        search, indexed = search_of(searcher), set(searcher.paths())
        # The history is kept at one depth, whatever `k` is, so that runs compare.
        outcomes = runner.run(entries, search, indexed, max(k, verdict.K))
        proposals = list(_synonyms(repo, outcomes, search, indexed)) if propose else []
        index_time, warnings = searcher.last_index, [*_notices(searcher), *_leaks(entries)]
    shown = paths.shown(path, repo.top)
    earlier, trouble = ([], []) if searcher.hybrid else _keep(repo, shown, outcomes)
    within_k = [outcome.within(k) for outcome in outcomes]
    return EvalRun(within_k, index_time, earlier, proposals, warnings + trouble)


def add(
    repo: Repo, query: str, expect: Sequence[str], note: str, *, progress: Progress | None = None
) -> tuple[GoldenQuery, GoldenChange]:
    golden_file.check_new(query, expect)
    path, entry = golden_file.locate(repo), GoldenQuery(query, tuple(expect), note, date.today())
    with Searcher(repo, progress=progress) as searcher:
        indexed, warnings = set(searcher.paths()), _notices(searcher)
    golden_file.add(repo, path, entry, indexed)
    return entry, GoldenChange(path, [], warnings)


def redact(repo: Repo, file: str | None, which: str | int, new_query: str | None) -> GoldenChange:
    """Take an entry out of the file and out of the history."""
    from recall import ledger

    if new_query is not None:
        golden_file.check_new(new_query)
    path = golden_file.locate(repo, file)
    lines, removed = golden_file.redact(repo, path, which, new_query, date.today())
    try:
        for entry in removed:
            ledger.forget_query(ledger.owner_of(repo), trend.key(entry.q))
    except StorageError as error:
        return GoldenChange(path, lines, [f"the history keeps the query's ranks, unused: {error}"])
    return GoldenChange(path, lines, [])


def search_of(searcher: Searcher) -> Search:
    """The search that `recall search` runs, as the runner takes it."""

    def search(query: str, limit: int, sections: bool) -> list[tuple[str, str]]:
        try:
            hits = searcher.search(query, limit=limit, sections=sections).hits
        except NoSources:
            return []
        return [(hit.path, hit.heading) for hit in hits]

    return search


def _notices(searcher: Searcher) -> list[str]:
    return [*searcher.warnings, *([str(searcher.summary)] if searcher.summary else [])]


def _leaks(entries: Sequence[GoldenQuery]) -> list[str]:
    return [
        f"eval: line {entry.line}: holds what looks like {kind};"
        f" run `recall eval redact --line {entry.line}`, and rotate it"
        for entry in entries
        if (kind := credentials.kind_in(entry.q))
    ]


def _keep(
    repo: Repo, file: str, outcomes: list[RankedQuery]
) -> tuple[list[trend.Point], list[str]]:
    """Record a run. Returns the runs before it, and a warning if the ledger cannot be used."""
    # Imported late: sqlite-utils takes 90 ms to load, and `eval add` does not need it.
    from recall import ledger

    owner, earlier = ledger.owner_of(repo), []
    now = stamps.utc()
    try:
        earlier = trend.points(ledger.eval_runs(owner, file), [o.entry for o in outcomes])
        if ranks := trend.ranks_to_keep(outcomes):
            ledger.record_eval(owner, file, now, ranks)
    except StorageError as error:
        return earlier, [f"this run is not kept in the history: {error}"]
    return earlier, []


def _synonyms(
    repo: Repo, outcomes: Sequence[RankedQuery], search: Search, indexed: Collection[str]
) -> Iterator[tuple[GoldenQuery, tuple[str, str]]]:
    for entry in (o.entry for o in outcomes if not o.within(verdict.K).rank):
        if entry.note != golden.SYNONYM:
            continue

        def finds(query: str, entry: GoldenQuery = entry) -> bool:
            return bool(runner.rank_of(replace(entry, q=query), search, indexed, verdict.K))

        for expected in entry.expect:
            text = _text(repo, runner.target(expected, indexed)[0])
            if pair := synonyms.propose(entry.q, text, finds):
                yield entry, pair
                break


def _text(repo: Repo, shown: str) -> str:
    path = os.path.expanduser(shown) if shown.startswith("~/") else os.path.join(repo.top, shown)
    return files.decode(files.read(path), lenient=True)
