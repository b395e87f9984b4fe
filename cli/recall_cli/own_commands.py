"""The user's and plugins' verbs as click commands. Loaded for an unknown verb or help."""

import os
import shlex
from collections.abc import Callable

import click

from recall import paths
from recall.errors import RecallError, Refused
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.plugins import seams, trust
from recall.plugins.discovery import PROJECT
from recall.plugins.verbs import Verb
from recall_cli import output
from recall_workflows.plugins import own_verbs
from recall_workflows.plugins.own_verbs import Own

BuiltIn = Callable[[str], click.Command | None]


class _Raw(click.Command):
    """Takes its arguments as they are, `--` and `--help` too."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["args"] = args
        return []


def listing() -> dict[str, str]:
    """Each verb's line of help. What is skipped is named on stderr."""
    repo = repos.find()
    found, skipped = own_verbs.every(repo)
    output.warn_of(skipped, repo.top if repo else None)
    trusted = bool(repo and trust.holds(repo))
    lines = {}
    for verb, origin in reversed(found):
        note = "needs `recall trust`" if origin == PROJECT and not trusted else origin
        lines[verb.name] = output.safe(f"{verb.description} ({note})".lstrip())
    return dict(sorted(lines.items()))


def find(name: str, built_in: BuiltIn) -> click.Command | None:
    repo = repos.find()
    found = own_verbs.every(repo)[0]
    if not (own := next((own for own in found if own.verb.name == name), None)):
        return None
    if built_in(name) and repo and own.origin == PROJECT and not trust.holds(repo):
        return None  # A clone must not take one of our verbs away.
    chains = {each.verb.name: bool(each.verb.steps) for each in reversed(found)}

    def takes_json(words: list[str]) -> bool:
        if (command := built_in(words[0])) is None:
            return chains.get(words[0], False)
        for word in words[1:]:
            command = getattr(command, "commands", {}).get(word, command)
        return any("--json" in parameter.opts for parameter in command.params)

    return _Raw(name, callback=lambda args: _run(repo, own, args, takes_json))


def _run(
    repo: Repo | None, own: Own, args: list[str], takes_json: Callable[[list[str]], bool]
) -> int:
    from recall_workflows.plugins import own_verbs_run as running

    verb = own.verb
    # Answer --help here: a script that ignores its arguments would do its work instead.
    if args in (["--help"], ["-h"]) and not verb.plugin:
        _describe(verb, repo)
        return 0
    if repo and own.origin == PROJECT:
        trust.require(repo, f"`{verb.name}`")
    env = running.environment(verb, repo)
    if verb.steps:
        return running.steps(verb, args, env, takes_json)
    if verb.script:
        return running.script(verb, args, env)
    os.environ.update(env)
    return _in_python(repo, verb, args)


def _describe(verb: Verb, repo: Repo | None) -> None:
    output.say(f"Usage: recall {verb.name} [ARGS]...\n")
    if verb.description:
        output.say(f"  {verb.description}\n")
    output.say(f"It runs {paths.shown(verb.script or verb.path, repo.top if repo else None)}")
    for step in verb.steps:
        output.say(f"  recall {shlex.join(step)}")


def _in_python(repo: Repo | None, verb: Verb, args: list[str]) -> int:
    def accept(answer: dict[str, object]) -> click.Command:
        if not isinstance(command := answer.get(verb.name), click.Command):
            raise Refused(f"`recall_verbs` gives no click command for `{verb.name}`")
        return command

    plugin = next(plugin for plugin in seams.active(repo) if plugin.id == verb.plugin)
    command = seams.ask(plugin, "verbs", accept)
    try:
        status = command.main(args, f"recall {verb.name}", standalone_mode=False)
    except (RecallError, OSError, click.UsageError, click.Abort):
        raise
    except click.ClickException as error:
        output.warn(error.format_message())
        return error.exit_code
    except Exception as error:
        cause = seams.cause_of(error)
        raise RecallError(f"the plugin {plugin.id} failed ({cause}); tell its author") from error
    return status if type(status) is int else 0
