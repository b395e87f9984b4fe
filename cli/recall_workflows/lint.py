"""`lint`: what is wrong in the vaults that apply here, and the fixes that need no judgement."""

from collections.abc import Iterator
from contextlib import suppress

from recall import config, credentials, files, glob_faults, locations
from recall.config import Config
from recall.errors import BadFile, StorageError
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.index.claim_jobs import synonyms_of
from recall.lint import claim_warnings, lost_code, rot
from recall.lint.claim_errors import lint, without_advice_on_packs
from recall.tasks import policy
from recall.vault import collisions, layers, lock, upkeep
from recall.vault.catalog import Catalog
from recall.vault.layers import Layer
from recall.vault.reconcile import Decision
from recall_adapters import agents
from recall_compiler import targets
from recall_workflows import leaks
from recall_workflows.claims import writing
from recall_workflows.cycle import normalize_model


def findings(repo: Repo | None) -> tuple[int, list[Finding]]:
    """How many claims were read, and the findings on them, on settings and on instructions."""
    catalog = claim_rows.load(repo)
    found = lint(catalog, repo.top if repo else None)
    found += claim_warnings.warnings(catalog, writing.now(), agents.names())
    found += lost_code.findings(catalog.claims)
    for layer in layers.writable(repo) if catalog.broken else ():
        found = collisions.with_fix_named(layer, catalog, found)
    if repo:
        found += rot.of_repo(repo, catalog.claims)
    found = without_advice_on_packs(found, catalog.claims)
    for claim in catalog.claims:
        text = files.read_text(claim.path)
        found += credentials.findings(claim.path, text)
    for settings in [
        *([locations.project_config(repo)] if repo else []),
        locations.personal_config(),
    ]:
        try:
            found += settings.check()
            _try_values(repo, settings)
        except BadFile as error:
            found.append(Finding(error.path, error.line, "invalid-config", error.cause, error=True))
        except StorageError as error:
            found.append(Finding(settings.path, 1, "unreadable", str(error), error=True))
    return len(catalog.claims), sorted(leaks.anywhere(repo, found))


def _try_values(repo: Repo | None, settings: Config) -> None:
    """Read each setting as its feature does, which raises for a bad value."""
    for glob in map(str, settings.get("deliver.exclude")):
        if cause := glob_faults.fault(glob):
            raise settings.fault("deliver.exclude", f"the glob `{glob[:80]}` {cause}")
    if repo and settings.vault == config.PROJECT:
        targets.configured(settings, agents.targetable())
        synonyms_of(repo)
        return
    policy.allow_list(settings)
    normalize_model.ModelReader([])
    if settings.text("embeddings.provider"):
        with suppress(ImportError):  # Without the extra, nothing reads it.
            from recall.embeddings import providers

            providers.allowed()


def fix(repo: Repo | None) -> Iterator[str]:
    """Fix every layer, and yield a message for each fix."""
    for layer in layers.writable(repo):
        fixed = False
        if any(collisions.find(layer, claim_rows.load(repo, [layer]))):
            with lock.locked(layer):
                yield from _fix_collisions(repo, layer)
            fixed = True
        claims = claim_rows.load(repo, [layer]).claims
        if not fixed and not upkeep.unfinished(claims, "") and not upkeep.settle(claims, ""):
            continue

        def decide(catalog: Catalog, now: str, scope: str = layer.scope) -> Decision:
            own = [claim for claim in catalog.claims if claim.scope == scope]
            return Decision(own[0], upkeep.settle(own, now))

        for old, new in writing.write(repo, layer, decide).changes:
            if old and old.status != new.status:
                yield f'{new.status} {new.id}: "{new.title}"'


def _fix_collisions(repo: Repo | None, layer: Layer) -> Iterator[str]:
    while found := next(collisions.find(layer, catalog := claim_rows.load(repo, [layer])), None):
        claim = writing.repair_collision(layer, catalog, found)
        if found.same:
            yield f'merged {claim.id}, which both sides added: "{claim.title}"'
        else:
            yield f'renumbered {found.newer.claim.id} to {claim.id}: "{claim.title}"'
