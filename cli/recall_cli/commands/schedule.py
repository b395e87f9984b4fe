"""`recall schedule`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from recall import paths, stamps
from recall.errors import FOUND_SOMETHING
from recall_cli import options, output
from recall_cli.commands.install import dry_run_option

if TYPE_CHECKING:
    from recall_adapters.schedulers.job import JobEdit

_scheduler = click.option(
    "--scheduler",
    type=click.Choice(["launchd", "systemd", "cron"]),
    help="Use this one, whichever the system has.",
)
_FAULTS = {
    "inactive": "installed, but not started; run `recall schedule install`",
    "broken": "its program is gone; run `recall upgrade`",
    "overdue": "it has missed runs; if the machine was awake, see that the scheduler is running",
}


@click.group("schedule", invoke_without_command=True, epilog="Example: recall schedule install")
@click.pass_context
def command(context: click.Context) -> int | None:
    """Run harvest every 15 minutes and the cycle hourly.

    It uses launchd, systemd's user timers or cron. Without a command, it shows the status.
    """
    return None if context.invoked_subcommand else int(context.invoke(status))


@command.command(epilog="Example: recall schedule install --dry-run")
@click.option("--daemon", is_flag=True, help="Also keep `recall daemon` running, as a service.")
@_scheduler
@dry_run_option
@options.as_json
def install(daemon: bool, scheduler: str | None, dry_run: bool, as_json: bool) -> None:
    """Install the jobs, or bring them up to date.

    The cycle is left out where `roles.cycle` names another machine.
    """
    from recall_workflows.install import schedule

    edits, warnings = schedule.install(scheduler, daemon=daemon, dry_run=dry_run)
    _report(edits, dry_run, as_json)
    for warning in warnings:
        output.warn(warning)


@command.command(epilog="Example: recall schedule remove")
@_scheduler
@dry_run_option
@options.as_json
def remove(scheduler: str | None, dry_run: bool, as_json: bool) -> None:
    """Stop and remove recall's jobs. Their logs stay."""
    from recall_workflows.install import schedule

    edits = schedule.remove(scheduler, dry_run=dry_run)
    _report(edits, dry_run, as_json)
    if not edits:
        output.warn("no job is installed")


@command.command(epilog="Example: recall schedule status --json")
@options.as_json
def status(as_json: bool) -> int:
    """Show each job and its last run. Exits 1 if one is not running."""
    from recall import locations, machine
    from recall_workflows.install import schedule

    jobs = schedule.status()
    if not as_json:
        output.say(f"machine: {machine.name()}; scheduler: {jobs[0].scheduler or 'none found'}")
    for job in jobs:
        last = datetime.fromtimestamp(job.last_run, UTC) if job.last_run else None
        log = paths.shown(job.log)
        if as_json:
            shown = {"log": log, "last_run": last and stamps.utc(last.timestamp())}
            output.record({**job._asdict(), **shown, "machine": machine.name()})
        elif job.state == schedule.MISSING:
            output.say(f"{job.job}: not installed")
        elif job.state == schedule.ELSEWHERE:
            output.say(f"{job.job}: runs on {machine.cycle_runner()}")
        else:
            usual = f"every {job.minutes} minutes" if job.minutes else "a service"
            about = _FAULTS.get(job.state, usual)
            if (job.job, job.scheduler, job.state) == ("daemon", "cron", schedule.INACTIVE):
                about = "cron starts it only at boot; run `recall daemon`"
            output.say(f"{job.job}: {job.state}, {about}")
            if last:
                output.say(f"  {last.astimezone():%Y-%m-%d %H:%M} in {log}: {job.last_said}")
    for doubt in machine.doubts(locations.personal_vault()):
        output.warn(doubt)
    return FOUND_SOMETHING if any(job.state in _FAULTS for job in jobs) else 0


def _report(edits: list[JobEdit], dry_run: bool, as_json: bool) -> None:
    from recall_workflows.install.report import UNCHANGED, action

    for job, change in edits:
        done, place = action(change.old, change.new), paths.shown(change.path)
        text = change.new.decode() if change.new else None
        if as_json:
            fields = {"job": job, "action": done, "path": place, "text": text}
            output.record({**fields, "dry_run": dry_run})
        elif done == UNCHANGED:
            output.say(f"{job}: already installed in {place}")
        else:
            what = f"its line in the {place}" if place == "crontab" else place
            output.say(f"{job}: {f'would {done}' if dry_run else f'{done}d'} {what}")
            if dry_run and text:
                output.say(*(f"  {line}" for line in text.rstrip().splitlines(keepends=True)))
