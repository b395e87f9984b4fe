"""`recall normalize`."""

import click

from recall.git import repo as repos
from recall_cli import options, progress
from recall_cli.views import cycle_view


@click.command("normalize", epilog="Example: recall normalize --dry-run")
@click.option("--no-model", is_flag=True, help="Read by rule, even if a model is configured.")
@click.option("--dry-run", is_flag=True, help="Say what would be made, and change nothing.")
@options.as_json
def command(no_model: bool, dry_run: bool, as_json: bool) -> int:
    """Make claims of the captures in the inbox, and archive those."""
    from recall_workflows.cycle.normalize import normalize

    with progress.Clock("reading captures") as bar:
        run = normalize(repos.find(), dry_run=dry_run, by_rule=no_model, progress=bar.show)
    return cycle_view.report(run, as_json=as_json, idle="the inbox is empty")
