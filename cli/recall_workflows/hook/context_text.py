"""Choosing and wording the claims that a hook adds to an agent's context."""

from collections.abc import Sequence
from typing import Any
from zlib import crc32

from recall import credentials, locations, paths
from recall.errors import RecallError
from recall.git.repo import Repo
from recall.instructions.protocol import CONTEXT_CAP, Protocol
from recall.relevance import weigh
from recall.vault import standing
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL, LAYERS, PACK, PRIORITIES, PRIVATE, PROJECT, PROPOSED, Claim
from recall_adapters import agents, held
from recall_adapters.loading import LoadedFile
from recall_compiler.core import escape, render

_INTRO = (
    "From recall, the user's record of rules and decisions."
    " `recall show ID` prints a claim, and `recall search WORDS` finds more."
)
_RULES = "Rules to follow, besides those in your instruction files:"
_OVERRIDDEN = "User-level rules that do not apply in this project:"
_RETIRED = "Rules in your instruction files that are no longer in force:"
_KNOWN = {
    PROJECT: "Known about this project:",
    PACK: "Known from the packs that this project follows:",
    PRIVATE: "Known about this project, private to the user:",
    GLOBAL: "Known in every project:",
}
_MOST_NAMED = 5
_ROOM_FOR_COUNT = 120
_LONGEST_NOTE = 1500

_Item = tuple[str, Claim, Sequence[str]]
"""A heading, a claim, and its lines from the fullest to the shortest."""


def start(
    catalog: Catalog,
    files: Sequence[LoadedFile],
    top: str | None,
    protocol: Protocol,
    today: str,
    reserved: int = 0,
) -> tuple[Any, ...]:
    """The fields of the start-up `Context`. Claims that bind no one leave `reserved` of the cap.

    A claim with `paths` waits until the agent touches one of them.
    """
    known = _bounded(catalog.claims)
    live = standing.live(known)
    losers = standing.overridden(live)
    offered = _offered([claim for claim in live if claim not in losers])
    claims = [claim for claim in offered if not (top and claim.paths)]
    arrived, counting = held.copies(files, known), _counting_layers(files, top)
    rules: list[_Item] = [
        (_RULES, claim, _forms(claim))
        for claim in claims
        if claim.binding
        and claim.path not in arrived
        and not (claim.own_layer in counting and render.section_of(claim) == render.SHOULD)
    ]
    lifted: list[_Item] = [
        (_OVERRIDDEN, loser, _overridden_forms(loser, winner))
        for loser, winner in losers.items()
        if loser.binding and loser.layer == GLOBAL and _is_safe(loser)
    ]
    sound = {copy.line for claim in live for copy in arrived.get(claim.path, ())}
    # Only a block of ours goes stale. The user's own words stand, whatever became of their claim.
    lifted += [
        (_RETIRED, claim, _forms(claim._replace(why="")))
        for claim in known
        if claim.layer == GLOBAL and claim.status != PROPOSED and not claim.origin
        for copy in arrived.get(claim.path, ())[:1]
        if copy.line not in sound and not (top and paths.inside(copy.path, top)) and _is_safe(claim)
    ]
    notes = _notes(catalog, [*offered, *(claim for claim in live if claim.line_gone)], today)
    headings = [_RULES, _OVERRIDDEN, _RETIRED, *_KNOWN.values()]
    frame = [_INTRO, "", *(f"\n{heading}" for heading in headings), *notes]
    room = CONTEXT_CAP - _ROOM_FOR_COUNT - sum(map(protocol.cost, frame))
    chosen = _fit([*rules, *lifted], room, protocol)
    room -= sum(protocol.cost(line) for _, line in chosen)
    room = min(room, room + protocol.cap - CONTEXT_CAP - reserved)
    facts = [claim for claim in claims if not claim.binding]
    for claim in facts:
        if room > len(claim.id) + min(len(claim.statement), len(claim.title)):
            forms = _forms(claim)
            line = next((f for f in forms if protocol.cost(f) <= min(room, _LONGEST_NOTE)), None)
            # A fact is condensed only for its own length: a shortened one would not come again.
            if line and (line == forms[0] or room >= _LONGEST_NOTE):
                chosen.append(((_KNOWN[claim.layer], claim, forms), line))
                room -= protocol.cost(line)
    if left := len(rules) + len(lifted) + len(facts) - len(chosen):
        unsaid = len(rules) - sum(item[0] == _RULES for item, _ in chosen)
        among = f" ({unsaid} of them rules)" if unsaid else ""
        notes.append(f"{left} more claims were left out{among}: see `recall list`.")
    served = [(item, line) for item, line in chosen if item[0] not in (_OVERRIDDEN, _RETIRED)]
    return (
        _text(chosen, notes),
        tuple((claim.scope, claim.id) for (_, claim, _), _ in served),
        tuple((claim.scope, claim.id) for (_, claim, forms), line in served if line == forms[0]),
    )


def prompt_table(catalog: Catalog, repo: Repo | None, longest: int) -> dict[str, Any]:
    """The postings of the claims that hold, and under `#NUMBER` each one's path and line."""
    claims = _offered(standing.prevailing(_bounded(catalog.claims)))
    table: dict[str, Any] = {**weigh.postings(claims, _synonyms(repo))}
    protocols = [*map(agents.protocol, agents.FIRST)]  # No other counts a character as more.
    for number, claim in enumerate(claims):
        fitting = (f for f in _forms(claim) if all(p.cost(f) <= longest for p in protocols))
        line = next(fitting, f"- {_pointer(claim)}")
        table[f"#{number}"] = claim.path, line
    return table


