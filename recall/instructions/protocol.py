"""The dialect in which a client talks to its hooks. It is part of the agent's record.

The defaults are Claude Code's, which most clients copy. Where a field names keys of an event, it
may list several, parted by spaces, of which the first that is present counts. `a.b` is `b` in `a`.
"""

from __future__ import annotations

from recall.record import Record

START, PROMPT, TOOL, AFTER_TOOL, STOP = "start", "prompt", "tool", "after-tool", "stop"
"""What an event means to us."""
MODEL = "model"
"""Before each call of the model, in a client that takes context at no other time."""
SHELL, EDIT, PATCH, READ = "shell", "edit", "patch", "read"
"""What a tool does."""

CONTEXT_CAP = 9_800
"""Claude Code cuts context at 10,000 characters and Codex at as many bytes. Our JSON fits too."""

_NESTED = '{"hookSpecificOutput": {"hookEventName": %(event)s, '
NESTED_CONTEXT = _NESTED + '"additionalContext": %(text)s}}'
NESTED_DECISION = (
    _NESTED + '"permissionDecision": %(level)s, "permissionDecisionReason": %(text)s}}'
)


class Tool(Record):
    """`subject` is the key of its command line, its patch or its path."""

    kind: str
    subject: str
    folder: str = "workdir"
    """Where a command starts."""
    whole: str = "content"
    """A file's whole new text. Without it, `new` takes the place of `old`."""
    old: str = "old_string"
    new: str = "new_string"
    parts: str = "edits"
    """A list of such replacements."""
    partly: str = "offset limit"
    """Keys with which it reads only some of a file."""
    many: bool = False
    """Whether a list under `subject` is several lines or files, and not one command's words."""
    success: str = ""
    """How the result of a command that passed ends, where only its text tells."""
    powershell: bool = False
    background: bool = False
    """Whether its command is always still running when the tool returns."""
    loads: bool = False
    """Whether the client then loads the instruction files of that path by itself."""


class Guest(Record):
    """Another client that runs this one's hooks. Its events have one of the keys in `mark`."""

    agent: str
    mark: str
    unless_set: str = ""
    """A variable that rules it out, where the host could come to send such a key too."""


class Protocol(Record):
    """An answer is JSON with places for `event`, `level` and `text`; empty if there is none."""

    events: dict[str, tuple[str, str]]
    """By name, what it means, and the tools for which we register it; empty for all."""
    tools: dict[str, Tool]
    event_by_key: tuple[tuple[str, str], ...] = ()
    """For an event that comes without its name: a key that only it has, and that name."""
    guests: tuple[Guest, ...] = ()
    session: str = "session_id"
    subagent: str = "agent_id"
    subagent_type: str = "agent_type"
    folder: str = "cwd"
    tool_name: str = "tool_name"
    tool_input: str = "tool_input"
    tool_result: str = "tool_response"
    result_is_json: bool = False
    """Whether that is an object written as a string."""
    sent_back: str = "stop_hook_active"
    """Set at the end of a turn that a hook has already made longer."""
    cut_short: tuple[str, ...] = ()
    """Each `status` of a turn that the user stopped, or that failed."""
    prompt_after: str = ""
    """The tag that closes our own text, where the client puts that before the user's prompt."""

    drops_at_sign: bool = False
    """Whether its file tools take `@a/b`, as a user mentions a file, for `a/b`."""
    forgets_start: bool = False
    """Whether the start-up text is no part of the history that a conversation resumes with."""
    may_skip_prompt: bool = False
    """Whether a first turn can begin with no event but the start."""
    shell_setup: str = ""
    """The key of a file that its shells will run, in which we can mark them as an agent's."""

    context: str = NESTED_CONTEXT
    context_on: tuple[str, ...] = (START, PROMPT, TOOL, AFTER_TOOL)
    """The events with which it takes context."""
    decision: str = NESTED_DECISION
    can_ask: bool = False
    """Whether a hook can put a tool call to its user. Headless Gemini would wait for ever."""
    go_on: str = '{"decision": "block", "reason": %(text)s}'
    """It keeps the agent from ending its turn."""

    cap: int = CONTEXT_CAP
    """The most that one answer may cost."""
    counts_bytes: bool = False
    expands_mentions: bool = False
    """Whether `@x` in start-up context sends a file."""
    reads_files_after_start: bool = False
    """Whether it loads its instruction files once a new conversation's start-up hooks end."""
    bare_subagents: tuple[str, ...] = ()
    """The kinds of subagent that start with no instruction file."""
    full_subagents: tuple[str, ...] = ()
    """Or, where most kinds do, the others."""

    def matchers(self) -> dict[str, str]:
        return {name: tools for name, (_, tools) in self.events.items()}

    def has(self, kind: str) -> bool:
        return any(meaning == kind for meaning, _ in self.events.values())

    def is_bare(self, kind: str) -> bool:
        full = self.full_subagents
        return kind in self.bare_subagents or bool(kind and full and kind not in full)

    def cost(self, line: str) -> int:
        """What some text takes of the cap, with its escapes and one more line end."""
        size = len(line)
        if not line.isascii():
            size = len(line.encode()) if self.counts_bytes else len(line.encode("utf-16-le")) // 2
        size += line.count('"') + line.count("\\") + line.count("\n") + 5 * line.count("\t")
        return size + 2 + (2 * line.count("@") if self.expands_mentions else 0)


def usual_events(
    before: str, after: str, *, subagents: bool = False, stop: bool = True
) -> dict[str, tuple[str, str]]:
    """The events by Claude Code's names, for the tools that we see `before` and `after`."""
    return {
        "SessionStart": (START, ""),
        "UserPromptSubmit": (PROMPT, ""),
        "PreToolUse": (TOOL, before),
        **({"SubagentStart": (START, "")} if subagents else {}),
        "PostToolUse": (AFTER_TOOL, after),
        **({"Stop": (STOP, "")} if stop else {}),
    }


FOR_SCRIPTS = Protocol(
    {},
    {},
    context='{"context": %(text)s}',
    decision='{"refusal": %(text)s}',
    go_on='{"reason": %(text)s}',
    forgets_start=True,
)
"""What our own plugins take. They send Claude Code's events, with their client's tools."""
