"""Which build of recall is running. Nothing here names a source file, so files are free to move."""

import os
import sys

from recall import stamps
from recall.errors import Refused

_at_start: dict[str, dict[str, stamps.Stamp]] = {}


class OutdatedBuild(Refused):
    """This process would write with code that is no longer the installed one."""


def installed() -> int:
    """A number that changes with each install or upgrade. Caches are kept under it.

    It costs one `stat`, since an installer replaces every file. After editing a checkout in
    place, run `recall index --full`.
    """
    return hash(stamps.stamp(os.stat(__file__)))


def note_loaded() -> None:
    """Note the source of each of our packages that is loaded."""
    for name, module in list(sys.modules.items()):
        if name.partition("_")[0] == "recall" and "." not in name:
            for folder in getattr(module, "__path__", ()):
                if folder not in _at_start:
                    _at_start[folder] = _source(folder)


def require_current() -> None:
    """Refuse to go on if the source of a loaded module has changed since `note_loaded`."""
    noted = {path: stamp for source in _at_start.values() for path, stamp in source.items()}
    for module in list(sys.modules.values()):
        path = vars(module).get("__file__") if hasattr(module, "__dict__") else None
        if path in noted and _stamp(path) != noted[path]:
            raise OutdatedBuild(
                f"this process runs an outdated build of recall ({path} has changed since it"
                " started), so it wrote nothing; restart it"
            )


def _source(package: str) -> dict[str, stamps.Stamp]:
    found = {}
    for folder, folders, names in os.walk(package):
        folders[:] = [name for name in folders if name != "__pycache__"]
        paths = (os.path.join(folder, name) for name in names if name.endswith(".py"))
        found.update({path: _stamp(path) for path in paths})
    return found


def _stamp(path: str) -> stamps.Stamp:
    """The change time is left out: uv changes it when it links the file into another install."""
    try:
        size, modified, _, inode = stamps.stamp(os.stat(path))
    except OSError:
        return 0, 0, 0, 0
    return size, modified, 0, inode
