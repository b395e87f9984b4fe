"""`plugin list` and `show`, and finding the plugin that the user means."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from recall.errors import RecallError, Refused, did_you_mean
from recall.git.repo import Repo
from recall.plugins import discovery, installed, seams, trust
from recall.plugins import manifest as manifests
from recall.plugins.discovery import Plugin

ACTIVE, UNTRUSTED, AVAILABLE, BROKEN = "active", "untrusted", "available", "broken"


class Row(NamedTuple):
    """`applied` is the version that this host has, if any."""

    plugin: Plugin
    state: str
    applied: str = ""


def rows(repo: Repo | None, shipped: Sequence[Plugin]) -> list[Row]:
    """Every plugin in sight. Those that may run are loaded, since only that shows them broken."""
    trusted = bool(repo and trust.holds(repo))
    own = discovery.of_project(repo) if repo else []
    found = []
    for plugin in (*own, *discovery.of_user(repo), *shipped):
        state = AVAILABLE if plugin in shipped else ACTIVE
        state = UNTRUSTED if plugin in own and not trusted else state
        applied = ""
        try:
            if repo and plugin.origin == discovery.PROJECT and plugin.id in installed.ids(repo):
                applied = record.version if (record := installed.read(repo, plugin.id)) else ""
            if state == ACTIVE and plugin.has_python:
                _try(plugin, repo)
        except RecallError as error:
            plugin = plugin._replace(fault=str(error).partition(" is broken: ")[2] or str(error))
        found.append(Row(plugin, BROKEN if plugin.fault else state, applied))
    return found


def find(repo: Repo | None, name: str, shipped: Sequence[Plugin], *, to_plan: bool) -> Plugin:
    """A folder, or an id. To plan, the repo's own comes last: it may be an applied one's copy."""
    is_path = name in (".", "..") or os.path.basename(name) != name or name.endswith(".toml")
    known = [] if is_path else [*discovery.of_user(repo), *shipped]
    own = discovery.of_project(repo) if repo and not is_path else []
    for plugin in known + own if to_plan else own + known:
        if plugin.id == name:
            return plugin
    if not is_path and not os.path.isdir(name):
        hint = did_you_mean(name, (plugin.id for plugin in known + own))
        raise Refused(f"no plugin `{name}`{hint}; give its folder, or see `recall plugin list`")
    manifest = manifests.read(name)
    if os.path.basename(manifest.path) != manifests.FILE_NAME:
        raise Refused(f"{name}: a plugin's manifest is named {manifests.FILE_NAME}; rename it")
    return Plugin(manifest.id, discovery.FOLDER, manifest.path, manifest)


def _try(plugin: Plugin, repo: Repo | None) -> None:
    manifest = plugin.require()
    if any(not command.script for command in manifest.commands):
        seams.ask(plugin, "verbs", dict)
    for seam in manifest.adds:
        if seam != manifests.SOURCES:
            seams.ask(plugin, seam, list)
        elif repo:
            seams.ask(plugin, seam, list, top=repo.top)
