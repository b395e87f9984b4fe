"""`import`: plan which rules become claims, write them at once, and on request move them out.

Every step can be repeated, and claims are written before any line is removed. So if a run is
killed, the next one finishes its work.
"""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recall import backups, files, manifest, paths
from recall.adopt import matching, removal, sources
from recall.adopt.matching import ImportOutcome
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
from recall_compiler.plan import Plan
from recall_workflows import leaks
from recall_workflows.adopt import adopt_budget, adopt_inputs
from recall_workflows.adopt.adopt_inputs import ImportInputs
from recall_workflows.claims import authorship, writing
from recall_workflows.compile import project_files, user_files


class ImportRequest(NamedTuple):
    repo: Repo | None
    named: Sequence[str] = ()
    layer_name: str = PROJECT
    move: bool = False


class Move(NamedTuple):
    """The rules that leave a file, by their first lines."""

    source: Source
    lines: frozenset[int]


class ImportPlan(NamedTuple):
    """`budgets` are those to be raised, in the config file at `config_path`."""

    request: ImportRequest
    inputs: ImportInputs
    outcome: ImportOutcome
    moves: list[Move]
    budgets: Mapping[str, int]
    config_path: str
    findings: list[Finding]

    @property
    def changes_something(self) -> bool:
        return bool(self.outcome.changes or self.moves or self.budgets)


class ImportResult(NamedTuple):
    """`backups` gives the path of each changed file's copy, by the file's name."""

    plan: ImportPlan
    backups: Mapping[str, str]
    warnings: list[Finding]


def plan(request: ImportRequest) -> ImportPlan:
    """What the import would do. Writes nothing, and raises whatever would stop it."""
    repo = request.repo
    if repo is None and request.layer_name != GLOBAL:
        raise NotARepository("import needs a git tree; run `git init`, or use --global with a file")
    if request.move:
        # An agent may retire an agent's claim, so this would put a person's rules in its hands.
        authorship.require_person("`import --move`")
    inputs = adopt_inputs.gather(repo, request.named, request.layer_name, writing.now()[:10])
    layer = _layer(request)
    planned, after = _plan_claims(request, inputs, layer)
    blocks, _ = _plan_compile(repo, layer, after)
    if blocks and layer.name == PROJECT and not request.move:
        codes = (outputs.SAID_TWICE, sharing.UNTRACKED)
        planned.findings.extend(finding for finding in blocks.findings if finding.code in codes)
    return planned


def apply(shown: ImportPlan) -> ImportResult:
    """Carry out a plan. The claims may have changed since, so they are matched again, locked."""
    request, repo, layer = shown.request, shown.request.repo, _layer(shown.request)
    if not shown.changes_something:
        # A killed import may have left only the compile undone.
        warnings = user_files.run()[1] if layer.name == GLOBAL else []
        warnings += project_files.run(repo)[1] if repo and layer.name == PROJECT else []
        return ImportResult(shown, {}, warnings)
    if repo and layer.name == PRIVATE:
        from recall_workflows.claims import private_folder

        layer = private_folder.private_layer(repo)
    with lock.locked(layer):
        inputs = adopt_inputs.gather(repo, request.named, layer.name, writing.now()[:10])
        if [c.claim for c in inputs.candidates] != [c.claim for c in shown.inputs.candidates]:
            raise Locked("the files changed after the plan was made; run the command again")
        final, _ = _plan_claims(request, inputs, layer)
        saved = {
            source.name: os.path.join(backups.folder(), backups.save(source.path, source.data))
            for source, _ in final.moves
        }
        if final.budgets:
            adopt_budget.write(adopt_budget.settings(repo, layer), final.budgets)
        warnings = _write(repo, layer, final.outcome)
        for move in final.moves:
            _remove_lines(move)
        if final.moves:
            warnings = [w for w in warnings if w.code == "typed-text"] + _compile(repo, layer)
    return ImportResult(final, saved, warnings)


