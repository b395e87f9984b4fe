"""The hooks that a Python plugin may implement, and the one place where its code is loaded."""

import os
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from types import ModuleType

import pluggy

from recall import files
from recall.plugins.discovery import Plugin

hookimpl = pluggy.HookimplMarker("recall")
_hookspec = pluggy.HookspecMarker("recall")


class _Hooks:
    @_hookspec(firstresult=True)
    def recall_verbs(self) -> Mapping[str, object] | None:
        """A click command for each verb that the manifest declares without a script."""

    @_hookspec(firstresult=True)
    def recall_sources(self, top: str) -> Iterable[str] | None:
        """What search is to cover as well: globs inside the repo `top`, and absolute folders."""

    @_hookspec(firstresult=True)
    def recall_agents(self) -> Iterable[object] | None:
        """Agents' records."""

    @_hookspec(firstresult=True)
    def recall_embedders(self) -> Mapping[str, object] | None:
        """For each provider's name, a function from a Request to a Model."""


def call(plugin: Plugin, hook: str, **arguments: object) -> object:
    """Each plugin has a manager of its own, so that one's fault is never another's."""
    manager = pluggy.PluginManager("recall")
    manager.add_hookspecs(_Hooks)
    manager.register(_load(plugin), plugin.id)
    manager.check_pending()
    caller = getattr(manager.hook, hook)
    if not caller.get_hookimpls():
        raise LookupError(f"its manifest calls for `{hook}`, which is missing or lacks @hookimpl")
    return caller(**arguments)


def _load(plugin: Plugin) -> object:
    manifest = plugin.require()
    if not manifest.module:
        name, _, attributes = plugin.entry.partition(":")
        found: object = import_module(name.strip())
        for attribute in filter(None, attributes.strip().split(".")):
            found = getattr(found, attribute)
        return found
    path = os.path.join(manifest.folder, *manifest.module.split("/"))
    name = f"recall_plugin_{manifest.id.replace('-', '_')}"
    if name not in sys.modules or sys.modules[name].__file__ != path:
        if (source := files.read(path)) is None:
            raise FileNotFoundError(f"its module {manifest.module} does not exist")
        # A __pycache__ in the plugin's folder would be a change, and so end the user's trust.
        sys.dont_write_bytecode = True
        sys.modules[name] = module = ModuleType(name)
        module.__file__, module.__package__, module.__path__ = path, name, [os.path.dirname(path)]
        try:
            exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