def scoped_table(catalog: Catalog) -> dict[str, Any]:
    """For each set of `paths`, its claims as passages, each with its scope and id.

    `all` lists the sets, each with a checksum by which a conversation sees that it has changed.
    """
    table: dict[str, Any] = {"all": []}
    groups: dict[tuple[str, ...], list[Claim]] = {}
    for claim in _offered(standing.prevailing(_bounded(catalog.claims))):
        if claim.paths:
            groups.setdefault(claim.paths, []).append(claim)
    for patterns, claims in groups.items():
        rows = [
            (1, f"{_forms(c._replace(paths=()))[0]}\n", held.words_key(c), (), (c.scope, c.id))
            for c in claims
        ]
        item = f"on record for {', '.join(map(escape.code, patterns))}"
        table[item] = rows
        table["all"].append((item, crc32(ascii(rows).encode()), patterns))
    return table


def _synonyms(repo: Repo | None) -> list[list[str]]:
    try:
        groups = locations.project_config(repo).get("synonyms") if repo else []
    except RecallError:
        return []  # `recall lint` names the fault.
    return [list(map(str, group)) for group in groups if isinstance(group, list)]


def _bounded(claims: Sequence[Claim]) -> list[Claim]:
    """A claim that no cap could hold is not worth the time to render, so it is pointed at."""
    return [
        claim._replace(statement=_pointer(claim), why="", modality=render.section_of(claim))
        if max(len(claim.statement), len(claim.why)) > 2 * CONTEXT_CAP
        else claim
        for claim in claims
    ]


def _pointer(claim: Claim) -> str:
    return f"Read the long claim that `recall show {claim.name[:200]}` prints."


def _offered(claims: Sequence[Claim]) -> list[Claim]:
    """Rules by strength, and then the rest by layer; within each, by priority and the newest.

    One whose words stand in an instruction file is delivered from there, and so is left out.
    """
    wanted = (claim for claim in claims if not (claim.line_gone or _is_in_place(claim)))
    newest = sorted(filter(_is_safe, wanted), key=lambda claim: claim.modified, reverse=True)
    return sorted(
        newest,
        key=lambda claim: (
            not claim.modality.startswith("must"),
            not claim.binding,
            # Only a hook can deliver a private rule, so no number of a repo's may crowd it out.
            claim.binding and claim.layer != PRIVATE,
            LAYERS.index(claim.layer),
            PRIORITIES.index(claim.priority),
        ),
    )


def _is_in_place(claim: Claim) -> bool:
    if not (claim.follows or claim.home):
        return False
    from recall.adopt import links

    return links.is_in_place(claim)


def _is_safe(claim: Claim) -> bool:
    """A credential in a claim written by hand must not be sent to a model."""
    return not credentials.kind_in(
        f"{claim.title}\n{claim.statement}\n{claim.why}\n{claim.headings}"
    )


def _counting_layers(files: Sequence[LoadedFile], top: str | None) -> set[str]:
    """The layers whose block left rules out for its budget. Those wait for a prompt."""
    return {
        PROJECT if top and paths.inside(file.path, top) else GLOBAL
        for file in files
        if any(render.is_count_line(line.rstrip()) for line in file.text.split("\n"))
    }


def _forms(claim: Claim) -> list[str]:
    strength = f"{render.section_of(claim)}, " if claim.binding else ""
    return [_tagged(text, f"{strength}{escape.inline(claim.name)}") for text in render.forms(claim)]


def _tagged(text: str, tag: str) -> str:
    """The last line of several may close a fence, so there the tag gets a line of its own."""
    return f"{text}\n  [{tag}]" if "\n" in text else f"{text} [{tag}]"


def _overridden_forms(loser: Claim, winner: Claim) -> list[str]:
    kept = "; its guards still hold" if loser.guarded and winner.in_repo else ""
    tag = f"{escape.inline(loser.id)}, overridden by {escape.inline(winner.name)}{kept}"
    return [_tagged(text, tag) for text in render.forms(loser._replace(why=""))]


def _fit(items: Sequence[_Item], room: int, protocol: Protocol) -> list[tuple[_Item, str]]:
    """As many as fit at their shortest, the first ones then as fully as the room allows."""
    taken = []
    for item in items:
        if (cost := protocol.cost(item[2][-1])) <= room:
            taken.append((item, item[2][-1]))
            room -= cost
    for level in reversed(range(len(render.LEVELS) - 1)):
        for at, (item, line) in enumerate(taken):
            if (growth := protocol.cost(item[2][level]) - protocol.cost(line)) <= room:
                taken[at] = item, item[2][level]
                room -= growth
    return taken


def _notes(catalog: Catalog, claims: Sequence[Claim], today: str) -> list[str]:
    waiting = [claim for claim in catalog.claims if claim.status == PROPOSED]
    due = [claim for claim in claims if "" < claim.review_after <= today]
    notes = []
    if waiting:
        notes.append(
            f"Proposed, and not in force until the user runs `recall review`: {_named(waiting)}."
        )
    if due:
        notes.append(f"Due for review, so ask the user if they still hold: {_named(due)}.")
    if catalog.broken:
        notes.append(f"Claim files that cannot be read: {len(catalog.broken)}; see `recall lint`.")
    return notes


def _named(claims: Sequence[Claim]) -> str:
    names = ", ".join(escape.inline(claim.name[:100]) for claim in claims[:_MOST_NAMED])
    return names + (f" and {len(claims) - _MOST_NAMED} more" if len(claims) > _MOST_NAMED else "")


def _text(chosen: Sequence[tuple[_Item, str]], notes: list[str]) -> str:
    sections: dict[str, list[str]] = {}
    for (heading, _, _), line in chosen:
        sections.setdefault(heading, [heading]).append(line)
    parts = [*sections.values(), *([notes] if notes else [])]
    return "\n\n".join([_INTRO, *map("\n".join, parts)]) if parts else ""
