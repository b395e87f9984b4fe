"""The check for commits and CI: the project's claims are valid, and its blocks are current.

It must write nothing, so it parses the claim files itself and takes no lock.
"""

import os
import re
from collections.abc import Iterator

from recall import credentials, files, limits, locations, paths
from recall.config import FILE_NAME as CONFIG_NAME
from recall.errors import BadFile, RecallError, StorageError
from recall.finding import Finding
from recall.git.repo import Repo
from recall.git.staged import StagedTree
from recall.git.tracked import Tracking
from recall.instructions import markers
from recall.lint.claim_errors import forks, lint, without_advice_on_packs
from recall.vault import catalog as catalogs
from recall.vault import layers
from recall.vault.catalog import Catalog
from recall.vault.layers import Layer
from recall_adapters import agents
from recall_compiler import places, plan, targets
from recall_compiler.tree import Tree, WorkTree, resolve
from recall_workflows import check_guards, leaks
from recall_workflows.packs import checking

_CONFIG = f"{locations.PROJECT_VAULT}/{CONFIG_NAME}"
_MOST_ASKED = 5


def check(repo: Repo, *, staged: bool = False) -> list[Finding]:
    """Findings on the files on disk, or on those in git's index, by file and line."""
    layer = layers.project_layer(repo)
    return sorted(set(_check_staged(layer, repo) if staged else _check_on_disk(layer, repo)))


def _check_on_disk(layer: Layer, repo: Repo) -> list[Finding]:
    found, skipped = layers.claim_files(layer)
    # A sync client's conflict copy is no claim, but a credential in it would be committed too.
    found += [finding.path for finding in skipped if finding.code == "conflict-copy"]
    skipped = [finding for finding in skipped if finding.code != "conflict-copy"]
    tree = WorkTree(repo.top)
    claims = {path: paths.shown(path, repo.top) for path in found}
    catalog = _catalog(tree, layer, claims)
    catalog, packed = _with_packs(repo, tree, catalog._replace(findings=skipped + catalog.findings))
    judged = _judge(tree, Tracking(repo), catalog)
    return leaks.in_tree(repo, tree, [*claims.values(), *packed, *_files_with_blocks(tree)], judged)


def _with_packs(repo: Repo, tree: Tree, project: Catalog) -> tuple[Catalog, list[str]]:
    """The project's catalog and those of its packs, and the names of the packs' claim files."""
    claims, findings = [*project.claims], project.findings + checking.strays(tree)
    names: list[str] = []
    for pack in checking.names_in(tree):
        layer, folder = layers.pack_layer(repo, pack), f"{layers.PACKS}/{pack}"
        own = layers.claim_names(layer, folder, tree.under(folder))
        catalog = _catalog(tree, layer, own)
        edited = checking.findings(tree, pack, own.values())
        # The usual advice on a broken file is to mend it by hand.
        named = {finding.path for finding in edited}
        findings += edited + [
            f for f in catalog.findings if f.path not in named or f.code == "credential"
        ]
        claims += catalog.claims
        names += own.values()
    return Catalog(claims, findings), names


def _check_staged(layer: Layer, repo: Repo) -> list[Finding]:
    tree = StagedTree(repo)
    folder = resolve(tree, paths.shown(layer.folder, repo.top))
    if folder is None:
        return [layers.link_out(layer.folder)]
    if tree.in_submodule(folder):
        message = "not checked, as a submodule holds it; run `recall check` without --staged"
        return [Finding(layer.folder, 1, "in-submodule", message)]
    claims = layers.claim_names(layer, folder, tree.under(folder))
    tree.prefetch([_CONFIG, *targets.USUAL, *claims.values(), *tree.under(layers.PACKS)])
    instructions = _files_with_blocks(tree)
    tree.prefetch(instructions)  # A fault of git's is raised here, not reported as a file's.
    if unmerged := list(_unmerged(tree, layer, folder, instructions)):
        return unmerged  # Other findings would be unreliable until the merge is resolved.
    foreign = {os.path.join(tree.top, name) for name in instructions if tree.in_submodule(name)}
    catalog, packed = _with_packs(repo, tree, _catalog(tree, layer, claims))
    claims |= {os.path.join(repo.top, *name.split("/")): name for name in packed}
    judged = _judge(tree, Tracking(repo, tree.names()), catalog)
    if any(finding.code == "out-of-date" for finding in judged):
        judged = _blame_unstaged_claims(judged, layer, repo, tree, claims)
    findings = [*judged, *check_guards.findings(repo, tree, catalog)]
    findings = [finding for finding in findings if finding.path not in foreign]
    return leaks.in_tree(repo, tree, [*claims.values(), *instructions], findings)


def _blame_unstaged_claims(
    findings: list[Finding], layer: Layer, repo: Repo, tree: StagedTree, claims: dict[str, str]
) -> list[Finding]:
    """If a stale staged block matches the claims on disk, advise `git add` and not `compile`."""
    disk = WorkTree(repo.top)
    found = (path for each in layers.in_repo(repo) for path in layers.claim_files(each)[0])
    on_disk = {path: paths.shown(path, repo.top) for path in found}
    unstaged = sorted(
        name
        for path, name in (on_disk | claims).items()
        if _claim_bytes(disk, path, name) != _claim_bytes(tree, path, name)
    )
    if not unstaged:
        return findings
    tracking = Tracking(repo)
    if ignored := next(filter(tracking.ignores, unstaged[:_MOST_ASKED]), None):
        cause = f"git ignores {ignored}; stop ignoring {locations.PROJECT_VAULT}/, and `git add` it"
    else:
        others = f" and {len(unstaged) - 1} more" if len(unstaged) > 1 else ""
        cause = f"{unstaged[0]}{others} must be staged with it; run `git add .recall`"
    message = f"the compiled block does not match the staged claims: {cause}"
    stale = {f.path for f in _check_on_disk(layer, repo) if f.code == "out-of-date"}

    def is_current(path: str) -> bool:
        name = paths.shown(path, repo.top)
        return path not in stale and _lines(disk, name) == _lines(tree, name)

    return [
        f._replace(message=message) if f.code == "out-of-date" and is_current(f.path) else f
        for f in findings
    ]


