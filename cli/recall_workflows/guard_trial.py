"""`guard test`: judge a command or an edit as the tool hook would. Nothing is run or recorded."""

import os
from typing import NamedTuple

from recall.git.repo import Repo
from recall.guard import commands, edits, judge
from recall.guard.judge import Breach
from recall.index import claim_rows
from recall.vault.claim import GUARD_LEVELS, WARN, Claim


class Trial(NamedTuple):
    """`breaches` has each broken rule, the strictest first. `skipped` has unusable guards."""

    breaches: list[Breach]
    skipped: dict[Claim, str]

    @property
    def is_held_up(self) -> bool:
        return any(breach.claim.level != WARN for breach in self.breaches)


def of_command(repo: Repo | None, line: str) -> Trial:
    run = commands.run_by(line, os.getcwd())
    return _judged(repo, run, [edit for command in run for edit in edits.by_command(command)])


def of_edit(repo: Repo | None, path: str, text: str) -> Trial:
    """All of `text` counts as new."""
    return _judged(repo, [], [edits.FileEdit(os.path.abspath(os.path.expanduser(path)), text)])


def _judged(
    repo: Repo | None, run: list[commands.ShellCommand], changes: list[edits.FileEdit]
) -> Trial:
    claims = judge.guarding(claim_rows.load(repo).claims)
    checker = judge.Judge(repo.top if repo else None)
    left, found = sorted(claims, key=lambda claim: GUARD_LEVELS.index(claim.level)), []
    while breach := checker.breach(left, run, changes):
        found.append(breach)
        left = left[left.index(breach.claim) + 1 :]
    return Trial(found, checker.skipped)
