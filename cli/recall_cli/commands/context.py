"""`recall context`."""

import os

import click

from recall_adapters.hook_protocol import PROTOCOLS
from recall_cli import options, output


@click.command("context", epilog="Example: recall context --agent codex")
@click.option(
    "--agent",
    type=click.Choice(list(PROTOCOLS)),
    help="Whose instruction files count. By default the calling agent's, else Claude Code's.",
)
@options.as_json
def command(agent: str | None, as_json: bool) -> None:
    """Print what the start-up hook tells an agent here."""
    from recall_adapters.caller import calling_agent
    from recall_workflows.hook import context

    agent = context.known_agent(agent or calling_agent())
    found = context.at_start(agent, os.path.realpath(os.curdir))
    if as_json:
        claims = [{"id": name, "scope": scope} for scope, name in found.served]
        output.record({"agent": agent, "text": found.text, "claims": claims})
    elif found.text:
        output.say(found.text)
    else:
        output.warn("nothing to add to the agent's instruction files")
