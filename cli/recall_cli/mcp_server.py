"""The MCP server. Each tool does what its verb does, and answers with that verb's JSON fields."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from recall import __version__, files, usage
from recall import search as library
from recall.errors import RecallError
from recall.git import repo as repos
from recall.index import claim_rows
from recall.paths import shown
from recall.vault import claim_store, selection
from recall.vault.claim import HUMAN, PROPOSED
from recall.vault.draft import NO_MODALITY, Draft
from recall_adapters import agents
from recall_cli import fast_search
from recall_cli.views import claims_view
from recall_workflows import recovery
from recall_workflows.claims import remember as recording
from recall_workflows.hook import context as contexts

_INSTRUCTIONS = (
    "recall holds this user's rules and decisions, and searches the repo's docs. Call `search`"
    " before answering a question about why or how the project does something, and open the file"
    " at the hit's line. Call `remember` when the user makes a decision or corrects you, with the"
    " reason. `show` prints one claim, and `context` what your instruction files lack."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)

# The SDK runs each call in a thread, and the vault's lock is between processes.
_one_at_a_time = threading.Lock()


def serve() -> None:
    server = MCPServer("recall", instructions=_INSTRUCTIONS, version=__version__, log_level="ERROR")
    for tool, hints in ((search, _READS), (remember, _ADDS), (show, _READS), (context, _READS)):
        server.tool(annotations=hints, structured_output=False)(tool)
    server.run()


def search(
    query: Annotated[str, Field(description="A question, or keywords.")],
    limit: Annotated[int, Field(ge=1, le=fast_search.MOST_HITS)] = library.DEFAULT_LIMIT,
    kinds: Annotated[tuple[str, ...], Field(description="Such as claim or docs.")] = (),
    history: Annotated[bool, Field(description="Include superseded claims.")] = False,
) -> str:
    """Search the repo's docs and the user's claims; outside a repo, the global claims."""
    with _call():
        found = library.search(repos.find(), query, limit=limit, kinds=kinds, history=history)
    hits = [_hit_fields(hit) for hit in found.hits]
    return _json(hits=hits, unknown_words=found.unknown_words, warnings=found.warnings)


def remember(
    ctx: Context[Any, Any],
    text: Annotated[str, Field(description="One statement that stands alone.")],
    why: Annotated[str, Field(description="The reason.")] = "",
    modality: Annotated[
        Literal["", "must", "must_not", "should", "should_not", "fact"],
        Field(description="A fact binds no one. If left out, the wording decides."),
    ] = "",
    layer: Annotated[
        Literal["project", "private", "global"],
        Field(description="The team in this repo; the user in this repo; the user everywhere."),
    ] = "project",
    type: Annotated[str, Field(description="Such as decision or correction.")] = "",
    title: str = "",
    subject: Annotated[str, Field(description="With relation, the claim's identity.")] = "",
    relation: str = "",
    priority: Annotated[str, Field(description="absolute, high, normal or low.")] = "",
    supersedes: Annotated[tuple[str, ...], Field(description="Ids that it replaces.")] = (),
    paths: Annotated[tuple[str, ...], Field(description="Globs that it applies to.")] = (),
    deny_commands: Annotated[tuple[str, ...], Field(description="Commands to block.")] = (),
    deny_paths: Annotated[tuple[str, ...], Field(description="Globs to block edits in.")] = (),
    deny_text: Annotated[tuple[str, ...], Field(description="Regexes to block in edits.")] = (),
) -> str:
    """Record a rule or fact for every agent. Against a person's claim, it waits as a proposal."""
    draft = Draft(
        text,
        why=why,
        title=title,
        type=type,
        modality=NO_MODALITY if modality == "fact" else modality,
        priority=priority,
        subject=subject,
        relation=relation,
        supersedes=supersedes,
        paths=paths,
        deny_commands=deny_commands,
        deny_paths=deny_paths,
        deny_text=deny_text,
    )
    with _call():
        repo = repos.find()
        warnings = recovery.undo_killed_change(repo)
        written = recording.remember(repo, draft, layer_name=layer, source=_author(ctx))
    claim, top = written.claim, claims_view.top_of(repo)
    action = "proposed" if claim.status == PROPOSED else "added"
    for found in (*written.remarks, *written.warnings):
        warnings.append(f"{shown(found.path, top)}:{found.line}: {found.message}")
    if claim.status == PROPOSED:
        warnings.append(f"it waits for the user to run: recall review accept {claim.id}")
    return _json(
        **claims_view.fields(claim, top),
        action=action if written.changed else "unchanged",
        superseded=[other.id for other in written.retired],
        conflicts=[other.id for other in written.decision.conflicts],
        targets=[f"{name}:{line}" for name, line in written.places],
        warnings=warnings,
    )


def show(id: Annotated[str, Field(description="A claim's id.")]) -> str:
    """One claim in full, with its standing."""
    with _call():
        repo = repos.find()
        catalog, top = claim_rows.load(repo), claims_view.top_of(repo)
        path = claim_store.find(catalog, id).path
        row = next(row for row in selection.listed(catalog.claims) if row.claim.path == path)
        text = files.read_text(path)
        usage.record("show", top, [(row.claim.scope, row.claim.id)])
    return _json(**claims_view.listed_fields(row, top), text=text)


def context(ctx: Context[Any, Any]) -> str:
    """The private rules, facts and pending reviews that your instruction files do not hold."""
    with _call():
        found = contexts.preview(contexts.known_agent(_author(ctx)), os.path.realpath(os.curdir))
    return found.text or "Nothing to add to your instruction files."


@contextmanager
def _call() -> Iterator[None]:
    """The SDK shows the model the text of a ToolError alone."""
    try:
        with _one_at_a_time:
            yield
    except (RecallError, OSError) as error:
        raise ToolError(str(error)) from None


def _author(ctx: Context[Any, Any]) -> str:
    """The client, as a claim's source. Whatever it calls itself, it is never a person."""
    given = ctx.session.client_params
    words = re.findall(r"[a-z0-9]+", given.client_info.name.lower()) if given else []
    name = next((word for word in words if word in agents.names()), "-".join(words)[:40])
    return "mcp" if name in ("", HUMAN) else name


def _hit_fields(hit: library.Hit) -> dict[str, object]:
    statement = {"statement": hit.claim.statement} if hit.claim else {}
    return {**fast_search.hit_fields(hit), **statement}


def _json(**fields: object) -> str:
    # A file's name need not be UTF-8, while the answer must be.
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace").decode()
