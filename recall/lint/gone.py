"""Whether the thing that a mention names is gone, and where to.

Many words look like a path and are not one, so a missing file proves little. We report a name that
git once tracked. A vague name must have been tracked when the text was written.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from recall import files, limits, paths
from recall.errors import RecallError
from recall.lint import scripts
from recall.lint.mentions import PATH, TARGET, Mention

if TYPE_CHECKING:
    from recall.git.history import History, Removal

_SAYS_IT_IS_GONE = (
    r"(?i)\b(?:(?:was|were|been|is|are|now) (?:removed|deleted|renamed|moved|replaced|gone|retired)"
    r"|no longer|formerly|previously|used to (?:be|live)|there is no|(?:not|n't) exist"
    r"|(?:not|n't|never) (?:re-?)?(?:create|add|introduce|bring back) [`\w./-]*[./])"
)
_EXAMPLE = r"(?i)(?<![\w/-])(?:e\.g|examples?|such as|like|naming)(?![\w/-])"
_HYPOTHETICAL = (
    r"(?i)\b(?:creat\w+|new|generat\w+|writes?|outputs?|saved?|if (?:present|any|it exists)"
    r"|optional\w*|legacy|deprecated|old)\b"
)
_PLACEHOLDER = (
    r"(?i:(?<![a-z])(?:foo|bar|baz|my|your|some|specific|example|name|file|feature|module|path/to"
    r"|x+|n{3,}|y{4}|00[12](?=\.))(?![a-z]))|[a-z](?:Name|Here)(?![a-z])|(?:[Mm]y|[Yy]our)[A-Z]"
)


class MentionContext(NamedTuple):
    """`folders` are those that the path may be relative to, nearest first.

    `written` returns the time at which the sentence was written.
    """

    sentence: str
    folders: tuple[str, ...]
    written: Callable[[], float]


class Gone(NamedTuple):
    """Without a `removal`, git never had it. `successor` is written as the mention was."""

    mention: Mention
    removal: Removal | None = None
    successor: str = ""

    def __str__(self) -> str:
        kind, name = self.mention.kind, self.mention.name
        thing = f"`{name}`" if kind == PATH else f"the {kind} `{name}`"
        if self.successor:
            return f"{thing} was renamed to `{self.successor}` {self.removal}"
        return f"{thing} was removed {self.removal}" if self.removal else f"{thing} does not exist"


class Checkout:
    """Checks mentions against the repo. It starts git only for a name that is not on disk."""

    def __init__(self, top: str, depth: int) -> None:
        self._top, self._depth = top, depth
        self._manifests: dict[str, dict[str, str]] = {}
        self._dropped: dict[tuple[str, str], tuple[Removal, str] | None] = {}

    @cached_property
    def history(self) -> History:
        from recall.git.history import History

        return History(self._top, self._depth)

    def judge(self, mention: Mention, context: MentionContext) -> Gone | None:
        gone = (self._path if mention.kind == PATH else self._command)(mention, context)
        return gone if gone and not re.search(_SAYS_IT_IS_GONE, context.sentence) else None

    def _path(self, mention: Mention, context: MentionContext) -> Gone | None:
        tail = posixpath.normpath(mention.name).lstrip("/")
        joined = (posixpath.normpath(posixpath.join(folder, tail)) for folder in context.folders)
        exact = [name for name in joined if name.split("/")[0] not in ("..", ".git", ".")]
        if not exact or any(map(self._may_be_there, exact)):
            return None
        roots = (posixpath.join(folder, tail.partition("/")[0]) for folder in context.folders)
        if mention.plain and not any(map(self._may_be_there, roots)):
            return None
        history = self.history
        same_names = history.present_ending(tail)
        former = [name for name in exact if name in history.removed]
        anchored = bool(former) and not mention.name.startswith("/")
        if not former and not same_names and not mention.name.startswith("/"):
            former = history.removed_ending(tail)
        if not former:
            return None if same_names else self._never_there(mention, context, exact)
        if not anchored and "/" not in tail and _is_example(mention, context):
            return None
        name, removal = former[0], history.removed[former[0]]
        vague = not anchored or "/" not in tail or same_names or _is_hypothetical(context)
        if (vague and removal.time < context.written()) or history.ignores(name):
            return None
        moved = history.renamed(name) if anchored or len(former) == 1 else ""
        return Gone(mention, removal, moved and _written_like(mention.name, name, moved))

    def _may_be_there(self, name: str) -> bool:
        """A path in a submodule, or behind a link out of the repo, counts as present."""
        path = os.path.join(self._top, name)
        return not paths.stays_in_tree(path, self._top) or os.path.lexists(path)

    def _never_there(
        self, mention: Mention, context: MentionContext, exact: list[str]
    ) -> Gone | None:
        """Report a file that git never had, if its folder exists and it is not an example."""
        folder, base = posixpath.split(mention.name.removeprefix("./"))
        if not re.search(r".\.[a-z][a-z0-9]{0,4}$", base) or mention.name.startswith("/"):
            return None
        # A hidden folder is where tools keep the files that they make as they run.
        if not mention.link and (not folder or folder.startswith(".")):
            return None
        if _is_hypothetical(context) or re.search(_PLACEHOLDER, mention.name):
            return None
        history = self.history
        for name in exact:
            folder = posixpath.dirname(name)
            if (not folder or folder in history.present) and folder not in history.files:
                return None if history.ignores(name) else Gone(mention)
        return None

    def _command(self, mention: Mention, context: MentionContext) -> Gone | None:
        kind, name = mention.kind, mention.name
        near = [
            posixpath.join(folder, base)
            for start in context.folders
            for folder in _upwards(start)
            for base in scripts.NAMES[kind]
        ]
        homes = [home for home in dict.fromkeys(near) if self._defined(kind, home)]
        if homes and scripts.has(self._defined(kind, homes[0]), name):
            return None
        if mention.plain and not homes:
            return None
        others = sorted(n for n in self.history.files if scripts.is_manifest(kind, n))
        same_name = any(scripts.has(self._defined(kind, other), name) for other in others)
        if same_name and mention.elsewhere:
            return None
        home = homes[0] if homes else scripts.NAMES[kind][0]
        if dropped := self._drop(kind, home, name):
            removal, successor = dropped
            included = kind == TARGET and scripts.ANY in self._defined(kind, home)
            vague = same_name or mention.plain
            if (same_name and included) or (vague and removal.time < context.written()):
                return None
            return Gone(mention, removal, successor)
        open_ended = not homes or any(scripts.ANY in self._defined(kind, n) for n in homes)
        if same_name or mention.plain or open_ended or re.search(_PLACEHOLDER, name):
            return None
        return None if _is_hypothetical(context) else Gone(mention)

    def _defined(self, kind: str, name: str) -> dict[str, str]:
        if name not in self._manifests:
            path = os.path.join(self._top, name)
            try:
                ours = paths.stays_in_tree(path, self._top)
                data = files.read(path, limit=limits.DOCUMENT_BYTES) if ours else None
            except RecallError:
                data = None
            self._manifests[name] = scripts.defined(kind, data) if data else {}
        return self._manifests[name]

    def _drop(self, kind: str, manifest: str, name: str) -> tuple[Removal, str] | None:
        """When a manifest lost `name`, and the new name that runs the same, if there is one."""
        if (manifest, name) not in self._dropped:
            self._dropped[manifest, name] = self._find_drop(kind, manifest, name)
        return self._dropped[manifest, name]

    def _find_drop(self, kind: str, manifest: str, name: str) -> tuple[Removal, str] | None:
        from recall.git.history import Removal

        def at(commit: str) -> dict[str, str]:
            return scripts.defined(kind, self.history.content(commit, manifest))

        now, removal, before = self._defined(kind, manifest), Removal(), at("HEAD")
        if name not in before:
            for removal in self.history.changes(manifest, f'(^|[" \t]){name}[" ]*:'):
                if name in (before := at(f"{removal.commit}^")):
                    break
            else:
                return None
        same = [new for new in now if new not in before and now[new] == before[name] != ""]
        return removal, same[0] if len(same) == 1 else ""


def _is_hypothetical(context: MentionContext) -> bool:
    """Whether the sentence may speak of something that need not be there."""
    prose = re.sub(r"`[^`]*`|\S*/\S*", " ", context.sentence)
    return bool(re.search(_HYPOTHETICAL, prose) or re.search(_EXAMPLE, context.sentence))


def _is_example(mention: Mention, context: MentionContext) -> bool:
    return bool(re.search(_EXAMPLE, context.sentence) or re.search(_PLACEHOLDER, mention.name))


def _upwards(folder: str) -> list[str]:
    return [folder, *_upwards(posixpath.dirname(folder))] if folder.strip("/") else [""]


def _written_like(written: str, old: str, new: str) -> str:
    """`new` relative to the same folder as `written`, which is how the text names `old`."""
    tail = posixpath.normpath(written).lstrip("/")
    start = old.removesuffix(tail) if old.endswith(tail) else ""
    lead = "./" if written.startswith("./") and new.startswith(start) else ""
    return lead + new.removeprefix(start) + ("/" if written.endswith("/") else "")
