"""`recall trust`."""

import os
import sys

import click

from recall.errors import FOUND_SOMETHING, Refused
from recall.git import repo as repos
from recall_cli import options, output


@click.command("trust", epilog="Example: recall trust --show")
@click.option("--show", is_flag=True, help="Only list the files; exit 1 if they are not trusted.")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.as_json
def command(show: bool, revoke: bool, yes: bool, as_json: bool) -> int:
    """Let this repo's own verbs and plugins run, as they are now.

    They run with your rights, so read them first. Any change to them ends the trust.
    """
    from recall.plugins import trust

    repo, action = repos.require(), options.one_of(show=show, revoke=revoke)
    if action == "revoke":
        revoked = trust.revoke(repo)
        if as_json:
            output.record({"trusted": False, "changed": revoked})
        else:
            output.say("no longer trusted" if revoked else "it was not trusted")
        return 0
    if not show:
        _require_person()
    now = trust.standing(repo)
    if not as_json:
        for name, state in now.states().items():
            output.say(("dim" if state == "trusted" else "yellow", f"{state:8}"), name)
    trusted = now.trusted or not now.present
    if not show and now.present and not now.trusted:
        if not (yes or as_json) and sys.stdin and sys.stdin.isatty():
            trusted = click.confirm("Let this code run with your rights?", err=True)
        else:
            trusted = True
        if trusted:
            trust.grant(repo, now)
    if as_json:
        output.record({"trusted": trusted, "sha256": now.digest, "files": now.states()})
    elif not now.present:
        output.say("this repo has no verbs or plugins of its own, so there is nothing to trust")
    else:
        output.say(f"{'trusted' if trusted else 'not trusted'}: sha256 {now.digest}")
    return 0 if trusted else FOUND_SOMETHING


def _require_person() -> None:
    from recall_workflows.claims import authorship
    from recall_workflows.plugins.own_verbs_run import RUNNING

    authorship.require_person("`recall trust`")
    if running := os.environ.get(RUNNING):
        raise Refused(
            f"`recall trust` is for a person, and `{running}` is calling it; run it alone"
        )
