"""Whether a repo's own queries call for embeddings. All four conditions must hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from recall_eval import golden
from recall_eval.golden import GoldenQuery
from recall_eval.runner import RankedQuery

K = 5
MIN_QUERIES = 30
MIN_DAYS = 28
RECALL_UNDER = 0.8
MIN_PARAPHRASE_SHARE = 0.5
FIXES = {
    golden.MISSING_SOURCE: "index the file, as with RECALL_EXTRA_GLOBS, then change the note",
    golden.SYNONYM: "add the words to `synonyms` in .recall/config.toml",
    golden.TOKENIZATION: "write the term in the file as people type it",
}
"""The misses that keyword search can be made to find, and how."""


@dataclass(frozen=True)
class Condition:
    name: str
    met: bool
    value: float
    threshold: float
    text: str


@dataclass(frozen=True)
class Verdict:
    conditions: tuple[Condition, ...]
    fix_first: tuple[GoldenQuery, ...]

    @property
    def embeddings(self) -> bool:
        return all(condition.met for condition in self.conditions)


def judge(outcomes: Sequence[RankedQuery]) -> Verdict:
    """Judge one or more outcomes.

    A miss that keyword search can be made to find counts as a hit for the recall condition.
    """
    n = len(outcomes)
    missed = [outcome.entry for outcome in outcomes if not outcome.within(K).rank]
    fixable = tuple(entry for entry in missed if entry.note in FIXES)
    recall = (n - len(missed) + len(fixable)) / n
    paraphrases = sum(entry.note == golden.PARAPHRASE for entry in missed)
    share = paraphrases / len(missed) if missed else 0.0
    # A redacted entry has the day of its redaction, not the day on which it was asked.
    dates = [outcome.entry.added for outcome in outcomes if not outcome.entry.redacted]
    days = (max(dates) - min(dates)).days if dates else 0
    conditions = (
        Condition(
            "queries", n >= MIN_QUERIES, n, MIN_QUERIES, f"at least {MIN_QUERIES} queries: {n}"
        ),
        Condition(
            "days",
            days >= MIN_DAYS,
            days,
            MIN_DAYS,
            f"added over at least 4 weeks: {days} of {MIN_DAYS} days",
        ),
        Condition(
            "recall",
            recall < RECALL_UNDER,
            recall,
            RECALL_UNDER,
            f"recall@{K} under {RECALL_UNDER:.2f} after FTS-level fixes: {recall:.3f}",
        ),
        Condition(
            "paraphrase",
            share >= MIN_PARAPHRASE_SHARE,
            share,
            MIN_PARAPHRASE_SHARE,
            f"at least half of the misses paraphrase: {paraphrases} of {len(missed)}",
        ),
    )
    return Verdict(conditions, fixable)
