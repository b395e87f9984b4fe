"""`recall install`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from recall import paths
from recall.git import repo
from recall_cli import options, output

if TYPE_CHECKING:
    from collections.abc import Mapping

    from recall.errors import RecallError
    from recall_workflows.install.report import Step

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and stop.")

_PARTS = {
    "rules": "global rules",
    "hooks": "hooks",
    "mcp": "MCP server",
    "skill": "skill",
    "target": "compile target",
}


@click.command("install", epilog="Example: recall install claude codex --dry-run")
@click.argument("names", metavar="[AGENT]...", nargs=-1)
@dry_run_option
@options.as_json
def command(names: tuple[str, ...], dry_run: bool, as_json: bool) -> int:
    """Connect your agents: global rules, hooks, skills and MCP.

    Without an AGENT, such as claude, codex or gemini, it connects each one that you have. `git`
    names this repo's pre-commit hook. An AGENT that you name also joins this repo's `targets`.

    Every other setting stays, and each edited file is backed up. Where recall may not edit a file,
    it prints what to add.
    """
    from recall_workflows.install import install
    from recall_workflows.install.agent_files import NEEDS_EXTRA

    here = repo.find()
    top = here.top if here else None
    outcome = install.install(here, names, dry_run=dry_run)
    for step in outcome.steps:
        if as_json:
            record(step, top, dry_run)
        elif step.reason != NEEDS_EXTRA:
            _say(step, paths.shown(step.path, top), dry_run)
    if not as_json and (unserved := [s.agent for s in outcome.steps if s.reason == NEEDS_EXTRA]):
        output.say(f"{', '.join(unserved)}: ", ("yellow", "optional"), f": {NEEDS_EXTRA}")
    output.warn_of(outcome.warnings, top)
    if outcome.faults:
        return say_faults(outcome.faults)
    if not (outcome.steps or as_json) and names:
        output.say("nothing to change")
    if not names and all(step.agent == install.GIT for step in outcome.steps):
        output.warn("found no agent; to connect one anyway, name it: recall install claude")
    return 0


def say_faults(faults: Mapping[str, RecallError]) -> int:
    """Name what was left as it was, and return the exit code."""
    for message in dict.fromkeys(map(str, faults.values())):
        output.fail(message)
    output.warn(f"nothing was changed for {', '.join(faults)}")
    return next(iter(faults.values())).exit_code


def record(step: Step, top: str | None, dry_run: bool) -> None:
    output.record({**step._asdict(), "path": paths.shown(step.path, top), "dry_run": dry_run})


def parts_of(step: Step) -> str:
    return " and ".join(_PARTS[part] for part in step.parts if part in _PARTS)


def say_left_alone(step: Step, path: str) -> None:
    output.say(f"{step.agent}: ", ("yellow", f"left {path} alone"), f": {step.reason}")
    if step.line:
        in_script = "To have every commit checked, add this line before its first command:"
        output.say("Merge this into it by hand:" if parts_of(step) else in_script)
        output.say(*(f"  {line}" for line in step.line.splitlines(keepends=True)))


def _say(step: Step, path: str, dry_run: bool) -> None:
    from recall_workflows.install import report

    what = f"{parts_of(step)} ".lstrip()
    if step.action == report.MANUAL:
        say_left_alone(step, path)
    elif step.action == report.TODO:
        output.say(f"{step.agent}: ", ("yellow", "you must still act"), f": {step.reason}")
    elif step.parts == (report.PROJECT_RULES,):
        done = f"would {step.action}" if dry_run else f"{step.action}d"
        output.say(f"{step.agent}: {done} {path}, for the project's rules")
    elif step.action == report.UNCHANGED and step.parts == ("rules",):
        output.say(f"{step.agent}: global rules go to {path}")
    elif step.action == report.UNCHANGED:
        output.say(f"{step.agent}: {what}already installed in {path}")
    else:
        output.say(f"{step.agent}: {'would install' if dry_run else 'installed'} {what}in {path}")
