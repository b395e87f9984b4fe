"""What people changed inside the project's blocks, as against blocks that are only stale.

Text that no claim explains was typed. A rule was deleted or changed only if some version of the
block had it, the next did not, and a compile at that time would have written it.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from recall import files, limits, paths
from recall.errors import RecallError
from recall.finding import Finding
from recall.git import ancestry
from recall.git.branch import CommitTree
from recall.git.tracked import Tracking
from recall.instructions import markers
from recall.vault import claimfile, layers, standing
from recall.vault.claim import ACTIVE, Claim
from recall_compiler import origins
from recall_compiler.core import block, escape, reading, render
from recall_compiler.core.reading import FRAME, Part, Reader
from recall_compiler.origins import Blocks, LastWrite, Shown
from recall_compiler.outputs import Output
from recall_compiler.past import NOW, WRITTEN, BlockPast, Change, tree_of
from recall_compiler.rewrite import BlockFile, Target
from recall_compiler.tree import Tree, resolve

MAYBE_DELETED = "maybe-deleted"

_ALIKE = 0.4
_Sides = list[list[Part]]


class Edit(NamedTuple):
    """An addition has no `old`, and a deletion no `text`. `was` is how the block showed `old`.

    `beside` is the rule that an addition was typed next to, and `scope` the globs of its file.
    """

    name: str
    line: int
    text: str = ""
    section: str = ""
    old: Claim | None = None
    was: str = ""
    beside: Claim | None = None
    scope: tuple[str, ...] = ()
    heading: str = ""

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "reworded" if self.text else "deleted"


class Found(NamedTuple):
    """`scraps` can be no claim: text without a word, and a heading above no typed rule."""

    edits: list[Edit]
    scraps: list[Edit]
    findings: list[Finding]


class _Lost(NamedTuple):
    """A rule that the block no longer shows as it did. `doubt` says why it may be only stale."""

    claim: Claim
    was: Part
    doubt: str = ""


class Finder:
    """`blocks` is what a compile would write now; `blocks_at`, what it would have in a commit."""

    def __init__(
        self,
        tree: Tree,
        tracking: Tracking,
        claims: Sequence[Claim],
        blocks: Blocks,
        blocks_at: Callable[[CommitTree], Blocks],
        last: LastWrite,
    ) -> None:
        self._repo, self._tree, self._last = tracking.repo, tree, last
        self._layer = layers.project_layer(self._repo)
        self._claims = {claim.path: claim for claim in claims}
        self._blocks, self._blocks_at = blocks, blocks_at
        self._pasts: dict[str, BlockPast] = {}
        self._earlier: dict[str, Blocks] = {}
        self._versions: dict[tuple[str, str], _Sides] = {}
        self._stored_claims: dict[str, Claim | None] = {}

    def find(
        self, read: Sequence[BlockFile], changes: Sequence[Target], outputs: Mapping[str, Output]
    ) -> Found:
        """The edits in those of the files `read` that a compile would change."""
        found, new = Found([], [], []), {target.name: target.new for target in changes}
        self._pasts = {f.name: BlockPast(self._repo, f.name, f.inner, self._last) for f in read}
        for file in (file for file in read if file.name in new):
            past = self._pasts[file.name]
            text = files.decode(new[file.name])
            staying = set(block.inner_lines(text, markers.find(text, file.name)))
            parts = {(p.key, p.section): p for side in self._sides(past, NOW) for p in side}
            self._judge(file, past, sorted(parts.values()), staying, outputs.get(file.name), found)
        return found

    def _judge(
        self,
        file: BlockFile,
        past: BlockPast,
        parts: list[Part],
        staying: set[str],
        output: Output | None,
        found: Found,
    ) -> None:
        first = file.span.begin + 2 if file.span else 1
        wanted = self._blocks.get(file.name, {})
        planned = {reading.key(shown.text) for shown in wanted.values()}
        typed = [p for p in parts if p.key not in planned and self._is_typed(past, p)]
        lost, rewordings = [], dict[Part, Claim]()
        for gone in self._lost(past, wanted, {part.key for part in typed}):
            family = self._family(gone.claim)
            shown = (reading.key(wanted[gone.claim.path].text), wanted[gone.claim.path].section)
            others = [p for p in parts if p.owners & family and (p.key, p.section) != shown]
            for part in others[:1]:
                found.edits.append(_reworded(file.name, first, gone, [part]))
                typed = [other for other in typed if other != part]
            lost += [] if others else [gone]
        for gone, run in _paired(lost, typed):
            found.edits.append(_reworded(file.name, first, gone, run))
            lost.remove(gone)
            rewordings[run[-1]] = gone.claim
            typed = [part for part in typed if part not in run]
        for gone in lost:
            if gone.doubt:
                found.findings.append(self._unsure(file.name, first - 1, gone))
            else:
                found.edits.append(Edit(file.name, first - 1, old=gone.claim, was=gone.was.text))
        # A line stays while it may be that of a claim whose file is broken.
        typed = [p for p in typed if not staying.issuperset(filter(None, p.text.split("\n")))]
        heading, scope = "", self._scope(wanted, output)
        for part, below in zip(parts, [*parts[1:], None], strict=False):
            edit = Edit(file.name, first + part.at, part.text, part.section, scope=scope)
            if part not in typed:
                heading = ""
            elif not _words(part.text):
                found.scraps.append(edit)
            elif not part.is_heading:
                beside = self._beside(part, below, wanted, rewordings)
                found.edits.append(edit._replace(beside=beside, heading=heading))
            elif below in typed and below and below.section == part.section:
                heading = part.text.strip("# ")
            else:
                found.scraps.append(edit)

    def _is_typed(self, past: BlockPast, part: Part) -> bool:
        """Also a retired rule's line, if it came into the block while its claim did not change."""
        owners = [claim for path in sorted(part.owners) if (claim := self._stored(path))]
        held = (c for c in owners if c.status == ACTIVE and c.path not in self._opted_out)
        active = _texts_of(held)
        if not owners or any(reading.key(text) == part.key for text, _ in active):
            return not part.owners

        def lacks(version: str) -> bool:
            return all(p.key != part.key for side in self._sides(past, version) for p in side)

        for change in filter(None, past.changes(lacks, self._name(owners[0].path))):
            refs = ["HEAD"] if change.version == NOW else [change.version, f"{change.version}^"]
            trees = [past.tree(ref) for ref in refs if ancestry.commit_id(self._repo.top, ref)]
            if trees and all(self._read(t, c.path) == c for t in trees for c in owners):
                return part.owners.isdisjoint(self._then(past, change.version))
        return False

    def _lost(
        self, past: BlockPast, wanted: Mapping[str, Shown], typed: set[str]
    ) -> Iterator[_Lost]:
        now = [{(part.key, part.section) for part in side} for side in self._sides(past, NOW)]
        for path, shown in wanted.items():
            if all(_place(shown) in side for side in now):
                continue
            # One that this very command adds or brings back was never in the block.
            stored = self._stored(path)
            if stored and stored.status == ACTIVE:
                yield from self._how_lost(past, self._claims[path], shown, typed)

    def _how_lost(
        self, past: BlockPast, claim: Claim, shown: Shown, typed: set[str]
    ) -> list[_Lost]:
        family, name = self._family(claim), self._name(claim.path)

        def in_any_form(version: str) -> Part | None:
            return self._part(past, version, lambda p: p.key not in typed and p.owners & family)

        def as_planned(version: str) -> Part | None:
            return self._part(past, version, lambda p: (p.key, p.section) == _place(shown))

        if present := in_any_form(NOW):
            written = self._last.blocks.get(past.name, {})
            if any(
                _place(written[p]) == (present.key, present.section) for p in family & {*written}
            ):
                return []
            for change in filter(None, past.changes(as_planned, name)):
                was = as_planned(change.before)
                if was and self._then(past, change.version).get(claim.path) == shown:
                    return [] if self._doubt(past, claim, change) else [_Lost(claim, was)]
            return []
        changes = [
            c for path in sorted(family) for c in past.changes(in_any_form, self._name(path))
        ]
        for change in filter(None, changes):
            was = in_any_form(change.before)
            if was and family & self._then(past, change.version).keys():
                return [_Lost(claim, was, self._doubt(past, claim, change))]
        was = Part(0, shown.text, "", shown.section, frozenset(), frozenset([FRAME]))
        if None not in changes:
            return []
        cut = "" if self._in_another_block(past, claim) else "this clone's history is cut"
        return [_Lost(claim, was, cut)]

    def _doubt(self, past: BlockPast, claim: Claim, change: Change) -> str:
        """A rebase that takes one side of a conflict drops the other side's rules, too."""
        if change.version == NOW or self._in_another_block(past, claim):
            return ""
        compiled = (self._then(past, change.before), self._last.blocks.get(past.name))
        if self._then(past, change.version) in compiled:
            return ""
        return f"the commit that dropped it, {change.version[:8]}, changed other rules too"

    def _in_another_block(self, past: BlockPast, claim: Claim) -> bool:
        """A compile writes all the blocks, so one that has the rule shows that it ran."""
        others = (other for name, other in self._pasts.items() if name != past.name)
        return any(self._part(other, NOW, lambda p: claim.path in p.owners) for other in others)

    def _unsure(self, name: str, line: int, gone: _Lost) -> Finding:
        message = (
            f"the block lacks {gone.claim.name}, which may have been deleted by hand, but"
            f" {gone.doubt}; if it should go, run `recall forget {gone.claim.name}`"
        )
        return Finding(os.path.join(self._tree.top, name), line, MAYBE_DELETED, message)

    def _then(self, past: BlockPast, version: str) -> Mapping[str, Shown]:
        """What a compile would have put in that version of the block."""
        if version == NOW:
            return self._blocks.get(past.name, {})
        if version not in self._earlier:
            try:
                self._earlier[version] = self._blocks_at(tree_of(self._repo.top, version))
            except RecallError:
                self._earlier[version] = self._blocks  # A partial clone lacks some file.
        return self._earlier[version].get(past.name, {})

    def _part(self, past: BlockPast, version: str, test: Callable[[Part], object]) -> Part | None:
        """The part that passes `test`, if both sides of any conflict have one."""
        found = [next(filter(test, side), None) for side in self._sides(past, version)]
        return found[0] if all(found) else None

    def _sides(self, past: BlockPast, version: str) -> _Sides:
        if (past.name, version) not in self._versions:
            if version == WRITTEN:
                lines = _as_lines(self._last.blocks[past.name])
            else:
                lines = past.block(version) or []
            sides = [[*self._reader.parts(side)] for side in reading.sides(lines)]
            if not all(part.owners for side in sides for part in side):
                sides = [[*self._full_reader.parts(side)] for side in reading.sides(lines)]
            self._versions[past.name, version] = sides
        return self._versions[past.name, version]

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        return [*_texts_of(self._claims.values()), *_texts_in(self._blocks)]

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._texts)

    @cached_property
    def _full_reader(self) -> Reader:
        """It also knows the claims' earlier wordings, which take time to find."""
        past = [*origins.past_claims(self._repo)]
        if ancestry.cut_at(self._repo):
            # With no history, a title may be all that is left of a statement edited by hand.
            past += (
                claim._replace(statement=claim.title)
                for claim in self._claims.values()
                if claim.title != claimfile.short_title(claim.statement)
            )
        lines = origins.last_lines(self._layer)
        counts = Counter(lines.values())
        return Reader(
            [
                *self._texts,
                *_texts_of(past),
                *_texts_in(self._last.blocks),
                *((line, path) for line, path in lines.items() if counts[path] == 1),
                *((line, FRAME) for line in lines if line.startswith("#")),
            ]
        )

    def _family(self, claim: Claim) -> set[str]:
        """The paths of a claim and of all that it replaced."""
        family = [claim]
        for later in family:  # It grows as the chain is followed back.
            named = (self._by_id.get((later.scope, name)) for name in later.supersedes)
            family += [earlier for earlier in named if earlier and earlier not in family]
        return {each.path for each in family}

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], Claim]:
        return {(claim.scope, claim.id): claim for claim in self._claims.values()}

    @cached_property
    def _opted_out(self) -> set[str]:
        found = standing.opted_out([*self._claims.values()]).items()
        return {claim.path for claim, reason in found if self._stored(reason.path)}

    def _stored(self, path: str) -> Claim | None:
        """The claim as its file has it, before the command at work changes it."""
        if path not in self._stored_claims:
            self._stored_claims[path] = self._read(self._tree, path)
        return self._stored_claims[path]

    def _read(self, tree: Tree, path: str) -> Claim | None:
        try:
            real = resolve(tree, self._name(path)) if paths.inside(path, tree.top) else None
            data = tree.read(real, limits.CLAIM_BYTES) if real else None
        except RecallError:
            return None
        return next(iter(origins.claims_in(self._repo, {self._name(path): data or b""})), None)

    def _name(self, path: str) -> str:
        return paths.shown(path, self._repo.top)

    def _scope(self, wanted: Mapping[str, Shown], output: Output | None) -> tuple[str, ...]:
        if output and output.layout.intro == render.SCOPED_INTRO and wanted:
            return self._claims[min(wanted)].paths
        return (f"{output.folder}**",) if output and output.folder else ()

    def _beside(
        self,
        part: Part,
        below: Part | None,
        wanted: Mapping[str, Shown],
        rewordings: Mapping[Part, Claim],
    ) -> Claim | None:
        """The rule above a typed part, or else the one below it."""
        same_run = (p for p in rewordings if (p.section, p.after) == (part.section, part.after))
        if above := [p for p in same_run if p.at < part.at]:
            return rewordings[max(above)]
        near = sorted(part.after)
        near += sorted(below.owners) if below and below.section == part.section else []
        found = (self._claims[path] for path in near if path in wanted)
        return next(found, rewordings.get(below) if below else None)


