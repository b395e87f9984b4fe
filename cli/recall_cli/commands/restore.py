"""`recall restore`."""

import click

from recall.git import repo as repos
from recall_cli import options
from recall_cli.views import claims_view


@click.command("restore", epilog="Example: recall restore pref-use-npm")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@options.personal
@options.private
@options.as_json
def command(ids: tuple[str, ...], personal: bool, private: bool, as_json: bool) -> None:
    """Bring retired claims back, with their guards, scopes and reasons."""
    from recall_workflows.claims.retiring import restore

    repo = repos.find()
    for written in restore(repo, ids, layer_name=options.layer_name(personal, private)):
        verb = claims_view.verb_of(written, "restored")
        claims_view.print_written(verb, written, claims_view.top_of(repo), as_json=as_json)
