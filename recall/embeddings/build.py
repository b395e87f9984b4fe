"""Building the vectors, and saying what state they are in."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import apsw

from recall import embeddings, paths
from recall.embeddings import embedder, passages, update
from recall.embeddings.embedder import Embedder
from recall.embeddings.identity import PROBE, Identity
from recall.embeddings.model import Unavailable
from recall.embeddings.passages import Version
from recall.embeddings.vector_db import VectorStore
from recall.errors import Locked, RecallError, StorageError
from recall.index import db
from recall.index.refresh import Index


@dataclass(frozen=True)
class Built:
    """`vectors` is how many there are; `added` and `removed` count this run's."""

    identity: Identity
    files: int
    vectors: int
    added: int
    removed: int
    warnings: list[str]


@dataclass(frozen=True)
class VectorState:
    """`pending` files lack current vectors. `problem` says why a search could use none."""

    identity: Identity | None
    vectors: int
    pending: int
    problem: str


def run(index: Index, *, full: bool, progress: Callable[[int, int], None] | None) -> Built:
    """Embed whatever has no vector. Work is saved as it goes, so a stopped run loses little."""
    path = embeddings.path_beside(index.path)
    with _explained(path):
        try:
            return _build(index, path, full, progress, [])
        except (*db.DAMAGE, apsw.SQLError):
            os.unlink(path)
            warning = f"{paths.shown(path)} was damaged; rebuilt it"
            return _build(index, path, full, progress, [warning])


def condition(index: Index) -> VectorState:
    path, current = embeddings.path_beside(index.path), _versions(index)
    identity, vectors, pending = None, 0, len(current)
    try:
        with _explained(path), closing(VectorStore.existing(path)) as store:
            identity, vectors = store.identity, store.count()
            pending = len(current.keys() - store.versions().keys())
        assert identity
        with closing(embedder.resume(identity)) as model:
            model.embed([PROBE])
    except RecallError as error:
        return VectorState(identity, vectors, pending, str(error))
    return VectorState(identity, vectors, pending, "")


def _build(
    index: Index,
    path: str,
    full: bool,
    progress: Callable[[int, int], None] | None,
    warnings: list[str],
) -> Built:
    with closing(VectorStore(db.connect(path, create=True))) as store:
        old = store.identity
        model, passed = embedder.first_available(old)
        with closing(model):
            if old and model.identity != old:
                cause = passed.get(old.provider, "the model changed")
                warnings = [*warnings, f"dropped the vectors of {old}: {cause}"]
            if full or model.identity != old:
                store.reset(model.identity)
            current = _versions(index)
            added = _fill(index, store, model, sorted(current.keys() - store.versions()), progress)
        removed = store.prune(_versions(index))
        return Built(model.identity, len(current), store.count(), added, removed, warnings)


def _fill(
    index: Index,
    store: VectorStore,
    model: Embedder,
    pending: list[Version],
    progress: Callable[[int, int], None] | None,
) -> int:
    def read(version: Version) -> list[str] | None:
        # One short transaction a file, so that searches can write the index meanwhile.
        return index.read(lambda: passages.texts(index.db, version))

    added = done = 0
    for batch in update.batches(store, pending, read):
        store.add(batch.files, update.embed(batch, model))
        added, done = added + len(batch.texts), done + len(batch.files)
        if progress:
            progress(done, len(pending))
    return added


def _versions(index: Index) -> dict[Version, int]:
    return index.read(lambda: passages.versions(index.db))


@contextmanager
def _explained(path: str) -> Iterator[None]:
    shown = paths.shown(path)
    try:
        yield
    except db.LOCKS as error:
        raise Locked(f"{shown} is locked by another process; run the command again") from error
    except (*db.UNWRITABLE, OSError) as error:
        raise StorageError(
            f"cannot use {shown} ({error}); check its rights and the disk"
        ) from error
    except (apsw.Error, db.Damaged) as error:
        raise Unavailable(f"{shown} is damaged; run `recall embed` to rebuild it") from error
