"""`harvest`: file what is new in the agents' own memory. Their files are only ever read."""

import json
import os
from functools import cache
from typing import NamedTuple

from recall import credentials, files, limits, paths
from recall.captures import inbox, inbox_text
from recall.captures.inbox import Capture, Filed
from recall.errors import RecallError
from recall.git.repo import Repo
from recall.vault import layers, lock, projects
from recall_adapters.notes import memory
from recall_adapters.notes.memory import Store
from recall_workflows import leaks
from recall_workflows.claims import authorship, private_folder
from recall_workflows.cycle.cycle_run import CycleEvent, Upkeep
from recall_workflows.keep_going import surviving

_BASELINE = "harvest-v1.json"

_Baseline = dict[str, list[str]]
"""For each note, the digest of its text and then of each passage. It holds no text or name."""


class CaptureOwner(NamedTuple):
    """The fields of a `Capture` that say where it belongs."""

    project: str
    account: str
    repo: str

    def claiming(self, capture: Capture) -> Capture:
        return capture._replace(project=self.project, account=self.account, repo=self.repo)


def harvest(repo: Repo | None, *, dry_run: bool = False) -> Upkeep:
    """Capture from every project and account on this machine, whichever `repo` we are in."""
    run = Upkeep(repo, dry_run=dry_run)
    notes = [(store, path) for store in memory.stores() for path in memory.notes(store)]
    if notes:
        run.make_vault()
    with run.locked():
        _compare(run, notes)
    return run


def owner(run: Upkeep, repo: Repo | None, account_folder: str = "") -> CaptureOwner:
    """Whom a capture about `repo` belongs to. The repo gets a private layer if need be."""
    account = layers.account_name(account_folder) if account_folder else ""
    if repo is None or not (account := account or layers.account_of(repo)):
        return CaptureOwner("", account, "")
    if run.dry_run:
        name = projects.known_name(run.vault, repo) or projects.natural_name(repo)
    else:
        run.make_vault()
        name = os.path.basename(private_folder.private_layer(repo).folder)
    return CaptureOwner(name, account, paths.shown(repo.top))


def file(run: Upkeep, capture: Capture) -> Filed:
    filed = inbox.planned(capture)
    if not run.dry_run:
        inbox.file(filed)
    about = capture.project or "no project"
    run.events.append(CycleEvent("captured", filed.path, f"from {filed.capture.origin} ({about})"))
    return filed


def _compare(run: Upkeep, notes: list[tuple[Store, str]]) -> None:
    machine = authorship.machine_name()
    baseline_path = os.path.join(run.vault, lock.STATE_FOLDER, machine, _BASELINE)
    before = _load(baseline_path)
    # A note that is out of sight keeps its entry: another shell may name another account.
    after, mask = dict(before), leaks.masking(run.warnings)

    @cache
    def owner_of(store: Store) -> CaptureOwner:
        return owner(run, memory.project(store, run.repo), store.account)

    for store, path in notes:
        key = inbox.digest(path)
        try:
            data = files.read(path, limit=limits.CAPTURE_BYTES // 4) or b""
        except RecallError as error:
            run.warnings.append(f"not harvested: {credentials.masked(str(error))}")
            continue
        text = credentials.masked(memory.text_of(store, data))
        if before.get(key, [])[:1] == [inbox.digest(text)]:
            continue
        kind, news, digests = _news(text, before.get(key))
        with surviving(run.errors):
            if news.strip():
                note = inbox.note_name(mask(os.path.basename(path)[:-3]), paths.shown(path))
                capture = Capture(f"{store.agent}@{machine}", mask(news), kind, note=note)
                capture = capture._replace(origin=mask(paths.shown(path)), captured=run.now)
                file(run, owner_of(store).claiming(capture))
            after[key] = [inbox.digest(text), *digests]
    # Last, so that a harvest which is cut short captures again and misses nothing.
    if after != before and not run.dry_run:
        files.write(baseline_path, json.dumps(after).encode(), mode=0o600)


def _news(text: str, known: list[str] | None) -> tuple[str, str, list[str]]:
    """The kind and text of the capture for a note that changed, and its passages' digests."""
    passages = inbox_text.passages(text)
    digests = [passage.key for passage in passages]
    if inbox_text.field(text, "name") or inbox_text.field(text, "description"):
        return inbox.NOTE, text, digests
    if known is None and passages:
        return inbox.PART, text, digests
    seen = set(known or ())
    return inbox.PART, inbox_text.excerpt(text, [p for p in passages if p.key not in seen]), digests


def _load(path: str) -> _Baseline:
    """A damaged baseline counts as none. What is captured again is recognised, and adds nothing."""
    try:
        stored = json.loads(files.read(path) or b"{}")
        return {key: [*map(str, digests)] for key, digests in stored.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {}
