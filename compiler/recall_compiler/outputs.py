"""What each generated file is to hold."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from recall import locations
from recall.finding import Finding
from recall.vault.claim import Claim
from recall_compiler import routing
from recall_compiler.core import block, render, scopes, select
from recall_compiler.core.block import Layout
from recall_compiler.reader import Reader
from recall_compiler.routing import Routing
from recall_compiler.targets import USUAL, Choice, is_inside, may_hold_block
from recall_compiler.texts import Texts

SAID_TWICE = "said-twice"


class Output(NamedTuple):
    """One file's block, the frontmatter that it needs, and the folder whose budget it has."""

    layout: Layout
    header: str = ""
    folder: str = ""


class Outputs:
    """Deals the rules out to `files`. `scoping` gathers the agents that get scoped files.

    `consulted` gathers the files in which an imported rule's own text was looked for.
    Only agents in `may_scope` get them, if that is given. `notes` go in each top-level block.
    """

    def __init__(
        self,
        texts: Texts,
        choice: Choice,
        claims: Sequence[Claim],
        may_scope: Collection[Reader] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._texts, self._choice, self._may_scope = texts, choice, may_scope
        self._notes = notes
        self._layouts: dict[object, Layout] = {}
        self._digests: dict[tuple[Reader, str], set[str]] = {}
        self.rules = select.binding(claims)
        self._sources = imported_from(self.rules)
        self.routings = routing.route(texts, choice)
        self.files: dict[str, Output] = {}
        self.consulted: set[str] = set()
        self.scoping: set[Reader] = set()
        self.findings = [f for each in self.routings.values() for f in each.findings]
        for folder in choice.folders:
            rules = [rule for rule in self.rules if self._folder_of(rule) == folder]
            for name, readers in self.routings[folder].carriers.items():
                self._add(name, self._unsaid(name, rules, readers), folder)
            self._keep_loaded(folder)
        for name, readers in self.routings[""].carriers.items():
            self._deal(name, readers)
        self._keep_loaded("")
        if any(reader.pages for reader in choice.everyone):
            self._add_pages(claims)

    def layout(self, rules: Sequence[Claim], folder: str = "") -> Layout:
        """Files that hold the same rules share the work of fitting them."""
        key = (folder, *(rule.id for rule in rules))
        if key not in self._layouts:
            intro = render.folder_intro(folder) if folder else render.PROJECT_INTRO
            self._layouts[key] = block.fit(rules, self._choice.budgets[folder], intro)
        return self._layouts[key]

    def _folder_of(self, rule: Claim) -> str:
        return scopes.folder_of(rule.paths, self._choice.budgets) if rule.paths else ""

    def _add(
        self, name: str, rules: Sequence[Claim], folder: str, notes: Sequence[str] = ()
    ) -> None:
        layout = self.layout(rules, folder)._replace(notes=tuple(notes))
        header = next((r.header for r in self._choice.everyone if r.file == name), "")
        self.files[name] = Output(layout, header, folder)

    def _deal(self, name: str, readers: Sequence[Reader]) -> None:
        """Fill a top-level file, moving out what a folder's block or a scoped file can hold."""
        rules, notes = self.rules, [*self._notes]
        for folder in self._choice.folders:
            if inner := _carrier(self.routings[folder], readers):
                rules = [rule for rule in rules if self._folder_of(rule) != folder]
                if not self.files[inner].layout.is_empty:
                    notes.append(render.folder_note(folder, inner))
        rules = self._unsaid(name, rules, readers)
        groups: dict[tuple[str, ...], list[Claim]] = {}
        if all(reader.scoped_file for reader in readers):
            for rule in rules:
                if rule.paths and (globs := scopes.portable(rule.paths)):
                    groups.setdefault(globs, []).append(rule)
        if groups and all(self._can_scope(reader, groups) for reader in readers):
            moved = {rule.id for group in groups.values() for rule in group}
            rules = [rule for rule in rules if rule.id not in moved]
            notes.append(render.scoped_note(readers[0].scoped_file.format("*")))
            for reader in readers:
                self._add_scoped(reader, groups)
        self._add(name, rules, "", notes)

    def _can_scope(self, reader: Reader, groups: Collection[tuple[str, ...]]) -> bool:
        """A rule must not move to a file that cannot be written, or that no clone would have."""
        if self._may_scope is not None:
            return reader in self._may_scope
        texts = self._texts
        return not any(
            texts.resolve(name) != name
            or texts.blocked_by(name)
            or texts.tracking.every_clone_ignores(name)
            for name in (reader.scoped_file.format(scopes.name(globs)) for globs in groups)
        )

    def _add_scoped(self, reader: Reader, groups: dict[tuple[str, ...], list[Claim]]) -> None:
        self.scoping.add(reader)
        for globs, rules in groups.items():
            folder = scopes.folder_of(globs, self._choice.folders)
            self.files[reader.scoped_file.format(scopes.name(globs))] = Output(
                self.layout(rules, folder)._replace(intro=render.SCOPED_INTRO),
                scopes.header(reader.scoped_header, globs),
                folder,
            )

    def _keep_loaded(self, folder: str) -> None:
        """Write the imports, and keep an agent from falling back on a block that is another's."""
        each = self.routings[folder]
        filled = {name for name in each.carriers if not self.files[name].layout.is_empty}
        for name, hub in each.forwards.items():
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(name), hub)) in filled
            self.files[name] = Output(Layout("", [], (f"@{hub}",) * wanted), folder=folder)
        for name, readers in each.carriers.items():
            for reader in () if folder or name in filled else readers:
                exposed = reader.fallback and self._texts.resolve(reader.fallback) in filled
                own = routing.own_files(reader)
                if exposed and not any(self._texts.speaks(n, by_itself=True) for n in own):
                    self.files[name] = Output(Layout("", [], (render.PROJECT_INTRO,)))

    def _unsaid(self, name: str, rules: list[Claim], readers: Sequence[Reader]) -> list[Claim]:
        """`rules` without those that any of `readers` finds in the text they were imported from.

        The other readers of the file `name` are named, and their start-up hooks make up for it.
        """
        left, withheld = [], dict[tuple[Reader, ...], list[Claim]]()
        for rule in rules:
            told = tuple(r for r in readers if self._says(r, rule)) if rule.origin else ()
            if not told:
                left.append(rule)
            elif len(told) < len(readers):
                withheld.setdefault(told, []).append(rule)
        for told, held in withheld.items():
            others = ", ".join(reader.name for reader in readers if reader not in told)
            what = held[0].id + f" and {len(held) - 1} more" * (len(held) > 1)
            message = (
                f"its block leaves out {what}, which {told[0].name} has from your own text; for"
                f" {others} to read it here, run `recall import --move` or delete that text"
            )
            path = os.path.join(self._texts.top, name)
            self.findings.append(Finding(path, 1, SAID_TWICE, message))
        return left

    def _says(self, reader: Reader, rule: Claim) -> bool:
        from recall.instructions import fingerprints

        for folder in scopes.above(rule.paths):
            if (reader, folder) not in self._digests:
                names = set(self._loaded(reader, folder))
                self.consulted |= names
                texts = map(self._texts.own, names)
                self._digests[reader, folder] = set().union(*map(fingerprints.digests, texts))
            if fingerprints.says(self._digests[reader, folder], rule):
                return True
        return False

    def _loaded(self, reader: Reader, folder: str) -> Iterator[str]:
        texts = self._texts
        if folder and reader.file not in USUAL:
            return
        yield from routing.loaded(texts, reader, folder)
        if reader in self.routings[""].fallen_back:
            yield from texts.reached([folder + reader.fallback])
        for pattern in (slot[0] for slot in reader.slots if "*" in slot[0]):
            start, _, end = (folder + pattern).rpartition("*")
            found = [*texts.tracking.holding(start), *self._sources]
            yield from (name for name in found if name.startswith(start) and name.endswith(end))

    def _add_pages(self, claims: Sequence[Claim]) -> None:
        from recall_compiler.core import pages

        vault = locations.PROJECT_VAULT
        for page, lines in pages.pages(claims, os.path.join(self._texts.top, vault)).items():
            if self._texts.resolve(name := f"{vault}/{page}") == name:
                self.files[name] = Output(Layout(pages.INTRO, [], ("\n".join(lines),)))


def imported_from(claims: Sequence[Claim]) -> list[str]:
    """The files of the repo that the evidence of adopted claims names."""
    items = (item for claim in claims if claim.origin for item in claim.evidence.split("; "))
    names = {item.rpartition(":")[0] for item in items}
    return sorted(name for name in names if is_inside(name) and may_hold_block(name))


def _carrier(inner: Routing, readers: Sequence[Reader]) -> str | None:
    """The file that holds a folder's rules for the first of `readers` that has one."""
    found = (name for reader in readers for name, all_ in inner.carriers.items() if reader in all_)
    return next(found, None)
