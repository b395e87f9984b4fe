"""`recall lint`."""

import click

from recall.errors import FOUND_SOMETHING
from recall.git import repo as repos
from recall_cli import options, output, progress
from recall_cli.views import claims_view


@click.command("lint", epilog="Example: recall lint --fix")
@click.option("--fix", is_flag=True, help="Mend id collisions, and conflicts with a clear winner.")
@options.as_json
def command(fix: bool, as_json: bool) -> int:
    """Report broken, conflicting and outdated claims and instructions."""
    from recall_workflows import lint

    repo = repos.find()
    top = claims_view.top_of(repo)
    for message in lint.fix(repo) if fix else ():
        (output.note if as_json else output.say)(message)
    with progress.Clock("linting"):
        count, findings = lint.findings(repo)
    output.report(findings, top, as_json=as_json)
    errors = sum(finding.error for finding in findings)
    output.warn(f"claims: {count}, errors: {errors}, warnings: {len(findings) - errors}")
    return FOUND_SOMETHING if errors else 0
