"""`recall plugin`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from recall import paths
from recall.errors import FOUND_SOMETHING, Refused
from recall.git import repo as repos
from recall_cli import options, output

if TYPE_CHECKING:
    from recall.git.repo import Repo
    from recall.plugins.discovery import Plugin
    from recall_workflows.plugins.plugin_plan import FileOperation

_host = click.option("--host", metavar="DIR", help="The application's repo; by default this one.")
_STYLES = {"refuse": "red", "leave": "yellow", "replace": "yellow", "keep": "dim"}


@click.group("plugin", epilog="Example: recall plugin plan adr")
def command() -> None:
    """Add a plugin to an application: plan, apply, verify."""


@command.command("list", epilog="Example: recall plugin list --json")
@options.as_json
def list_(as_json: bool) -> None:
    """List the plugins of this repo, your vault, installed packages and recall itself."""
    from recall_workflows.plugins import plugin_list

    repo = repos.find()
    for plugin, state, applied in plugin_list.rows(repo, _shipped()):
        version = plugin.manifest.version if plugin.manifest else None
        description = plugin.manifest.description if plugin.manifest else None
        if as_json:
            named = {"id": plugin.id, "version": version, "description": description}
            place = {"origin": plugin.origin, "path": _shown(plugin.path, repo)}
            status = {"state": state, "applied": applied or None, "fault": plugin.fault or None}
            output.record({**named, **place, **status})
            continue
        notes = ", ".join([plugin.origin, *(["applied"] if applied else []), state])
        name = f"{plugin.id} {version}" if version else plugin.id
        output.say(("bold", name), f" ({notes})  {plugin.fault or description}")


@command.command("show", epilog="Example: recall plugin show adr")
@click.argument("name", metavar="PLUGIN")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Show what a plugin declares. PLUGIN is an id, or a folder."""
    from recall_workflows.plugins import plugin_list

    repo = repos.find()
    plugin = plugin_list.find(repo, name, _shipped(), to_plan=False)
    declared = plugin.require()
    if as_json:
        fields = {key: _plain(value) for key, value in declared._asdict().items()}
        output.record({**fields, "path": _shown(plugin.path, repo), "origin": plugin.origin})
        return
    output.say(("bold", f"{declared.id} {declared.version}"), f"  {declared.description}")
    api, design = declared.api, declared.design
    rows = {
        "from": [f"{_shown(plugin.path, repo)} ({plugin.origin})"],
        "verb": [f"recall {verb.name}: {verb.description}" for verb in declared.commands],
        "claims": declared.claims,
        "skill": declared.skills,
        "task": [
            f"{t.name} ({', '.join(t.capabilities)}): {t.description}" for t in declared.tasks
        ],
        "secret": declared.secrets,
        "file": [f"{file.source} -> {file.target}" for file in declared.files],
        "python": declared.adds,
        "api": [api.base_url, *(f"{c.name}: {c.method} {c.path}" for c in api.commands)]
        if api
        else [],
        "cli": [api.cli] if api and api.cli else [],
        "design": [" -> ".join(filter(None, design))] if design else [],
    }
    for label, lines in rows.items():
        for line in lines:
            output.say(("dim", f"{label:8}"), line)


@command.command("plan", epilog="Example: recall plugin plan ./plugins/billing")
@click.argument("name", metavar="PLUGIN")
@_host
@options.as_json
def plan_(name: str, host: str | None, as_json: bool) -> int:
    """List what applying a plugin would write and grant, and the hash of all that.

    It writes nothing, and runs none of the plugin's code.
    """
    from recall_workflows.plugins import plugin_list, plugin_plan

    repo = _repo(host)
    plan = plugin_plan.make(repo, plugin_list.find(repo, name, _shipped(), to_plan=True).require())
    if as_json:
        refused = {operation.path: operation.reason for operation in plan.refused}
        output.record({"hash": plan.hash, **plan.covered(), "refused": refused})
    else:
        output.say(("bold", f"{plan.manifest.id} {plan.manifest.version}"), " would:")
        _list(plan.operations, digests=True)
        output.say("and asks for:" if plan.grants else "and asks for nothing")
        for kind, what, detail in plan.grants:
            output.say(f"  {kind:11}", ("bold", what), f"  {' '.join(detail.split())}".rstrip())
    for warning in plan.warnings:
        output.warn(warning)
    for operation in plan.refused[:1]:
        raise Refused(
            f"the plugin may not write {operation.path}: {operation.reason}; tell its author"
        )
    if not as_json:
        words = ["recall", "plugin", "apply", name, plan.hash, *(["--host", host] if host else [])]
        output.say(f"to apply it: {shlex.join(words)}")
    return 0


