"""`recall harvest`."""

import click

from recall.git import repo as repos
from recall_cli import options, progress
from recall_cli.views import cycle_view


@click.command("harvest", epilog="Example: recall harvest && recall normalize")
@click.option("--dry-run", is_flag=True, help="Say what is new, and file nothing.")
@options.as_json
def command(dry_run: bool, as_json: bool) -> int:
    """File what is new in the agents' own memory in the inbox."""
    from recall_workflows.cycle.harvest import harvest
    from recall_workflows.install import schedule_logs

    if not dry_run:
        schedule_logs.rotate()  # This is the one job that is scheduled on every machine.
    with progress.Clock("harvesting"):
        run = harvest(repos.find(), dry_run=dry_run)
    return cycle_view.report(run, as_json=as_json, idle="nothing new in the agents' memory")
