"""Who the author of a write is, and what only a person may do."""

import os
import re

from recall import machine
from recall.errors import Refused, UsageError
from recall.vault.claim import HUMAN, PROJECT, PROPOSED, Claim
from recall_adapters.caller import calling_agent


def source(layer_name: str, stated: str = "") -> str:
    """A claim's `source`. A project's claims are committed, so they name no machine."""
    if os.environ.get("RECALL_TASK"):
        raise Refused(
            "a task writes no claim itself; if you may remember, end your answer with"
            " a line `REMEMBER: ...`, which goes to the inbox"
        )
    if stated and not re.fullmatch(r"[\w.-]{1,64}(@[\w.-]{1,64})?", stated):
        raise UsageError("a source is `human`, or an agent as in `codex` or `codex@laptop`")
    author, _, host = (stated or calling_agent() or HUMAN).partition("@")
    if author.lower() == HUMAN:
        require_person("`--source human`")
        return HUMAN
    return author if layer_name == PROJECT else f"{author}@{host or machine_name()}"


def require_person(action: str, agent: str = "") -> None:
    """`agent` names a caller that is known to be one, such as an MCP client."""
    if agent := agent or calling_agent() or "":
        raise Refused(
            f"{action} is for a person, and this shell is {agent}'s;"
            " ask the user to run it in their own terminal"
        )


def require_own_proposal(claim: Claim, agent: str = "") -> None:
    """An agent may withdraw what it proposed. A capture may hold the person's own words."""
    agent = agent or calling_agent() or ""
    if claim.status != PROPOSED or not agent:
        return
    from recall.captures import inbox_claims

    if claim.source.partition("@")[0] != agent or inbox_claims.is_captured(claim):
        require_person(f"settling the proposal {claim.id}", agent)


def machine_name() -> str:
    return machine.name()
