"""Check commands and edits against the guards of claims."""

from __future__ import annotations

import os
import time

from recall import globs, limits, locations, paths
from recall.record import Record
from recall.vault.claim import Claim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from recall.guard.commands import Matcher, ShellCommand
    from recall.guard.edits import FileEdit


_SECONDS = 1.5


class Breach(Record):
    """`action` completes "the rule forbids ..."."""

    claim: Claim
    action: str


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
        matcher = None
        if commands and any(claim.deny_commands for claim in claims):
            from recall.guard.commands import Matcher

            matcher = Matcher(commands)
        guards_paths = edits and any(claim.deny_paths for claim in claims)
        changed = _Changed(edits, self._spellings) if guards_paths else None
        written = [edit for edit in edits if edit.new or edit.fragment]
        for claim in claims:
            for actions in (
                self._forbidden_commands(claim, matcher) if matcher else (),
                self._forbidden_paths(claim, changed) if changed else (),
                self._forbidden_lines(claim, written) if claim.deny_text else (),
            ):
                for action in actions:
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

    def _forbidden_commands(self, claim: Claim, matcher: Matcher) -> Iterator[str]:
        allowed = list(self._in_time(claim, claim.allow_commands))
        for pattern in self._in_time(claim, claim.deny_commands):
            if any(self._reaches(claim, one) for one in matcher.forbidden(pattern, allowed)):
                yield f"running `{pattern}`"

    def _forbidden_paths(self, claim: Claim, changed: _Changed) -> Iterator[str]:
        wanted, excluded = globs.parted(list(self._in_time(claim, claim.deny_paths)))
        for glob in self._in_time(claim, wanted):
            for path in changed.spelt_with(globs.required_text(glob)):
                if self._under(claim, glob, path, excluded) and self._in_paths(claim, path):
                    yield f"changing {paths.shown(path, self._top)} (it matches `{glob}`)"
            for place in self._places(claim, glob) if changed.removed else ():
                if not any(self._is_match(claim, one, place) for one in excluded):
                    for folder in changed.removed_above(place):
                        yield f"removing {paths.shown(folder, self._top)} (it holds `{glob}`)"

    def _forbidden_lines(self, claim: Claim, edits: Sequence[FileEdit]) -> Iterator[str]:
        for edit in edits:
            if edit not in self._added:
                self._added[edit] = edit.added()
            if found := self.forbidden_text(claim, edit.path, self._added[edit]):
                shown = paths.shown(edit.path, self._top)
                yield f"adding text that matches `{found[0]}` to {shown}"

    def _in_time(self, claim: Claim, patterns: Sequence[str]) -> Iterator[str]:
        """The patterns to use: none that is too long, and none of a project's past the deadline."""
        for pattern in patterns:
            if claim.in_repo and time.process_time() > self._deadline:
                self.skipped.setdefault(claim, "the project's guards took too long; simplify them")
                return
            if len(pattern) > limits.GUARD_CHARACTERS:
                self.skipped[claim] = (
                    f"it is over {limits.GUARD_CHARACTERS:,} characters; shorten it"
                )
            else:
                yield pattern

    def _applies(self, claim: Claim, path: str) -> bool:
        """Without `paths`, only a global rule is about text outside the repo."""
        is_reached = claim.paths or claim.scope == "global" or self._names(path)
        return bool(is_reached) and self._in_paths(claim, path)

    def _in_paths(self, claim: Claim, path: str) -> bool:
        wanted, excluded = globs.parted(list(self._in_time(claim, claim.paths)))
        return not claim.paths or any(
            self._under(claim, glob, path, excluded) for glob in self._in_time(claim, wanted)
        )

    def _reaches(self, claim: Claim, command: ShellCommand) -> bool:
        """Whether a command runs in the rule's `paths`, or names something in them."""
        if not claim.paths:
            return True
        words = (word.rpartition("=")[2] for word in command.words[1:])
        named = [command.path(word) for word in words if word and not word.startswith("-")]
        folders = [command.folder, *filter(os.path.isdir, named)]
        wanted, excluded = globs.parted(list(self._in_time(claim, claim.paths)))
        names = [paths.folded(name) for folder in folders for name in self._names(folder)]
        names = [n for n in names if not any(globs.matches(paths.folded(g), n) for g in excluded)]
        return any(
            any(globs.base_holds(paths.folded(glob), name) for name in names)
            or any(self._under(claim, glob, path, excluded) for path in (command.folder, *named))
            for glob in self._in_time(claim, wanted)
        )

    def _under(self, claim: Claim, glob: str, path: str, excluded: Sequence[str]) -> bool:
        """Each spelling stands alone, so that an excluded link does not open what it leads to."""
        return any(
            self._is_match(claim, glob, spelt)
            and not any(self._is_match(claim, one, spelt) for one in self._in_time(claim, excluded))
            for spelt in self._spellings(path)
        )

    def _is_match(self, claim: Claim, glob: str, path: str) -> bool:
        top = self._top
        names = [paths.shown(path, top)] if top and paths.inside(path, top) else []
        if not claim.in_repo:
            # The user's own globs may also name what lies outside the repo.
            if glob.startswith("~/"):
                glob, names = paths.home().replace(os.sep, "/") + glob[1:], []
            if _is_absolute(glob) or (claim.scope == "global" and not self._names(path)):
                names.append(path.replace(os.sep, "/"))
        return any(globs.matches(paths.folded(glob), paths.folded(name)) for name in names)

    def _places(self, claim: Claim, glob: str) -> list[str]:
        """The places that `glob` starts with, where they exist and the rule applies."""
        root = self._top
        if not claim.in_repo and glob.startswith("~/"):
            root, glob = paths.home(), glob[1:]
        elif not claim.in_repo and _is_absolute(glob):
            drive, glob = os.path.splitdrive(glob)
            root = drive + os.sep
        places = [os.path.join(root, start) for start in globs.fixed_starts(glob)] if root else []
        return [p for p in places if os.path.lexists(p) and self._in_paths(claim, p)]

    def _names(self, path: str) -> list[str]:
        """The path from the repo's top, as written and through links; none if it lies outside."""
        top = self._top
        return [paths.shown(p, top) for p in self._spellings(path) if top and paths.inside(p, top)]

    def _is_claim(self, path: str) -> bool:
        """Claim files are exempt, so that a rule can quote the text that it forbids."""
        vaults = [os.path.join(locations.personal_vault(), "knowledge", "facts")]
        if self._top:
            own = os.path.join(self._top, locations.PROJECT_VAULT)
            vaults += [os.path.join(own, "facts"), os.path.join(own, "packs")]
        return path.endswith(".md") and any(paths.inside(path, vault) for vault in vaults)

    def _spellings(self, path: str) -> list[str]:
        if path not in self._spelt:
            real = path if "\0" in path else os.path.realpath(path)
            self._spelt[path] = list(dict.fromkeys((path, real)))
        return self._spelt[path]


class _Changed:
    """The paths of a call's edits, kept so that a glob need not be tried on each of thousands."""

    def __init__(self, edits: Sequence[FileEdit], spellings: Callable[[str], list[str]]) -> None:
        self._texts = {edit.path: paths.folded("\n".join(spellings(edit.path))) for edit in edits}
        self._whole = "\n".join(self._texts.values())
        self.removed = {
            paths.folded(spelt): edit.path
            for edit in edits
            if edit.removes
            for spelt in spellings(edit.path)
        }

    def spelt_with(self, text: str) -> list[str]:
        text = paths.folded(text)
        return (
            [p for p, spelt in self._texts.items() if text in spelt] if text in self._whole else []
        )

    def removed_above(self, place: str) -> Iterator[str]:
        """The removed paths that take `place` along. Removing a link takes nothing."""
        below, place = "", paths.folded(os.path.normpath(place))
        while place != below:
            if place in self.removed and not os.path.islink(self.removed[place]):
                yield self.removed[place]
            below, place = place, os.path.dirname(place)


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
