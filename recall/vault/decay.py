"""How an agent's claim fades while nothing uses it. Pure: the date comes as a value."""

from recall.vault.claim import ACTIVE, Claim

HALF_LIFE_DAYS = 90
LAST_STEP = 3
"""A claim that has halved this often is put up for review, and fades no further."""

_FACTOR_A_STEP = 0.8


def may_fade(claim: Claim) -> bool:
    firm = claim.modality.startswith("must") or claim.priority == "absolute" or claim.by_person
    return claim.status == ACTIVE and not firm


def steps(claim: Claim, last_used: str, now: str) -> int:
    """How often its confidence has halved since it was last written or served."""
    from datetime import date
    from math import log2

    since = max(claim.modified, claim.created, last_used)[:10]
    if not since or not may_fade(claim) or claim.half_life_days == 0:
        return 0
    idle = max((date.fromisoformat(now[:10]) - date.fromisoformat(since)).days, 0)
    doubt = 0 if claim.confidence is None else -log2(max(claim.confidence, 0.01))
    return int(min(idle / (claim.half_life_days or HALF_LIFE_DAYS) + doubt, LAST_STEP))


def factor(faded_steps: int) -> float:
    """What a search score is multiplied by."""
    return _FACTOR_A_STEP**faded_steps
