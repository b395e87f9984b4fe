"""`recall import`."""

import sys

import click

from recall.git import repo as repos
from recall.vault.claim import PROJECT
from recall_cli import options, output, progress
from recall_cli.views import claims_view


@click.command("import", epilog="Example: recall import --dry-run CLAUDE.md .cursor/rules")
@click.argument("named", metavar="[PATH]...", nargs=-1)
@click.option(
    "--move", is_flag=True, help="Put the adopted lines in their file's block, after a backup."
)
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
    and Copilot rules, and its Total Recall vault. FILE:LINE takes one rule. On a terminal you can
    choose by file, section or line. A claim follows its line, unless you --move it.
    """
    from recall_cli.views import import_choice, import_view
    from recall_workflows.adopt import adopt
    from recall_workflows.claims import undo

    repo, layer_name = repos.find(), options.layer_name(personal, private) or PROJECT
    top = claims_view.top_of(repo)
    request = adopt.ImportRequest(repo, named, layer_name, move)
    while True:
        with progress.Clock("reading the rules"):
            plan = adopt.plan(request)
        if not as_json:
            import_view.print_plan(plan)
        output.warn_of(plan.findings, top)
        if dry_run or yes or not (plan.changes_something and sys.stdin and sys.stdin.isatty()):
            break
        output.note(import_view.summary(plan, done=False))
        answer = import_choice.ask("Go ahead?", "choose", default="n")
        if answer == "y":
            break
        if answer == "n" or not (chosen := import_choice.choose(plan)):
            output.note("nothing was changed")
            return
        request = request._replace(chosen=chosen)
    with progress.Clock("importing"), undo.recorded(repo, "import"):
        done = adopt.ImportResult(plan, {}, []) if dry_run else adopt.apply(plan)
    if as_json:
        for record in import_view.records(done.plan, done.backups, written=not dry_run):
            output.record(record)
    elif dry_run:
        output.say(import_view.summary(plan, done=False))
    else:
        import_view.print_done(done)
    output.warn_of(done.warnings, top)
