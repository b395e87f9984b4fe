"""Which instruction files a repo has, and which files each one speaks of."""

import os
import posixpath

from recall import files, limits, paths
from recall.errors import RecallError
from recall.git import queries
from recall.git.repo import Repo
from recall.instructions import imports, rule_files
from recall.instructions.rule_files import is_personal as is_personal

AT_TOP = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CLAUDE.local.md", "AGENTS.override.md")


def instruction_files(repo: Repo) -> list[str]:
    """The team's instruction files by their names from the top, those nearest the top first.

    Files that git ignores and personal ones are left out. A link stands for the file that it
    leads to, unless that lies outside the repo.
    """
    listed = queries.tracked(repo.top) + queries.untracked(repo.top)
    found: dict[str, None] = {}
    for name in sorted(filter(_is_ours, listed), key=_nearest_first):
        path = os.path.join(repo.top, name)
        if os.path.isfile(path) and paths.stays_in_tree(path, repo.top):
            real = paths.shown(os.path.realpath(path), repo.top)
            if real == name or (is_text(real) and not is_personal(real)):
                found[real] = None
    return list(found)


def passed_over(repo: Repo) -> dict[str, str]:
    """The tracked instruction files that are not the team's own text, each with the reason."""
    found = {}
    for name in queries.tracked(repo.top):
        path = os.path.join(repo.top, name)
        if rule_files.folder_of(name) is None or is_personal(name):
            continue
        if not _is_ours(name):
            found[name] = "it lies among fixtures or vendored code"
        elif os.path.islink(path) and not paths.stays_in_tree(path, repo.top):
            found[name] = "it links out of the repo"
    return found


def loaded_files(repo: Repo) -> list[str]:
    """The team's instruction files, this clone's own at the top, and the text that they import."""

    def resolve(name: str) -> str | None:
        path = os.path.join(repo.top, name.rstrip(".,;:!?)"))  # It may end a sentence.
        if "\0" in name or not (os.path.isfile(path) and paths.stays_in_tree(path, repo.top)):
            return None
        real = paths.shown(os.path.realpath(path), repo.top)
        return real if is_text(real) else None

    def read(real: str) -> str:
        try:
            data = files.read(os.path.join(repo.top, real), limit=limits.DOCUMENT_BYTES)
        except RecallError:
            return ""
        return files.decode(data, lenient=True)

    return imports.reached([*instruction_files(repo), *AT_TOP], resolve, read)


def is_text(name: str) -> bool:
    """Whether a file of this name is read as Markdown."""
    base = posixpath.basename(name)
    return base in rule_files.PLAIN_FILES or base.lower().endswith(
        (".md", ".mdc", ".markdown", ".txt")
    )


def governed_folder(name: str) -> str:
    """The folder that an instruction file applies to; nothing for the whole repo."""
    return (rule_files.folder_of(name) or "").rstrip("/")


def _is_ours(name: str) -> bool:
    folder = rule_files.folder_of(name)
    return folder is not None and not is_personal(name) and not rule_files.is_foreign(folder)


def _nearest_first(name: str) -> tuple[int, bool, str]:
    return name.count("/"), name.startswith("."), name