def _layer(request: ImportRequest) -> Layer:
    personal = layers.global_layer()
    if request.repo is None or request.layer_name == GLOBAL:
        return personal
    if request.layer_name == PROJECT:
        return layers.project_layer(request.repo)
    known = projects.known_name(personal.vault, request.repo)
    return layers.private_layer(known or projects.natural_name(request.repo))


def _plan_claims(
    request: ImportRequest, inputs: ImportInputs, layer: Layer
) -> tuple[ImportPlan, Catalog]:
    """The plan, and the claims as they will be after it."""
    repo, author = request.repo, authorship.source(layer.name)
    nodes = (each.node.path for each in inputs.candidates if each.node)
    leaks.before_copying(repo, [*(source.path for source in inputs.sources), *nodes])
    catalog = claim_rows.load(repo)
    outcome = matching.match(inputs.candidates, catalog, layer, author, writing.now())
    claim_store.prepare(layer, outcome.changes, _details(outcome))
    after = catalog._replace(claims=reconcile.applied(catalog.claims, outcome.changes))
    findings, moves = list(inputs.findings), []
    config = adopt_budget.settings(repo, layer)
    compiled = [claim for claim in after.claims if claim.layer == layer.name != PRIVATE]
    grows = any(change.old is None for change in outcome.changes) or request.move
    budgets = adopt_budget.needed(config, compiled) if grows else {}
    if request.move:
        condensed = adopt_budget.condensed(config, budgets, compiled)
        moves = [m for s in inputs.sources if (m := _plan_move(s, outcome, condensed, layer)).lines]
        if count := sum(entry.claim.id in condensed for entry in outcome.entries):
            message = f"{count} rules stay in their files, as the block would condense them"
            findings.append(Finding(config.path, 1, "over-budget", f"{message}; raise `budget`"))
    return ImportPlan(request, inputs, outcome, moves, budgets, config.path, findings), after


def _plan_compile(
    repo: Repo | None, layer: Layer, catalog: Catalog | None = None
) -> tuple[Plan | None, list[Finding]]:
    """The layer's compile, if it has one, and the leak check's warnings. Raises if refused."""
    if repo and layer.name == PROJECT:
        blocks = project_files.prepare(repo, catalog)
        return blocks, leaks.before_compile(repo, blocks)
    if layer.name == GLOBAL:
        blocks = user_files.prepare(catalog)
        return blocks, leaks.before_compile(None, blocks)
    return None, []


def _details(outcome: ImportOutcome) -> dict[str, str]:
    return {e.claim.path: e.candidate.node.details for e in outcome.entries if e.candidate.node}


def _plan_move(source: Source, outcome: ImportOutcome, condensed: set[str], layer: Layer) -> Move:
    adopted = {
        place.rule
        for entry in outcome.entries
        for place in entry.candidate.places
        if place.rule and place.name == source.name
        if entry.covers(place) and entry.claim.id not in condensed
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


def _write(repo: Repo | None, layer: Layer, outcome: ImportOutcome) -> list[Finding]:
    if not outcome.entries:
        return []
    decision = Decision(outcome.entries[0].claim, outcome.changes)
    written = writing.write(repo, layer, lambda catalog, now: decision, details=_details(outcome))
    return list(written.warnings)


def _remove_lines(move: Move) -> None:
    """The compile may have moved the lines, so they are found again by their words."""
    source = move.source
    leaving = {r.without_position for r in source.rules if r.start + 1 in move.lines}
    now = sources.read(source.path, source.name)
    adopted = [r for r in now.rules if r.without_position in leaving]
    text = files.decode(now.data, now.path)
    new = removal.without(text, removal.movable(now.rules, adopted))
    files.replace(now.path, now.data, files.encode(new, like=now.data))


def _compile(repo: Repo | None, layer: Layer) -> list[Finding]:
    """Put the moved rules in the blocks. The caller holds the lock, so one plan is enough."""
    blocks, unchecked = _plan_compile(repo, layer)
    if blocks is None:
        return []
    saved = project_files.apply(repo, blocks) if repo and layer.top else user_files.apply(blocks)
    return list(dict.fromkeys(saved + blocks.findings + unchecked))
