"""The layers: where each keeps its claims, and which files count as claims."""

from __future__ import annotations

import os

from recall import limits, locations, paths
from recall.errors import StorageError
from recall.finding import Finding
from recall.git.repo import Repo
from recall.record import Record
from recall.vault import projects
from recall.vault.claim import GLOBAL, PACK, PRIVATE, PROJECT

HELD = "held"
"""Stands for a layer's name on proposals that no one sees until a person accepts them."""
ACCOUNT_MARK = "@"
PACKS = f"{locations.PROJECT_VAULT}/packs"
"""From the repo's top."""
_IN_A_PACK_NAME = frozenset("abcdefghijklmnopqrstuvwxyz0123456789._-")
_LONGEST_PACK_NAME = 40
_CONFLICT_MARKS = (
    ".sync-conflict-", "conflicted copy", "(conflict", "(sfconflict", "(case conflict",
    " conflict)", "_conflict-20", ".conflict.", ".conflict1", ".conflict2",
)  # fmt: skip


class Layer(Record):
    """`folder` holds the claims and `vault` is its vault's root. Neither need exist.

    `top` is set for the project and its packs, whose files are untrusted and must stay under it.
    In a private layer, a subfolder named `@account` is read only under that `account`.
    """

    name: str
    scope: str
    folder: str
    vault: str
    top: str | None = None
    account: str = ""


def project_layer(repo: Repo) -> Layer:
    vault = locations.project_vault(repo)
    return Layer(PROJECT, PROJECT, os.path.join(vault, "facts"), vault, repo.top)


def is_pack_name(name: str) -> bool:
    plain = _IN_A_PACK_NAME.issuperset(name) and (name[:1] + name[-1:]).isalnum()
    return plain and len(name) <= _LONGEST_PACK_NAME


def pack_layer(repo: Repo, name: str) -> Layer:
    vault = locations.project_vault(repo)
    return Layer(PACK, f"{PACK}:{name}", os.path.join(vault, "packs", name), vault, repo.top)


