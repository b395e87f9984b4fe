"""Update the vectors to match the keyword index. Only new texts are embedded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from recall.embeddings import passages
from recall.embeddings.embedder import Embedder
from recall.embeddings.passages import Version
from recall.embeddings.vector_db import VectorStore

_BATCH_TEXTS = 128


@dataclass(frozen=True)
class Batch:
    """Files with the keys of their passages, and the text of each key that has no vector yet."""

    files: dict[Version, list[bytes]] = field(default_factory=dict)
    texts: dict[bytes, str] = field(default_factory=dict)

    @property
    def full(self) -> bool:
        return len(self.texts) > _BATCH_TEXTS


def batches(
    store: VectorStore, pending: Iterable[Version], read: Callable[[Version], list[str] | None]
) -> Iterator[Batch]:
    """The work for `pending`, in pieces. Apply each before taking the next, or texts repeat."""
    batch = Batch()
    for version in pending:
        if (texts := read(version)) is None:
            continue
        batch.files[version] = keys = list(map(passages.key, texts))
        batch.texts.update(pair for pair in zip(keys, texts, strict=True) if not store.has(pair[0]))
        if batch.full:
            yield batch
            batch = Batch()
    if batch.files:
        yield batch


def embed(batch: Batch, embedder: Embedder) -> dict[bytes, bytes]:
    return dict(zip(batch.texts, embedder.embed(list(batch.texts.values())), strict=True))
