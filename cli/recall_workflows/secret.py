"""`secret`: keeping values, binding them to repos, and handing them to a command."""

import os
import re
from dataclasses import dataclass

from recall import limits
from recall.errors import Refused, UsageError, did_you_mean
from recall.git.repo import Repo
from recall.secrets import bindings, envelope, passphrase, secret_store
from recall.secrets.secret_store import Prompt, Secret, SecretStore
from recall_workflows.claims import authorship


@dataclass(frozen=True)
class ListedSecret:
    """`variable` is the secret's name in this repo, if it is bound here."""

    name: str
    variable: str | None
    folders: list[str]


def put(repo: Repo | None, name: str, value: str, prompt: Prompt | None) -> bool:
    """SecretStore a value, and say whether it is bound to this repo."""
    check_name(name)
    if not value or "\0" in value or len(os.fsencode(value)) > limits.SECRET_BYTES:
        raise Refused(f"a value is text of 1 to {limits.SECRET_BYTES:,} bytes; give it on stdin")
    with secret_store.editing(prompt) as store:
        if name in store.secrets:
            authorship.require_person("replacing a secret's value")
        secret = store.secrets.setdefault(name, Secret(value))
        here = _require_not_foreign(repo, name, store)
        secret.value = value
    secret_store.audit("set", [name])
    return here


def get(repo: Repo | None, name: str, prompt: Prompt | None) -> str:
    store = existing(prompt)
    bound = bindings.bound(repo, store)
    name = bound.get(name, name)
    secret = _named(store, name)
    if name not in bound.values():
        secret_store.audit("refused", [name], folder=repo.top if repo else "")
        raise Refused(
            f"{name} is not bound to this repo; `recall secret bind {name}` allows it here"
        )
    secret_store.audit("get", [name], folder=repo.top if repo else "")
    return secret.value


def remove(name: str, prompt: Prompt | None) -> None:
    authorship.require_person("`secret rm`")
    with secret_store.editing(prompt, create=False) as store:
        _named(store, name)
        del store.secrets[name]
    secret_store.audit("rm", [name])


def bind(repo: Repo, name: str, variable: str, prompt: Prompt | None) -> None:
    authorship.require_person("`secret bind`")
    check_name(variable)
    with secret_store.editing(prompt, create=False) as store:
        secret = _named(store, name)
        if (holder := bindings.bound(repo, store).get(variable, name)) != name:
            raise Refused(
                f"{variable} is taken here by {holder}; unbind that, or give --as another"
            )
        secret.bindings[bindings.enrol(repo, store)] = variable
    secret_store.audit("bind", [name], folder=repo.top)


def unbind(repo: Repo, name: str, prompt: Prompt | None) -> None:
    authorship.require_person("`secret unbind`")
    with secret_store.editing(prompt, create=False) as store:
        _named(store, name).bindings.pop(bindings.project_of(repo, store) or "", None)
    secret_store.audit("unbind", [name], folder=repo.top)


def listed(repo: Repo | None, prompt: Prompt | None) -> list[ListedSecret]:
    if (store := secret_store.read(prompt)) is None:
        return []
    project = bindings.project_of(repo, store) or ""
    return [
        ListedSecret(
            name,
            secret.bindings.get(project),
            sorted(map(store.projects.__getitem__, secret.bindings)),
        )
        for name, secret in sorted(store.secrets.items())
    ]


def environment(repo: Repo, program: str, prompt: Prompt | None) -> tuple[dict[str, str], int]:
    """The environment for a command, and how many secrets it holds. The passphrase is not in it."""
    store = existing(prompt)
    bound = bindings.bound(repo, store)
    secret_store.audit(
        "run", list(bound.values()), folder=repo.top, program=os.path.basename(program)
    )
    inherited = passphrase.environment_without()
    return inherited | {var: store.secrets[name].value for var, name in bound.items()}, len(bound)


def rotate(prompt: Prompt | None, ask_new: Prompt) -> None:
    """Seal the store under a new passphrase. A keyring that held the old one gets the new."""
    authorship.require_person("`secret rotate`")
    old_salt = existing(prompt).key.salt
    if not (phrase := os.environ.get(passphrase.NEW_VARIABLE) or ask_new(True)):
        raise Refused(
            f"the new passphrase is empty; give it on stdin or in {passphrase.NEW_VARIABLE}"
        )
    in_keyring = passphrase.from_keyring(old_salt) is not None
    with secret_store.editing(prompt, create=False) as store:
        store.key = envelope.new_key(phrase)
        if in_keyring:
            passphrase.save_in_keyring(store.key.salt, phrase)
    if in_keyring:
        passphrase.drop_from_keyring(old_salt)
    secret_store.audit("rotate", [])


def use_keyring(prompt: Prompt | None, *, keep: bool) -> None:
    authorship.require_person("`secret keyring`")
    salt = existing(prompt).key.salt
    if keep:
        passphrase.save_in_keyring(salt, secret_store.unlocking_passphrase(salt, prompt))
    else:
        passphrase.drop_from_keyring(salt)


def existing(prompt: Prompt | None) -> SecretStore:
    if store := secret_store.read(prompt):
        return store
    raise Refused(secret_store.NO_STORE)


def check_name(name: str) -> None:
    """The name is not repeated, since a value may have been given in its place."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", name):
        raise UsageError(
            "a secret's name is a variable's, such as API_KEY; give the value on stdin"
        )


def _named(store: SecretStore, name: str) -> Secret:
    check_name(name)
    if name not in store.secrets:
        hint = did_you_mean(name, store.secrets)
        raise Refused(f"no secret is named {name}{hint}; `recall secret list` shows them")
    return store.secrets[name]


def _require_not_foreign(repo: Repo | None, name: str, store: SecretStore) -> bool:
    """Two projects may both want a DATABASE_URL, and one must not overwrite the other's."""
    projects = store.secrets[name].bindings
    here = bindings.project_of(repo, store) in projects
    if projects and not here:
        raise Refused(
            f"{name} belongs to {store.projects[next(iter(projects))]}; change it there, or set"
            f" another name and `recall secret bind OTHER --as {name}`"
        )
    return here
