"""Compiling the global rules into the user-level file of each connected agent."""

import os
from collections.abc import Collection, Sequence
from functools import partial

from recall import build_id, files, locations, manifest, paths
from recall.errors import RecallError
from recall.finding import Finding
from recall.git import queries
from recall.index import claim_rows
from recall.vault import lock
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL, Claim
from recall.vault.layers import Layer, global_layer
from recall_adapters import agents, loading
from recall_compiler import origins, rewrite
from recall_compiler.core import block, render
from recall_compiler.core.block import Layout
from recall_compiler.plan import Plan
from recall_compiler.rewrite import Target
from recall_workflows.compile import applying, user_staleness

RULES = "rules"
"""The kind of a manifest entry that connects a user-level file."""

INTRO = (
    "The user's rules for every project; a project's own rules prevail. Add one with"
    ' `recall remember --global "RULE" --why "REASON"`, not by editing this block.'
)


def preview(
    catalog: Catalog | None = None,
    entries: Sequence[manifest.Entry] | None = None,
    cleared: Collection[str] = (),
) -> Plan:
    """Plan the blocks of `entries`, by default the manifest's, and take those of `cleared` out.

    A target's name is its absolute path.
    """
    layer = global_layer()
    entries = [e for e in (manifest.load() if entries is None else entries) if e.kind == RULES]
    ours = [entry for entry in entries if _follows(entry, layer)]
    message = "it holds the rules of another vault; `recall install` connects it to this one"
    findings = [Finding(e.path, 1, "other-vault", message) for e in entries if e not in ours]
    # A vault that is not mounted must not empty the blocks.
    wanted = _carriers(ours if catalog or os.path.isdir(layer.vault) else (), cleared)
    if not wanted:
        return Plan(top="", sections=[], targets=[], findings=findings, refusals=[], origins={})
    build_id.require_current()
    claims, notes_on_files = catalog or claim_rows.load(None, [layer])
    catalog = Catalog(
        [claim for claim in claims if claim.layer == GLOBAL],
        [finding for finding in notes_on_files if paths.inside(finding.path, layer.folder)],
    )
    settings = locations.personal_config()
    budgets = {name: settings.get(f"budget.{name}") for name in render.LABELS}
    rules = [rule for rule in block.binding(catalog.claims) if not rule.line_gone]
    full, notes = block.fit(rules, budgets, INTRO), _verbs_note(layer)
    found, refusals = rewrite.read("", [*wanted], wanted, files.read)
    layouts = {path: Layout(INTRO, []) for path in wanted}
    for file in found:
        if wanted[file.name]:
            own = _not_in_own_words(rules, file.text or "")
            layout = full if own == rules else block.fit(own, budgets, INTRO)
            layouts[file.name] = layout._replace(notes=notes, version=block.version_for(rules))
    broken = {finding.path for finding in catalog.broken}
    recollect = partial(origins.recollect, layer)
    targets, lines = rewrite.targets(found, layouts, catalog.claims, broken, recollect)
    findings += catalog.broken
    findings += rewrite.over_budget(
        full.sections, settings.path, "your global must rules", "`budget.must`"
    )
    plan = Plan(
        "",
        full.sections,
        targets,
        findings,
        rewrite.credentials_in(rules) + refusals,
        lines,
        full.sections,
    )
    applying.raise_refusal(plan)
    return plan


def prepare(catalog: Catalog | None = None) -> Plan:
    """A plan to apply. Whatever would stop it is raised now, while nothing has changed."""
    return applying.require_writable(preview(catalog))


def apply(plan: Plan) -> list[Finding]:
    """Carry out a plan under the personal vault's lock, and return what to tell the user."""
    return applying.apply(global_layer(), plan) + plan.findings


def run() -> tuple[Plan, list[Finding]]:
    return applying.run(None, global_layer(), prepare)


def run_beside_project() -> tuple[list[Target], list[Finding]]:
    """`run`, with a fault as a warning: a project compiles even where HOME is read-only."""
    try:
        plan, findings = run()
    except RecallError as error:
        message = f"the user-level files were not compiled: {error}"
        return [], [Finding(global_layer().vault, 1, "user-level-skipped", message)]
    return plan.targets, findings


def catch_up() -> None:
    """A hook's compile. It notes what it saw, so that the next start finds nothing to do.

    It waits for no lock, and leaves alone a file that git tracks.
    """
    layer = global_layer()
    try:
        with lock.locked(layer, wait=0):
            catalog = claim_rows.load(None, [layer])
            plan = preview(catalog)
            quiet = plan._replace(
                targets=[t for t in plan.changes if not queries.is_tracked(t.name)]
            )
            apply(quiet)
            note = user_staleness.note(layer.vault, catalog, (t.name for t in plan.targets))
            files.write(user_staleness.note_path(layer.vault), note)
    except RecallError:
        pass  # Another writer is at work, or there is a fault that `doctor` will name.


def is_connected(path: str) -> bool:
    """Whether the user-level file at `path` gets this vault's global rules."""
    ours = (e for e in manifest.load() if e.kind == RULES and _follows(e, global_layer()))
    return any(os.path.realpath(entry.path) == os.path.realpath(path) for entry in ours)


def _follows(entry: manifest.Entry, layer: Layer) -> bool:
    """`init --dir` moves the user's vault, while RECALL_HOME may name another for one command."""
    return entry.vault == layer.vault or locations.vault_was_moved()


def _carriers(entries: Sequence[manifest.Entry], cleared: Collection[str]) -> dict[str, bool]:
    """Each file once, however many links lead to it, and whether it gets the block."""
    real = os.path.realpath
    named = {real(entry.path): entry for entry in reversed(entries)}
    brought = {
        path: {real(file.path) for file in loading.with_imports(agent, entry.path)} - {path}
        for path, entry in named.items()
        if (agent := agents.get(entry.owner))
    }
    carriers: set[str] = set()
    # A file is decided before those that import it, which then need no block of their own.
    for path in sorted(brought, key=lambda path: len(brought[path])):
        if not brought[path] & carriers:
            carriers.add(path)
    wanted = {entry.path: path in carriers for path, entry in sorted(named.items())}
    leaving = {real(path): path for path in reversed([*cleared])}
    return wanted | {path: False for file, path in leaving.items() if file not in named}


def _verbs_note(layer: Layer) -> tuple[str, ...]:
    if not user_staleness.verb_files(layer.vault):
        return ()
    from recall.plugins import verbs

    described = [(verb.name, verb.description) for verb in verbs.in_vault(layer.vault)[0]]
    return (render.verbs_note(render.USER_VERBS, described),) if described else ()


def _not_in_own_words(rules: list[Claim], text: str) -> list[Claim]:
    """Leave out the rules that were imported from a file, while its `text` still says them."""
    if not any(rule.origin for rule in rules):
        return rules
    from recall.instructions import fingerprints

    known = fingerprints.digests(text)
    return [rule for rule in rules if not fingerprints.says(known, rule)]
