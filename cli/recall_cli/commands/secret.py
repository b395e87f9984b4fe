"""`recall secret`."""

from __future__ import annotations

import os
import sys
from functools import cache
from typing import TYPE_CHECKING

import click

from recall import extras, limits, paths, programs
from recall.errors import UsageError
from recall.git import repo as repos
from recall_cli import options, output

if TYPE_CHECKING:
    from recall.secrets.secret_store import Prompt

_NOT_FOUND, _NOT_RUNNABLE = 127, 126
_ANY_WORDS = {"ignore_unknown_options": True}


@click.group("secret", epilog="Example: recall secret set API_KEY < key.txt")
def command() -> None:
    """Keep secrets encrypted, apart from claims and repos."""
    extras.require("secrets", "cryptography", "keyring", "dotenv")


def _refuse_words(context: click.Context, parameter: object, words: tuple[str, ...]) -> None:
    if words:  # click's own message would repeat them.
        raise UsageError(
            "a value or passphrase is never an argument, which others can see;"
            " give it on stdin or at the prompt"
        )


_misplaced = click.argument(
    "words", nargs=-1, metavar="", callback=_refuse_words, expose_value=False
)


def _on_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _prompt() -> Prompt | None:
    """A prompt that asks each of its two questions once."""
    return cache(_ask) if _on_a_terminal() else None


def _ask(new: bool) -> str:
    label = "New passphrase" if new else "Passphrase"
    return str(click.prompt(label, hide_input=True, confirmation_prompt=new, err=True))


def _from_stdin(limit: int) -> str:
    """All of stdin, less the line end that `echo` or an editor adds."""
    text = os.fsdecode(sys.stdin.buffer.read(limit + 8)) if sys.stdin else ""
    text = text.removeprefix("\ufeff")
    return text[:-1].removesuffix("\r") if text.endswith("\n") else text


@command.command(
    "set",
    epilog="Example: recall secret set API_KEY < key.txt",
    context_settings=_ANY_WORDS,
)
@click.argument("name")
@_misplaced
def set_(name: str) -> None:
    """Store a value, read from stdin or a prompt."""
    from recall.secrets.disguises import SHORTEST
    from recall_workflows import secret

    secret.check_name(name)
    if _on_a_terminal():
        value = str(click.prompt(f"Value of {name}", hide_input=True, err=True))
    else:
        value = _from_stdin(limits.SECRET_BYTES)
    bound = secret.put(repos.find(), name, value, _prompt())
    output.say(
        f"stored {name}", "" if bound else f"; to use it in a repo: recall secret bind {name}"
    )
    if len(value) < SHORTEST:
        output.warn(f"a value under {SHORTEST} characters is not looked for in claims")


@command.command(epilog="Example: recall secret get API_KEY")
@click.argument("name")
def get(name: str) -> None:
    """Print a value that is bound to this repo."""
    from recall_workflows import secret

    value = secret.get(repos.find(), name, _prompt())
    if sys.stdout.isatty():
        output.say(value)
    else:
        sys.stdout.buffer.write(os.fsencode(value) + b"\n")


@command.command(epilog="Example: recall secret rm API_KEY")
@click.argument("name")
def rm(name: str) -> None:
    """Delete a secret, for every repo."""
    from recall_workflows import secret

    secret.remove(name, _prompt())
    output.say(f"removed {name}")


@command.command(epilog="Example: recall secret bind SHOP_DATABASE --as DATABASE_URL")
@click.argument("name")
@click.option("--as", "variable", metavar="VARIABLE", help="The name that it goes by here.")
def bind(name: str, variable: str | None) -> None:
    """Allow a secret in this repo and its worktrees."""
    from recall_workflows import secret

    repo = repos.require()
    secret.bind(repo, name, variable or name, _prompt())
    output.say(f"bound {name} to {paths.shown(repo.top)}", f" as {variable}" if variable else "")


@command.command(epilog="Example: recall secret unbind API_KEY")
@click.argument("name")
def unbind(name: str) -> None:
    """Take a secret away from this repo."""
    from recall_workflows import secret

    repo = repos.require()
    secret.unbind(repo, name, _prompt())
    output.say(f"unbound {name} from {paths.shown(repo.top)}")


