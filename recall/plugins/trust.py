"""Whether the user has let a repo's own verbs and plugins run, exactly as they are now."""

import json
import os
from hashlib import sha256
from typing import NamedTuple

from recall import files, locations, paths
from recall.errors import RecallError, Refused
from recall.git.repo import Repo

VERSION = 1
FOLDERS = (f"{locations.PROJECT_VAULT}/commands", f"{locations.PROJECT_VAULT}/plugins")


class Standing(NamedTuple):
    """The digest of each file that trust covers: as it is, and as it was trusted, if it was."""

    present: dict[str, str]
    granted: dict[str, str] | None

    @property
    def trusted(self) -> bool:
        return self.present == self.granted

    @property
    def digest(self) -> str:
        return sha256(json.dumps(self.present, sort_keys=True).encode()).hexdigest()

    def states(self) -> dict[str, str]:
        """Each file, as `new`, `changed`, `removed` or `trusted`."""
        granted = self.granted or {}
        states = dict.fromkeys(granted, "removed")
        for name, digest in self.present.items():
            known = granted.get(name)
            states[name] = "trusted" if known == digest else "changed" if known else "new"
        return dict(sorted(states.items()))


def path_for(repo: Repo) -> str:
    return os.path.join(locations.data_folder(), "trust", f"{locations.repo_id(repo.top)}.json")


def standing(repo: Repo) -> Standing:
    """Raises if there is a link among the files: what it leads to could change unseen."""
    present = {}
    for path in covered(repo):
        name = paths.shown(path, repo.top)
        if os.path.realpath(path) != os.path.normpath(path):
            raise Refused(f"{name} is or lies behind a link, which trust cannot cover; copy it in")
        if not os.path.isdir(path) and (data := files.read(path)) is not None:
            present[name] = sha256(data).hexdigest()
        elif os.path.isdir(path) and not os.access(path, os.R_OK):
            raise Refused(f"{name} cannot be listed, so trust cannot cover it; check its rights")
    return Standing(present, _granted(repo))


def covered(repo: Repo) -> list[str]:
    """Every folder, file and link that trust depends on. No link is followed."""
    found = []
    for name in FOLDERS:
        start = os.path.join(repo.top, *name.split("/"))
        if os.path.lexists(start):
            found.append(start)
        if os.path.realpath(start) == start:
            for folder, folders, names in os.walk(start):
                found += [os.path.join(folder, name) for name in (*folders, *names)]
    return found


def holds(repo: Repo) -> bool:
    try:
        return os.path.exists(path_for(repo)) and standing(repo).trusted
    except RecallError:
        return False


def require(repo: Repo, what: str) -> None:
    now = standing(repo)
    if now.trusted:
        return
    changed = [name for name, state in now.states().items() if state != "trusted"]
    cause = "you have not trusted it"
    if now.granted is not None:
        cause = f"{changed[0]} is not as it was when you trusted it"
    raise Refused(
        f"{what} is this repo's own code, and {cause}; read what `recall trust --show` lists,"
        " then run `recall trust` in your own terminal"
    )


def grant(repo: Repo, seen: Standing) -> None:
    """Trust the files as they were `seen`. The caller makes sure that a person asks."""
    path = path_for(repo)
    if _inside(repo, path):
        raise Refused(f"trust would be stored inside the repo, at {path}; move XDG_DATA_HOME")
    stored = {"version": VERSION, "top": repo.top, "sha256": seen.digest, "files": seen.present}
    files.make_folder(os.path.dirname(path), private=True)
    files.write(path, json.dumps(stored, indent=1, sort_keys=True).encode() + b"\n", mode=0o600)


def narrow(repo: Repo) -> None:
    """After a whole verb or plugin was taken out of a trusted repo, go on trusting the rest."""
    now = standing(repo)
    if now.granted and now.present.items() <= now.granted.items():
        grant(repo, now)


def revoke(repo: Repo) -> bool:
    data = files.read(path_for(repo))
    if data is not None:
        files.remove(path_for(repo), data)
    return data is not None


def _granted(repo: Repo) -> dict[str, str] | None:
    """A record that is damaged, newer or another folder's allows nothing."""
    path = path_for(repo)
    try:
        stored = None if _inside(repo, path) else json.loads(files.read(path) or b"null")
    except (ValueError, RecursionError):
        return None
    if not isinstance(stored, dict) or not isinstance(granted := stored.get("files"), dict):
        return None
    return granted if (stored.get("version"), stored.get("top")) == (VERSION, repo.top) else None


def _inside(repo: Repo, path: str) -> bool:
    return paths.inside(os.path.realpath(path), repo.top)
