"""`recall cycle`."""

import sys

import click

from recall.git import repo as repos
from recall_cli import options, progress
from recall_cli.views import cycle_view


@click.command("cycle", epilog="Example: recall cycle --dry-run")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--yes", is_flag=True, help="Change this project's files too, as on a terminal.")
@click.option("--here", is_flag=True, help="Run it all, though roles.cycle names another machine.")
@options.as_json
def command(dry_run: bool, yes: bool, here: bool, as_json: bool) -> int:
    """Normalize, merge, expire, decay, rebuild and commit.

    It commits the personal vault alone. With no terminal, it changes no file of the project.
    """
    from recall_workflows.cycle.cycle import cycle

    attended = yes or bool(sys.stdin and sys.stdin.isatty())
    with progress.Clock("upkeep") as bar:
        run = cycle(repos.find(), dry_run=dry_run, attended=attended, here=here, progress=bar.show)
    return cycle_view.report(run, as_json=as_json, idle="nothing to change")
