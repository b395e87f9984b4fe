"""`recall index`."""

import click

from recall.git import repo
from recall_cli import output, progress
from recall_cli.options import as_json


@click.command(epilog="Example: recall index --full")
@click.option("--full", is_flag=True, help="Rebuild from nothing.")
@click.option("--quiet", is_flag=True, help="Print the summary, but no warnings.")
@as_json
def command(full: bool, quiet: bool, as_json: bool) -> None:
    """Bring the index up to date. Every search does this too."""
    from contextlib import closing

    from recall.index.refresh import Index

    with (
        progress.Bar("indexing", quiet=quiet) as bar,
        closing(Index(repo.require(), bar.show)) as index,
    ):
        summary = index.update(full=full)
    for warning in () if quiet else index.warnings(every=True):
        output.warn(warning)
    if as_json:
        output.record(summary._asdict())
    else:
        output.say(str(summary))
