"""`recall audit`."""

import click

from recall.git import repo
from recall_cli import options, output, progress
from recall_workflows import guard_suggest


@click.command("audit", epilog="Example: recall audit --since 30d")
@click.option("--since", metavar="WHEN", help="The first day: a date, or an age such as 30d or 8w.")
@options.as_json
def command(since: str | None, as_json: bool) -> None:
    """Count how often each rule was served, blocked and broken.

    Replays the guards, suggested ones too, over git history and this repo's Claude Code and Codex
    transcripts. It writes nothing.
    """
    from recall_cli.views import audit as view
    from recall_workflows.audit import report

    first_day = None if since is None else report.first_day(since)
    here = repo.require()
    with progress.Bar("replaying the guards") as bar:
        result = report.audit(here, first_day, guard_suggest.suggested_claims(here), bar.show)
    output.warn_of(result.findings, here.top)
    output.warn(*result.notes)
    if as_json:
        for row in result.rows:
            output.record(view.fields(row, here.top))
    else:
        view.show(result)
