"""`recall upgrade`."""

import click

from recall import __version__, paths
from recall.git import repo
from recall_cli import options, output
from recall_cli.commands.install import dry_run_option, parts_of, record


@click.command("upgrade", epilog="Example: recall upgrade --dry-run")
@dry_run_option
@click.option("--force", is_flag=True, help="Replace edited files too, after a backup.")
@options.as_json
def command(dry_run: bool, force: bool, as_json: bool) -> int:
    """Refresh the vault's own files, skills, hooks and jobs.

    Run it after you install a new release, or move recall. It installs nothing, and changes no
    claim and no config. A file that you edited is kept.
    """
    from recall_workflows.install import report, upgrade

    here = repo.find()
    top = here.top if here else None
    outcome = upgrade.upgrade(here, dry_run=dry_run, force=force)
    for step in outcome.steps:
        path = paths.shown(step.path, top)
        if as_json:
            record(step, top, dry_run)
        elif step.action == report.MANUAL:
            output.say(("yellow", f"kept {path}"), f": {step.reason}")
        elif step.action == report.TODO:
            output.say(f"{step.agent}: ", ("yellow", "you must still act"), f": {step.reason}")
        else:
            done = f"would {step.action}" if dry_run else f"{step.action}d"
            output.say(f"{done} {path} ({step.reason or parts_of(step) or step.parts[0]})")
    for message in (*outcome.warnings, *map(str, outcome.errors)):
        output.warn(message)
    if not outcome.steps and not outcome.errors:
        output.warn(f"nothing to change for release {__version__}")
    return outcome.errors[0].exit_code if outcome.errors else 0