def _lines(tree: Tree, name: str) -> list[bytes]:
    try:
        return (tree.read(name) or b"").splitlines()
    except RecallError:
        return []


def _unmerged(
    tree: StagedTree, layer: Layer, folder: str, instructions: list[str]
) -> Iterator[Finding]:
    claims = layers.claim_names(layer, folder, [*tree.unmerged]).values()
    # Most repos' instruction files hold no block, so without claims their merges are ignored.
    in_use = claims or tree.under(folder) or tree.under(layers.PACKS)
    others = [_CONFIG, *instructions] if in_use else [_CONFIG]
    yield from checking.unmerged(tree.top, tree.unmerged)
    message = "left unmerged; resolve it (`recall compile` rewrites a block), then `git add` it"
    for name in tree.unmerged.intersection([*claims, *others]):
        yield Finding(os.path.join(tree.top, name), 1, "unmerged", message, error=True)


def _catalog(tree: Tree, layer: Layer, names: dict[str, str]) -> Catalog:
    """A file that holds a credential is left unparsed, so that no other finding can quote it."""
    if len(names) > limits.CLAIMS:
        return Catalog([], [layers.too_many(layer)])
    contents, findings = {}, []
    for path, name in names.items():
        data = _claim_bytes(tree, path, name)
        if isinstance(data, Finding):
            findings.append(data)
        elif found := credentials.findings(path, files.decode(data, lenient=True)):
            findings += found
        else:
            contents[path] = data
    catalog = catalogs.from_contents(layer, contents)
    return catalog._replace(findings=findings + catalog.findings)


def _claim_bytes(tree: Tree, path: str, name: str) -> bytes | Finding:
    if (real := resolve(tree, name)) is None:
        return layers.link_out(path)
    try:
        data = tree.read(real, limits.CLAIM_BYTES)
    except BadFile as error:
        return Finding(path, 1, "invalid-claim", error.cause, error=True)
    except StorageError as error:
        return Finding(path, 1, "unreadable", str(error), error=True)
    if data is None:
        return Finding(path, 1, "unreadable", "a link to no file; remove the link", error=True)
    return data


def _judge(tree: Tree, tracking: Tracking, catalog: Catalog) -> list[Finding]:
    if catalog.broken:
        from recall.vault import collisions

        layer = layers.project_layer(tracking.repo)
        named = collisions.with_fix_named(layer, catalog, catalog.findings)
        catalog = catalog._replace(findings=named)
    audit = plan.audit(tree, tracking, agents.targetable(), catalog)
    on_blocks = [finding for finding in audit if not _excused(tree, tracking, finding)]
    if not catalog.claims:
        # With no claims to compile, an unreadable instruction file is not an error.
        theirs = {os.path.join(tree.top, name) for name in _files_with_blocks(tree)}
        on_blocks = [f for f in on_blocks if f.code != "unreadable" or f.path not in theirs]
    in_blocks = [leak for name in _files_with_blocks(tree) for leak in _block_leaks(tree, name)]
    on_claims = without_advice_on_packs(lint(catalog, tree.top), catalog.claims)
    on_claims += forks([claim for claim in catalog.claims if not claim.pack], error=True)
    return [*on_claims, *targets.findings(tree), *on_blocks, *in_blocks]


def _excused(tree: Tree, tracking: Tracking, finding: Finding) -> bool:
    """Whether the finding is about a missing target that git ignores, as in any fresh clone.

    A file of scoped rules is never excused, because the committed block depends on it.
    """
    name = paths.shown(finding.path, tree.top)
    if finding.code != "out-of-date" or tree.read(name) is not None:
        return False
    scoped = tuple(r.scoped_file.partition("{}")[0] for r in agents.targetable() if r.scoped_file)
    return not name.startswith(scoped) and tracking.ignores(name)


def _files_with_blocks(tree: Tree) -> list[str]:
    """Every file that may hold a block, by its resolved name."""
    known = agents.targetable()
    try:
        configured = targets.configured(targets.settings(tree), known).files
    except RecallError:
        configured = []  # The audit reports it.
    return list(places.find(tree, known, configured))


def _block_leaks(tree: Tree, name: str) -> list[Finding]:
    """Where the markers are damaged, all that follows the first of them counts as the block."""
    path = os.path.join(tree.top, name)
    try:
        text = files.decode(tree.read(name), lenient=True)
    except RecallError:
        return []  # The audit reports it, if it is a target.
    lines = text.split("\n")
    try:
        block = markers.find(text, path)
        start, end = (block.begin, block.end) if block else (0, 0)
    except BadFile:
        start = next(i for i, line in enumerate(lines) if re.match(" *<!-- recall:", line))
        end = len(lines)
    return credentials.findings(path, "\n".join(lines[start:end]), start + 1)
