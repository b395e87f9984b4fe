"""`recall review`."""

import sys

import click

from recall.git import repo as repos
from recall.vault.claim import WRITABLE_LAYERS
from recall_cli import options
from recall_cli.views import claims_view

_ID_COUNTS = {None: 0, "list": 0, "accept": 1, "reject": 1, "keep": 2}
_TAKES = ("no id", "one id", "two ids")


@click.command("review", epilog="Example: recall review accept pref-use-pnpm-3fa2 --to project")
@click.argument("action", required=False, type=click.Choice(["list", "accept", "reject", "keep"]))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--to", type=click.Choice(WRITABLE_LAYERS), help="With accept: move the claim to this layer."
)
@options.personal
@options.private
@options.as_json
def command(
    action: str | None,
    ids: tuple[str, ...],
    to: str | None,
    personal: bool,
    private: bool,
    as_json: bool,
) -> None:
    """Accept or reject what agents proposed, and what is due.

    On a terminal it takes one key for each claim; elsewhere, and with `list`, it lists them.
    `keep A B` says that two claims which look like a conflict both hold.
    """
    from recall_adapters.caller import calling_agent
    from recall_cli.views import review_view
    from recall_workflows.claims import review, undo

    if len(ids) != _ID_COUNTS[action]:
        raise click.UsageError(f"`{action}` takes {_TAKES[_ID_COUNTS[action]]}")
    if to and action != "accept":
        raise click.UsageError("--to goes with `accept`")
    repo, layer = repos.find(), options.layer_name(personal, private)
    if action in (None, "list"):
        terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
        if terminal and not (action or as_json or calling_agent()):
            review_view.ask(repo, layer)
        else:
            review_view.show(repo, layer, as_json=as_json)
        return
    with undo.recorded(repo, "review"):
        if action == "accept":
            verb, written = "accepted", review.accept(repo, ids[0], layer_name=layer, to=to or "")
        elif action == "reject":
            verb, written = "rejected", review.reject(repo, ids[0], layer_name=layer)
        else:
            verb, written = "kept", review.keep(repo, ids[0], ids[1], layer_name=layer)
    claims_view.print_written(verb, written, claims_view.top_of(repo), as_json=as_json)
