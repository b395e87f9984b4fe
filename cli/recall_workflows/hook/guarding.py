"""Judging a tool call before it runs."""

from __future__ import annotations

import os

from recall.git import repo as repos
from recall.git.repo import Repo
from recall.guard import judge
from recall.index import claim_rows
from recall.index.claims_db import ClaimsDb
from recall.vault.claim import PROJECT, Claim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from recall.guard.commands import ShellCommand
    from recall.guard.edits import FileEdit
    from recall_workflows.hook.session import Session
    from recall_workflows.hook.tool_call import ToolCall

_LONGEST_QUOTE = 2000
_MOST_REPOS = 8


def refusal(session: Session, call: ToolCall, warn: Callable[[str], None]) -> str:
    """Why the tool must not run, for the model to read; nothing if it may."""
    commands, edits = call.commands, call.edits
    if not commands and not edits:
        return ""
    for repo, claims, own in _guards(session, commands, edits):
        checker = judge.Judge(repo.top if repo else None)
        breach = checker.breach(claims, own, edits)
        for claim, cause in checker.skipped.items():
            warn(f"a guard of {claim.id} was skipped: {cause}")
        if breach:
            from recall import usage

            usage.record(
                "guard", repo.top if repo else None, [(breach.claim.scope, breach.claim.id)]
            )
            return _explained(breach, _quote(breach.claim))
    return ""


def _guards(
    session: Session, commands: list[ShellCommand], edits: list[FileEdit]
) -> Iterator[tuple[Repo | None, list[Claim], list[ShellCommand]]]:
    """The guards of each repo that the call touches, with the commands that run there.

    The user's own come first and are loaded apart, so that nothing in a repo can hold them up.
    """
    home, folder = session.repo, session.folder
    folders = {*(c.folder for c in commands), *(os.path.dirname(edit.path) for edit in edits)}
    owners = {place: home if place == folder else _repo_of(place) for place in folders}
    touched = list(dict.fromkeys([home, *filter(None, owners.values())]))[:_MOST_REPOS]
    for personal in (True, False):
        for repo in touched:
            chosen = [one for one in session.layers(repo) if (one.name != PROJECT) == personal]
            with ClaimsDb(repo) as other:
                db = session.db if repo == home else other
                claims = judge.guarding(claim_rows.select_for_guards(db, chosen))
            # A command in no repo at all still answers to the one that the agent works in.
            yield repo, claims, [c for c in commands if (owners[c.folder] or home) == repo]


def _repo_of(place: str) -> Repo | None:
    """The repo that holds `place`, or would once it exists."""
    while not os.path.isdir(place) and (parent := os.path.dirname(place)) != place:
        place = parent
    return repos.find(place)


def _quote(claim: Claim) -> str:
    from recall import credentials
    from recall_compiler.core import render

    statement, why = claim.statement[:_LONGEST_QUOTE], claim.why[:_LONGEST_QUOTE]
    if credentials.kind_in(f"{statement}\n{why}"):
        return f"Its text is in {claim.path}."
    line = render.forms(claim._replace(statement=statement, title="", why=""))[0]
    return f'The rule: "{line.removeprefix("- ")}"' + (f" Why: {why}" if why else "")


def _explained(breach: judge.Breach, quote: str) -> str:
    claim = breach.claim
    return (
        f"Blocked by recall: the {claim.layer} rule {claim.id} forbids {breach.action}.\n{quote}\n"
        "Do it in a way that keeps the rule, or ask the user. Do not work around the guard."
    )
