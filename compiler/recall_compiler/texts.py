"""What the repo's instruction files say in their own words, and which others they load."""

import posixpath
from collections.abc import Collection, Iterable

from recall import files, markdown
from recall.errors import RecallError
from recall.git.tracked import Tracking
from recall.instructions import imports, markers
from recall_compiler.core import conflict
from recall_compiler.targets import may_hold_block
from recall_compiler.tree import Tree, resolve


class Texts:
    """A tree's files as they are here. Faults are reported where a file is written."""

    def __init__(self, tree: Tree, tracking: Tracking) -> None:
        self.top, self.tracking = tree.top, tracking
        self._tree = tree
        self._links: dict[str, str | None] = {}
        self._texts: dict[str, str] = {}

    def counts(self, name: str) -> bool:
        """Whether an existing file or link is to be taken into account."""
        return True

    def link(self, name: str) -> str | None:
        if name not in self._links:
            target = self._tree.link(name)
            self._links[name] = target if target is not None and self.counts(name) else None
        return self._links[name]

    def resolve(self, name: str) -> str | None:
        return resolve(self, name)

    def own(self, name: str) -> str:
        """The text outside our block."""
        real = self.resolve(name)
        text = markers.without_block(self._text(real)).strip() if real else ""
        return text if real and text and self.counts(real) else ""

    def speaks(self, name: str, *, by_itself: bool = False) -> bool:
        """Whether an agent finds anything but comments in it; `by_itself`, our block aside."""
        real = self.resolve(name)
        if real is None:
            return False
        text = self.own(name) if by_itself else self._text(real)
        return bool(markdown.without_comments(text).strip()) and self.counts(real)

    def blocked_by(self, name: str) -> str | None:
        """The file that stands where one of `name`'s folders should be."""
        while name := posixpath.dirname(name):
            if self._text(name) and self.counts(name):
                return name
        return None

    def reached(self, names: Iterable[str]) -> set[str]:
        """These files and all that they import, by their resolved names."""
        return {*imports.reached(names, self.resolve, self._importing)}

    def _importing(self, real: str) -> str:
        return self.own(real) if may_hold_block(real) else ""

    def data(self, real: str) -> bytes:
        try:
            return (self._tree.read(real) if resolve(self._tree, real) == real else None) or b""
        except RecallError:
            return b""

    def _text(self, real: str) -> str:
        if real not in self._texts:
            self._texts[real] = conflict.joined(files.decode(self.data(real), lenient=True))
        return self._texts[real]


class SharedTexts(Texts):
    """The files as every clone has them. `left_out` gathers those that only this one has.

    A target counts before it is tracked, unless git ignores it: it is committed with its block.
    """

    def __init__(self, tree: Tree, tracking: Tracking, targets: Collection[str]) -> None:
        super().__init__(tree, tracking)
        self._targets = {*targets, *(resolve(tree, name) for name in targets)}
        self.left_out: set[str] = set()

    def counts(self, name: str) -> bool:
        if self.tracking.has(name):
            return True
        # A link counts as a target does: not following it could lead a write anywhere.
        awaited = name in self._targets or self._tree.link(name) is not None
        if awaited and not self.tracking.ignores(name):
            return True
        self.left_out.add(name)
        return False
