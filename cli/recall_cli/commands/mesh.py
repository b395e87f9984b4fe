"""`recall mesh`."""

import click

from recall_cli import options, output

_STATES = {True: ("green", "online"), False: ("dim", "offline"), None: ("dim", "unknown")}


@click.command("mesh", epilog="Example: recall mesh && recall task add harvest --on studio")
@options.as_json
def command(as_json: bool) -> None:
    """List the machines that can be handed a task.

    They are Tailscale's or Headscale's peers, and the ssh hosts in the setting mesh.hosts.
    """
    from recall_adapters.remote import mesh

    machines, warnings = mesh.machines()
    output.warn(*warnings)
    width = max((len(machine.name) for machine in machines), default=0)
    for machine in machines:
        if as_json:
            output.record(machine._asdict())
            continue
        style, state = _STATES[machine.online]
        this = "this machine" if machine.this else ""
        about = ", ".join(filter(None, [machine.source, machine.os, this]))
        output.say(
            f"{machine.name:{width}}  ", (style, f"{state:8}"), f" {machine.host}  ({about})"
        )
    if not machines:
        output.note("no machines; join a Tailscale network, or list ssh hosts in `mesh.hosts`")