@command.command("list", epilog="Example: recall secret list --json")
@options.as_json
def list_(as_json: bool) -> None:
    """List the names, and where each is bound."""
    from recall_workflows import secret

    for row in secret.listed(repos.find(), _prompt()):
        folders = [paths.shown(folder) for folder in row.folders]
        if as_json:
            here = {"bound": row.variable is not None, "variable": row.variable}
            output.record({"name": row.name, **here, "repos": folders})
        else:
            renamed = f" (here: {row.variable})" if row.variable not in (None, row.name) else ""
            output.say(("bold", row.name), f"{renamed}  {', '.join(folders) or 'not bound'}")


@command.command(
    epilog="Example: recall secret run -- npm start",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND...")
def run(words: tuple[str, ...]) -> int:
    """Run a command with this repo's secrets as variables."""
    import signal
    import subprocess

    from recall_workflows import secret

    env, count = secret.environment(repos.require(), words[0], _prompt())
    if not count:
        output.warn("no secret is bound to this repo; see `recall secret list`")
    try:
        if sys.platform != "win32":  # The command takes our place, our signals and exit status.
            sys.stderr.flush()
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            os.execvpe(words[0], words, env)
        return subprocess.run(programs.command(words), env=env, check=False).returncode
    except (OSError, ValueError) as error:
        output.warn(f"cannot run `{words[0]}`: {getattr(error, 'strerror', error)}; check its name")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE


@command.command(epilog="Example: recall secret rotate", context_settings=_ANY_WORDS)
@_misplaced
def rotate() -> None:
    """Change the passphrase.

    The new one comes from RECALL_NEW_PASSPHRASE, a prompt, or stdin.
    """
    from recall_workflows import secret

    prompt = _prompt()
    secret.rotate(prompt, prompt or (lambda new: _from_stdin(limits.SECRET_BYTES)))
    output.say("changed the passphrase")


@command.command(
    "keyring", epilog="Example: recall secret keyring --remove", context_settings=_ANY_WORDS
)
@_misplaced
@click.option("--remove", is_flag=True, help="Take it out of the keyring again.")
def keyring_(remove: bool) -> None:
    """Save the passphrase in the OS keyring."""
    from recall_workflows import secret

    secret.use_keyring(_prompt(), keep=not remove)
    output.say(f"the passphrase is {'no longer' if remove else 'now'} in the keyring")


@command.command(epilog="Example: recall secret deploy web1:/srv/app/.env")
@click.argument("destination", metavar="HOST:FILE")
@click.option("--apply", "digest", metavar="HASH", help="Carry out the plan with this hash.")
@options.as_json
def deploy(destination: str, digest: str | None, as_json: bool) -> None:
    """Add this repo's secrets to an env file on a host.

    Without --apply it reads the file, shows the plan and writes nothing.
    """
    import shlex

    from recall_workflows import secret_deploy

    repo = repos.require()
    plan = secret_deploy.plan(repo, destination, _prompt())
    if digest is not None:
        secret_deploy.apply(repo, plan, digest)
    env, applied = plan.env, digest is not None and bool(plan.env.add)
    for key in env.fragile:
        output.warn(f"{key} holds `$` or a backtick: read the file with no shell and no expansion")
    if as_json:
        keys = {"add": env.add, "keep": env.keep, "differs": env.differs}
        place = {"host": plan.host, "path": plan.path}
        output.record({**place, **keys, "hash": plan.digest, "applied": applied})
        return
    for key in env.keep:
        output.say(
            f"keep {key}", ("yellow", " (the stored value differs)" if key in env.differs else "")
        )
    for key in env.add:
        output.say(("green", f"add  {key}"))
    if applied or not env.add:
        output.say(f"wrote {destination}" if applied else "nothing to add")
    else:
        output.say(
            f"to apply: recall secret deploy {shlex.quote(destination)} --apply {plan.digest}"
        )
