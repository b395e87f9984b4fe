"""`secret deploy`: add this repo's secrets to an env file on a host, by a plan that was seen."""

import hmac
import json
from dataclasses import dataclass, field
from hashlib import sha256

from recall.errors import Refused, UsageError
from recall.git.repo import Repo
from recall.secrets import bindings, envfile, secret_store
from recall.secrets.envfile import EnvPlan
from recall.secrets.secret_store import Prompt
from recall_adapters.remote import remote_file
from recall_workflows import secret


@dataclass(frozen=True)
class Deploy:
    """`digest` covers the place, the file as it is, and the file as it will be."""

    host: str
    path: str
    env: EnvPlan
    digest: str
    old: bytes | None = field(repr=False)


def plan(repo: Repo, destination: str, prompt: Prompt | None) -> Deploy:
    host, _, path = destination.partition(":")
    if not path.isprintable() or not path.strip("~./") or path.endswith("/"):
        raise UsageError("give the host and the file, as in web1:/srv/app/.env")
    store = secret.existing(prompt)
    values = {var: store.secrets[name].value for var, name in bindings.bound(repo, store).items()}
    if not values:
        raise Refused("no secret is bound to this repo; bind one with `recall secret bind NAME`")
    old = remote_file.read(host, path)
    env = envfile.plan(old or b"", values, destination)
    covered = json.dumps([host, path, old if old is None else old.hex(), env.content.hex()])
    # Keyed, since a plain hash in a log would let anyone test guesses at a short value.
    key = hmac.digest(store.key.secret, b"deploy plan", sha256)
    return Deploy(host, path, env, hmac.digest(key, covered.encode(), sha256).hex(), old)


def apply(repo: Repo, deploy: Deploy, digest: str) -> None:
    if digest.strip().lower() != deploy.digest:
        raise Refused(
            f"that is not the hash of this plan: {deploy.host}:{deploy.path} or the secrets changed"
            " since; nothing was written, so run it without --apply for a new plan"
        )
    if deploy.env.add:
        secret_store.audit(
            "deploy", deploy.env.add, folder=repo.top, to=f"{deploy.host}:{deploy.path}"
        )
        remote_file.extend(deploy.host, deploy.path, deploy.old, deploy.env.content)
