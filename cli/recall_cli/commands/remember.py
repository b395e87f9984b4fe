"""`recall remember`."""

import sys
from typing import Any

import click

from recall.git import repo as repos
from recall.vault.claim import GLOBAL, ID_PREFIXES, PRIORITIES, PROJECT, PROPOSED, Claim
from recall_cli import options, output
from recall_cli.views import claims_view


@click.command(
    "remember",
    epilog='Example: recall remember "Use pnpm, never npm" --why "the lockfile is pnpm\'s"',
)
@click.argument("text", nargs=-1, required=True)
@click.option("--must", is_flag=True, help="Required. Without a flag, the wording decides.")
@click.option("--must-not", is_flag=True, help="Forbidden.")
@click.option("--should", is_flag=True, help="Preferred.")
@click.option("--should-not", is_flag=True, help="Discouraged.")
@click.option("--fact", is_flag=True, help="Binds no one: searched, but not compiled.")
@click.option("--why", default="", help="The reason.")
@click.option("--type", type=click.Choice(list(ID_PREFIXES)), help="The category.")
@click.option("--title", default="", help="A short form, for lists and tight budgets.")
@click.option("--subject", default="", help="What it is about.")
@click.option("--relation", default="", help="Which property; with --subject, its identity.")
@click.option("--supersedes", multiple=True, metavar="ID", help="The claim that it replaces.")
@click.option("--priority", type=click.Choice(PRIORITIES), help="The lowest is condensed first.")
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="Files that it applies to.")
@options.personal
@options.private
@click.option("--source", default="", help="Who said it: human, or an agent's name.")
@click.option("--deny-command", "deny_commands", multiple=True, help="A command to guard against.")
@click.option("--deny-path", "deny_paths", multiple=True, metavar="GLOB", help="Files to guard.")
@click.option("--deny-text", multiple=True, metavar="REGEX", help="New text to guard against.")
@click.option("--yes", is_flag=True, help="Replace a claim that it probably conflicts with.")
@options.as_json
def command(
    text: tuple[str, ...],
    must: bool,
    must_not: bool,
    should: bool,
    should_not: bool,
    fact: bool,
    personal: bool,
    private: bool,
    source: str,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Record a rule or a fact, and compile it for every agent."""
    from recall.vault.draft import NO_MODALITY, Draft
    from recall_compiler.core.render import forms
    from recall_compiler.core.wording_v1 import forbids
    from recall_workflows.claims.remember import remark_text, remember
    from recall_workflows.compile import user_files

    modality = options.one_of(
        must=must, must_not=must_not, should=should, should_not=should_not, fact=fact
    )
    stated = {name: value for name, value in given.items() if value}
    draft = Draft(" ".join(text), modality=NO_MODALITY if fact else modality, **stated)
    repo = repos.find()
    written = remember(
        repo,
        draft,
        layer_name=options.layer_name(personal, private) or PROJECT,
        source=source,
        ask=(lambda other: True) if yes else _ask if sys.stdin and sys.stdin.isatty() else None,
    )
    claim = written.claim
    verb = (
        "unchanged" if not written.changed else "proposed" if claim.status == PROPOSED else "added"
    )
    top = claims_view.top_of(repo)
    claims_view.print_written(verb, written, top, as_json=as_json)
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


def _ask(other: Claim) -> bool:
    output.note(f'This probably conflicts with {other.id}: "{other.statement}"')
    return click.confirm("Replace it? (no keeps both)", default=None, err=True)
