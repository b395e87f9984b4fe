"""`forget` and `restore`: retire claims, and bring them back."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from recall.adopt import links
from recall.errors import Refused, UsageError
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.vault import claim_store, layers, reconcile, revision, selection
from recall.vault import draft as drafts
from recall.vault.catalog import Catalog
from recall.vault.claim import ACTIVE, HUMAN, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall.vault.reconcile import Change, Decision
from recall_workflows.claims import authorship, lookup, undo, writing
from recall_workflows.claims.writing import Written

_Step = Callable[[Claim, Layer, Catalog, str], Decision]


def forget(
    repo: Repo | None,
    ids: Sequence[str] = (),
    *,
    sources: Sequence[str] = (),
    scopes: Sequence[str] = (),
    by: str = "",
    why: str = "",
    layer_name: str = "",
    source: str = "",
) -> list[Written]:
    """Retire claims, in favour of `by` if given. An agent can only propose that of a person's.

    They are named by `ids`, or picked by the files that they came from and by their `paths`.
    A pack's claim stays as it is, and the project records an opt-out with the reason `why`.
    """
    picking = bool(sources or scopes)
    if picking == bool(ids):
        raise UsageError(
            "it is not clear what to forget; give either ids, or --from FILE and --path GLOB"
        )
    if not all((*sources, *scopes)):
        raise UsageError("--from and --path cannot be empty; name a file or a glob")

    author_in = cache(authorship.source)

    def step(claim: Claim, layer: Layer, catalog: Catalog, now: str) -> Decision:
        successor = claim_store.find(lookup.within(catalog, layer), by) if by else None
        if successor == claim:
            raise Refused(f"{claim.id} is named twice; name two different claims")
        if successor and successor.status != ACTIVE:
            raise Refused(
                f"{by} is {successor.status}, and only an active claim replaces another; name one"
            )
        author = author_in(layer.name, source)
        if claim.pack and successor and author == HUMAN:
            return reconcile.replace_by(claim, successor, now)
        if claim.pack:
            new = _opt_out(claim, why or (by and f"{by} replaces it"), author, now)
            return reconcile.opt_out(claim_store.placed(new, layer, catalog), claim, catalog.claims)
        if not claim.by_person and author != HUMAN:
            authorship.require_own_proposal(claim, author.partition("@")[0])
        if author == HUMAN or not claim.by_person or claim.status == SUPERSEDED:
            return reconcile.forget(claim, now, successor)
        proposal = claim_store.placed(revision.wish_to_forget(claim, author, now), layer, catalog)
        return reconcile.propose_forgetting(proposal, claim, catalog.claims)

    if picking:
        claims = [c for c in _picked(repo, sources, scopes, layer_name) if c.id != by]
    else:
        claims = lookup.find(repo, ids, layer_name)
    if why and not any(claim.pack for claim in claims):
        raise UsageError("--why is the reason to opt out of a pack's claim; leave it out here")
    with undo.recorded(repo, "forget", source):
        written = _write(repo, claims, step)
    return [done._replace(warnings=[*done.warnings, *lines_left(repo, done)]) for done in written]


def lines_left(repo: Repo | None, written: Written) -> list[Finding]:
    """A warning for each claim that was retired while its hand-written line still stands."""
    by_scope = {layer.scope: layer for layer in layers.visible(repo)}
    retired = (new for _, new in written.changes if new.status == SUPERSEDED)
    return [
        Finding(*place, "line-stays", f"agents still get this line of {claim.id}; delete it too")
        for claim in retired
        if links.is_linked(claim) and (place := _line_of(claim, by_scope[claim.scope]))
    ]


def restore(repo: Repo | None, ids: Sequence[str], *, layer_name: str = "") -> list[Written]:
    """Make retired claims hold again, with all their fields."""

    def step(claim: Claim, layer: Layer, catalog: Catalog, now: str) -> Decision:
        by_person = authorship.source(layer.name) == HUMAN
        decision = reconcile.restore(
            claim, lookup.in_view(catalog, layer), now, by_person=by_person
        )
        if not decision.changes or not links.is_linked(claim):
            return decision
        kept = _relinked(decision.claim, layer)
        changes = [Change(c.old, kept) if c.new == decision.claim else c for c in decision.changes]
        return decision._replace(claim=kept, changes=changes)

    claims = lookup.find(repo, ids, layer_name)
    with undo.recorded(repo, "restore"):
        return _write(repo, claims, step)


def _relinked(claim: Claim, layer: Layer) -> Claim:
    """A restored claim follows its line only if that stands, or else it would reach no agent."""
    if _line_of(claim, layer):
        return claim._replace(line_gone="", review_after="") if claim.line_gone else claim
    all_read = None not in (links.linked_text(layer, link) for link in claim.follows)
    return links.kept_without_line(claim, layer.top) if claim.line_gone or all_read else claim


def _line_of(claim: Claim, layer: Layer) -> tuple[str, int] | None:
    """The path and number of the line that a claim follows, if it still stands."""
    for link in claim.follows:
        text = links.linked_text(layer, link)
        if text and (spot := links.source_text(text).find(claim)):
            return links.linked_path(layer, link), spot.line
    return None


def _picked(
    repo: Repo | None, sources: Sequence[str], scopes: Sequence[str], layer_name: str
) -> list[Claim]:
    top = repo.top if repo else None
    claims = [claim for claim in claim_rows.load(repo).claims if layer_name in ("", claim.layer)]
    claims = [claim for claim in claims if selection.picked(claim, top, sources, scopes)]
    if not claims:
        raise Refused("no claim matches; `recall list --json` shows each one's evidence and paths")
    # With all of them retired, one is still written, which finishes a compile that was cut short.
    return [claim for claim in claims if claim.status != SUPERSEDED] or claims[:1]


def _write(repo: Repo | None, claims: Sequence[Claim], step: _Step) -> list[Written]:
    def decide(claim: Claim, layer: Layer, catalog: Catalog, now: str) -> Decision:
        return step(lookup.again(catalog, claim), layer, catalog, now)

    steps = {
        layer: [partial(decide, claim, layer) for claim in own]
        for layer in layers.visible(repo)
        if (own := [c for c in claims if layer.name == c.own_layer])
    }
    if len(steps) > 1:  # A refusal in one layer must come before a write in another.
        catalog = claim_rows.load(repo)
        for each in (each for own in steps.values() for each in own):
            each(catalog, writing.now())
    return [done for layer, own in steps.items() for done in writing.write_each(repo, layer, own)]


def _opt_out(claim: Claim, why: str, source: str, now: str) -> Claim:
    drafts.check_text("reason", why)
    if not why.strip():
        raise UsageError(
            f"{claim.id} comes from the pack {claim.pack}, so the project records why it opts out;"
            " give the reason with --why"
        )
    return revision.opt_out(claim, " ".join(why.split()), source, now)
