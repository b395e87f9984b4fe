"""The allow-list in the personal config. It is read afresh for each check."""

import os

from recall import locations, paths
from recall.config import Config
from recall.errors import Refused
from recall.tasks import capabilities
from recall.tasks.task import Task


def allow_list(config: Config) -> list[str]:
    allowed = _texts(config, "tasks.allow")
    try:
        capabilities.require_known(allowed)
    except Refused as error:
        raise config.fault("tasks.allow", str(error)) from None
    return allowed


def require_allowed(task: Task) -> None:
    config = locations.personal_config()
    allowed = allow_list(config)
    needed = capabilities.needed(task.kind, task.grants)
    if missing := [name for name in needed if name not in allowed]:
        brought = [name for name in missing if name not in (task.kind, *task.grants)]
        why = f" ({task.kind} cannot do the rest without {_listed(brought)})" if brought else ""
        raise Refused(
            f"the policy does not allow {_listed(missing)}{why};"
            f" add to `tasks.allow` in {paths.shown(config.path)}"
        )


def folder_for(task: Task) -> str | None:
    """Where the task may run on this machine. None stands for a new, empty folder."""
    require_allowed(task)
    if not task.folder:
        return None
    given = os.path.expanduser(task.folder)
    folder = os.path.realpath(given)
    if task.kind in capabilities.AGENTS:
        config = locations.personal_config()
        trees = [os.path.expanduser(tree) for tree in _texts(config, "tasks.folders")]
        if not all(map(os.path.isabs, trees)):
            raise config.fault("tasks.folders", "each of `tasks.folders` must start at / or ~")
        if not any(paths.inside(folder, os.path.realpath(tree)) for tree in trees):
            raise Refused(
                f"the policy lets no agent run in {paths.shown(folder)};"
                f" add to `tasks.folders` in {paths.shown(config.path)}"
            )
        writes = "write" in capabilities.needed(task.kind, task.grants)
        if writes and paths.inside(os.path.realpath(config.path), folder):
            raise Refused(f"a task that writes in {folder} could change the policy; use --in")
    if not os.path.isabs(given) or not os.path.isdir(folder):
        raise Refused(f"{task.folder} is not a folder; name one with --in, starting at / or ~")
    return folder


def _texts(config: Config, key: str) -> list[str]:
    values: list[str] = config.get(key)
    if not all(isinstance(value, str) for value in values):
        raise config.fault(key, f"`{key}` must list text in quotes")
    return values


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
