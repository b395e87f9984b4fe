"""`recall remember`."""

from typing import Any

import click

from recall.git import repo as repos
from recall.vault.claim import PROJECT
from recall_cli import claim_flags, options


@click.command(
    "remember",
    epilog='Example: recall remember "Use pnpm, never npm" --why "the lockfile is pnpm\'s"',
)
@click.argument("text", nargs=-1, required=True)
@claim_flags.shared
def command(
    text: tuple[str, ...],
    personal: bool,
    private: bool,
    source: str,
    yes: bool,
    guard: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Record a rule or a fact, and compile it for every agent."""
    from recall_workflows.claims import remember, undo

    draft, repo = claim_flags.draft(" ".join(text), given), repos.find()
    layer = options.layer_name(personal, private) or PROJECT
    with undo.recorded(repo, "remember", source) as save_step:
        ask, attach = claim_flags.asking(yes), claim_flags.attaching(guard, quiet=yes or as_json)
        written = remember.remember(
            repo, draft, layer_name=layer, source=source, ask=ask, attach=attach
        )
        save_step()
        claim_flags.report(repo, "added", written, yes=yes, guard=guard, as_json=as_json)