def _texts_of(claims: Iterable[Claim]) -> Iterator[tuple[str, str]]:
    for claim in claims:
        yield from ((text, claim.path) for text in origins.forms(claim))
        yield from ((escape.inline(heading), FRAME) for heading in claim.headings)


def _texts_in(blocks: Blocks) -> Iterator[tuple[str, str]]:
    return ((shown.text, path) for rules in blocks.values() for path, shown in rules.items())


def _place(shown: Shown) -> tuple[str, str]:
    return reading.key(shown.text), shown.section


def _as_lines(rules: Mapping[str, Shown]) -> list[str]:
    lines = []
    for section, label in {"": "", **render.LABELS}.items():
        lines += [label, *(f"{rule.text}\n" for rule in rules.values() if rule.section == section)]
    return "\n".join(lines).split("\n")


def _reworded(name: str, first: int, gone: _Lost, run: Sequence[Part]) -> Edit:
    text = run[0].text
    for above, part in pairwise(run):
        adjacent = part.at == above.at + above.text.count("\n") + 1
        text += ("\n" if adjacent else "\n\n") + part.text
    section = run[0].section if run[0].section != gone.was.section else ""
    return Edit(name, first + run[0].at, text, section, gone.claim, gone.was.text)


def _paired(lost: Sequence[_Lost], typed: Sequence[Part]) -> list[tuple[_Lost, Sequence[Part]]]:
    """Each lost rule with the typed text that is most like it. A person has the last word."""
    if not lost or not typed:
        return []
    from difflib import SequenceMatcher

    scored = []
    for gone in lost:
        pieces = len([*Reader().parts([*enumerate(gone.was.text.split("\n"))])])
        matcher = SequenceMatcher(None, b=_words(gone.was.text), autojunk=False)
        for start, part in enumerate(typed):
            for size in range(1, pieces + 2 if pieces > 1 else 2):
                run = typed[start : start + size]
                if any(other.after != part.after or other.is_heading for other in run):
                    break
                matcher.set_seq1([word for other in run for word in _words(other.text)])
                in_its_place = (part.section, part.after) == (gone.was.section, gone.was.after)
                least = 0.01 if in_its_place else _ALIKE
                if matcher.quick_ratio() >= least and (likeness := matcher.ratio()) >= least:
                    scored.append((likeness, gone, run))
    pairs: list[tuple[_Lost, Sequence[Part]]] = []
    taken: set[object] = set()
    for _, gone, run in sorted(scored, key=lambda each: -each[0]):
        if taken.isdisjoint([gone, *run]):
            pairs.append((gone, run))
            taken.update([gone, *run])
    return pairs


def _words(text: str) -> list[str]:
    return re.findall(r"[\u3040-\ud7af]|[^\W_\u3040-\ud7af]+", text.lower())
