"""The flags that `remember` and `edit` share, and how both report and ask."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from recall.git.repo import Repo
from recall.vault.claim import (
    ACTIVE,
    GLOBAL,
    GUARD_LEVELS,
    ID_PREFIXES,
    OCCASIONS,
    PRIORITIES,
    Claim,
)
from recall_cli import options, output
from recall_cli.views import claims_view

if TYPE_CHECKING:
    from recall.vault.draft import Draft
    from recall_workflows.claims.remember import Ask, Attach
    from recall_workflows.claims.writing import Written

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MODALITIES = ("must", "must_not", "should", "should_not", "fact")
_OPTIONS = (
    click.option("--must", is_flag=True, help="Required. Without a flag, the wording decides."),
    click.option("--must-not", is_flag=True, help="Forbidden."),
    click.option("--should", is_flag=True, help="Preferred."),
    click.option("--should-not", is_flag=True, help="Discouraged."),
    click.option("--fact", is_flag=True, help="Binds no one: searched, but not compiled."),
    click.option("--why", default="", help="The reason."),
    click.option("--type", type=click.Choice(list(ID_PREFIXES)), help="The category."),
    click.option("--title", default="", help="A short form, for lists and tight budgets."),
    click.option("--subject", default="", help="What it is about."),
    click.option("--relation", default="", help="Which property; with --subject, its identity."),
    click.option("--supersedes", multiple=True, metavar="ID", help="The claim that it replaces."),
    click.option(
        "--priority", type=click.Choice(PRIORITIES), help="The lowest is condensed first."
    ),
    click.option(
        "--path", "paths", multiple=True, metavar="GLOB", help="Files that it applies to."
    ),
    options.personal,
    options.private,
    click.option("--source", default="", help="Who said it: human, or an agent's name."),
    click.option("--guard", is_flag=True, help="Attach the guard that the wording suggests."),
    click.option(
        "--deny-command", "deny_commands", multiple=True, help="A command to guard against."
    ),
    click.option(
        "--deny-path", "deny_paths", multiple=True, metavar="GLOB", help="Files to guard."
    ),
    click.option("--deny-text", multiple=True, metavar="REGEX", help="New text to guard against."),
    click.option(
        "--allow-command",
        "allow_commands",
        multiple=True,
        metavar="WORDS",
        help="An exception to --deny-command.",
    ),
    click.option(
        "--level",
        "guard_level",
        type=click.Choice(GUARD_LEVELS),
        help="Refuse (the default), ask the user, or only quote the rule.",
    ),
    click.option(
        "--require-command",
        "require_commands",
        multiple=True,
        metavar="WORDS",
        help="A command that must have run since the last change.",
    ),
    click.option(
        "--before",
        "require_before",
        type=click.Choice(OCCASIONS),
        help="When --require-command is due; by default, before a commit.",
    ),
    click.option(
        "--require-path",
        "require_paths",
        multiple=True,
        metavar="GLOB",
        help="Files that must change along with those under --path.",
    ),
    click.option("--yes", is_flag=True, help="Replace a claim that it probably conflicts with."),
    options.as_json,
)


def shared(function: _Function) -> _Function:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def draft(text: str, given: dict[str, Any]) -> Draft:
    """The draft that the flags describe. `given` holds only those of a claim's own fields."""
    from recall.vault.draft import NO_MODALITY, Draft

    modality = options.one_of(**{name: given[name] for name in _MODALITIES})
    stated = {name: value for name, value in given.items() if value and name not in _MODALITIES}
    return Draft(text, modality=NO_MODALITY if modality == "fact" else modality, **stated)


def asking(yes: bool) -> Ask | None:
    if yes:
        return lambda other: True
    return _ask if sys.stdin and sys.stdin.isatty() else None


def attaching(guard: bool, *, quiet: bool) -> Attach | None:
    """A guard is attached only with `--guard`, or a person's yes."""
    from recall_adapters.caller import calling_agent
    from recall_workflows.claims.remember import always

    if guard:
        return always
    return _confirm_guard if _on_terminal() and not (quiet or calling_agent()) else None


def _on_terminal() -> bool:
    return bool(sys.stdin) and all(s.isatty() for s in (sys.stdin, sys.stdout, sys.stderr))


def _confirm_guard(claim: Claim) -> bool:
    output.note(f"The wording suggests a guard: {claims_view.guard_of(claim, with_paths=True)}")
    return click.confirm("Attach it?", default=False, err=True)


def report(
    repo: Repo | None, done: str, written: Written, *, yes: bool, guard: bool, as_json: bool
) -> None:
    """Say what was written and what is near it. On a terminal, one key replaces a near claim."""
    from recall_adapters.caller import calling_agent
    from recall_compiler.core.render import forms
    from recall_compiler.core.wording_v1 import forbids
    from recall_workflows.claims.remember import remark_text
    from recall_workflows.compile import user_files

    claim, top = written.claim, claims_view.top_of(repo)
    verb = claims_view.verb_of(written, done)
    claims_view.print_written(verb, written, top, as_json=as_json, related=True)
    for remark in written.remarks:
        output.note(f"! {remark_text(remark, top)}")
    if written.changed and claim.modality.endswith("_not") and not forbids(claim.statement):
        line = forms(claim._replace(why="", paths=()))[0].removeprefix("- ")
        output.note(f'! agents read: "{line}"; if that turns it round, say it again with --must')
    if written.changed and claim.derived and not as_json:
        output.say(("dim", f"subject {claim.subject}, relation {claim.relation} (derived)"))
    if (
        claim.layer == GLOBAL
        and claim.binding
        and not (written.places or user_files.preview().targets)
    ):
        output.hint("no agent gets your global rules yet; connect them with `recall install`")
    if guard and not claim.guarded:
        where = " under these paths" if claim.paths else ""
        output.note(
            f"! the wording suggests no guard{where}; give one, such as --deny-command WORDS"
        )
    if as_json:
        return
    claims_view.print_guard(written)
    choices = {
        str(number): other
        for number, other in enumerate(written.related, 1)
        if other.scope == claim.scope and other.id not in claim.distinct_from
    }
    asks = (
        _on_terminal()
        and written.changed
        and claim.status == ACTIVE
        and not (yes or calling_agent())
    )
    all_offered = bool(asks) and len(choices) == len(written.related)
    claims_view.print_related(written, top, commands=not all_offered)
    if asks and choices and claim.by_person:
        _offer(repo, claim, choices)


def _offer(repo: Repo | None, claim: Claim, choices: dict[str, Claim]) -> None:
    from recall_workflows.claims import retiring

    sys.stdout.flush()
    output.note(f"Does it replace one of these? [{'/'.join(choices)}/n]")
    if other := choices.get(_key()):
        [written] = retiring.forget(repo, [other.id], by=claim.id, layer_name=claim.layer)
        claims_view.print_written("superseded", written, claims_view.top_of(repo), as_json=False)


def _key() -> str:
    """One key, or a line that was typed ahead, which `getchar` would throw away."""
    if sys.platform != "win32":
        from select import select

        if select([sys.stdin], [], [], 0)[0]:
            return sys.stdin.readline().strip()
    try:
        return click.getchar().strip()
    except EOFError:
        return ""


def _ask(other: Claim) -> bool:
    output.note(f'This probably conflicts with {other.id}: "{other.statement}"')
    return click.confirm("Replace it? (no keeps both)", default=None, err=True)
