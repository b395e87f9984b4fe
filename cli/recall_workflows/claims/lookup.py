"""Finding the claims that a command names, and those that it must weigh."""

import os
from collections.abc import Sequence

from recall.errors import UsageError, did_you_mean
from recall.finding import Finding
from recall.git.repo import Repo
from recall.git.tracked import Tracking
from recall.index import claim_rows
from recall.vault import claim_store, layers, selection
from recall.vault.catalog import Catalog
from recall.vault.claim import LAYERS, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall_compiler import checkout
from recall_compiler.tree import WorkTree


def check_layer(name: str, choices: Sequence[str] = LAYERS) -> None:
    if name not in choices:
        hint = did_you_mean(name, choices)
        raise UsageError(f"`{name}`{hint} is not a layer; use one of {', '.join(choices)}")


def find(repo: Repo | None, ids: Sequence[str], layer_name: str = "") -> list[Claim]:
    """The claim of each id, in the layer `layer_name` if given. Raises if one is unknown."""
    if layer_name:
        check_layer(layer_name)
    visible = [layer for layer in layers.visible(repo) if layer_name in ("", layer.name)]
    catalog = claim_rows.load(repo, visible)
    return [claim_store.find(catalog, claim_id) for claim_id in dict.fromkeys(ids)]


def listed(
    repo: Repo | None, layer_name: str, source_file: str, glob: str, *, history: bool
) -> list[selection.Listed]:
    """The claims that apply here. Each of the three filters counts only if it is given."""
    if layer_name:
        check_layer(layer_name)
    top = repo.top if repo else None
    sources = [os.path.join(top or "", os.path.expanduser(source_file))] if source_file else []
    return [
        row
        for row in selection.listed(claim_rows.load(repo).claims)
        if (history or row.claim.status != SUPERSEDED) and layer_name in ("", row.claim.layer)
        if selection.picked(row.claim, top, sources, [glob] if glob else [])
    ]


def not_checked_out(repo: Repo | None) -> list[Finding]:
    """Says so where other clones have claims that this one lacks."""
    return checkout.missing_claims(WorkTree(repo.top), Tracking(repo)) if repo else []


def again(catalog: Catalog, claim: Claim) -> Claim:
    """A claim that was found earlier, as `catalog` has it."""
    same = [c for c in catalog.claims if c.id == claim.id and c.scope == claim.scope]
    own = same or [other for other in catalog.claims if other.scope == claim.scope]
    return claim_store.find(catalog._replace(claims=own), claim.id)


def layer_to_write(repo: Repo | None, claim: Claim) -> Layer:
    """Where a change of `claim` is recorded. For a pack's claim, that is the project."""
    return next(layer for layer in layers.visible(repo) if layer.name == claim.own_layer)


def within(catalog: Catalog, layer: Layer) -> Catalog:
    return catalog._replace(claims=[c for c in catalog.claims if c.layer == layer.name])


def in_view(catalog: Catalog, layer: Layer) -> list[Claim]:
    """A claim is weighed against its own layer and the weaker ones, which it would override."""
    weighed = LAYERS[LAYERS.index(layer.name) :]
    return [claim for claim in catalog.claims if claim.layer in weighed]
