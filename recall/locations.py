"""Where recall keeps things: the two vaults, the account's index, and its own data."""

from __future__ import annotations

import os
import sys

from recall import config, files, paths
from recall.errors import StorageError
from recall.git.repo import Repo
from recall.record import Record

PROJECT_VAULT = ".recall"
PROJECT_FACTS = f"{PROJECT_VAULT}/facts"

_SLUG_BYTES = bytes(b if b < 128 and chr(b).isalnum() else ord("-") for b in range(256))


class Storage(Record):
    """`account` holds the agent's own memory; `root` holds every index; `folder` holds one."""

    account: str
    root: str
    folder: str


def vault_pointer() -> str:
    """The file in which `init --dir` records the personal vault.

    It ignores XDG variables, which Codex drops for MCP servers: all callers must find one vault.
    """
    return os.path.join(paths.home(), ".config", "recall", "vault")


def vault_was_moved() -> bool:
    """Whether `init --dir` chose the personal vault, and RECALL_HOME does not name another."""
    return not os.environ.get("RECALL_HOME") and os.path.isfile(vault_pointer())


def personal_vault() -> str:
    """RECALL_HOME, else the folder given to `init --dir`, else `~/.recall`. It need not exist."""
    chosen = os.environ.get("RECALL_HOME")
    if vault_was_moved():
        chosen = os.fsdecode(files.read(vault_pointer()) or b"").strip("\r\n")
    return _resolved(chosen or "~/.recall")


def project_vault(repo: Repo) -> str:
    return os.path.join(repo.top, PROJECT_VAULT)


def personal_config() -> config.Config:
    return config.Config(os.path.join(personal_vault(), config.FILE_NAME), config.PERSONAL)


def project_config(repo: Repo) -> config.Config:
    path = os.path.join(project_vault(repo), config.FILE_NAME)
    return config.Config(path, config.PROJECT, top=repo.top)


def data_folder() -> str:
    """The ledger, backups and whatever else belongs to this machine and to no vault."""
    # platformdirs takes half as long to load as a hook may run, so its two usual answers are here.
    usual = {"linux": "~/.local/share", "darwin": "~/Library/Application Support"}
    chosen = os.environ.get("XDG_DATA_HOME", "")
    if sys.platform in usual and (not chosen or os.path.isabs(chosen)):
        return os.path.join(chosen or os.path.expanduser(usual[sys.platform]), "recall")
    from platformdirs import user_data_dir

    return user_data_dir("recall", appauthor=False)


def slug(path: str) -> str:
    return os.fsencode(path).translate(_SLUG_BYTES).decode()


def repo_id(top: str) -> str:
    return f"{slug(top)[:80]}-{_digest(top)[:12]}"


def account_folder(repo: Repo | None) -> str:
    """The Claude config folder of the account that this repo belongs to."""
    settings = personal_config()
    if not os.path.exists(settings.path):  # Also where a sandbox hides the home folder.
        settings = config.Config(settings.path, config.PERSONAL, data=b"")
    personal = _resolved("~/.claude")
    places = [p for p in (repo.top, repo.main, repo.common_dir) if p] if repo else []

    def under(tree: str, candidates: list[str]) -> bool:
        real = _resolved(tree)
        return any(paths.inside(place, real) for place in candidates)

    personal_tree = settings.text("accounts.personal_tree")
    flags = (os.environ.get(n) for n in ("CLAUDE_PERSONAL_ONLY", "WORKFLOW_PERSONAL_ACCOUNT"))
    if "1" in flags or under(personal_tree, places[:1]):
        return personal
    chosen = os.environ.get("CLAUDE_CONFIG_DIR")
    if repo and repo.main is None and not (chosen and _resolved(chosen) == personal):
        raise StorageError(
            f"cannot tell which checkout the worktree {repo.top} belongs to, nor so its account;"
            " set core.worktree in its main repository, or CLAUDE_PERSONAL_ONLY=1"
        )
    if under(personal_tree, places):
        return personal
    if chosen:
        return _resolved(chosen)
    if under(os.environ.get("CLAUDE_WORK_TREE") or settings.text("accounts.work_tree"), places):
        work = os.environ.get("CLAUDE_WORK_CONFIG_DIR")
        return _resolved(work or settings.text("accounts.work_config_dir"))
    return personal


def storage_root(repo: Repo | None) -> str:
    """The folder under which every index lies. Outside a repo, the current folder picks it."""
    if chosen := os.environ.get("RECALL_CONFIG_DIR"):
        return _resolved(chosen)
    here = os.path.realpath(os.curdir)
    return account_folder(repo or Repo(here, here, here, here))


def storage(repo: Repo | None) -> Storage:
    """Where the index of `repo` lives; without a repo, that of the personal vault alone."""
    account = account_folder(repo)
    folder = index_folder(repo.top if repo else personal_vault(), account)
    for tree in (repo.top, repo.main) if repo else ():
        if tree and paths.inside(folder, tree):
            raise StorageError(
                f"the index would lie inside the repository, at {folder};"
                " set RECALL_CONFIG_DIR to a folder outside it"
            )
    chosen = os.environ.get("RECALL_CONFIG_DIR")
    return Storage(account, _resolved(chosen) if chosen else account, folder)


def index_folder(top: str, account: str) -> str:
    """The folder of one account's index of the work tree at `top`."""
    root, name = account, repo_id(top)
    if chosen := os.environ.get("RECALL_CONFIG_DIR"):
        root, name = _resolved(chosen), f"{name}-account-{_digest(account)}"
    return os.path.realpath(os.path.join(root, "recall", name))


def _resolved(path: str) -> str:
    return os.path.realpath(os.path.expanduser(path))


def _digest(path: str) -> str:
    # hashlib loads OpenSSL, which takes a tenth of a warm search; CPython's own module does not.
    try:
        module = __import__("_sha256" if sys.version_info < (3, 12) else "_sha2")
    except ImportError:
        module = __import__("hashlib")
    return str(module.sha256(os.fsencode(path)).hexdigest())
