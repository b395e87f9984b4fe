"""`recall config`."""

import json

import click

from recall import config, credentials, locations, paths
from recall.errors import UsageError, did_you_mean
from recall.git import repo as repos
from recall_cli import options, output
from recall_cli.views import claims_view


@click.command("config", epilog="Example: recall config budget.should")
@click.argument("key", required=False)
@options.personal
@options.as_json
def command(key: str | None, personal: bool, as_json: bool) -> None:
    """Print the settings in force, and the file to change each in."""
    if key is not None and key not in config.SETTINGS:
        raise UsageError(
            f"no setting `{key}`{did_you_mean(key, config.SETTINGS)}; see `recall config`"
        )
    repo = None if personal else repos.find()
    top = claims_view.top_of(repo)
    for settings in [
        *([locations.project_config(repo)] if repo else []),
        locations.personal_config(),
    ]:
        output.warn_of(settings.unknown_keys(), top)
        path = paths.shown(settings.path, top)
        values = {
            name: _masked(settings.get(name))
            for name, setting in config.SETTINGS.items()
            if settings.vault in setting.vaults and key in (None, name)
        }
        if key is None and not as_json:
            output.say(("bold", f"# {settings.vault}: {path}"))
        for name, value in values.items():
            default, text = (
                not settings.is_set(name),
                json.dumps(value, ensure_ascii=False, default=str),
            )
            if as_json:
                place = {"vault": settings.vault, "path": path}
                output.record({"key": name, "value": json.loads(text), "default": default, **place})
            elif key:
                output.say(value if isinstance(value, str) else text)
            else:
                output.say(f"{name} = {text}", ("dim", "  # default" if default else ""))
        if key and values:
            return
    if key:
        raise UsageError(f"`{key}` is a project's setting; run this in a repo, without --global")


def _masked(value: object) -> object:
    """A URL may hold a password, and agents run this command too."""
    return credentials.masked(value) if isinstance(value, str) else value
