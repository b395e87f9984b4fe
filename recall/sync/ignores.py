"""Keeping `.state/` and `.git` out of a file sync. Each file is written once, then the user's."""

import os

from recall import files, paths

_WHY = "Each machine has its own .state, and git's files do not survive being synced."
_GIT = """\
# This machine's name, lock and harvest baselines.
.state/

# What sync clients and editors keep for themselves.
.stfolder/
.stversions/
.syncthing.*
~syncthing~*
.unison.*
*.icloud
*.recall-tmp
.DS_Store
.obsidian/workspace*.json
"""
FILES = {
    ".gitignore": _GIT,
    ".stignore": f"// Syncthing. {_WHY}\n.state\n.git\n(?d)*.recall-tmp\n(?d).DS_Store\n",
    ".sync-exclude.lst": f"# Nextcloud. {_WHY}\n.state\n.git\n*.recall-tmp\n",
    ".unison-ignore": f"# unison: link this into ~/.unison, and name it with -source.\n# {_WHY}\n"
    "ignore = Name .state\nignore = Name .git\nignore = Name .*.recall-tmp\n",
}


def write_missing(vault: str, *, dry_run: bool = False) -> list[str]:
    """Create the ignore files that the vault lacks, and return their paths."""
    wanted = {os.path.join(vault, name): text for name, text in FILES.items()}
    missing = [path for path in wanted if not os.path.lexists(path)]
    for path in () if dry_run else missing:
        files.replace(path, None, wanted[path].encode())
    return missing


def gaps(vault: str) -> list[str]:
    """Where Syncthing would copy `.state` or `.git` regardless, each with its fix."""
    found = []
    for folder in _upwards(vault):
        rules = os.path.join(folder, ".stignore")
        # Syncthing reads this file at the top of its folder, and nowhere below.
        if os.path.exists(os.path.join(folder, ".stfolder")) and (lacking := _lacking(rules)):
            lines = " and ".join(f"`{name}`" for name in lacking)
            found.append(
                f"Syncthing would copy {lines}; add each as a line to {paths.shown(rules)}"
            )
    return found


def deaf_clients(vault: str) -> list[str]:
    """Advice on a client that reads no ignore file. We cannot tell whether it was followed."""
    found = []
    for folder in _upwards(vault):
        dropbox = os.path.isdir(os.path.join(folder, ".dropbox.cache"))
        if dropbox or os.path.basename(folder) == "Mobile Documents":
            found.append(
                f"{'Dropbox' if dropbox else 'iCloud'} reads no ignore file here; exclude"
                f" `.state` and `.git` in {paths.shown(vault)}, as docs/machines.md shows"
            )
    return found


def _upwards(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *_upwards(parent)]


def _lacking(rules: str) -> list[str]:
    lines = files.decode(files.read(rules), lenient=True).splitlines()
    live = (line.strip().rstrip("/") for line in lines if not line.startswith(("//", "!")))
    named = {line.rpartition("/")[2].rpartition(")")[2] for line in live}
    return [name for name in (".state", ".git") if name not in named]
