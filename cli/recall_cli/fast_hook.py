"""`recall hook` without click: an agent's event in, context or a refusal out.

It always exits 0. To a client any other code is a verdict, and no fault of ours may be one.
"""

from __future__ import annotations

import sys

from recall import limits, usage
from recall.errors import RecallError, UsageError
from recall_cli import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from recall_adapters.hook_protocol import Event
    from recall_workflows.hook.session import Session


def main(args: list[str]) -> int:
    try:
        _answer(args)
    except Exception as error:
        known = isinstance(error, RecallError | OSError)
        cause = str(error) if known else f"{type(error).__name__}: {error}"
        try:
            output.warn(f"the hook let this through: {cause}")
        except OSError:
            pass
    return 0


def _answer(args: list[str]) -> None:
    from recall_adapters import hook_protocol

    option, _, agent = "=".join(args).partition("=")
    if option != "--agent" or agent not in hook_protocol.PROTOCOLS:
        raise UsageError(f"give --agent and one of {', '.join(hook_protocol.PROTOCOLS)}")
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("it reads an agent's event on stdin; see `recall context` for its text")
    event = hook_protocol.read(limits.read(sys.stdin.buffer, limits.HOOK_INPUT_BYTES))
    if not event.kind:
        return
    from recall_workflows.hook.session import Session

    with Session(agent, event.folder, event.session) as session:
        if event.kind == hook_protocol.START:
            _on_start(session, event)
        elif event.kind == hook_protocol.PROMPT:
            from recall_workflows.hook import context

            _send_context(session, event, context.for_prompt(session, event.prompt()))
        else:
            _on_tool(session, event, before=event.kind == hook_protocol.TOOL)


def _on_start(session: Session, event: Event) -> None:
    from recall_workflows.hook import context

    source = event.text("source")
    bare = event.text("agent_type") in session.protocol.bare_subagents
    # The text makes up for what the client's files lack at the time that it reads them.
    first = session.protocol.reads_files_after_start and source == "startup"
    try:
        if first:
            context.refresh_user_level(session)
    finally:
        _send_context(session, event, context.begin(session, resumed=source == "resume", bare=bare))
    if not first:
        context.refresh_user_level(session)


def _on_tool(session: Session, event: Event, *, before: bool) -> None:
    from recall_workflows.hook import tool_call

    call = tool_call.of(event)
    if before and (call.commands or call.edits):
        from recall_workflows.hook import guarding

        if reason := guarding.refusal(session, call, output.warn):
            _send(session.protocol.denial(event, output.safe(reason)))
            return
    if session.protocol.context_before_tool or not before:
        from recall_workflows.hook import in_place

        _send_context(session, event, in_place.for_tool(session, call, event.text("tool_name")))
        usage.record("path", session.top, session.served)


def _send_context(session: Session, event: Event, text: str) -> None:
    if text:
        _send(session.protocol.context(event, output.safe(text)))


def _send(answer: str) -> None:
    sys.stdout.buffer.write(answer.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()
