"""The passages nearest to a query, after the vectors are updated to match the index."""

from contextlib import ExitStack, closing
from functools import partial

import apsw

from recall.embeddings import embedder, passages, update
from recall.embeddings.model import Unavailable
from recall.embeddings.passages import Version
from recall.embeddings.vector_db import MOST_NEAREST, VectorStore
from recall.index import db, overlay
from recall.index.candidates import Finder
from recall.index.rank import Ranked


class Nearest:
    """Holds the vectors and their model open, until `resources` is closed."""

    def __init__(self, path: str, resources: ExitStack) -> None:
        self._resources = resources
        self._store = resources.enter_context(closing(VectorStore.existing(path)))
        assert self._store.identity
        self._identity = self._store.identity
        self._embedder = resources.enter_context(closing(embedder.resume(self._identity)))

    def to(self, text: str, index: apsw.Connection, only: str, count: int) -> Ranked:
        """Passages that meet `only`, each with its likeness. No other passage is read or sent."""
        allowed = passages.versions(index, only)
        self._catch_up(index, allowed)
        [vector] = self._embedder.embed([passages.readable(text)])
        found = self._store.nearest(vector, min(count, MOST_NEAREST), allowed)
        rows = {v: passages.rows(index, allowed[v]) for v in {version for _, version, _ in found}}
        cosines = {rows[version][position]: cosine for cosine, version, position in found}
        described = Finder(index).describe(list(cosines))
        return [(self._identity.likeness(cosines[passage.id]), passage) for passage in described]

    def _catch_up(self, index: apsw.Connection, allowed: dict[Version, int]) -> None:
        stored, current = self._store.versions(), passages.versions(index)
        pending = [version for version in allowed if version not in stored]
        if not pending and stored.keys() <= current.keys():
            return
        work = update.batches(self._store, pending, partial(passages.texts, index))
        batch = next(work, update.Batch())
        if batch.full:
            raise Unavailable("too much has changed to embed during a search; run `recall embed`")
        vectors = update.embed(batch, self._embedder)
        try:
            self._store.add(batch.files, vectors)
            self._store.prune(current)
        except (*db.LOCKS, *db.UNWRITABLE):
            self._store.db.execute("BEGIN; SELECT count(*) FROM meta").fetchall()
            view = VectorStore(overlay.over(self._store.db))
            self._store = self._resources.enter_context(closing(view))
            self._store.identity = self._identity
            self._store.add(batch.files, vectors)
            self._store.prune(current)
