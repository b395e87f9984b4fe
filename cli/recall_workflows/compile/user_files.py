"""Compiling the global rules into the user-level file of each connected agent."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from contextlib import nullcontext

from recall import build_id, credentials, files, locations, manifest, paths
from recall.errors import BadFile, RecallError
from recall.finding import Finding
from recall.git import queries
from recall.index import claim_rows
from recall.instructions import markers
from recall.vault import lock
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL
from recall.vault.layers import Layer, global_layer
from recall_adapters import agents, loading
from recall_compiler import origins
from recall_compiler.core import block, render
from recall_compiler.core.block import Layout
from recall_compiler.plan import OVER_BUDGET, Plan, Target
from recall_workflows import leaks
from recall_workflows.compile import typed_text, user_staleness

build_id.note_loaded()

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
    catalog = _global_part(catalog, layer)
    settings = locations.personal_config()
    budgets = {name: settings.get(f"budget.{name}") for name in render.LABELS}
    layout = block.lay_out(catalog.claims, budgets, INTRO)
    notes = _verbs_note(layer)
    written = {e.line: e.claim.path for s in layout.sections for e in s.entries if e.line}
    for line, path in written.items():
        for leak in credentials.findings(path, line):
            raise BadFile(path, 1, leak.message)
    targets = []
    for path, carries in wanted.items():
        own = _less_own_words(layout, path, budgets) if carries else layout._replace(sections=[])
        own = own._replace(notes=notes if carries else ())
        written |= {e.line: e.claim.path for s in own.sections for e in s.entries if e.line}
        targets.append(_target(path, own, catalog, written))
    findings += catalog.broken + _over_budget(layout, settings.path)
    return Plan("", layout.sections, targets, findings, refusals=[], origins=written)


def prepare(catalog: Catalog | None = None) -> Plan:
    """A plan to apply. Whatever would stop it is raised now, while nothing has changed."""
    plan = preview(catalog)
    for target in plan.changes:
        if target.old is not None:
            files.require_writable(target.name)
    return plan


def apply(plan: Plan) -> list[Finding]:
    """Carry out a plan under the personal vault's lock, and return what to tell the user."""
    layer = global_layer()
    saved = [typed_text.save(layer, target) for target in plan.changes if target.typed]
    noted = plan.changes and os.path.isdir(layer.vault)
    with origins.recording(layer, plan.origins) if noted else nullcontext():
        for target in plan.changes:
            if target.new is None and target.old is not None and not os.path.islink(target.name):
                files.remove(target.name, target.old)
            else:
                files.replace(target.name, target.old, target.new or b"")
    return saved + plan.findings


def run() -> tuple[Plan, list[Finding]]:
    """Compile, and return the plan and its warnings. With nothing to change, no lock is taken."""
    plan = prepare()
    unchecked = leaks.before_compile(None, plan) if plan.targets else []
    if not plan.changes:
        return plan, plan.findings + unchecked
    with lock.locked(global_layer()):
        plan = prepare()
        return plan, apply(plan) + unchecked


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


def _global_part(catalog: Catalog | None, layer: Layer) -> Catalog:
    if catalog is None:
        return claim_rows.load(None, [layer])
    return Catalog(
        [claim for claim in catalog.claims if claim.layer == GLOBAL],
        [finding for finding in catalog.findings if paths.inside(finding.path, layer.folder)],
    )


def _verbs_note(layer: Layer) -> tuple[str, ...]:
    if not user_staleness.verb_files(layer.vault):
        return ()
    from recall.plugins import verbs

    described = [(verb.name, verb.description) for verb in verbs.in_vault(layer.vault)[0]]
    return (render.verbs_note(render.USER_VERBS, described),) if described else ()


def _over_budget(layout: Layout, path: str) -> list[Finding]:
    must = next(section for section in layout.sections if section.name == render.MUST)
    message = (
        f"your global must rules take {must.used:,} characters, over the budget of"
        f" {must.budget:,}; all are written, but retire some or raise `budget.must`"
    )
    return [Finding(path, 1, OVER_BUDGET, message, error=True)] * (must.used > must.budget)


def _less_own_words(layout: Layout, path: str, budgets: dict[str, int]) -> Layout:
    """Leave out the rules that were imported from this file, while it still says them itself."""
    rules = [entry.claim for section in layout.sections for entry in section.entries]
    if not any(rule.origin for rule in rules):
        return layout
    from recall.instructions import fingerprints

    known = fingerprints.digests(files.read_text(path))
    return block.lay_out(
        [rule for rule in rules if not fingerprints.says(known, rule)], budgets, INTRO
    )


def _target(path: str, layout: Layout, catalog: Catalog, written: dict[str, str]) -> Target:
    """One file's change. The lines that it keeps for broken claim files join `written`."""
    old = files.read(path)
    text = None if old is None else files.decode(old, path)
    span = markers.find(text or "", path)
    if span and span.version > markers.VERSION:
        raise BadFile(path, span.begin + 1, "a newer recall wrote this block; upgrade recall")
    inner = block.inner_lines(text, span)
    strangers = set(block.strangers(inner, layout))
    known = origins.of_claims(catalog.claims) if strangers else {}
    known |= origins.recollect(global_layer(), strangers - known.keys())
    broken = {finding.path for finding in catalog.broken} if layout.sections else set()
    kept = {line for line in strangers if known.get(line) in broken}
    written.update({line: known[line] for line in kept})
    new = block.rewrite(text, span, layout, kept)
    target = Target(path, old, None if new is None else files.encode(new, like=old))
    typed = [index for index, line in enumerate(inner) if line in strangers - known.keys()]
    if not (typed and span):
        return target
    saved = "".join(f"{inner[index]}\n" for index in typed)
    return target._replace(typed=saved, typed_line=span.begin + typed[0] + 2)
