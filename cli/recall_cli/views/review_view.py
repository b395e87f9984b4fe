"""What waits for review: as a list, or on a terminal as one key for each claim."""

import sys

import click

from recall.errors import Refused
from recall.git.repo import Repo
from recall.vault.claim import GLOBAL, PRIVATE, PROJECT, PROPOSED, Claim
from recall.vault.layers import HELD
from recall_cli import output
from recall_cli.views import claims_view
from recall_workflows.claims import review, undo
from recall_workflows.claims.review import Waiting

_PLACES = {"p": PROJECT, "m": PRIVATE, "g": GLOBAL}
_KEYS = "a accept, r reject, s skip, q quit; accept for p the project, m me here, g all repos"
_NOTHING = "nothing waits for review"


def show(repo: Repo | None, layer: str, *, as_json: bool) -> None:
    waiting = _waiting(repo, layer)
    for item in waiting:
        if as_json:
            output.record(claims_view.fields(item.claim, claims_view.top_of(repo)))
        else:
            _describe(item)
    next_step = "settle each with `recall review accept ID` or `recall review reject ID`"
    output.warn(next_step if waiting else _NOTHING)


def ask(repo: Repo | None, layer: str) -> None:
    """Each answer is written at once, so quitting loses none."""
    waiting = _waiting(repo, layer)
    output.note(_KEYS if waiting else f"recall: {_NOTHING}")
    settled: set[str] = set()
    with undo.recorded(repo, "review") as save_step:
        for number, item in enumerate(waiting, 1):
            if item.claim.path in settled:
                continue
            save_step()
            output.say()
            _describe(item, f"[{number}/{len(waiting)}] ")
            if (changed := _answer(repo, item)) is None:
                return
            settled.update(changed)


def _answer(repo: Repo | None, item: Waiting) -> list[str] | None:
    """Take keys until one is carried out. As `_settle`, or None if the person quits."""
    while (key := _key()) not in ("s", "q"):
        try:
            return _settle(repo, item, key)
        except Refused as error:
            output.warn(str(error))
    return [] if key == "s" else None


def _waiting(repo: Repo | None, layer: str) -> list[Waiting]:
    waiting, broken = review.waiting(repo)
    output.warn_of(broken, claims_view.top_of(repo))
    return [item for item in waiting if layer in ("", item.claim.layer)]


def _describe(item: Waiting, count: str = "") -> None:
    claim = item.claim
    due = "" if claim.status == PROPOSED else f", due for review since {claim.review_after}"
    if claim.line_gone:
        due = f", whose line is gone from {', '.join(claim.follows)}, while its guard holds"
    heading = f" {claims_view.label(claim)}, from {claim.source}{due}"
    output.say(count, ("bold", claim.id), heading)
    output.say(("green", f"  + {claim.statement}") if not due else f"  {claim.statement}")
    if claim.why:
        output.say(("dim", f"    why: {claim.why}"))
    _describe_guard(claim)
    for other in item.replaces:
        output.say(("red", f"  - {other.statement}"), ("dim", f"  [{other.id}]"))
        _describe_guard(other)
    if claim.layer == HELD and review.usual_place(claim):
        output.say(("dim", "    no project: accepted as it is, it holds in all repos"))


def _describe_guard(claim: Claim) -> None:
    if flags := claims_view.guard_of(claim, with_paths=True):
        output.say(("dim", f"    with: {flags}"))


def _key() -> str:
    while True:
        sys.stdout.flush()
        try:
            key = click.getchar().lower()
        except EOFError:
            return "q"
        if key in ("a", "r", "s", "q", *_PLACES):
            return key
        if key in ("", "\x1b"):
            return "q"
        output.note(_KEYS)


def _settle(repo: Repo | None, item: Waiting, key: str) -> list[str]:
    """Carry out an answer, and return the paths of the claims that it changed."""
    name, layer = item.claim.id, item.claim.layer
    if key == "r":
        verb, written = "rejected", review.reject(repo, name, layer_name=layer)
    elif repo is None and key in "pm":
        raise Refused("that needs a git tree; press g, or s and review it in the project")
    else:
        to = _PLACES.get(key, "")
        verb, written = "accepted", review.accept(repo, name, layer_name=layer, to=to)
    claims_view.print_written(verb, written, claims_view.top_of(repo), as_json=False)
    return [new.path for _, new in written.changes]
