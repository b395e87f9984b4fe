"""Two versions of one claim file, from two machines: which keeps the name, and which moves.

Whatever the other says that the keeper does not becomes a claim of its own, so no word is lost.
"""

from typing import NamedTuple

from recall import files
from recall.vault import claimfile, frontmatter
from recall.vault.claim import ACTIVE, PROPOSED, SUPERSEDED, Claim

_BOOKKEEPING = (
    "id", "status", "source", "supersedes", "distinct_from", "evidence", "created", "modified",
    "review_after", "path", "line",
)  # fmt: skip
_LIFE = (PROPOSED, ACTIVE, SUPERSEDED)


class Version(NamedTuple):
    claim: Claim
    data: bytes

    @property
    def substance(self) -> tuple[object, ...]:
        said = (value for key, value in self.claim._asdict().items() if key not in _BOOKKEEPING)
        return (*said, claimfile.details(self.data, self.claim.path))

    def edited(self, **fields: str | tuple[str, ...]) -> bytes:
        text = files.decode(self.data, self.claim.path)
        changed = {
            key: claimfile.written(key, value)
            for key, value in fields.items()
            if value != getattr(self.claim, key)
        }
        return files.encode(frontmatter.edit(text, self.claim.path, changed), like=self.data)


class Merge(NamedTuple):
    """`kept` goes under the file's name, and `beside` under the free id that was offered."""

    keeper: Version
    other: Version
    kept: bytes
    beside: bytes | None
    reason: str
    renumbered: bool = False


def merge(original: Version, copy: Version, free_id: str, now: str) -> Merge:
    """On a tie, the original keeps the name."""
    if original.substance == copy.substance:
        return _one_saying(original, copy)
    if _two_claims(original.claim, copy.claim):
        older, newer = sorted((original, copy), key=lambda side: side.claim.created or "9")
        reason = "two claims had one id, and the newer is numbered"
        return Merge(older, newer, older.data, newer.edited(id=free_id), reason, renumbered=True)
    keeper, other = sorted((original, copy), key=lambda side: _weight(side.claim), reverse=True)
    won, lost = keeper.claim, other.claim
    undecided = lost.modified >= won.modified or (lost.by_person and won.status == SUPERSEDED)
    if undecided and lost.status != SUPERSEDED:
        beside = other.edited(id=free_id, status=PROPOSED, supersedes=(won.id,))
        return Merge(keeper, other, keeper.data, beside, "edited on both sides")
    names = won.supersedes if won.status == PROPOSED else (*won.supersedes, free_id)
    beside = other.edited(id=free_id, status=SUPERSEDED, modified=now, supersedes=())
    who = "the person's" if won.by_person and not lost.by_person else "the later"
    return Merge(keeper, other, keeper.edited(supersedes=names), beside, f"{who} edit holds")


def _one_saying(original: Version, copy: Version) -> Merge:
    """A claim that one machine retired stays retired, whatever the other noted on it since."""
    same_claim = original.claim.created == copy.claim.created

    def weight(side: Version) -> tuple[bool, int, str]:
        stage = _LIFE.index(side.claim.status) if same_claim else 0
        return side.claim.by_person, stage, side.claim.modified

    keeper, other = sorted((original, copy), key=weight, reverse=True)
    won, lost = keeper.claim, other.claim
    replaced = () if PROPOSED in (won.status, lost.status) else lost.supersedes
    kept = keeper.edited(
        supersedes=tuple(dict.fromkeys(won.supersedes + replaced)),
        distinct_from=tuple(dict.fromkeys(won.distinct_from + lost.distinct_from)),
    )
    return Merge(keeper, other, kept, None, f"both sides say the same, and it is {won.status}")


def _two_claims(one: Claim, other: Claim) -> bool:
    """An edit keeps `created`. Without that, only two stated identities tell."""
    identities = {one.stated_identity, other.stated_identity}
    dated = bool(one.created and other.created)
    return one.created != other.created if dated else len(identities - {None}) == 2


def _weight(claim: Claim) -> tuple[bool, str]:
    return claim.by_person, claim.modified
