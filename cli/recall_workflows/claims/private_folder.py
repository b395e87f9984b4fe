"""Tying a repository to its folder of private claims."""

import os
from itertools import chain, count

from recall import files
from recall.errors import UsageError
from recall.git import queries
from recall.git.repo import Repo
from recall.vault import layers, lock, projects
from recall.vault.layers import Layer


def private_layer(repo: Repo) -> Layer:
    """The repo's private layer, which is created and mapped if this is its first use."""
    personal = layers.global_layer()
    with lock.locked(personal):
        keys = _keys(repo)
        name = projects.known_name(personal.vault, repo) or _free_name(personal.vault, repo, keys)
        _map(personal.vault, name, [*projects.remotes(personal.vault, name), *keys])
    return layers.private_layer(name)


def link(repo: Repo, name: str) -> None:
    """Make the repo use the private claims of the project `name`, and no others."""
    if name != projects.folder_name(name):
        raise UsageError(f"a project's name is a folder's; try `{projects.folder_name(name)}`")
    personal = layers.global_layer()
    with lock.locked(personal):
        keys = _keys(repo)
        _map(personal.vault, name, [*projects.remotes(personal.vault, name), *keys])
        _unmap(personal.vault, keys, keep=name)


def unlink(repo: Repo) -> str | None:
    """Detach the repo's private claims, which stay in the vault. Returns their project."""
    personal = layers.global_layer()
    if name := projects.known_name(personal.vault, repo):
        with lock.locked(personal):
            _map(personal.vault, name, projects.remotes(personal.vault, name))
            _unmap(personal.vault, projects.keys(repo))
    return name


def _keys(repo: Repo) -> list[str]:
    if not projects.keys(repo):
        queries.set_local(repo.top, projects.LOCAL_ID, os.urandom(12).hex())
    return projects.keys(repo)


def _free_name(vault: str, repo: Repo, keys: list[str]) -> str:
    name, owner = projects.natural_name(repo), keys[0].split("/")[-2]
    choices = chain((name, f"{owner}-{name}"), (f"{owner}-{name}-{n}" for n in count(2)))
    taken = {name.lower() for name in projects.names(vault)}
    return next(name for name in map(projects.folder_name, choices) if name.lower() not in taken)


def _map(vault: str, name: str, keys: list[str]) -> None:
    path = os.path.join(projects.root(vault), name, projects.MAPPING_FILE)
    keys = list(dict.fromkeys(keys))
    if not os.path.exists(path) or keys != projects.remotes(vault, name):
        lines = ["# The repositories that these claims belong to; see `recall project`.", *keys]
        files.write(path, os.fsencode("\n".join(lines) + "\n"))


def _unmap(vault: str, keys: list[str], keep: str | None = None) -> None:
    for name in projects.names(vault):
        remotes = projects.remotes(vault, name)
        if name != keep and set(keys).intersection(remotes):
            _map(vault, name, [key for key in remotes if key not in keys])
