"""`recall check`."""

import click

from recall.errors import FOUND_SOMETHING
from recall.git import repo
from recall_cli import options, output, progress


@click.command("check", epilog="Example: recall check --staged")
@click.option("--staged", is_flag=True, help="Judge what is staged in git, not the files on disk.")
@click.option(
    "--hook", is_flag=True, help="For a git hook: on errors exit 65, which no crash does."
)
@click.option("--base", metavar="REF", help="Also hold all commits since REF to the guards.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="With github, annotate the lines in GitHub Actions.",
)
@options.as_json
def command(staged: bool, hook: bool, base: str | None, style: str, as_json: bool) -> int:
    """Fail on invalid or conflicting claims, stale blocks and secrets.

    Reads the project's claims and instruction files, and writes nothing. Exits 1 on any error;
    warnings never fail it.
    """
    from recall_workflows.check import check

    options.one_of(staged=staged, base=base is not None)
    options.one_of(json=as_json, format=style != "text")
    here = repo.require()
    with progress.Clock("checking the rules"):
        findings = check(here, staged=staged)
        if base is not None:
            from recall_workflows import check_branch

            findings = sorted({*findings, *check_branch.findings(here, base)})
    if style == "github":
        from recall_cli.views import github

        github.annotate(findings, here.top)
    else:
        output.report(findings, here.top, as_json=as_json)
    if not any(finding.error for finding in findings):
        if not (hook or staged or as_json):
            output.hint("no errors")
        return 0
    if staged and not as_json:
        output.say(
            "recall checked the staged copies: correct the lines above, then `git add` the files"
        )
    if hook:
        from recall_adapters.githook import STOP

        return STOP
    return FOUND_SOMETHING
