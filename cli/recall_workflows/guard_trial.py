"""`guard test`: judge a command or an edit as the tool hook would. Nothing is run or recorded."""

import os
from collections.abc import Callable

from recall.guard.edits import FileEdit
from recall.vault.claim import GUARD_LEVELS, Claim
from recall_workflows.hook import guarding, tool_call
from recall_workflows.hook.session import Session
from recall_workflows.hook.tool_call import ToolCall


def of_command(line: str) -> ToolCall:
    return tool_call.of_line(line, os.getcwd())


def of_edit(path: str, text: str) -> ToolCall:
    """All of `text` counts as new."""
    return ToolCall([], [FileEdit(os.path.abspath(os.path.expanduser(path)), text)], [], [])


def broken_rules(call: ToolCall, warn: Callable[[str], None]) -> list[tuple[Claim, str]]:
    """The strictest first, each with the words that complete "the rule ..."."""
    with Session("claude", os.getcwd()) as session:
        found = [(claim, fault) for _, claim, fault in guarding.faults(session, call, warn)]
        list(guarding.lapsed(session, warn))
    return sorted(found, key=lambda entry: GUARD_LEVELS.index(entry[0].level))
