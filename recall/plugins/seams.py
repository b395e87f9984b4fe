"""What Python plugins add to a seam. Only those whose manifest names that seam are loaded."""

from __future__ import annotations

import os
import sys

from recall.errors import RecallError, Refused
from recall.git.repo import Repo
from recall.plugins import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from recall.plugins.discovery import Plugin

    T = TypeVar("T")

skipped: dict[str, None] = {}
"""A line for each plugin that was skipped in this process, for the command line to print."""


def active(repo: Repo | None) -> list[Plugin]:
    """The plugins that may run here, strongest first. A repo's are read only once trusted."""
    if not places.any_exist(repo):
        return []
    from recall.plugins import discovery, trust

    own = discovery.of_project(repo) if repo and trust.holds(repo) else []
    found: dict[str, Plugin] = {}
    for plugin in own + discovery.of_user(repo):
        # Applying a package's plugin leaves its manifest in the repo, and its code in the package.
        if plugin.id not in found or (plugin.has_python and not found[plugin.id].has_python):
            found[plugin.id] = plugin
    return list(found.values())


def gather(
    plugins: list[Plugin],
    seam: str,
    accept: Callable[[Any], T],
    *,
    warnings: dict[str, None] = skipped,
    **arguments: object,
) -> list[T]:
    """Each plugin's answer as `accept` returns it. If either raises, the plugin is skipped."""
    answers = []
    for plugin in plugins:
        try:
            if seam in plugin.require().adds:
                answers.append(ask(plugin, seam, accept, **arguments))
        except RecallError as error:
            warnings[f"{error}; it is skipped"] = None
    return answers


def ask(plugin: Plugin, seam: str, accept: Callable[[Any], T], **arguments: object) -> T:
    from contextlib import redirect_stdout

    from recall import extras

    try:
        if not plugin.has_python:
            raise Refused(
                "its Python package is not installed, and it names no `python.module`;"
                " install the one or add the other"
            )
        extras.require("plugins", "pluggy")
        from recall.plugins import hooks

        with redirect_stdout(sys.stderr):  # stdout may be JSON lines, or an agent's protocol.
            return accept(hooks.call(plugin, f"recall_{seam}", **arguments))
    except (Exception, SystemExit) as error:
        if os.environ.get("RECALL_DEBUG"):
            raise
        raise Refused(
            f"the plugin {plugin.id} is broken: {cause_of(error)}; set RECALL_DEBUG=1 for a trace"
        ) from error


def cause_of(error: BaseException) -> str:
    text = str(error) if isinstance(error, RecallError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
