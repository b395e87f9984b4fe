"""Check all that a branch adds, under its own guards and those of its base."""

import os
from collections.abc import Iterator, Sequence

from recall import globs, limits, paths
from recall.finding import Finding
from recall.git import branch, changes
from recall.git.changes import Commit
from recall.git.repo import Repo
from recall.guard import requirements
from recall.index import claim_rows
from recall.vault import catalog, layers, standing
from recall.vault.claim import GUARD_FIELDS, GUARD_LEVELS, WARN, Claim
from recall_compiler.tree import resolve
from recall_workflows import check_guards, leaks

_MOST_LINES = 50
"""For one file and rule."""


def findings(repo: Repo, ref: str) -> list[Finding]:
    """On the commits since HEAD left `ref`. Only the project's rules count.

    The base's guards hold too, so that a branch cannot lift a rule and break it at once.
    """
    commits = branch.against(repo, ref)
    own = standing.guarding(claim_rows.load(repo, [layers.project_layer(repo)], write=False).claims)
    of_base = _guards_at(repo, commits.base)
    at_fork = of_base if commits.fork == commits.base else _guards_at(repo, commits.fork)
    lacking = [old for old in of_base if not any(_keeps(new, old) for new in own)]
    lifted = [old for old in at_fork if not any(_keeps(new, old) for new in own)]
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
    layer, tree = layers.project_layer(repo), branch.CommitTree(repo.top, commit)
    folder = resolve(tree, paths.shown(layer.folder, repo.top))
    names = {}
    for name in tree.under(folder) if folder else ():
        parts = name.removeprefix(f"{folder}/").split("/")
        if not any(part.startswith(".") for part in parts):
            names[os.path.join(layer.folder, *parts)] = resolve(tree, name) or ""
    read = {n: d for n, d in tree.contents(names.values()).items() if len(d) <= limits.CLAIM_BYTES}
    contents = {path: read[name] for path, name in names.items() if name in read}
    return standing.guarding(catalog.from_contents(layer, contents).claims)


def _keeps(new: Claim, old: Claim) -> bool:
    """Whether `new` surely stops all that `old` does."""
    return (
        set(new.deny_commands) >= set(old.deny_commands)
        and set(new.deny_text) >= set(old.deny_text)
        and set(new.require_commands) >= set(old.require_commands)
        and set(new.require_paths) >= set(old.require_paths)
        and set(new.allow_commands) <= set(old.allow_commands)
        and GUARD_LEVELS.index(new.level) <= GUARD_LEVELS.index(old.level)
        and (new.occasion == old.occasion or not old.require_commands)
        and (not old.deny_paths or _covers(new.deny_paths, old.deny_paths))
        and _covers(new.paths or ["**"], old.paths or ["**"])
    )


def _covers(new: Sequence[str], old: Sequence[str]) -> bool:
    (wanted, excluded), (was_wanted, was_excluded) = globs.parted(new), globs.parted(old)
    return ("**" in wanted or {*wanted} >= {*was_wanted}) and {*excluded} <= {*was_excluded}


def _weakened(old: Claim, own: list[Claim], ref: str) -> Finding:
    new = next((claim for claim in own if old.id in (claim.id, *claim.supersedes)), None)
    what = "removes the guard"
    if new:
        fields = (f for f in (*GUARD_FIELDS, "paths") if getattr(new, f) != getattr(old, f))
        what = f"may weaken the guard ({', '.join(fields)})"
    message = f"this branch {what} of {check_guards.quoted(old)}; it holds while {ref} has it"
    return Finding((new or old).path, 1, "guard-weakened", message)
