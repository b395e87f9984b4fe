"""Finding plugins in the two vaults and among installed packages, with none of them imported."""

import os
from typing import NamedTuple

from recall import locations, paths
from recall.errors import BadFile, RecallError, Refused
from recall.git.repo import Repo
from recall.plugins import manifest as manifests
from recall.plugins import places, verbs
from recall.plugins.manifest import Manifest

PROJECT, GLOBAL, PACKAGE, SHIPPED, FOLDER = "project", "global", "package", "shipped", "folder"


class Plugin(NamedTuple):
    """A broken one has a `fault` in place of a `manifest`. `entry` is a package's entry point."""

    id: str
    origin: str
    path: str
    manifest: Manifest | None = None
    entry: str = ""
    fault: str = ""

    @property
    def has_python(self) -> bool:
        return bool(self.manifest and (self.entry or self.manifest.module))

    def require(self) -> Manifest:
        if self.manifest is None:
            raise Refused(f"the plugin {self.id} is broken: {self.fault}")
        return self.manifest


def of_project(repo: Repo) -> list[Plugin]:
    return in_vault(locations.project_vault(repo), PROJECT, repo.top)


def of_user(repo: Repo | None) -> list[Plugin]:
    """Those that need no trust, since the user put them there."""
    return in_vault(locations.personal_vault(), GLOBAL) + in_packages(repo)


def in_vault(vault: str, origin: str, top: str | None = None) -> list[Plugin]:
    found = []
    for name in verbs.listed(vault, verbs.PLUGINS, top):
        path = os.path.join(vault, verbs.PLUGINS, name, manifests.FILE_NAME)
        if os.path.lexists(path):
            found.append(_read(Plugin(name, origin, path), top))
    return found


def in_packages(repo: Repo | None) -> list[Plugin]:
    found: dict[str, Plugin] = {}
    for folder in places.distributions(repo):
        from importlib.metadata import Distribution

        try:
            entries = list(Distribution.at(folder).entry_points.select(group=places.GROUP))
        except (TypeError, ValueError) as error:
            name = os.path.basename(folder).partition("-")[0]
            found[name] = Plugin(name, PACKAGE, folder, fault=f"bad entry points ({error})")
            continue
        for entry in entries:
            found.setdefault(entry.name, _of_entry(entry.name, entry.value, folder))
    return list(found.values())


def _of_entry(name: str, entry: str, metadata: str) -> Plugin:
    """The manifest lies in the entry point's package, or beside its module."""
    from importlib.util import find_spec

    first, *rest = entry.partition(":")[0].strip().split(".")
    try:
        spec = find_spec(first) if first.isidentifier() else None  # A dotted name would import.
    except (ImportError, ValueError):
        spec = None
    for start in (spec and spec.submodule_search_locations) or ():
        for parts in (rest, rest[:-1]):
            if os.path.isfile(path := os.path.join(start, *parts, manifests.FILE_NAME)):
                return _read(Plugin(name, PACKAGE, path, entry=entry), None)
    fault = f"no package `{first}` holds a {manifests.FILE_NAME}; reinstall or uninstall it"
    return Plugin(name, PACKAGE, metadata, fault=fault)


def _read(plugin: Plugin, top: str | None) -> Plugin:
    try:
        manifest = manifests.parse(verbs.contents(plugin.path, top) or b"", plugin.path)
        if manifest.id != plugin.id:
            holder = "entry point" if plugin.entry else "folder"
            raise BadFile(plugin.path, 1, f"its id is `{manifest.id}`; give its {holder} that name")
        verbs.of_plugin(manifest)
    except BadFile as error:
        return plugin._replace(fault=f"{paths.shown(error.path, top)}:{error.line}: {error.cause}")
    except RecallError as error:
        return plugin._replace(fault=str(error))
    return plugin._replace(manifest=manifest)