@command.command("apply", epilog="Example: recall plugin apply adr HASH")
@click.argument("name", metavar="PLUGIN")
@click.argument("plan_hash", metavar="HASH")
@_host
@options.as_json
def apply(name: str, plan_hash: str, host: str | None, as_json: bool) -> None:
    """Carry out the plan that has this hash: all of it, or nothing."""
    from recall.plugins import trust
    from recall_workflows.plugins import plugin_apply, plugin_list

    repo = _repo(host)
    source = plugin_list.find(repo, name, _shipped(), to_plan=True).require()
    plan, warnings = plugin_apply.apply(repo, source.path, plan_hash)
    declared = plan.manifest
    if as_json:
        _records(plan.operations)
    else:
        _list([operation for operation in plan.operations if operation.action != "keep"])
        done = "applied and verified" if plan.changes else "already applied:"
        output.say(f"{done} {declared.id} {declared.version}")
    output.warn_of(warnings, repo.top)
    if (declared.commands or declared.adds) and not trust.holds(repo):
        output.warn("its code runs once a person has run `recall trust` here")
    for secret in declared.secrets:
        output.warn(f"it needs {secret} in its environment; see `recall secret run --help`")


@command.command("verify", epilog="Example: recall plugin verify adr")
@click.argument("names", metavar="[ID]...", nargs=-1)
@_host
@options.as_json
def verify(names: tuple[str, ...], host: str | None, as_json: bool) -> int:
    """Check the digests and claims of applied plugins; by default, of all."""
    from recall.plugins import installed
    from recall_workflows.plugins import plugin_apply

    repo, status = _repo(host), 0
    for name in (chosen := names or installed.ids(repo)):
        found = plugin_apply.verify(repo, name)
        output.report(found, repo.top, as_json=as_json)
        status = FOUND_SOMETHING if found else status
        if not found and not as_json:
            output.say(f"{name}: {len(plugin_apply.require(repo, name).files)} files as applied")
    if not chosen:
        output.note("no plugin is applied here")
    return status


@command.command("remove", epilog="Example: recall plugin remove adr")
@click.argument("name", metavar="ID")
@_host
@options.as_json
def remove(name: str, host: str | None, as_json: bool) -> None:
    """Take out what a plugin put in, except for files that have changed."""
    from recall_workflows.plugins import plugin_apply

    repo = _repo(host)
    operations, warnings = plugin_apply.remove(repo, name)
    if as_json:
        _records(operations)
    else:
        _list([operation for operation in operations if operation.action != "keep"])
        left = any(operation.action == "leave" for operation in operations)
        output.say(f"removed {name}", ", except for the files marked `leave`" if left else "")
    output.warn_of(warnings, repo.top)


def _repo(host: str | None) -> Repo:
    from recall.plugins import journal

    repo = repos.require(host)
    for note in journal.recover(repo):
        output.warn(note)
    return repo


def _shipped() -> list[Plugin]:
    from recall.plugins import discovery

    return discovery.in_vault(os.path.dirname(os.path.dirname(__file__)), discovery.SHIPPED)


def _shown(path: str, repo: Repo | None) -> str:
    return paths.shown(path, repo.top if repo else None)


def _list(operations: Sequence[FileOperation], *, digests: bool = False) -> None:
    for operation in operations:
        fields = operation.fields()
        before, after = (str(fields[key] or "-")[:12] for key in ("before", "after"))
        output.say(
            (_STYLES.get(operation.action, "green"), f"  {operation.action:8}"),
            ("dim", f"{before:>12} -> {after:12} " if digests else ""),
            operation.path + (f": {operation.reason}" if operation.reason else ""),
        )


def _records(operations: Sequence[FileOperation]) -> None:
    for operation in operations:
        output.record({**operation.fields(), "reason": operation.reason or None})


def _plain(value: object) -> object:
    if isinstance(value, tuple) and (names := getattr(value, "_fields", None)):
        return dict(zip(names, map(_plain, value), strict=True))
    return list(map(_plain, value)) if isinstance(value, tuple) else value
