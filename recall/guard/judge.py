"""Check commands and edits against the guards of claims."""

from __future__ import annotations

import os
import time

from recall import globs, limits, locations, paths
from recall.record import Record
from recall.vault import standing
from recall.vault.claim import PROJECT, Claim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from recall.guard.commands import ShellCommand
    from recall.guard.edits import FileEdit


_SECONDS = 1.5


class Breach(Record):
    """`action` completes "the rule forbids ..."."""

    claim: Claim
    action: str


def guarding(claims: Sequence[Claim]) -> list[Claim]:
    """The claims whose guards hold, the user's own first.

    A project's claim can override a personal rule's words, but never its guard.
    """
    personal = standing.prevailing([claim for claim in claims if claim.layer != PROJECT])
    project = standing.live([claim for claim in claims if claim.layer == PROJECT])
    return [c for c in (*personal, *project) if c.guarded]


class Judge:
    """Judges within one repo, or outside any. `skipped` has each unusable guard's cause."""

    def __init__(self, top: str | None) -> None:
        self._top = top
        self._deadline = time.process_time() + _SECONDS
        self._spelt: dict[str, list[str]] = {}
        self._added: dict[FileEdit, str] = {}
        self.skipped: dict[Claim, str] = {}

    def breach(
        self, claims: Sequence[Claim], commands: list[ShellCommand], edits: Sequence[FileEdit]
    ) -> Breach | None:
        """The first rule that is broken."""
        for claim in claims:
            for action in self._forbidden_actions(claim, commands, edits):
                return Breach(claim, action)
        return None

    def forbidden_text(self, claim: Claim, path: str, text: str) -> tuple[str, int] | None:
        """The pattern of `claim` that new `text` in a file breaks, and its offset in the text."""
        likely = [p for p in self._in_time(claim, claim.deny_text) if required_text(p) in text]
        if not (likely and text.strip() and self._applies(claim, path)) or self._is_claim(path):
            return None
        from recall import patterns

        for pattern in self._in_time(claim, likely):
            try:
                if (at := patterns.find(pattern, text)) >= 0:
                    return pattern, at
            except patterns.BadPattern as error:
                self.skipped[claim] = f"`{pattern[:80]}` {error}"
        return None

    def _forbidden_actions(
        self, claim: Claim, commands: list[ShellCommand], edits: Sequence[FileEdit]
    ) -> Iterator[str]:
        if commands:
            from recall.guard.commands import forbidden

            for pattern in self._in_time(claim, claim.deny_commands):
                if any(self._reaches(claim, command) for command in forbidden(pattern, commands)):
                    yield f"running `{pattern}`"
        for edit in edits:
            shown = paths.shown(edit.path, self._top)
            for glob in self._in_time(claim, claim.deny_paths):
                if self._under(claim, glob, edit.path) and self._applies(claim, edit.path):
                    yield f"changing {shown} (it matches `{glob}`)"
                elif edit.removes and self._holds(claim, glob, edit.path):
                    yield f"removing {shown} (it holds `{glob}`)"
            if claim.deny_text:
                if edit not in self._added:
                    self._added[edit] = edit.added()
                if found := self.forbidden_text(claim, edit.path, self._added[edit]):
                    yield f"adding text that matches `{found[0]}` to {shown}"

    def _in_time(self, claim: Claim, patterns: Sequence[str]) -> Iterator[str]:
        """The patterns to use: none that is too long, and none of a project's past the deadline."""
        for pattern in patterns:
            if claim.layer == PROJECT and time.process_time() > self._deadline:
                self.skipped.setdefault(claim, "the project's guards took too long; simplify them")
                return
            if len(pattern) > limits.GUARD_CHARACTERS:
                self.skipped[claim] = (
                    f"it is over {limits.GUARD_CHARACTERS:,} characters; shorten it"
                )
            else:
                yield pattern

    def _applies(self, claim: Claim, path: str) -> bool:
        if claim.paths:
            return any(self._under(claim, g, path) for g in self._in_time(claim, claim.paths))
        return claim.scope == "global" or bool(self._names(path))

    def _reaches(self, claim: Claim, command: ShellCommand) -> bool:
        """Whether a command runs in the rule's `paths`, or names something in them."""
        if not claim.paths:
            return True
        words = (word.rpartition("=")[2] for word in command.words[1:])
        named = [command.path(word) for word in words if word and not word.startswith("-")]
        here = self._names(command.folder)
        there = [name for path in named if os.path.isdir(path) for name in self._names(path)]
        return any(
            any(globs.base_holds(paths.folded(glob), paths.folded(n)) for n in (*here, *there))
            or any(self._under(claim, glob, path) for path in (command.folder, *named))
            for glob in self._in_time(claim, claim.paths)
        )

    def _under(self, claim: Claim, glob: str, path: str) -> bool:
        names = self._names(path)
        if claim.layer != PROJECT:
            # The user's own globs may also name what lies outside the repo.
            if glob.startswith("~/"):
                glob, names = paths.home().replace(os.sep, "/") + glob[1:], []
            if _is_absolute(glob) or (not names and claim.scope == "global"):
                names = [*names, *(p.replace(os.sep, "/") for p in self._spellings(path))]
        return any(globs.matches(paths.folded(glob), paths.folded(name)) for name in names)

    def _holds(self, claim: Claim, glob: str, folder: str) -> bool:
        """Whether the place that `glob` starts with exists, and lies in `folder`."""
        if os.path.islink(folder):
            return False
        root = self._top
        if claim.layer != PROJECT and glob.startswith("~/"):
            root, glob = paths.home(), glob[1:]
        elif claim.layer != PROJECT and _is_absolute(glob):
            drive, glob = os.path.splitdrive(glob)
            root = drive + os.sep
        places = [os.path.join(root, start) for start in globs.fixed_starts(glob)] if root else []
        return any(
            any(paths.inside(place, spelt) for spelt in self._spellings(folder))
            and os.path.lexists(place)
            and self._applies(claim, place)
            for place in places
        )

    def _names(self, path: str) -> list[str]:
        """The path from the repo's top, as written and through links; none if it lies outside."""
        top = self._top
        return [paths.shown(p, top) for p in self._spellings(path) if top and paths.inside(p, top)]

    def _is_claim(self, path: str) -> bool:
        """Claim files are exempt, so that a rule can quote the text that it forbids."""
        vaults = [os.path.join(locations.personal_vault(), "knowledge", "facts")]
        if self._top:
            vaults.append(os.path.join(self._top, locations.PROJECT_VAULT, "facts"))
        return path.endswith(".md") and any(paths.inside(path, vault) for vault in vaults)

    def _spellings(self, path: str) -> list[str]:
        if path not in self._spelt:
            real = path if "\0" in path else os.path.realpath(path)
            self._spelt[path] = list(dict.fromkeys((path, real)))
        return self._spelt[path]


def _is_absolute(glob: str) -> bool:
    return glob.startswith("/") or os.path.isabs(glob)


def required_text(pattern: str) -> str:
    """Plain text that every match of a regular expression holds; nothing where that is in doubt.

    Most edits hold none of it, and then `re`, which is slow to load, is not needed.
    """
    rest = "" if "|" in pattern or "(?#" in pattern else pattern
    for start in ("^", r"\s*", r"\b"):
        rest = rest.removeprefix(start)
    text = ""
    while rest and rest[0] not in ".^$*+?{[()":
        if rest[0] == "\\" and (len(rest) == 1 or rest[1].isalnum()):
            break
        width = 2 if rest[0] == "\\" else 1
        text, rest = text + rest[width - 1], rest[width:]
    return text[:-1] if rest[:1] in ("*", "?", "{") else text
