"""Which model made a set of vectors. Vectors of two models are never compared."""

from dataclasses import dataclass

import numpy as np

from recall.embeddings.model import Model, Unavailable

PROBE = "The release is built from the main branch every Tuesday."
"""A server can change a model and keep its name. This sentence's vector reveals that."""

_UNRELATED = (
    "Simmer the lentils with cumin until they are soft.",
    "Glaciers carved these valleys long ago.",
    "She practises the cello before breakfast.",
    "Interest on the loan is due each quarter.",
    "A goalkeeper may not hold the ball for long.",
)
_SAME_MODEL = 0.98
_MOST_WIDTH = 8192  # sqlite-vec's limit.


@dataclass(frozen=True)
class Identity:
    """`probe` is PROBE's vector. `baseline` is the cosine that this model gives unrelated texts."""

    provider: str
    model: str
    revision: str
    width: int
    probe: bytes
    baseline: float

    def __str__(self) -> str:
        return f"{self.provider} {self.model}, {self.width} wide"

    def is_named(self, model: Model) -> bool:
        return (self.model, self.revision) == (model.name, model.revision)

    def answers(self, probe: bytes) -> bool:
        """Whether a model that gave this vector for PROBE is the same one."""
        ours, theirs = (np.frombuffer(vector, np.float32) for vector in (self.probe, probe))
        return len(ours) == len(theirs) and float(ours @ theirs) >= _SAME_MODEL

    def likeness(self, cosine: float) -> float:
        """A cosine on one scale for all models: 0 for unrelated texts, and 1 for the same."""
        return (cosine - self.baseline) / (1 - self.baseline)


def identify(provider: str, model: Model) -> Identity:
    rows = model.embed([PROBE, *_UNRELATED])
    baseline = float((rows @ rows.T)[np.triu_indices(len(rows), 1)].mean())
    if baseline >= _SAME_MODEL:
        raise Unavailable(f"{model.name} gives every text the same vector; use another model")
    if (width := rows.shape[1]) > _MOST_WIDTH:
        raise Unavailable(f"{model.name} is over {_MOST_WIDTH} wide; use another model")
    return Identity(provider, model.name, model.revision, width, rows[0].tobytes(), baseline)
