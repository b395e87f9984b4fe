"""`recall command`."""

import sys

import click

from recall import limits, paths
from recall.git import repo as repos
from recall_cli import options, output

_EXAMPLES = """\b
Examples:
  recall command create todo 'git grep -n TODO -- "$@"' -d "List the TODOs"
  recall command create rules --step 'list --scope {1}' --step 'show {id}'
"""


@click.group("command", epilog=_EXAMPLES)
def command() -> None:
    """Add verbs of your own: scripts, or chains of other verbs."""


@command.command("create", epilog=_EXAMPLES)
@click.argument("name")
@click.argument("script", required=False)
@click.option("--step", "steps", multiple=True, metavar="LINE", help="A verb with its arguments.")
@click.option("--description", "-d", default="", help="One line, for --help and for agents.")
@click.option("--global", "personal", is_flag=True, help="For you, in all repos.")
@click.option("--replace", is_flag=True, help="Replace the command of that name.")
@options.as_json
def create(
    name: str,
    script: str | None,
    steps: tuple[str, ...],
    description: str,
    personal: bool,
    replace: bool,
    as_json: bool,
) -> None:
    """Add a verb. SCRIPT is a file, `-` for stdin, or the text of a shell script.

    In a step, {1} to {9} and {args} are the verb's arguments. A step that names a {field} runs
    once for each JSON line of the step before.
    """
    from recall.plugins import trust
    from recall_workflows.plugins import own_verbs

    if (script is None) != bool(steps):
        raise click.UsageError("give either SCRIPT or --step")
    what: own_verbs.Script | tuple[str, ...] = steps
    if script == "-":
        what = own_verbs.Script(limits.read(sys.stdin.buffer))
    elif script is not None:
        what = own_verbs.script_from(script)
    repo = repos.find()
    verb, warnings = own_verbs.create(
        repo, name, what, description=description, personal=personal, replace=replace
    )
    top = repo.top if repo else None
    path, origin = paths.shown(verb.path, top), "global" if personal else "project"
    trusted = personal or bool(repo and trust.holds(repo))
    if as_json:
        output.record({"name": name, "origin": origin, "path": path, "trusted": trusted})
    else:
        output.say(f"created {name} ({origin}) -> {path}")
    output.warn_of(warnings, top)
    if not trusted:
        output.warn("it runs once a person has run `recall trust` here")


@command.command("list", epilog="Example: recall command list --json")
@options.as_json
def list_(as_json: bool) -> None:
    """List your own verbs and those of plugins. None is run."""
    from recall.plugins import trust
    from recall_workflows.plugins import own_verbs

    repo = repos.find()
    top, trusted = repo.top if repo else None, bool(repo and trust.holds(repo))
    found, skipped = own_verbs.every(repo)
    seen = set()
    for verb, origin in found:
        runs, hidden = trusted or origin != "project", verb.name in seen
        seen.add(verb.name)
        kind = "script" if verb.script else "steps" if verb.steps else "python"
        if as_json:
            named = {"name": verb.name, "description": verb.description, "origin": origin}
            place = {"plugin": verb.plugin or None, "path": paths.shown(verb.path, top)}
            output.record({**named, "kind": kind, **place, "trusted": runs, "hidden": hidden})
            continue
        notes = [origin, f"plugin {verb.plugin}" if verb.plugin else kind]
        if not runs:
            notes.append("untrusted")
        if hidden:
            notes.append("hidden by another")
        output.say(("bold", verb.name), f" ({', '.join(notes)})  {verb.description}".rstrip())
    output.warn_of(skipped, top)
    if not found and not as_json:
        output.note("none yet; see `recall command create --help`")


@command.command("rm", epilog="Example: recall command rm todo")
@click.argument("name")
@click.option("--global", "personal", is_flag=True, help="One of your global commands.")
def rm(name: str, personal: bool) -> None:
    """Delete a verb. A copy stays among recall's backups."""
    from recall_workflows.plugins import own_verbs

    repo = repos.find()
    warnings = own_verbs.remove(repo, name, personal=personal)
    output.say(f"removed {name}")
    output.warn_of(warnings, repo.top if repo else None)
