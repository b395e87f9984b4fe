"""`import`: plan which rules become claims, write them at once, and on request move them out.

Every step can be repeated, and claims are written before any line is removed. So whatever a kill
interrupts, the next run finishes.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recall import backups, files, manifest, paths
from recall.adopt import matching, removal, sources
from recall.adopt.matching import Outcome
from recall.adopt.sources import Source
from recall.errors import Locked, NotARepository, Refused
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.vault import claim_store, layers, lock, projects, reconcile
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL, PRIVATE, PROJECT
from recall.vault.layers import Layer
from recall.vault.reconcile import Decision
from recall_adapters import agents
from recall_compiler import outputs, sharing
from recall_workflows import leaks
from recall_workflows.adopt import adopt_budget, adopt_inputs
from recall_workflows.adopt.adopt_inputs import Inputs
from recall_workflows.claims import authorship, writing
from recall_workflows.compile import project_files, user_files


class Request(NamedTuple):
    repo: Repo | None
    named: Sequence[str] = ()
    layer_name: str = PROJECT
    move: bool = False


class Move(NamedTuple):
    """The rules that leave a file, by their first lines."""

    source: Source
    lines: frozenset[int]


class Plan(NamedTuple):
    """`budgets` are those to be raised, in the config file at `config_path`."""

    request: Request
    inputs: Inputs
    outcome: Outcome
    moves: list[Move]
    budgets: Mapping[str, int]
    config_path: str
    findings: list[Finding]

    @property
    def changes_something(self) -> bool:
        return bool(self.outcome.changes or self.moves or self.budgets)


class Done(NamedTuple):
    """`backups` gives the path of each changed file's copy, by the file's name."""

    plan: Plan
    backups: Mapping[str, str]
    warnings: list[Finding]


def plan(request: Request) -> Plan:
    """What the import would do. Writes nothing, and raises whatever would stop it."""
    repo = request.repo
    if repo is None and request.layer_name != GLOBAL:
        raise NotARepository("import needs a git tree; run `git init`, or use --global with a file")
    if request.move:
        # An agent may retire an agent's claim, so this would put a person's rules in its hands.
        authorship.require_person("`import --move`")
    inputs = adopt_inputs.gather(repo, request.named, request.layer_name, writing.now()[:10])
    return _plan(request, inputs, _layer(request), claim_rows.load(repo))


def apply(shown: Plan) -> Done:
    """Carry out a plan, weighed once more under the lock against the claims as they are then."""
    request, repo = shown.request, shown.request.repo
    if not shown.changes_something:
        return Done(shown, {}, _compile(request))  # A kill may have left only this undone.
    layer = _layer(request)
    if repo and layer.name == PRIVATE:
        from recall_workflows.claims import private_folder

        layer = private_folder.private_layer(repo)
    with lock.locked(layer):
        inputs = adopt_inputs.gather(repo, request.named, layer.name, writing.now()[:10])
        if [c.claim for c in inputs.candidates] != [c.claim for c in shown.inputs.candidates]:
            raise Locked("the files changed after the plan was made; run the command again")
        final = _plan(request, inputs, layer, claim_rows.load(repo))
        saved = {
            source.name: os.path.join(backups.folder(), backups.save(source.path, source.data))
            for source, _ in final.moves
        }
        if final.budgets:
            adopt_budget.write(adopt_budget.settings(repo, layer), final.budgets)
        warnings = _write(repo, layer, final.outcome)
        for move in final.moves:
            _take_out(move)
        if final.moves:
            warnings = [w for w in warnings if w.code == "typed-text"] + _compile(request)
    return Done(final, saved, warnings)


def _layer(request: Request) -> Layer:
    personal = layers.global_layer()
    if request.repo is None or request.layer_name == GLOBAL:
        return personal
    if request.layer_name == PROJECT:
        return layers.project_layer(request.repo)
    known = projects.known_name(personal.vault, request.repo)
    return layers.private_layer(known or projects.natural_name(request.repo))


def _plan(request: Request, inputs: Inputs, layer: Layer, catalog: Catalog) -> Plan:
    repo, author = request.repo, authorship.source(layer.name)
    nodes = (each.node.path for each in inputs.candidates if each.node)
    leaks.before_copying(repo, [*(source.path for source in inputs.sources), *nodes])
    outcome = matching.weigh(inputs.candidates, catalog, layer, author, writing.now())
    claim_store.prepare(layer, outcome.changes, _details(outcome))
    after = catalog._replace(claims=reconcile.applied(catalog.claims, outcome.changes))
    findings, moves = list(inputs.findings), []
    if repo and layer.name == PROJECT:
        blocks = project_files.prepare(repo, after)
        leaks.before_compile(repo, blocks)
        findings += [] if request.move else _on_delivery(blocks.findings)
    elif layer.name == GLOBAL:
        leaks.before_compile(None, user_files.prepare(after))
    config = adopt_budget.settings(repo, layer)
    compiled = [claim for claim in after.claims if claim.layer == layer.name != PRIVATE]
    grows = any(change.old is None for change in outcome.changes) or request.move
    budgets = adopt_budget.needed(config, compiled) if grows else {}
    if request.move:
        cramped = adopt_budget.condensed(config, budgets, compiled)
        moves = [m for s in inputs.sources if (m := _move(s, outcome, cramped, layer)).lines]
        if count := sum(entry.claim.id in cramped for entry in outcome.entries):
            message = f"{count} rules stay in their files, as the block would condense them"
            findings.append(Finding(config.path, 1, "over-budget", f"{message}; raise `budget`"))
    return Plan(request, inputs, outcome, moves, budgets, config.path, findings)


def _details(outcome: Outcome) -> dict[str, str]:
    return {e.claim.path: e.candidate.node.details for e in outcome.entries if e.candidate.node}


def _move(source: Source, outcome: Outcome, cramped: set[str], layer: Layer) -> Move:
    adopted = {
        place.rule
        for entry in outcome.entries
        for place in entry.candidate.places
        if place.rule and place.name == source.name
        if entry.carries(place) and entry.claim.id not in cramped
    }
    leaving = removal.movable(source.rules, adopted)
    if leaving:
        _require_delivery(source, layer)
        files.require_writable(source.path)
    return Move(source, frozenset(rule.start + 1 for rule in leaving))


def _require_delivery(source: Source, layer: Layer) -> None:
    """A rule leaves a file only if its claim will reach the agent that reads the file."""
    shown = paths.shown(source.path, layer.top)
    if layer.top:
        if not paths.stays_in_tree(source.path, layer.top):
            raise Refused(f"{shown} lies outside the repo; import it without --move")
        return
    connected = {entry.owner for entry in manifest.load() if user_files.is_connected(entry.path)}
    readers = [
        agent.name
        for agent in agents.every()
        if agent.folder and paths.inside(source.path, os.path.realpath(agent.path()))
    ]
    if not (connected.intersection(readers) if readers else connected):
        command = " ".join(["recall install", *readers[:1]])
        raise Refused(f"the agent that reads {shown} would lose its rules; run `{command}` first")


def _write(repo: Repo | None, layer: Layer, outcome: Outcome) -> list[Finding]:
    if not outcome.entries:
        return []
    decision = Decision(outcome.entries[0].claim, outcome.changes)
    written = writing.write(repo, layer, lambda catalog, now: decision, details=_details(outcome))
    return list(written.warnings)


def _take_out(move: Move) -> None:
    """The compile may have moved the lines, so they are found again by their words."""
    source = move.source
    leaving = {r.placeless for r in source.rules if r.start + 1 in move.lines}
    now = sources.read(source.path, source.name)
    adopted = [r for r in now.rules if r.placeless in leaving]
    text = files.decode(now.data, now.path)
    new = removal.without(text, removal.movable(now.rules, adopted))
    files.replace(now.path, now.data, files.encode(new, like=now.data))


def _compile(request: Request) -> list[Finding]:
    if request.layer_name == GLOBAL:
        return user_files.run()[1]
    if not request.repo or request.layer_name != PROJECT:
        return []
    blocks, warnings = project_files.run(request.repo)
    return list(dict.fromkeys(warnings + _on_delivery(blocks.findings if request.move else ())))


def _on_delivery(findings: Sequence[Finding]) -> list[Finding]:
    """What a compile has to say of the lines that stay in their files."""
    return [f for f in findings if f.code in (outputs.SAID_TWICE, sharing.UNTRACKED)]
