"""What the vaults give the index: claims with their standing, and the project's synonyms."""

from __future__ import annotations

import os
import time

from recall import locations, paths
from recall.errors import BadFile, StorageError
from recall.git.repo import Repo
from recall.index import claim_rows, watch
from recall.index.documents import IndexJob
from recall.index.state import CLAIM, OVERRIDDEN, Origin
from recall.record import Record
from recall.vault import standing
from recall.vault.catalog import UNREADABLE
from recall.vault.claim import ACTIVE, SUPERSEDED


class Vaults(Record):
    """While no mark in `places` moves, the rest holds."""

    jobs: list[IndexJob]
    synonyms: tuple[tuple[str, ...], ...]
    warnings: list[str]
    places: dict[str, int]


def survey(origin: Origin) -> Vaults:
    top = origin.repo.top if origin.repo else None
    places = _places(origin)
    found = claim_rows.load(origin.repo, origin.layers)
    live = standing.live(found.claims)
    statuses = dict.fromkeys(live, ACTIVE) | dict.fromkeys(standing.overridden(live), OVERRIDDEN)
    jobs = {}
    for claim in found.claims:
        status = statuses.get(claim, SUPERSEDED if claim.status == ACTIVE else claim.status)
        shown = paths.shown(claim.path, top)
        if not claim.intent:
            jobs[shown] = IndexJob(claim.path, shown, CLAIM, status=status, claim=tuple(claim))
    warnings = [
        f"skipping {paths.shown(fault.path, top)}:{fault.line}: {fault.message}"
        for fault in found.broken
    ]
    for fault in found.broken:
        if fault.code == UNREADABLE and os.path.exists(fault.path):
            places[fault.path] = watch.UNTRUSTED
    synonyms: tuple[tuple[str, ...], ...] = ()
    try:
        synonyms = synonyms_of(origin.repo) if origin.repo else ()
    except BadFile as error:
        warnings.append(f"{paths.shown(error.path, top)}:{error.line}: {error.cause}")
    except StorageError as error:
        warnings.append(str(error))
    return Vaults(list(jobs.values()), synonyms, warnings, places)


def _places(origin: Origin) -> dict[str, int]:
    now = time.time_ns()
    marks = {}
    if origin.repo:
        marks = watch.through_links(locations.project_config(origin.repo).path, now)
    for layer in origin.layers:
        marks |= claim_rows.folder_marks(layer)
    return marks


def synonyms_of(repo: Repo) -> tuple[tuple[str, ...], ...]:
    config = locations.project_config(repo)
    groups = config.get("synonyms")
    for group in groups:
        if not isinstance(group, list) or not all(isinstance(word, str) for word in group):
            cause = '`synonyms` must hold lists of words, as in [["k8s", "kubernetes"]]'
            raise config.fault("synonyms", cause)
    return tuple(map(tuple, groups))
