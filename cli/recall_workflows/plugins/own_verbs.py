"""`command create`, `list` and `rm`, and finding the verb of the user's that a name stands for."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from recall import files, locations, paths
from recall.errors import BadFile, NotARepository, Refused, UsageError, did_you_mean
from recall.finding import Finding
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.plugins import discovery, verbs
from recall.plugins.discovery import GLOBAL, PACKAGE, PROJECT
from recall.plugins.verbs import Verb

_LIKE_A_FILE = r"[\w./\\:~-]*([/\\][\w.-]+|\w\.(sh|bash|py|js|mjs|ts|rb|pl))"


class Own(NamedTuple):
    verb: Verb
    origin: str


class Script(NamedTuple):
    data: bytes
    suffix: str = ".sh"


def every(repo: Repo | None) -> tuple[list[Own], list[Finding]]:
    """All verbs, the strongest first, and a warning for each that is skipped."""
    found, skipped = [], []
    vaults = [(PROJECT, locations.project_vault(repo), repo.top)] if repo else []
    for origin, vault, top in (*vaults, (GLOBAL, locations.personal_vault(), None)):
        declared, faults = verbs.in_vault(vault, top)
        found += [Own(verb, origin) for verb in declared]
        skipped += faults
    for plugin in discovery.in_packages(repo):
        if plugin.manifest:
            found += [Own(verb, PACKAGE) for verb in verbs.of_plugin(plugin.manifest)]
        else:
            message = f"the plugin {plugin.id} is skipped: {plugin.fault}"
            skipped.append(Finding(plugin.path, 1, "broken-verb", message))
    return found, skipped


def script_from(given: str) -> Script:
    """A file's content, or else `given` itself as a script for `sh`."""
    if os.path.isfile(given):
        repos.refuse_way_out(repos.find(), given)
        suffix = os.path.splitext(given)[1].lower()
        suffix = suffix if re.fullmatch(r"\.(?!toml)[a-z0-9]+", suffix) else ".sh"
        return Script(files.read(given) or b"", suffix)
    if re.fullmatch(_LIKE_A_FILE, given):
        raise UsageError(f"{given} is not a file; give a script's path, or its text")
    return Script(os.fsencode(given.rstrip("\n") + "\n"))


def create(
    repo: Repo | None,
    name: str,
    what: Script | Sequence[str],
    *,
    description: str = "",
    personal: bool = False,
    replace: bool = False,
) -> tuple[Verb, list[Finding]]:
    """Add a verb: a script, or steps as lines of words. It returns the compile's warnings too."""
    verbs.check(name, description)
    path = os.path.join(_folder(repo, personal), f"{name}.toml")
    known = every(repo)[0]
    wanted: dict[str, bytes | None] = {}
    if isinstance(what, Script):
        verb = Verb(name, description, path, path.removesuffix(".toml") + what.suffix)
        wanted[verb.script] = _checked(_plain(what.data, name), verb.script)
    else:
        names = {*verbs.BUILT_IN, *verbs.NEWER, *(own.verb.name for own in known)} - {name, "help"}
        verb = Verb(name, description, path, steps=tuple(_step(line, names) for line in what))
    wanted[path] = data = _checked(verbs.render(verb), path)
    verbs.parse(data, path)
    for other, origin in known:
        if other.name == name and origin == (GLOBAL if personal else PROJECT):
            if other.plugin:
                raise Refused(f"`{name}` is a verb of the plugin {other.plugin}; use another name")
            wanted |= dict.fromkeys(_own_script(other, known) - wanted.keys())
    with _editing(repo, personal, wanted) as warnings:
        old = {place: files.read(place) for place in wanted}
        taken = [place for place in wanted if old[place] not in (None, wanted[place])]
        if taken and not replace:
            raise Refused(f"`{name}` exists, in {_shown(taken[0], repo)}; add --replace")
        _write(wanted)
    return verb, warnings


