"""The line of the block that names the project's own verbs. It is read from the tree alone."""

import os

from recall import locations
from recall.finding import Finding
from recall.git.tracked import Tracking
from recall_compiler.core import render
from recall_compiler.tree import Tree, resolve


def note(tree: Tree, tracking: Tracking) -> tuple[str, list[Finding]]:
    """The line, if there are verbs, and warnings. A verb counts before it is tracked, as a claim
    does, unless git ignores it.
    """
    vault = locations.PROJECT_VAULT
    folders = [f"{vault}/commands", f"{vault}/plugins"]
    names = [
        name.removeprefix(f"{vault}/")
        for folder in folders
        if resolve(tree, folder) == folder
        for name in tree.under(folder)
        if name.endswith(".toml") and resolve(tree, name) == name and not tracking.ignores(name)
    ]
    if not names:
        return "", []
    from recall.plugins import verbs

    found, skipped = verbs.declared(
        os.path.join(tree.top, vault), names, lambda name: tree.read(f"{vault}/{name}")
    )
    described = [(verb.name, verb.description) for verb in found]
    return render.verbs_note(render.PROJECT_VERBS, described), skipped
