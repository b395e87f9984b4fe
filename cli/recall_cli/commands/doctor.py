"""`recall doctor`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import click

from recall import paths
from recall.errors import FOUND_SOMETHING
from recall.git import repo
from recall_cli import options, output, progress
from recall_cli.views import reach_view

if TYPE_CHECKING:
    from recall.finding import Finding
    from recall_workflows.install.doctor import Report

_RULE_STATES = {
    "once": "arriving once",
    "scoped": "loaded with the files that they apply to",
    "elsewhere": "in another folder's block",
    "counted": "only counted, for the budget",
    "overridden": "overridden here",
    "missing": "missing",
    "doubled": "doubled",
    "stale": "retired but still sent",
}
_FILE_STYLES = {"loaded": "", "on-demand": "", "cut": "yellow", "dropped": "yellow"}
_WHY_LIKELY = {
    "unsupported": "it has no hooks for recall",
    "missing": "its hooks are not installed",
    "broken": "its hooks are broken",
    "inactive": "its hooks do not run",
}


@click.command("doctor", epilog="Example: recall doctor codex")
@click.argument("names", metavar="[AGENT]...", nargs=-1)
@options.as_json
def command(names: tuple[str, ...], as_json: bool) -> int:
    """Show what each agent receives here, and what it misses.

    It needs no set-up and writes nothing. Exits 1 if a rule is missing, doubled or stale.
    """
    from recall_workflows.install import doctor

    here = repo.find()
    top = here.top if here else None
    with progress.Clock("examining"):
        reports, faults = doctor.examine(here, names)
    if not as_json:
        reach_view.print_summary(reports)
    for report in reports:
        if as_json:
            _print_records(report, top)
        elif report.examined:
            _print_text(report, top)
    if as_json:
        _print_findings(None, faults, top)
    else:
        if others := [report.agent.title for report in reports if not report.examined]:
            output.say(f"Not examined, and delivery only likely: {', '.join(others)}.", hang=2)
        output.report(faults, top)
    findings = [*faults, *(finding for report in reports for finding in report.findings)]
    return FOUND_SOMETHING if any(finding.error for finding in findings) else 0


def _print_text(report: Report, top: str | None) -> None:
    reason = _WHY_LIKELY.get(report.setup.hooks)
    delivery = ("yellow", f"only likely, as {reason}") if reason else ("green", "enforced by hooks")
    absent = "" if report.present else " (not found on this machine)"
    output.say(("bold", report.agent.title), f"{absent}: delivery is ", delivery)
    for file in report.files:
        row = f"  {file.state:<12} {file.size:>9,} bytes  {paths.shown(file.path, top)}"
        output.say((_FILE_STYLES.get(file.state, "dim"), row))
    if not report.files:
        output.say("  loads no instruction file from here")
    counts = Counter(rule.state for rule in report.rules)
    said = [f"{counts[state]:,} {words}" for state, words in _RULE_STATES.items() if counts[state]]
    hooked = sum("hook" in rule.through for rule in report.rules)
    condensed = sum(rule.condensed for rule in report.rules)
    notes = [f"{n:,} {words}" for n, words in ((hooked, "by hook"), (condensed, "condensed")) if n]
    output.say(f"  rules: {', '.join(said) or 'none'}", f" ({', '.join(notes)})" if notes else "")
    if not report.present and report.agent.hooks:
        output.say(f"  to connect it, run `recall install {report.agent.name}`")
    for finding in report.findings:
        level = ("red", "error") if finding.error else ("yellow", "warning")
        place = paths.shown(finding.path, top) + (
            f":{finding.line}: " if finding.line > 1 else ": "
        )
        output.say("  ", level, ": ", "" if finding.code[:5] == "rule-" else place, finding.message)
    output.say()


def _print_records(report: Report, top: str | None) -> None:
    name, setup = report.agent.name, report.setup
    parts = {"hooks": setup.hooks, "mcp": setup.mcp, "skills": setup.skills}
    state = {"present": report.present, "delivery": report.delivery}
    output.record({"kind": "agent", "agent": name, **state, **parts, **reach_view.fields(report)})
    for file in report.files:
        fields = {"path": paths.shown(file.path, top), "bytes": file.size, "state": file.state}
        output.record({"kind": "file", "agent": name, **fields})
    for rule in report.rules if report.examined else ():
        claim = {"id": rule.claim.id, "layer": rule.claim.layer, "state": rule.state}
        through = [paths.shown(path, top) for path in rule.through]
        output.record(
            {
                "kind": "rule",
                "agent": name,
                **claim,
                "through": through,
                "condensed": rule.condensed,
            }
        )
    _print_findings(name, report.findings, top)


def _print_findings(agent: str | None, findings: list[Finding], top: str | None) -> None:
    for finding in findings:
        output.record({"kind": "finding", "agent": agent, **output.finding_fields(finding, top)})