def remove(repo: Repo | None, name: str, *, personal: bool = False) -> list[Finding]:
    """Delete a verb, even a broken one. A copy of its files stays among the backups."""
    from recall.plugins import trust

    folder, known = _folder(repo, personal), every(repo)[0]
    path = os.path.join(folder, f"{name}.toml")
    if os.path.basename(path) != f"{name}.toml" or not os.path.isfile(path):
        raise Refused(_not_found(name, known, personal))
    scripts = [_own_script(own.verb, known) for own in known if own.verb.path == path]
    wanted: dict[str, bytes | None] = dict.fromkeys([path, *(s for of in scripts for s in of)])
    trusted = repo is not None and not personal and trust.holds(repo)
    with _editing(repo, personal, wanted) as warnings:
        _write(wanted)
        files.remove_empty_folders([folder])
    if repo and trusted:
        trust.narrow(repo)
    return warnings


def _not_found(name: str, known: Sequence[Own], personal: bool) -> str:
    for verb, origin in known:
        if verb.name == name and verb.plugin:
            return f"`{name}` is a verb of the plugin {verb.plugin}; remove that plugin"
        if verb.name == name:
            return f"`{name}` is a {origin} command; {'leave out' if personal else 'add'} --global"
    hint = did_you_mean(name, (own.verb.name for own in known))
    return f"you have no command `{name}`{hint}; see `recall command list`"


def _folder(repo: Repo | None, personal: bool) -> str:
    if personal:
        return os.path.join(locations.personal_vault(), verbs.COMMANDS)
    if repo is None:
        raise NotARepository(
            "a project's command needs a git tree; run `git init`, or use --global"
        )
    return os.path.join(locations.project_vault(repo), verbs.COMMANDS)


def _own_script(verb: Verb, known: Sequence[Own]) -> set[str]:
    """Its script, unless another verb has that too."""
    return {verb.script} - {"", *(own.verb.script for own in known if own.verb != verb)}


def _step(line: str, names: set[str]) -> tuple[str, ...]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"the step `{line}` does not parse: {error}; check its quotes") from None
    verb, *rest = words[words[:1] == ["recall"] :] or [""]
    if verb not in names:
        hint = did_you_mean(verb, names)
        raise UsageError(
            f"a step starts with another of recall's verbs, not `{verb}`{hint}; see `recall --help`"
        )
    return (verb, *rest)


def _plain(data: bytes, name: str) -> bytes:
    """A script as an interpreter needs it, where a Windows editor has saved it otherwise."""
    try:
        text = files.decode(data, name)
    except BadFile:
        return data  # Its interpreter may know the encoding.
    return re.sub(r"\r\n?", "\n", text).encode()


def _checked(data: bytes, path: str) -> bytes:
    from recall import credentials

    if b"\0" in data or not data.strip():
        raise Refused("the script is empty, or is not text; give one that people can read")
    for leak in credentials.findings(path, files.decode(data, lenient=True)):
        raise Refused(f"line {leak.line} seems to hold a credential; read it from the environment")
    return data


@contextmanager
def _editing(
    repo: Repo | None, personal: bool, wanted: dict[str, bytes | None]
) -> Iterator[list[Finding]]:
    """Hold the vault's lock and compile afterwards. If that would fail, nothing is edited."""
    from recall.vault import layers, lock
    from recall_workflows import leaks
    from recall_workflows.compile import project_files, user_files

    created = [files.FileChange(path, None, data) for path, data in wanted.items() if data]
    warnings = list(leaks.before_write(created, None)) if created else []
    if repo is None or personal:
        user_files.prepare()
        with lock.locked(layers.global_layer()):
            yield warnings
            warnings += user_files.run()[1]
        return
    for path in wanted:
        if os.path.realpath(path) != path:
            raise Refused(f"{_shown(path, repo)} is or lies behind a link; use a plain folder")
    project_files.prepare(repo)
    with lock.locked(layers.project_layer(repo)):
        yield warnings
        warnings += project_files.apply(repo, project_files.prepare(repo))


def _write(wanted: dict[str, bytes | None]) -> None:
    from recall import backups

    old = {path: files.read(path) for path in wanted}
    for path, data in old.items():
        if data is not None and data != wanted[path]:
            backups.save(path, data)
    for path, new in wanted.items():
        files.FileChange(path, old[path], new).apply()


def _shown(path: str, repo: Repo | None) -> str:
    return paths.shown(path, repo.top if repo else None)
