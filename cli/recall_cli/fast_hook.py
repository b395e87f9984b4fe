"""`recall hook` without click: an agent's event in, context or a refusal out.

It always exits 0. To a client any other code is a verdict, and no fault of ours may be one.
"""

from __future__ import annotations

import sys

from recall import limits, usage
from recall.errors import RecallError, UsageError
from recall.vault.claim import WARN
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
            _on_prompt(session, event)
        elif event.kind == hook_protocol.STOP:
            _on_stop(session, event)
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


def _on_prompt(session: Session, event: Event) -> None:
    from recall_workflows.hook import turn_end

    finish_note = turn_end.begin(session)  # git works while we do.
    from recall_workflows.hook import context

    _send_context(session, event, context.for_prompt(session, event.prompt()))
    if finish_note:
        finish_note()


def _on_stop(session: Session, event: Event) -> None:
    from recall_workflows.hook import turn_end

    sent_back = event.fields.get("stop_hook_active")
    if not sent_back and (reason := turn_end.objections(session, output.warn)):
        _send(session.protocol.go_on(output.safe(reason)))


def _on_tool(session: Session, event: Event, *, before: bool) -> None:
    from recall_workflows.hook import tool_call

    call, protocol, remark = tool_call.of(event), session.protocol, ""
    if call.commands or call.edits:
        from recall_workflows.hook import guarding

        if before:
            level, remark = guarding.verdict(session, call, output.warn)
            if level != WARN:
                _send(protocol.decision(event, level, output.safe(remark)))
                return
        elif call.commands and event.passed():
            guarding.note_passed(session, call)
    if before and not protocol.context_before_tool:
        session.conversation.hold(remark)
        return
    if not protocol.context_before_tool:
        remark = session.conversation.release()
    room = protocol.cap - protocol.cost(remark)
    text = tool_call.context(session, call, event.text("tool_name"), room)
    _send_context(session, event, "\n\n".join(filter(None, (remark, text))))
    usage.record("path", session.top, session.served)


def _send_context(session: Session, event: Event, text: str) -> None:
    if text:
        _send(session.protocol.context(event, output.safe(text)))


def _send(answer: str) -> None:
    sys.stdout.buffer.write(answer.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()
