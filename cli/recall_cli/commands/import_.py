"""`recall import`."""

import sys

import click

from recall.git import repo as repos
from recall.vault.claim import PROJECT
from recall_cli import options, output, progress
from recall_cli.views import claims_view


@click.command("import", epilog="Example: recall import --dry-run CLAUDE.md .cursor/rules")
@click.argument("named", metavar="[PATH]...", nargs=-1)
@click.option("--move", is_flag=True, help="Take the adopted lines out, after a backup.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and write nothing.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.personal
@options.private
@options.as_json
def command(
    named: tuple[str, ...],
    move: bool,
    dry_run: bool,
    yes: bool,
    personal: bool,
    private: bool,
    as_json: bool,
) -> None:
    """Turn instruction files or a Total Recall vault into claims.

    With no PATH, it reads the repo's CLAUDE.md, AGENTS.md and GEMINI.md files, its Claude, Cursor
    and Copilot rules, and its Total Recall vault.
    """
    from recall_cli.views import import_view
    from recall_workflows.adopt import adopt

    repo, layer_name = repos.find(), options.layer_name(personal, private) or PROJECT
    top = claims_view.top_of(repo)
    with progress.Clock("reading the rules"):
        plan = adopt.plan(adopt.ImportRequest(repo, named, layer_name, move))
    if not as_json:
        import_view.print_plan(plan)
    output.warn_of(plan.findings, top)
    if not (dry_run or yes) and plan.changes_something and sys.stdin and sys.stdin.isatty():
        sys.stdout.flush()
        output.note(import_view.summary(plan, done=False))
        if not click.confirm("Go ahead?", default=False, err=True):
            output.note("nothing was changed")
            return
    with progress.Clock("importing"):
        done = adopt.ImportResult(plan, {}, []) if dry_run else adopt.apply(plan)
    if as_json:
        for record in import_view.records(done.plan, done.backups, written=not dry_run):
            output.record(record)
    elif dry_run:
        output.say(import_view.summary(plan, done=False))
    else:
        import_view.print_done(done)
    output.warn_of(done.warnings, top)
