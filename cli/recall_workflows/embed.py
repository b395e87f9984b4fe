"""`embed` and its verbs: build the vectors, compare the two searches, and switch between them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recall import embeddings, files, locations
from recall.errors import BadEvalInput, NoSources, StorageError
from recall.git.repo import Repo
from recall.index.refresh import Index
from recall.search import HYBRID_SWITCH, Searcher
from recall_eval import comparison, golden_file, runner, verdict
from recall_eval.comparison import Comparison
from recall_eval.runner import RankedQuery
from recall_workflows import evaluate

if TYPE_CHECKING:
    from recall.embeddings.build import Built, VectorState
    from recall.index.state import Progress


@dataclass(frozen=True)
class SwitchDecision:
    """`refusal` says why search was not switched over. A step that was skipped is None."""

    refusal: str
    verdict: verdict.Verdict | None
    comparison: Comparison | None
    warnings: list[str]


@dataclass(frozen=True)
class EmbeddingStatus:
    """`condition` is None if embeddings are off and no vectors exist."""

    enabled: bool
    path: str
    condition: VectorState | None


def build(repo: Repo, *, full: bool = False, progress: Progress | None = None) -> Built:
    embeddings.require()
    from recall.embeddings import build

    with closing(Index(repo, progress)) as index:
        index.update()
        if not index.state.files:
            raise NoSources("no sources to embed; `recall status` says where they are looked for")
        built = build.run(index, full=full, progress=progress)
        built.warnings.extend(index.warnings())
    return built


def compare(
    repo: Repo, lexical: Sequence[RankedQuery], *, progress: Progress | None = None
) -> tuple[Comparison, Built]:
    """Bring the vectors up to date, and run the same entries through hybrid search."""
    built = build(repo, progress=progress)
    with Searcher(repo, hybrid=True) as searcher:
        entries, indexed = [outcome.entry for outcome in lexical], set(searcher.paths())
        hybrid = runner.run(entries, evaluate.search_of(searcher), indexed, verdict.K)
        if searcher.hybrid and searcher.hybrid.failure:
            raise StorageError(f"cannot compare: {searcher.hybrid.failure}")
    return comparison.compare(lexical, hybrid), built


def enable(
    repo: Repo, file: str | None, *, force: bool, progress: Progress | None = None
) -> SwitchDecision:
    """Switch search over, if the golden queries call for it and gain by it, or if forced."""
    embeddings.require()
    if force and file is None and not os.path.lexists(golden_file.locate(repo)):
        decision = SwitchDecision("", None, None, build(repo, progress=progress).warnings)
    else:
        decision = _decide(repo, file, force, progress)
    if not decision.refusal:
        files.write(_switch(repo), b"", mode=0o600)
    return decision


def disable(repo: Repo) -> bool:
    """Switch back to keywords, and say whether that was a change. The vectors stay."""
    change = files.FileChange(_switch(repo), files.read(_switch(repo)), None)
    change.apply()
    return change.differs


def is_enabled(repo: Repo) -> bool:
    return os.path.exists(_switch(repo))


def status(repo: Repo) -> EmbeddingStatus:
    enabled = is_enabled(repo)
    with closing(Index(repo)) as index:
        path = embeddings.path_beside(index.path)
        if not enabled and not os.path.exists(path):
            return EmbeddingStatus(enabled, path, None)
        embeddings.require()
        from recall.embeddings import build

        index.refresh()
        return EmbeddingStatus(enabled, path, build.condition(index))


def _decide(repo: Repo, file: str | None, force: bool, progress: Progress | None) -> SwitchDecision:
    try:
        run = evaluate.run(repo, file, verdict.K, hybrid=False, progress=progress)
    except BadEvalInput as error:
        if not force:
            raise
        warnings = [f"nothing compared: {error}", *build(repo, progress=progress).warnings]
        return SwitchDecision("", None, None, warnings)
    judged = verdict.judge(run.outcomes)
    if not judged.embeddings and not force:
        refusal = "the verdict does not call for embeddings"
        return SwitchDecision(refusal, judged, None, run.warnings)
    compared, built = compare(repo, run.outcomes, progress=progress)
    refusal = "" if compared.gain or force else "hybrid search shows no gain"
    warnings = list(dict.fromkeys(run.warnings + built.warnings))
    return SwitchDecision(refusal, judged, compared, warnings)


def _switch(repo: Repo) -> str:
    return os.path.join(locations.storage(repo).folder, HYBRID_SWITCH)
