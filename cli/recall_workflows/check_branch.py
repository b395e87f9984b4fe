"""Check all that a branch adds, under its own guards and those of its base."""

import os
from collections.abc import Iterator

from recall import limits, paths
from recall.finding import Finding
from recall.git import branch, changes
from recall.git.changes import Commit
from recall.git.repo import Repo
from recall.guard import requirements
from recall.index import claim_rows
from recall.vault import catalog, layers, standing
from recall.vault.claim import GUARD_FIELDS, WARN, Claim
from recall.vault.revision import keeps_guard
from recall_compiler.tree import resolve
from recall_workflows import check_guards, leaks
from recall_workflows.packs import checking

_MOST_LINES = 50
"""For one file and rule."""


def findings(repo: Repo, ref: str) -> list[Finding]:
    """On the commits since HEAD left `ref`. Only the rules that every clone has count.

    The base's guards hold too, so that a branch cannot lift a rule and break it at once.
    """
    commits = branch.against(repo, ref)
    own = standing.guarding(claim_rows.load(repo, layers.in_repo(repo), write=False).claims)
    of_base = _guards_at(repo, commits.base)
    at_fork = of_base if commits.fork == commits.base else _guards_at(repo, commits.fork)
    lacking = [old for old in of_base if not any(keeps_guard(new, old) for new in own)]
    lifted = [old for old in at_fork if not any(keeps_guard(new, old) for new in own)]
    found = [_weakened(old, own, ref) for old in lifted if old.id in {c.id for c in of_base}]

    note = f"; {ref} has this guard, so it holds until a change of the rule is merged"
    broken: dict[tuple[object, ...], Finding] = {}
    for claim, finding in _breaches(repo, Commit(commits.head, (commits.fork,)), own + lacking):
        if claim in lacking:
            finding = finding._replace(message=finding.message + note)
        # Two versions of one rule give one finding: the stricter.
        key = claim.id, *finding[:3]
        if key not in broken or finding.error > broken[key].error:
            broken[key] = finding
    masked = leaks.masking([])
    return [f._replace(message=masked(f.message)) for f in (*found, *broken.values())]


def _breaches(repo: Repo, whole: Commit, guards: list[Claim]) -> Iterator[tuple[Claim, Finding]]:
    check = check_guards.TextCheck(repo.top, guards, _MOST_LINES)
    added = changes.added_lines(repo.top, [whole], trust_attributes=False) if check.guards else {}
    for line in check.in_commits(added).get(whole.id, ()):
        yield line.claim, check_guards.denied_text(repo.top, line)
    yield from zip(check.skipped, check_guards.skipped_guards(check.skipped), strict=True)
    changed = changes.changed_names(repo.top, [whole])[whole.id]
    for claim in guards:
        if missing := requirements.missing_paths(claim, changed):
            path = os.path.join(repo.top, next(requirements.in_scope(claim, changed)))
            wanted = " or ".join(f"`{glob}`" for glob in missing)
            message = f"changed with no change under {wanted}, against {check_guards.quoted(claim)}"
            yield claim, Finding(path, 1, "missing-change", message, claim.level != WARN)


def _guards_at(repo: Repo, commit: str) -> list[Claim]:
    tree = branch.CommitTree(repo.top, commit)
    packs = (layers.pack_layer(repo, name) for name in checking.names_in(tree))
    found = (_claims_in(repo, tree, layer) for layer in (layers.project_layer(repo), *packs))
    return standing.guarding([claim for claims in found for claim in claims])


def _claims_in(repo: Repo, tree: branch.CommitTree, layer: layers.Layer) -> list[Claim]:
    folder = resolve(tree, paths.shown(layer.folder, repo.top))
    found = layers.claim_names(layer, folder, tree.under(folder)) if folder else {}
    names = {path: resolve(tree, name) or "" for path, name in found.items()}
    read = {n: d for n, d in tree.contents(names.values()).items() if len(d) <= limits.CLAIM_BYTES}
    contents = {path: read[name] for path, name in names.items() if name in read}
    return catalog.from_contents(layer, contents).claims


def _weakened(old: Claim, own: list[Claim], ref: str) -> Finding:
    heirs = (c for c in own if old.id in (c.id, *c.supersedes) or old.name in c.overrides)
    new = next(heirs, None)
    what = "removes the guard"
    if new:
        fields = (f for f in (*GUARD_FIELDS, "paths") if getattr(new, f) != getattr(old, f))
        what = f"may weaken the guard ({', '.join(fields)})"
    message = f"this branch {what} of {check_guards.quoted(old)}; it holds while {ref} has it"
    return Finding((new or old).path, 1, "guard-weakened", message)
