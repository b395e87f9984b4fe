"""Which files a search may answer with."""

from __future__ import annotations

from recall.errors import UsageError, did_you_mean
from recall.index import db
from recall.index.state import CLAIM, KINDS, OVERRIDDEN
from recall.record import Record
from recall.vault.claim import SUPERSEDED, Claim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall.index.refresh import Index


class Filter(Record):
    """A `subject`, `relation` or `scope` leaves only claims."""

    kinds: tuple[str, ...] = ()
    history: bool = False
    subject: str = ""
    relation: str = ""
    scope: str = ""

    @property
    def claims_only(self) -> bool:
        return bool(self.subject or self.relation or self.scope)

    def check(self) -> None:
        for kind in self.kinds:
            if kind not in KINDS:
                hint = did_you_mean(kind, KINDS)
                raise UsageError(f"no kind `{kind}`{hint}; choose from {', '.join(KINDS)}")

    def admits(self, claim: Claim) -> bool:
        from recall.vault.selection import matches

        return matches(claim, subject=self.subject, relation=self.relation, scope=self.scope)


def condition(index: Index, wanted: Filter) -> str:
    """An SQL condition on a passage's `rowid`."""
    retired = f"kind = '{CLAIM}' AND status IN ('{SUPERSEDED}', '{OVERRIDDEN}')"
    hidden = [] if wanted.history else db.rows(index.db, f"SELECT id FROM files WHERE {retired}")
    # Without a refresh, the index may have been built with another vault.
    if wanted.claims_only or not index.has_our_origin:
        shown = {name for name, claim in index.claims().items() if wanted.admits(claim)}
        stored = db.rows(index.db, "SELECT id, display FROM files WHERE kind = ?", CLAIM)
        hidden += [(file,) for file, name in stored if name not in shown]
    tests = [f"+rowid NOT IN ({_passages(db.numbers(f for (f,) in hidden))})"] if hidden else []
    kinds = [kind for kind in wanted.kinds or KINDS if kind == CLAIM or not wanted.claims_only]
    if set(kinds) != set(KINDS):
        names = ",".join(f"'{kind}'" for kind in KINDS if kind in kinds)
        tests.append(f"+rowid IN ({_passages(f'SELECT id FROM files WHERE kind IN ({names})')})")
    return " AND ".join(tests) or "1"


def _passages(files: str) -> str:
    return f"SELECT id FROM passages WHERE file IN ({files})"
