"""Score the guards that rules suggest, against calls that each should stop and allow.

Example: python -m eval.bench.guards --data guards.jsonl

Each record has a rule's `text`, its `kind`, and the calls to `stop` and to `allow`. A call is a
`command`, or a `path` and the `text` written to it. Calls are only judged; none is run.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from recall.guard import commands, edits, judge, shell_edits
from recall.guard.suggest import suggest
from recall.vault.claim import COMMIT, PUSH, WARN, Claim

RIGHT_SHARE, STOPPED_SHARE = 0.6, 0.03

_OCCASIONS = {COMMIT: ("git commit",), PUSH: ("git push", "gh pr create")}

Row = dict[str, Any]


class Score(NamedTuple):
    """`right` and `rules` count by kind. `missed` are the rules that are not right."""

    right: Counter[str]
    rules: Counter[str]
    stopped: int
    allowed: int
    guarded_traps: int
    missed: list[str]

    @property
    def meets_targets(self) -> bool:
        enough = self.right.total() >= RIGHT_SHARE * self.rules.total()
        return enough and self.stopped <= STOPPED_SHARE * self.allowed


def measure(data: Path) -> Score:
    right: Counter[str] = Counter()
    rules: Counter[str] = Counter()
    stopped = allowed = traps = 0
    missed = []
    for line in data.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        found = suggest(row["text"])
        claim = Claim("rule", row["text"])._replace(**(found.stated if found else {}))
        with tempfile.TemporaryDirectory(prefix="recall-bench-") as folder:
            top = Path(folder).resolve()
            _create_files(row, top)
            wrong = sum(_stops(claim, call, str(top)) for call in row["allow"])
            caught = all(_stops(claim, call, str(top)) for call in row.get("stop", ()))
        stopped, allowed = stopped + wrong, allowed + len(row["allow"])
        if row["kind"] == "none":
            traps += claim.guarded
            continue
        rules[row["kind"]] += 1
        if caught and not wrong and _is_met_by(claim, row.get("needs", "")):
            right[row["kind"]] += 1
        else:
            missed.append(row["text"])
    return Score(right, rules, stopped, allowed, traps, missed)


def _create_files(row: Row, top: Path) -> None:
    """An edit in place counts only where its file exists."""
    for call in (*row.get("stop", ()), *row["allow"]):
        if "path" in call and (path := (top / call["path"]).resolve()).is_relative_to(top):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()


def _stops(claim: Claim, call: Row, top: str) -> bool:
    """Whether the call is refused or put to the user, after an edit and with nothing yet run."""
    run = commands.run_by(call.get("command", ""), top)
    changes = [edit for command in run for edit in shell_edits.by_command(command)]
    if "path" in call:
        changes.append(edits.FileEdit(str(Path(top, call["path"])), call.get("text", ""), None))
    waiting = _OCCASIONS.get(claim.occasion, ()) if claim.require_commands else ()
    is_early = any(commands.forbidden(pattern, run) for pattern in waiting)
    return claim.level != WARN and bool(is_early or judge.Judge(top).breach([claim], run, changes))


def _is_met_by(claim: Claim, needed: str) -> bool:
    run = commands.run_by(needed, "/")
    met = all(commands.forbidden(pattern, run) for pattern in claim.require_commands)
    return met and bool(claim.require_commands) == bool(needed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m eval.bench.guards", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FILE")
    parser.add_argument("--missed", action="store_true", help="list the rules that are not right")
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"{options.data} is not a file; give one with a JSON record on each line")
    score = measure(options.data)
    for kind, count in sorted(score.rules.items()):
        print(f"{kind:10}{score.right[kind]:3} of {count}")
    print(f"{'right':10}{score.right.total():3} of {score.rules.total()}")
    print(f"Calls to allow that were stopped: {score.stopped} of {score.allowed}")
    print(f"Traps that got a guard: {score.guarded_traps}")
    for text in score.missed if options.missed else ():
        print(f"missed: {text}")
    return int(not score.meets_targets)


if __name__ == "__main__":
    sys.exit(main())
