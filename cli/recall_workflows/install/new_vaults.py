"""`init`: create the vaults. Nothing that is already there is changed."""

import os

from recall import config, files, locations, machine, paths
from recall.errors import Refused, StorageError, UsageError
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.sync import ignores
from recall.vault import layers, lock, shipped
from recall.vault.draft import NO_MODALITY, Draft
from recall.vault.layers import Layer
from recall_workflows.claims.remember import remember
from recall_workflows.install import upgrade

# True of any repo that uses recall, so that they do no harm where they are left in.
EXAMPLES = (
    Draft(
        "Record a decision or a correction with `recall remember` when it is made.",
        why="by the end of the task the reason is gone, and the next agent repeats the mistake",
        title="Record decisions when they are made",
        type="pattern",
        modality="should",
        subject="decisions",
        relation="when-recorded",
    ),
    Draft(
        "Never put a password, token or key in a claim. Name the variable that holds it.",
        why="claims are committed or synced, and every agent sends them to its model",
        title="Never put a credential in a claim",
        type="correction",
        modality="must_not",
        priority="high",
        subject="claims",
        relation="credentials",
    ),
    Draft(
        "A claim that stops being true is superseded, and its file stays.",
        why="`recall list --history` can then show what was believed before",
        title="Old claims are superseded and kept",
        type="decision",
        modality=NO_MODALITY,
        subject="claims",
        relation="retirement",
    ),
)


def init(
    repo: Repo | None, *, folder: str | None, examples: bool, machine_name: str | None = None
) -> tuple[list[str], list[str]]:
    """Set up the personal vault, and the project's if `repo` is given.

    Returns the files created, and warnings.
    """
    created: list[str] = []
    warnings: list[str] = []
    if machine_name is not None:
        machine.checked(machine_name, "--machine")
    if folder is not None:
        created += _move_personal_vault(folder, warnings)
    layer = layers.project_layer(repo) if repo else layers.global_layer()
    if repo:
        created += _scaffold(layer, config.PROJECT)
    try:
        created += _scaffold(layers.global_layer(), config.PERSONAL)
        created += _furnish(layers.global_layer(), machine_name, warnings)
    except StorageError as error:
        if repo is None:
            raise
        warnings.append(f"no personal vault was made: {error}")
    if examples:
        # An example that the user has since retired must not come back.
        known = {claim.subject + claim.relation for claim in claim_rows.load(repo, [layer]).claims}
        for example in EXAMPLES:
            if example.subject + example.relation not in known:
                created.append(remember(repo, example, layer_name=layer.name).claim.path)
    return created, warnings


def _scaffold(layer: Layer, vault: str) -> list[str]:
    if layer.top and not paths.stays_in_tree(layer.folder, layer.top):
        raise Refused(f"{layer.vault} leads out of the repo by a link; make it a plain folder")
    files.make_folder(layer.vault, private=layer.top is None)
    files.make_folder(layer.folder)
    path = os.path.join(layer.vault, config.FILE_NAME)
    if os.path.lexists(path):
        return []
    files.replace(path, None, config.template(vault).encode())
    return [path]


def _furnish(layer: Layer, machine_name: str | None, warnings: list[str]) -> list[str]:
    """Give the personal vault this machine's identity, the ignore files and recall's own files."""
    vault = layer.vault
    regestos, ours = (os.path.join(vault, name) for name in (".regesto-manifest", shipped.MANIFEST))
    if os.path.exists(regestos) and not os.path.exists(ours):
        warnings.append(
            "this Regesto instance stays as it is; `recall upgrade` adds recall's files"
        )
        return [] if machine_name is None else machine.join(vault, machine_name, listed=False)
    with lock.locked(layer):
        # The ignore files come first: a sync client may be watching the folder already.
        created = ignores.write_missing(vault) + machine.join(vault, machine_name)
        added, behind = upgrade.add_missing(vault)
    warnings += behind + ignores.gaps(vault) + machine.doubts(vault)
    warnings += ignores.deaf_clients(vault) if created else []
    return created + added


def _move_personal_vault(folder: str, warnings: list[str]) -> list[str]:
    if not folder.strip() or "\n" in folder:
        raise UsageError("--dir needs a folder, as in `recall init --dir ~/Sync/recall`")
    before, chosen = locations.personal_vault(), os.path.realpath(os.path.expanduser(folder))
    if os.environ.get("RECALL_HOME") and before != chosen:
        raise UsageError(f"RECALL_HOME already chooses {before}; unset it, or leave out --dir")
    files.make_folder(chosen, private=True)
    if before != chosen and os.path.isdir(os.path.join(before, "knowledge")):
        warnings.append(f"the claims in {paths.shown(before)} stay there; move those that you want")
    pointer = locations.vault_pointer()
    return [pointer] if files.write(pointer, os.fsencode(chosen) + b"\n") else []
