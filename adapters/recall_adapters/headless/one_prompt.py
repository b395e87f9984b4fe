"""Send one prompt to an agent or a local model, unattended.

The prompt goes on stdin, so `ps` cannot show it. The agent's permission checks stay on, and it gets
only the tools that it is granted: by default none, in an empty folder.
"""

import json
import os
from collections.abc import Callable, Collection, Mapping
from tempfile import TemporaryDirectory
from typing import NamedTuple

from recall import credentials
from recall.errors import RecallError
from recall_adapters.headless import permissions, process
from recall_adapters.settings import peek


class Failed(RecallError):
    """The program is missing, ran out of time, or gave no answer."""


class Client(NamedTuple):
    """`answer` takes the program's output. `model_flag` is empty if the model is an argument.

    `permit` takes the grants, and a folder for any file that its flags must name.
    """

    command: tuple[str, ...]
    permit: Callable[[Collection[str], str], list[str]]
    answer: Callable[[str], object]
    model_flag: str = "--model"


def _claude_answer(out: str) -> object:
    reply = json.loads(out)
    reply = reply[-1] if isinstance(reply, list) and reply else reply  # With `verbose` set.
    return None if peek.below(reply, "is_error") else peek.below(reply, "result")


def _codex_answer(out: str) -> object:
    items = (peek.below(json.loads(line), "item") for line in out.split("\n") if line[:1] == "{")
    said = [item.get("text") for item in items if peek.below(item, "type") == "agent_message"]
    return said[-1] if said else None


CLIENTS = {
    "claude": Client(
        ("claude", "-p", "--output-format", "json", "--no-session-persistence"),
        permissions.claude,
        _claude_answer,
    ),
    "codex": Client(
        ("codex", "exec", "--json", "--skip-git-repo-check", "--ephemeral"),
        permissions.codex,
        _codex_answer,
    ),
    # Headless, Gemini starts only in a trusted folder: ours is empty, or the user has listed it.
    "gemini": Client(
        ("gemini", "--output-format", "json", "--skip-trust"),
        permissions.gemini,
        lambda out: peek.below(json.loads(out), "response"),
    ),
    # Ollama has no tools, and so no flags that permit them.
    "ollama": Client(("ollama", "run", "--nowordwrap"), lambda *_: [], str, model_flag=""),
}


def run(
    name: str,
    prompt: str,
    *,
    seconds: float,
    model: str = "",
    env: Mapping[str, str] | None = None,
    grants: Collection[str] = (),
    folder: str | None = None,
    stop: Callable[[], bool] = bool,
) -> process.Ended:
    """Run the client `name`. `env`, if given, is its whole environment."""
    client = CLIENTS[name]
    chosen = [f"{client.model_flag}={model}"] if client.model_flag else ["--", model]
    with TemporaryDirectory(prefix="recall-", ignore_cleanup_errors=True) as scratch:
        command = [*client.command, *client.permit(grants, scratch), *(chosen if model else [])]
        if folder is None:
            os.mkdir(folder := os.path.join(scratch, "empty"))
        return process.run(command, prompt, folder=folder, env=env, seconds=seconds, stop=stop)


def answer_in(name: str, out: str) -> str | None:
    try:
        answer = CLIENTS[name].answer(out)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, str) else None


def ask(
    name: str, prompt: str, *, seconds: float, model: str = "", env: Mapping[str, str] | None = None
) -> str:
    """The answer of the client `name`, which gets no tools."""
    try:
        ended = run(name, prompt, seconds=seconds, model=model, env=env)
    except process.NotStarted as error:
        raise Failed(str(error)) from None
    if ended.cut == process.LATE:
        raise Failed(f"{name} took more than {seconds:g} seconds")
    if ended.status:
        cause = credentials.masked(ended.err or ended.out).strip().rpartition("\n")[2][:200]
        raise Failed(f"{name} exited with {ended.status}" + (f": {cause}" if cause else ""))
    if (answer := answer_in(name, ended.out)) is None:
        raise Failed(f"{name} gave no answer")
    return answer
