"""Which paths are sources, and of which kind. Paths in the repo are relative, with `/`."""

import os

from recall import locations, paths
from recall.index.state import Origin

PROSE = (
    ".md", ".markdown", ".mdx", ".mdc", ".rst", ".adoc",
    ".cursorrules", ".windsurfrules", ".clinerules",
)  # fmt: skip
"""The endings that mark prose in any folder. A `.txt` is as often data or a build file."""
_NOTES = (".md", ".txt", ".jsonl")
_DOCS = (*PROSE, ".txt")
EXTENSIONS = (*_DOCS, ".jsonl")

_FINDINGS = ("docs/findings/", ".claude/findings/", ".codex/findings/")
_HANDOFFS = (".claude/handoffs/", ".codex/handoffs/")
_TODOS = (".todos/pending/", ".todos/completed/")
_NEVER = (".git", ".recall", ".worktrees", "node_modules")
_AGENTS_FOLDERS = (
    ".agents", ".claude", ".cline", ".clinerules", ".codex", ".cursor", ".devin", ".gemini",
    ".github", ".todos", ".windsurf",
)  # fmt: skip
"""A new skill or rule in one of these is found before it is added to git."""
_VAULT_FOLDERS = ("knowledge/facts/", "inbox/", "archive/")
_LONGEST_SLUG = 200


class Rules:
    """A folder is named with a final `/`, and the top as the empty text."""

    def __init__(self, top: str, origin: Origin, more_globs: list[str]) -> None:
        self.warnings: list[str] = []
        self._globs = []
        self._dot_folders = list(_AGENTS_FOLDERS)
        for glob in filter(None, map(str.strip, [*origin.extra_globs.split(":"), *more_globs])):
            if os.path.isabs(glob) or glob.startswith("/") or ".." in glob.split("/"):
                self.warnings.append(
                    f"RECALL_EXTRA_GLOBS: rejected `{glob}`; give a pattern inside the repo"
                )
            else:
                self._globs.append(glob.removeprefix("./").replace("**/", "*"))
                self._dot_folders += [part for part in glob.split("/")[:-1] if part[:1] == "."]
        # A folder named `~` comes of an unexpanded setting, and would pass for the home folder.
        self._closed: tuple[str, ...] = ("~/",)
        vault = origin.layers[-1].vault
        if paths.inside(vault, top):  # Its claims are searched as claims, and its inbox never.
            base = "" if vault == top else paths.shown(vault, top) + "/"
            self._closed += tuple(base + folder for folder in _VAULT_FOLDERS)

    def is_skipped(self, folder: str) -> bool:
        """Whether nothing below `folder` is a source, given that its parent is not skipped."""
        parent, name = f"/{folder}".split("/")[-3:-1]
        worktrees = name == "worktrees" and parent.startswith(".")
        return worktrees or name in _NEVER or folder in self._closed

    def is_tracked_only(self, name: str) -> bool:
        """Whether a folder of this name may be a tool's, like `.venv`, and so is not entered."""
        if not name.startswith("."):
            return False
        from fnmatch import fnmatchcase

        return not any(fnmatchcase(name, known) for known in self._dot_folders)

    def reaches_ignored(self, folder: str) -> bool:
        """Whether `folder` can hold sources even if git ignores it."""
        if folder.startswith(("docs/", *_FINDINGS)):
            return True
        if any(place.startswith(folder) for place in (*_FINDINGS, *_HANDOFFS, *_TODOS)):
            return True
        stems = (glob.replace("?", "*").replace("[", "*").partition("*") for glob in self._globs)
        return any(
            stem.startswith(folder) or (wild and folder.startswith(stem)) for stem, wild, _ in stems
        )

    def kind(self, folder: str, name: str) -> str | None:
        """The kind of a file that is a source whatever git says of it."""
        lower = name.lower()
        if lower.endswith(_NOTES):
            if self._globs and self._is_extra(folder + name):
                return "extra"
            if folder.startswith(_FINDINGS):
                return "findings"
        if lower.endswith(".md"):
            if folder in _HANDOFFS:
                return "handoffs"
            if folder in _TODOS and name != "TODO.md":
                return "todos"
            if not folder:
                return "docs"
        if folder.startswith("docs/") and lower.endswith(_DOCS):
            return "docs"
        named = self._globs and lower.endswith(PROSE) and self._is_extra(folder + name)
        return "extra" if named else None

    def is_doc_unless_ignored(self, folder: str, name: str) -> bool:
        listing = name == "TODO.md" and folder.startswith(".todos/")
        return name.lower().endswith(PROSE) and not listing

    def _is_extra(self, path: str) -> bool:
        from fnmatch import fnmatchcase

        stem, dot, extension = path.rpartition(".")
        spellings = {path, stem + dot + extension.lower()}
        return any(fnmatchcase(spelt, glob) for glob in self._globs for spelt in spellings)


def is_note(name: str) -> bool:
    """Whether a file in a folder that a plugin adds is a source."""
    return name.lower().endswith(_NOTES) and not name.startswith(".")


def is_memory(name: str) -> bool:
    return name.lower().endswith(".md") and name != "MEMORY.md"


def memory_folders(origin: Origin) -> list[str]:
    """Where the account's agent may keep its notes on this work tree and its main checkout."""
    trees = filter(None, (origin.repo.top, origin.repo.main)) if origin.repo else ()
    names = dict.fromkeys(slug for tree in trees for slug in slugs(tree))
    return [os.path.join(origin.account, "projects", name, "memory") for name in names]


def slugs(tree: str) -> list[str]:
    """Claude Code's name for a folder, and then the other spellings that are in use."""
    from unicodedata import normalize

    spellings = (_agent_slug(tree), _agent_slug(normalize("NFC", tree)), locations.slug(tree))
    return list(dict.fromkeys(spellings))


def _agent_slug(path: str) -> str:
    """Claude Code's name for a project: it counts UTF-16 units, and hashes a long path."""
    units = memoryview(path.encode("utf-16", "surrogatepass")[2:]).cast("H").tolist()
    slug = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(slug) <= _LONGEST_SLUG:
        return slug
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_LONGEST_SLUG]}-{digits}"
