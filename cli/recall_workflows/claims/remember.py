"""`remember`: check the text, reconcile it with the vault, write it and compile."""

from collections.abc import Callable

from recall import paths
from recall.errors import NotARepository, Refused, UsageError, did_you_mean
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.lint import rot
from recall.vault import claim_store, conflicts, layers, reconcile, standing
from recall.vault import draft as drafts
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, GLOBAL, LAYERS, PRIVATE, PROJECT, SUPERSEDED, Claim
from recall.vault.draft import Draft
from recall.vault.layers import Layer
from recall.vault.reconcile import Decision
from recall_workflows.claims import authorship, private_folder, writing
from recall_workflows.claims.writing import Written

ONLY_COUNTED = "only-counted"

Ask = Callable[[Claim], bool]
"""Given a claim that the new one probably contradicts, whether to replace it or keep both."""


def remember(
    repo: Repo | None,
    draft: Draft,
    *,
    layer_name: str = PROJECT,
    source: str = "",
    ask: Ask | None = None,
) -> Written:
    """Record one claim. Without `ask`, a probable conflict is saved and reported."""
    if layer_name not in LAYERS:
        hint = did_you_mean(layer_name, LAYERS)
        raise UsageError(f"`{layer_name}`{hint} is not a layer; use one of {', '.join(LAYERS)}")
    draft = drafts.checked(draft)
    source = authorship.source(layer_name, source)
    layer = _layer(repo, layer_name)

    def decide(catalog: Catalog, now: str) -> Decision:
        claims = _in_view(catalog, layer)
        own = standing.live([claim for claim in claims if claim.layer == layer.name])
        claim = drafts.to_claim(draft, source, now, own)
        _check_supersedes(claim, layer, catalog)
        return reconcile.add(claim_store.placed(claim, layer, catalog), draft.stated, claims)

    if ask:
        # Asked before the lock is taken, since a person may think for a long time.
        for other in decide(claim_rows.load(repo), writing.now()).doubts:
            if other.scope == layer.scope and ask(other):
                draft = draft._replace(supersedes=(*draft.supersedes, other.id))
            elif other.scope == layer.scope:
                draft = draft._replace(distinct_from=(*draft.distinct_from, other.id))
    written = writing.write(repo, layer, decide)
    return written._replace(remarks=_remarks(repo, written))


def remark_text(remark: Finding, top: str | None) -> str:
    """A remark as one line. It names a file only if that is not the claim's own."""
    place = (
        f"{paths.shown(remark.path, top)}:{remark.line} " if remark.code == rot.DISAGREES else ""
    )
    return remark.message.replace(rot.DISAGREES_LEAD, rot.DISAGREES_LEAD + place, 1)


def _remarks(repo: Repo | None, written: Written) -> list[Finding]:
    """What may keep agents from following the new claim."""
    claim = written.claim
    found = rot.of_new_claim(repo, claim) if repo and claim.status == ACTIVE else []
    if written.counted:
        message = (
            f"no room for {claim.id}: the block only counts it, so agents will not read it there;"
            " say it again with `--priority high`, or raise `budget.should`"
        )
        found.append(Finding(claim.path, claim.line, ONLY_COUNTED, message))
    return found


def _layer(repo: Repo | None, name: str) -> Layer:
    if name == GLOBAL:
        return layers.global_layer()
    if repo is None:
        raise NotARepository(f"a {name} claim needs a git tree; run `git init`, or use --global")
    return private_folder.private_layer(repo) if name == PRIVATE else layers.project_layer(repo)


def _in_view(catalog: Catalog, layer: Layer) -> list[Claim]:
    """A claim is weighed against its own layer and the weaker ones, which it would override."""
    weighed = LAYERS[LAYERS.index(layer.name) :]
    return [claim for claim in catalog.claims if claim.layer in weighed]


def _check_supersedes(new: Claim, layer: Layer, catalog: Catalog) -> None:
    for name in new.supersedes:
        own = [c for c in catalog.claims if c.id == name and c.scope == layer.scope]
        claim = own[0] if own else claim_store.find(catalog, name)
        if not own:
            flag = "no layer flag" if claim.layer == PROJECT else f"--{claim.layer}"
            raise Refused(f"{name} is a {claim.layer} claim; use {flag} to supersede it there")
        successor = next((c for c in catalog.claims if name in c.supersedes and c.binding), None)
        # The same command again, as after a kill, finishes what the first began.
        if claim.status == SUPERSEDED and successor and not conflicts.same_saying(new, successor):
            raise Refused(f"{name} is already superseded; name its successor, {successor.id}")
