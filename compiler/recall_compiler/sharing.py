"""Keeping the files that only this clone has from deciding what a tracked file holds."""

import os
from collections.abc import Sequence

from recall.finding import Finding
from recall.git.tracked import Tracking
from recall.vault.claim import Claim
from recall_compiler.imported import imported_from
from recall_compiler.outputs import Outputs
from recall_compiler.targets import Choice
from recall_compiler.texts import SharedTexts, Texts
from recall_compiler.tree import Tree

UNTRACKED = "untracked"


def outputs(
    tree: Tree,
    tracking: Tracking,
    choice: Choice,
    claims: Sequence[Claim],
    notes: Sequence[str],
    version: int,
) -> Outputs:
    """The outputs that every clone arrives at. An ignored target gets what suits it here."""
    # A file that rules were imported from is committed with its claims, as a target is.
    sources = imported_from(claims)
    shared = SharedTexts(tree, tracking, [*choice.files, *sources])
    result = Outputs(shared, choice, claims, version, notes=notes)
    for name in filter(result.consulted.__contains__, sources):
        if name not in choice.files and not tracking.has(name) and shared.own(name):
            message = "the blocks count on the rules in it, but git does not track it; `git add` it"
            result.findings.append(Finding(os.path.join(tree.top, name), 1, UNTRACKED, message))
    if not shared.left_out:
        return result
    texts, personal = Texts(tree, tracking), shared.left_out
    local = Outputs(texts, choice, claims, version, may_scope=result.scoping, notes=notes)
    result.files = {
        name: output
        for name, output in result.files.items()
        if name not in personal and texts.resolve(name) == name
    } | {name: output for name, output in local.files.items() if name in personal}
    result.findings += local.findings
    if result.files != local.files:
        message = "git does not track it, so it has no say in what the blocks hold; `git add` it"
        for name in sorted(name for name in personal if not tracking.ignores(name)):
            result.findings.append(Finding(os.path.join(tree.top, name), 1, UNTRACKED, message))
    return result
