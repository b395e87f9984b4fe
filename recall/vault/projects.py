"""Which folder of private claims belongs to which repository.

Each project's folder lists, in `remotes.txt`, the remotes that it stands for. So clones and
worktrees share a folder, while `a/api` and `b/api` get one each.
"""

import os

from recall import files, locations
from recall.git import repo as repos
from recall.git.repo import Repo

MAPPING_FILE = "remotes.txt"
LOCAL_ID = "recall.id"


def root(vault: str) -> str:
    return os.path.join(vault, "knowledge", "facts", "projects")


def remote_key(url: str) -> str:
    """A remote as `host/owner/name`: without scheme, login, port or `.git`."""
    scheme, separator, rest = url.partition("://")
    if separator and scheme != "file":
        host, _, path = rest.partition("/")
    elif not separator and url.partition("/")[0].find(":") > 1:
        host, _, path = url.partition(":")
    else:
        host, path = "", (rest or url).replace("\\", "/")
    host = host.rpartition("@")[2].partition(":")[0]
    key = f"{host}/{path.strip('/').removesuffix('.git').rstrip('/')}"
    return key.lower() if host else key


def _remote(repo: Repo, config: dict[str, str]) -> str | None:
    urls = [v for k, v in config.items() if k.startswith("remote.") and k.endswith(".url")]
    url = config.get("remote.origin.url") or (urls[0] if urls else None)
    if url and url.startswith("."):
        return os.path.normpath(os.path.join(repo.main or repo.top, url))
    return url


def keys(repo: Repo) -> list[str]:
    """What identifies the repo: its remote, and the id that it got while it had none."""
    config = repos.settings(repo.common_dir)
    url, local = _remote(repo, config), config.get(LOCAL_ID)
    return [*([remote_key(url)] if url else []), *([f"local/{local}"] if local else [])]


def natural_name(repo: Repo) -> str:
    """The last part of the remote, or else of the checkout's path."""
    source = _remote(repo, repos.settings(repo.common_dir)) or repo.main or repo.top
    last = source.replace("\\", "/").replace(":", "/").rstrip("/").removesuffix(".git")
    name = last.rstrip("/").rpartition("/")[2]
    return folder_name(str(locations.personal_config().get("projects").get(name, name)))


def folder_name(name: str) -> str:
    safe = "".join(c if c.isalnum() or c in "._-" else "-" for c in name)
    return safe.strip(".-")[:100] or "project"


def remotes(vault: str, name: str) -> list[str]:
    path = os.path.join(root(vault), name, MAPPING_FILE)
    lines = files.read_text(path).splitlines()
    return [line.strip() for line in lines if line.strip() and not line.startswith("#")]


def names(vault: str) -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(root(vault)) if entry.is_dir())
    except OSError:
        return []


def known_name(vault: str, repo: Repo) -> str | None:
    """The folder that holds this repo's private claims, if there is one."""
    existing = names(vault)
    if not existing:
        return None
    own, natural = set(keys(repo)), natural_name(repo)
    for name in sorted(existing, key=lambda name: name != natural):
        if own.intersection(remotes(vault, name)):
            return name
    # A folder with no mapping is Regesto's or hand-made, and goes by its name alone.
    unmapped = not os.path.exists(os.path.join(root(vault), natural, MAPPING_FILE))
    return natural if natural in existing and unmapped else None
