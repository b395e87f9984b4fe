"""Opening, changing and saving the secret store."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import lru_cache

from recall import files, locations, lock, paths, stamps
from recall.errors import Locked, Refused, StorageError
from recall.git import repo as repos
from recall.secrets import envelope, passphrase, place
from recall.secrets.envelope import Key, Sealed

NO_STORE = "there are no secrets yet; store one with `recall secret set NAME`"

Prompt = Callable[[bool], str]
"""Asks a person for the passphrase; the argument says that it is a new one."""


@dataclass
class Secret:
    """`bindings` gives, for each project's id, the variable that the secret goes by there."""

    value: str = field(repr=False)
    bindings: dict[str, str] = field(default_factory=dict)


@dataclass
class SecretStore:
    """`projects` gives each project's id the one folder in which it is valid."""

    key: Key
    secrets: dict[str, Secret] = field(default_factory=dict)
    projects: dict[str, str] = field(default_factory=dict)


def read(prompt: Prompt | None = None) -> SecretStore | None:
    """The store, or None if there is none. Raises Locked if no passphrase is at hand."""
    path = place.store_path()
    data = files.read(path)
    if data is None:
        return None
    sealed = envelope.parse(data, path)
    key = _derive(unlocking_passphrase(sealed.salt, prompt), sealed.salt, sealed.cost)
    return _opened(key, sealed)


@contextmanager
def editing(prompt: Prompt | None, *, create: bool = True) -> Iterator[SecretStore]:
    """The store, created if need be, and saved atomically if the block ends well."""
    path = place.store_path()
    _require_apart(path)
    # Unlocked before the lock is taken, since a person may type for a long time.
    known = read(prompt)
    if not (known or create):
        raise Refused(NO_STORE)
    phrase = "" if known else passphrase.from_environment() or _asked(prompt, new=True)
    files.make_folder(os.path.dirname(path), private=True)
    with lock.held(f"{path}.lock"):
        old = files.read(path)
        if old is None:
            store = SecretStore(known.key if known else envelope.new_key(phrase))
        else:
            sealed = envelope.parse(old, path)
            if known and known.key.salt != sealed.salt:
                raise files.ChangedMeanwhile(path)
            store = _opened(
                known.key if known else _derive(phrase, sealed.salt, sealed.cost), sealed
            )
        yield store
        plain = {
            "secrets": {n: asdict(s) for n, s in store.secrets.items()},
            "projects": store.projects,
        }
        if old is not None:
            os.chmod(path, 0o600)
        files.replace(path, old, envelope.seal(store.key, json.dumps(plain).encode()), mode=0o600)


def unlocking_passphrase(salt: bytes, prompt: Prompt | None) -> str:
    known = passphrase.from_environment() or passphrase.from_keyring(salt)
    return known or _asked(prompt, new=False)


def audit(action: str, names: list[str], **facts: str) -> None:
    """Log what was done with which secrets. The caller passes no values."""
    now = stamps.utc()
    line = json.dumps({"time": now, "action": action, "names": names, **facts}) + "\n"
    path = place.audit_path()
    try:
        with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "a+b") as log:
            log.seek(max(0, log.tell() - 1))
            if log.read(1) not in (b"", b"\n"):  # A kill or a full disk cut the last line short.
                line = "\n" + line
            log.write(line.encode())
    except OSError as error:
        raise files.unusable("write", path, error) from error


# One write may check the surface several times, and each derivation takes a third of a second.
_derive = lru_cache(maxsize=1)(envelope.derive)


def _asked(prompt: Prompt | None, *, new: bool) -> str:
    if prompt is None:
        raise Locked(
            f"the secret store needs its passphrase; set {passphrase.VARIABLE}, run this in a"
            " terminal, or save it with `recall secret keyring`"
        )
    if phrase := prompt(new):
        return phrase
    raise Refused("the passphrase is empty; give one")


def _opened(key: Key, sealed: Sealed) -> SecretStore:
    plain = envelope.unseal(key, sealed)
    if plain is None:
        raise Refused(f"wrong passphrase for {place.store_path()}; nothing changed, so try again")
    fields = json.loads(plain)
    secrets = {name: Secret(**secret) for name, secret in fields["secrets"].items()}
    return SecretStore(key, secrets, fields["projects"])


def _require_apart(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    existing = folder
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if paths.inside(folder, locations.personal_vault()) or repos.find(existing):
        raise StorageError(
            f"the secret store would lie in a vault or a repo, at {folder};"
            " set XDG_DATA_HOME to a folder outside them"
        )
