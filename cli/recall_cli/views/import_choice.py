"""Choosing on a terminal what to import: by file, then by section, then by line."""

import sys
from itertools import groupby

import click

from recall.adopt.candidates import SourceLine
from recall_cli import output
from recall_workflows.adopt.adopt import ImportPlan

_Row = tuple[SourceLine, str]
"""A place, and the statement that it gives."""


def ask(question: str, finer: str = "", *, default: str = "y") -> str:
    """`y`, `n`, or the first letter of `finer`."""
    sys.stdout.flush()
    words = ["yes", "no", *([finer] if finer else [])]
    keys = "/".join(word[0].upper() if word[0] == default else word[0] for word in words)
    hint = f"{keys}, {finer[0]} to {finer}" if finer else keys
    while True:
        said = click.prompt(f"{question} [{hint}]", default, show_default=False, err=True)
        if word := next((w for w in words if w.startswith(said.strip().lower() or default)), None):
            return word[0]


def choose(plan: ImportPlan) -> frozenset[tuple[str, int]]:
    """The name and line of each rule that the user wants."""
    files: dict[str, list[_Row]] = {}
    for candidate in plan.inputs.candidates:
        for place in candidate.places:
            files.setdefault(place.name, []).append((place, candidate.claim.statement))
    chosen: list[_Row] = []
    for name, rows in files.items():
        answer = ask(f"{name}: {output.counted(len(rows), 'rule')}?", "choose" if rows[1:] else "")
        if answer != "n":
            chosen += rows if answer == "y" else _by_section(rows)
    return frozenset((place.name, place.line) for place, _ in chosen)


def _by_section(rows: list[_Row]) -> list[_Row]:
    in_order = sorted(rows, key=lambda row: row[0].line)
    chosen = []
    for headings, group in groupby(in_order, key=lambda row: row[0].rule and row[0].rule.headings):
        section = list(group)
        name = headings[-1] if headings else "(no heading)"
        output.note(f"  {name}")
        answer = ask(f"  {output.counted(len(section), 'rule')}?", "choose" if section[1:] else "")
        for place, statement in section:
            if answer == "c":
                output.note(f"    {place.line}: {statement}")
            if answer == "y" or (answer == "c" and ask("    Take it?") == "y"):
                chosen.append((place, statement))
    return chosen