def pack_names(repo: Repo) -> list[str]:
    """Only a plain folder is a pack. `check` names any other."""
    folder = os.path.join(locations.project_vault(repo), "packs")
    try:
        if (
            not os.path.isdir(folder)
            or os.path.islink(folder)
            or not paths.stays_in_tree(folder, repo.top)
        ):
            return []
        names = [entry.name for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(filter(is_pack_name, names))


def in_repo(repo: Repo) -> list[Layer]:
    """The layers that every clone has: the project's, and then one for each pack."""
    return [project_layer(repo), *(pack_layer(repo, name) for name in pack_names(repo))]


def private_layer(name: str) -> Layer:
    vault = locations.personal_vault()
    return Layer(PRIVATE, f"project:{name}", os.path.join(projects.root(vault), name), vault)


def global_layer() -> Layer:
    vault = locations.personal_vault()
    return Layer(GLOBAL, GLOBAL, os.path.join(vault, "knowledge", "facts", "global"), vault)


def held_layer() -> Layer:
    vault = locations.personal_vault()
    return Layer(HELD, HELD, os.path.join(vault, "inbox", HELD), vault)


def account_part(layer: Layer, account: str) -> Layer:
    """The part of a private or held layer that one account alone sees; with none, the rest."""
    if not account:
        return layer
    return layer._replace(folder=os.path.join(layer.folder, ACCOUNT_MARK + account))


def is_account_part(layer: Layer) -> bool:
    return os.path.basename(layer.folder).startswith(ACCOUNT_MARK)


def account_at(path: str) -> str:
    """The account that alone sees the claim at `path`, if there is one."""
    folder = os.path.basename(os.path.dirname(path))
    return folder[1:] if folder.startswith(ACCOUNT_MARK) else ""


def accounts_in(layer: Layer) -> list[str]:
    """The accounts that have a part of their own in a layer."""
    try:
        names = [entry.name for entry in os.scandir(layer.folder) if entry.is_dir()]
    except OSError:
        return []
    return sorted(name[1:] for name in names if name.startswith(ACCOUNT_MARK))


def account_name(folder: str) -> str:
    """What a Claude config folder is called in a vault, on every machine: `claude-work`."""
    for usual in ("claude", "claude-work"):
        if folder == os.path.realpath(os.path.join(paths.home(), f".{usual}")):
            return usual
    return locations.repo_id(paths.shown(folder)).lstrip("-")


def account_of(repo: Repo | None) -> str:
    """The account in use here. Where that cannot be told, none: its claims stay out of sight."""
    try:
        return account_name(locations.account_folder(repo))
    except StorageError:
        return ""


def visible(repo: Repo | None) -> list[Layer]:
    """The layers that apply in `repo`, strongest first; outside one, the global layer alone."""
    personal = global_layer()
    if repo is None:
        return [personal]
    name = projects.known_name(personal.vault, repo)
    private = [private_layer(name)._replace(account=account_of(repo))] if name else []
    return [*in_repo(repo), *private, personal]


def writable(repo: Repo | None) -> list[Layer]:
    """The visible layers less the packs, which only `recall pack` changes."""
    return [layer for layer in visible(repo) if layer.name != PACK]


def _is_anothers(layer: Layer, name: str) -> bool:
    parted = layer.name in (PRIVATE, HELD) and name.startswith(ACCOUNT_MARK)
    return parted and name != ACCOUNT_MARK + layer.account


def link_out(path: str) -> Finding:
    message = "a link that leads out of the repo is not followed; use a plain file or folder"
    return Finding(path, 1, "link-out", message, error=True)


def is_claim_name(name: str) -> bool:
    """Editors' locks and backups are not claims, and nor is a folder's README."""
    lower = name.lower()
    return lower.endswith(".md") and not name.startswith((".", "~")) and lower != "readme.md"


def claim_names(layer: Layer, folder: str, names: list[str]) -> dict[str, str]:
    """Those of a tree's `names` that are claim files of `folder`, by their paths in the layer."""
    found = {}
    for name in names:
        *folders, base = name.removeprefix(f"{folder}/").split("/")
        visible = name.startswith(f"{folder}/") and not any(f.startswith(".") for f in folders)
        if visible and is_claim_name(base):
            found[os.path.join(layer.folder, *folders, base)] = name
    return found


def conflict_copy(path: str) -> Finding | None:
    """The report on a sync client's conflict copy, which is never read as a claim."""
    name = os.path.basename(path).lower()
    if not any(mark in name for mark in _CONFLICT_MARKS):
        return None
    message = (
        "a sync conflict copy, not read; merge it into the original, then delete it"
        " (in the personal vault, `recall cycle` can)"
    )
    return Finding(path, 1, "conflict-copy", message)


def too_many(layer: Layer) -> Finding:
    message = (
        f"a layer holds at most {limits.CLAIMS:,} claims; move retired ones out of this folder"
    )
    return Finding(layer.folder, 1, "too-many-claims", message, error=True)


def claim_files(layer: Layer) -> tuple[list[str], list[Finding]]:
    """The paths of a layer's claim files, and findings on those that must not be read."""
    found: list[str] = []
    skipped: list[Finding] = []

    def escapes(path: str) -> bool:
        if layer.top is None or paths.stays_in_tree(path, layer.top):
            return False
        skipped.append(link_out(path))
        return True

    pending = [] if escapes(layer.folder) else [layer.folder]
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            message = f"cannot list this folder ({error.strerror}); check its rights"
            skipped.append(Finding(folder, 1, "unreadable", message, error=True))
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and not _is_anothers(layer, entry.name):
                    pending.append(entry.path)
            elif not is_claim_name(entry.name) or (entry.is_symlink() and escapes(entry.path)):
                continue
            elif "onflict" in entry.name and (copy := conflict_copy(entry.path)):
                skipped.append(copy)
            else:
                found.append(entry.path)
        if len(found) > limits.CLAIMS:
            return [], [too_many(layer)]
    return sorted(found), sorted(skipped)
