"""Which project a repository is, for secrets.

A project is a random id in the repo's local git config, valid only in the folder that the store
records for it. A clone or a namesake lacks the id, and a copy has it in the wrong folder.
"""

import os

from recall import files, paths
from recall.errors import Refused
from recall.git import queries
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.secrets.secret_store import SecretStore

_CONFIG_KEY = "recall.secrets"


def project_of(repo: Repo | None, store: SecretStore) -> str | None:
    if repo is None:
        return None
    claimed = repos.settings(repo.common_dir).get(_CONFIG_KEY, "")
    return claimed if claimed in store.projects and store.projects[claimed] == _home(repo) else None


def enrol(repo: Repo, store: SecretStore) -> str:
    """The repo's project id, which is made if it has none that is valid here."""
    if project := project_of(repo, store):
        return project
    if (home := _home(repo)) is None:
        raise Refused(
            f"{repo.top} is not a worktree that its repository knows; run `git worktree repair`"
        )
    project = os.urandom(16).hex()
    queries.set_local(repo.top, _CONFIG_KEY, project)
    store.projects[project] = home
    return project


def bound(repo: Repo | None, store: SecretStore) -> dict[str, str]:
    """The name of each secret that is bound to the repo, under the variable that it goes by."""
    project = project_of(repo, store) or ""
    secrets = sorted(store.secrets.items())
    return {
        secret.bindings[project]: name for name, secret in secrets if project in secret.bindings
    }


def _home(repo: Repo) -> str | None:
    """The folder that stands for a repo and its worktrees.

    Anyone can write a `.git` file that points at another repo, so git's own record of the
    worktree has to point back.
    """
    if repo.git_dir == repo.common_dir:
        return repo.top
    if not paths.inside(repo.git_dir, os.path.join(repo.common_dir, "worktrees")):
        return None
    back = os.fsdecode(files.read(os.path.join(repo.git_dir, "gitdir")) or b"").strip()
    known = os.path.realpath(os.path.dirname(os.path.join(repo.git_dir, back))) == repo.top
    return (repo.main or repo.common_dir) if known else None
