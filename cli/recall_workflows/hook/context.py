"""What an agent is told at start-up and beside a prompt.

Whatever needs every claim is worked out in `context_text` and kept in the index, so that a
warm call parses, renders and weighs nothing.
"""

from __future__ import annotations

import os
import time

from recall import locations, usage
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.index import claim_rows, watch
from recall.index.claims_db import ClaimsDb
from recall.index.prepared import Prepared
from recall.record import Record
from recall.vault import layers
from recall.vault.claim import Claim
from recall_adapters.hook_protocol import CONTEXT_CAP, PROTOCOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from recall.vault.catalog import Catalog
    from recall.vault.layers import Layer
    from recall_adapters.loading import LoadedFile

_PROMPT_INTRO = "Claims on record in recall that may bear on this request:"
_MOST_ON_A_PROMPT = 3
_PROMPT_CAP = CONTEXT_CAP // _MOST_ON_A_PROMPT


class Context(Record):
    """`served` has the scope and id of each claim in `text`; `whole`, of those not condensed."""

    text: str = ""
    served: tuple[tuple[str, str], ...] = ()
    whole: tuple[tuple[str, str], ...] = ()


def known_agent(name: str | None) -> str:
    """An agent without hooks gets the text that Claude Code would."""
    return name if name and name in PROTOCOLS else "claude"


def at_start(agent: str, folder: str) -> Context:
    """What the agent's instruction files lack, within its cap. It changes no file of the user's."""
    repo = repos.find(folder)
    files = _loaded_by(agent, folder, repo)
    today = time.strftime("%Y-%m-%d")

    def make(catalog: Catalog) -> dict[str, Any]:
        from recall_workflows.hook import context_text

        top = repo.top if repo else None
        return {"text": context_text.start(catalog, files, top, PROTOCOLS[agent], today)}

    given = today, [tuple(file) for file in files]
    with ClaimsDb(repo) as db:
        table = _prepared(db, layers.visible(repo), f"start-{agent}", given, make)
        return Context(*table.get(["text"]).get("text", ()))


def _prepared(
    db: ClaimsDb,
    visible: list[Layer],
    name: str,
    given: object,
    make: Callable[[Catalog], dict[str, Any]],
) -> Prepared:
    """What `make` gives for the claims, kept until one of them or `given` changes."""
    present = [layer for layer in visible if os.path.lexists(layer.folder)]
    versions = [claim_rows.version(db, layer) for layer in present]
    key = (ascii(present), versions, given) if present and None not in versions else None
    return Prepared(
        db, name, key, lambda: make(claim_rows.select_all(db, present)) if present else {}
    )


def begin(agent: str, folder: str, session: str, *, resumed: bool) -> str:
    """The start-up text for a conversation that has just begun, or lost its past to compaction."""
    conversation, context = usage.Conversation(agent, session), at_start(agent, folder)
    if not resumed:
        conversation.clear()
    conversation.add([_key("start", *claim) for claim in context.whole])
    usage.record("start", _top(folder), context.served)
    return context.text


def refresh_user_level(folder: str) -> None:
    from recall_workflows.compile import user_staleness

    if user_staleness.is_stale(claim_rows.load(repos.find(folder), [layers.global_layer()])):
        from recall_workflows.compile import user_files

        user_files.catch_up()


def for_prompt(agent: str, folder: str, session: str, prompt: str) -> str:
    """The claims that bear on `prompt`, less those that the conversation already has in full."""
    repo = repos.find(folder)
    found = _bearing_on(prompt, repo)
    conversation = usage.Conversation(agent, session)
    given = conversation.given() if found else set()
    found = {c: line for c, line in found.items() if _key("start", c.scope, c.id) not in given}
    if any(claim.modality for claim in found):
        from recall_adapters import held

        copies = held.copies(_loaded_by(agent, folder, repo), found)
        whole = {path for path, each in copies.items() if any(copy.whole for copy in each)}
        found = {claim: line for claim, line in found.items() if claim.path not in whole}
    # Cut first, so that asking again does not dig up ever weaker matches.
    best = list(found)[:_MOST_ON_A_PROMPT]
    new = [claim for claim in best if _key("prompt", claim.scope, claim.id) not in given]
    conversation.add([_key("prompt", claim.scope, claim.id) for claim in new])
    usage.record("prompt", repo.top if repo else None, [(c.scope, c.id) for c in new])
    return "\n".join([_PROMPT_INTRO, *(found[claim] for claim in new)]) if new else ""


def _bearing_on(prompt: str, repo: Repo | None) -> dict[Claim, str]:
    """Each claim with its line."""

    def make(catalog: Catalog) -> dict[str, Any]:
        from recall_workflows.hook import context_text

        return context_text.prompt_table(catalog, repo, _PROMPT_CAP - len(_PROMPT_INTRO))

    from recall.relevance import match

    visible = layers.visible(repo)
    settings = watch.mark(locations.project_config(repo).path, time.time_ns()) if repo else 0
    with ClaimsDb(repo) as db:
        given = time.time_ns() if settings == watch.UNTRUSTED else settings
        table = _prepared(db, visible, "prompt", given, make)
        numbers = [f"#{number}" for number in match.bearing_on(prompt, table.get)]
        offers = table.get(numbers)
        chosen = (offers[number] for number in numbers if number in offers)
        found = {claim_rows.select_one(db, visible, path): line for path, line in chosen}
    return {claim: line for claim, line in found.items() if claim}


def _loaded_by(agent: str, folder: str, repo: Repo | None) -> list[LoadedFile]:
    from recall_adapters import agents, loading

    record = agents.get(agent)
    return loading.load(record, folder, repo.top if repo else None) if record else []


def _top(folder: str) -> str | None:
    repo = repos.find(folder)
    return repo.top if repo else None


def _key(when: str, scope: str, name: str) -> str:
    return f"{when} {scope}/{name}"
