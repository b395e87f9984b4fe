"""Which hand-written files and scoped claims apply to an event, and are new to its conversation.

Most tool calls bring up nothing new, so this part is small. `delivery` is loaded for the rest.
"""

from __future__ import annotations

import os

from recall import globs, paths
from recall.index import claim_rows
from recall.index.instruction_rows import Instructions, RuleFile
from recall.instructions import rule_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from recall.index.prepared import Prepared
    from recall.vault.catalog import Catalog
    from recall_workflows.hook.session import Session

SEEN, LEFT = "seen", "left"
"""Keys of a conversation: a source that was dealt with, and one that has text still unsent."""
STARTED, BARE, READ = "started", "bare", "read"
"""More keys: its first folder, that it loaded no file, and each file that it read."""

_MOST_FOLDERS = 100


def names_in_repo(session: Session, found: Sequence[str]) -> list[str]:
    """Those of the paths that lie in the agent's repo, from its top. A folder ends in `/`."""
    names = []
    for path in found if session.top else ():
        top = session.top or ""
        if not paths.inside(path, top) and "\0" not in path:  # It may be spelt through a link.
            path = os.path.realpath(path) + (os.sep if path.endswith(os.sep) else "")
        if paths.inside(path, top):
            names.append(path[len(top) :].replace(os.sep, "/").lstrip("/"))
    return names


def files_for(session: Session, names: Sequence[str]) -> list[RuleFile]:
    """The files of the folders above `names`, less the rules whose globs match none of them."""
    if session.repo is None:
        return []
    instructions, found = Instructions(session.db, session.repo), []
    for folder in _folders_above(session.repo.top, names):
        below = [name[len(folder) :] for name in names if name.startswith(folder)]
        for file in instructions.in_folder(folder):
            mode, patterns, _ = file.scope
            matches = patterns and any(globs.selects(patterns, name) for name in below if name)
            if matches or mode in (rule_files.ALWAYS, rule_files.DESCRIBED):
                found.append(file)
    return found


def is_new(session: Session, file: RuleFile) -> bool:
    unseen = seen_key(file.name, file.mark) not in session.conversation.given()
    return unseen and has_text(session, file)


def has_text(session: Session, file: RuleFile) -> bool:
    """Whether it holds more than our own block."""
    return bool(session.repo and Instructions(session.db, session.repo).has_text(file.name))


def seen_key(name: str, mark: object) -> str:
    return f"{SEEN} {mark} {name!a}"


def new_scopes(session: Session, names: Sequence[str]) -> dict[str, int]:
    """The items of `scoped_claims` whose `paths` match one of `names`, with their marks."""
    return {
        item: mark
        for item, mark, patterns in scoped_claims(session).get(["all"]).get("all", ())
        if seen_key(item, mark) not in session.conversation.given()
        and any(globs.selects(patterns, name) for name in names if name)
    }


def scoped_claims(session: Session) -> Prepared:
    """The claims that have `paths`, one item for each set of globs. `all` lists the items."""

    def make(catalog: Catalog) -> dict[str, Any]:
        if not any(claim.paths for claim in catalog.claims):
            return {}
        from recall_workflows.hook import context_text

        return context_text.scoped_table(catalog)

    return claim_rows.prepared(session.db, session.layers(session.repo), "scoped", 0, make)


def _folders_above(top: str, names: Sequence[str]) -> list[str]:
    """Outermost first. Fixtures, vendored code and other repos speak for another project."""
    ours = {"": True}
    for name in names:
        folder = ""
        for part in name.split("/")[:-1]:
            folder += f"{part}/"
            if folder not in ours and len(ours) < _MOST_FOLDERS:
                nested = part == ".git" or os.access(f"{top}/{folder}.git", os.F_OK)
                ours[folder] = not nested and not rule_files.is_foreign(folder)
            if not ours.get(folder):
                break
    return [folder for folder, is_ours in ours.items() if is_ours]
