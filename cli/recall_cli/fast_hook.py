"""`recall hook` without click: an agent's event in, context or a refusal out.

It always exits 0. To a client any other code is a verdict, and no fault of ours may be one.
"""

import sys

from recall import limits
from recall.errors import RecallError, UsageError
from recall_cli import output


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
    client = hook_protocol.PROTOCOLS[agent]
    session = event.text("session_id")
    if event.kind == hook_protocol.TOOL:
        from recall_workflows.hook import guarding

        if reason := guarding.refusal(event, output.warn):
            _send(client.denial(event, output.safe(reason)))
    elif event.kind == hook_protocol.PROMPT:
        from recall_workflows.hook import context

        if text := context.for_prompt(agent, event.folder, session, event.prompt()):
            _send(client.context(event, output.safe(text)))
    elif event.kind == hook_protocol.START:
        from recall_workflows.hook import context

        source = event.text("source")
        # The text makes up for what the client's files lack at the time that it reads them.
        first = client.reads_files_after_start and source == "startup"
        try:
            if first:
                context.refresh_user_level(event.folder)
        finally:
            if text := context.begin(agent, event.folder, session, resumed=source == "resume"):
                _send(client.context(event, output.safe(text)))
        if not first:
            context.refresh_user_level(event.folder)


def _send(answer: str) -> None:
    sys.stdout.buffer.write(answer.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()
