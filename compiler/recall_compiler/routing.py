"""Which of a folder's instruction files get the block, so that each agent gets each rule once."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from recall.finding import Finding
from recall_compiler.reader import Reader
from recall_compiler.targets import AGENTS, GEMINI, USUAL, Choice, may_hold_block
from recall_compiler.texts import Texts

_GEMINI_SETTINGS = ".gemini/settings.json"
_GEMINI_READS_AGENTS = r'"(?:contextF|f)ileName"\s*:\s*(?:\[[^\]]*)?"AGENTS\.md"'


class Routing(NamedTuple):
    """Files by their resolved names.

    `carriers` has each file that holds rules, with the agents that get them from it. `forwards`
    has each file whose block only imports another, with that one's name. `fallen_back` are the
    agents that load their fallback.
    """

    carriers: dict[str, list[Reader]]
    forwards: dict[str, str]
    fallen_back: set[Reader]
    findings: list[Finding]


def route(texts: Texts, choice: Choice) -> dict[str, Routing]:
    """The routing of the repo's top, under ``, and of each folder that has its own block."""
    top = _Router(texts, "", None).route(choice.readers, choice.guests, choice.folders)
    usual = [reader for reader in choice.readers if reader.file in USUAL]
    return {"": top} | {
        folder: _Router(texts, folder, top).route(usual, choice.guests, ())
        for folder in choice.folders
    }


def own_files(reader: Reader, folder: str = "") -> list[str]:
    """The files that an agent loads by name: its own, and those that it does not choose between."""
    others = [slot[0] for slot in reader.slots if reader.file not in slot and "*" not in slot[0]]
    return [folder + name for name in (reader.file, *others)]


def loaded(texts: Texts, reader: Reader, folder: str = "") -> set[str]:
    """Every file of a folder that an agent would load if it existed, its fallback aside."""
    names = own_files(reader, folder)
    settings = texts.own(_GEMINI_SETTINGS) if reader.file == GEMINI else ""
    if settings and re.search(_GEMINI_READS_AGENTS, settings):
        names.append(folder + AGENTS)
    return texts.reached(names) if reader.imports else {*filter(None, map(texts.resolve, names))}


def below(texts: Texts, name: str, folders: Sequence[str]) -> list[str]:
    """The files of this name in subfolders: tracked ones, and those that get a block."""
    found = [*texts.tracking.holding(f"/{name}"), *(folder + name for folder in folders)]
    return [other for other in dict.fromkeys(found) if posixpath.basename(other) == name]


class _Router:
    def __init__(self, texts: Texts, folder: str, top: Routing | None) -> None:
        self._texts, self._folder, self._top = texts, folder, top
        self._routing = Routing({}, {}, set(), [])

    def route(
        self, readers: Sequence[Reader], guests: Sequence[Reader], folders: Sequence[str]
    ) -> Routing:
        texts, carriers = self._texts, self._routing.carriers
        files = {reader: real for reader in readers if (real := self._destination(reader))}
        loads = {reader: loaded(texts, reader, self._folder) for reader in files}
        wanted: set[str] = set()
        # A file is decided before those that import it, which then need no block of their own.
        for reader in sorted(files, key=lambda reader: len(loads[reader] & {*files.values()})):
            if loads[reader] & wanted:
                continue
            if self._must_fall_back(reader, {*files.values()}, folders):
                self._routing.fallen_back.add(reader)
            else:
                wanted.add(files[reader])
        carriers.update((real, []) for real in files.values() if real in wanted)
        for reader in files:
            self._seat(reader, loads[reader])
        for guest in guests:
            if guest.file:
                self._seat_guest(guest)
        return self._routing

    def _warn(self, name: str, code: str, message: str) -> None:
        self._routing.findings.append(
            Finding(os.path.join(self._texts.top, name), 1, code, message)
        )

    def _destination(self, reader: Reader) -> str | None:
        name = self._folder + reader.file
        real = self._texts.resolve(name)
        if real is None or not may_hold_block(real):
            fix = "make it a plain file, or take it out of `targets`"
            self._warn(
                name, "link-out", f"skipped: it links to no Markdown file of the repo; {fix}"
            )
            return None
        if blocker := self._texts.blocked_by(real):
            fix = "move it into a folder of that name"
            self._warn(blocker, "not-a-folder", f"{name} is skipped, as this is a file; {fix}")
            return None
        text = self._texts.own(name)
        if len(text) <= 200 and may_hold_block(text) and re.fullmatch(r"[\w./-]+", text):
            fix = "set git's core.symlinks to true and check it out again"
            self._warn(name, "flat-link", f"skipped: it is a link to {text} saved as text; {fix}")
            return None
        return real

    def _is_silent(self, reader: Reader, *, by_itself: bool) -> bool:
        """Whether nothing in this folder or above keeps an agent from loading its fallback."""
        if not reader.fallback or (self._top and reader not in self._top.fallen_back):
            return False
        names = own_files(reader, self._folder)
        return not any(self._texts.speaks(name, by_itself=by_itself) for name in names)

    def _must_fall_back(self, reader: Reader, files: set[str], folders: Sequence[str]) -> bool:
        """Whether a new file of the agent's own would hide its fallback, here or below."""
        texts, name = self._texts, reader.fallback
        if self._top:
            return self._is_silent(reader, by_itself=True)
        if not name:
            return False
        nested = below(texts, name, folders) if texts.resolve(name) in files else []
        at_stake = texts.own(name) or any(
            texts.own(other) and not texts.own(other.removesuffix(name) + reader.file)
            for other in nested
        )
        return bool(at_stake) and self._is_silent(reader, by_itself=False)

    def _seat(self, reader: Reader, loads: set[str]) -> None:
        if reader in self._routing.fallen_back:
            loads = self._texts.reached([self._folder + reader.fallback])
        found = [real for real in self._routing.carriers if real in loads]
        for real in found:
            self._routing.carriers[real].append(reader)
        if not found:
            fix = f"add {reader.fallback} to `targets`"
            message = f"not written, as it would hide {reader.fallback} from Claude Code; {fix}"
            self._warn(self._folder + reader.file, "claude-skipped", message)

    def _seat_guest(self, guest: Reader) -> None:
        carriers, loads = self._routing.carriers, loaded(self._texts, guest, self._folder)
        found = [real for real in carriers if real in loads]
        if not found:
            if not self._top and (real := self._destination(guest)):
                carriers[real] = [guest]
            return
        # A file whose agents can import another is the easier to do without.
        hub, *others = sorted(found, key=lambda real: (self._can_forward(real), real))
        carriers[hub].append(guest)
        for real in others:
            if self._can_forward(real) and not re.search(r"\s", hub.removeprefix(self._folder)):
                self._forward(real, hub)
            else:
                carriers[real].append(guest)
                message = f"{guest.name} reads this and {hub}, and so gets each rule twice"
                self._warn(real, "doubled", f"{message}; take one of them out of `targets`")

    def _can_forward(self, real: str) -> bool:
        readers = self._routing.carriers[real]
        owners = [reader for reader in readers if self._folder + reader.file == real]
        return bool(owners) and all(reader.imports for reader in owners)

    def _forward(self, real: str, hub: str) -> None:
        """Let the agents of `real` get the rules from `hub`."""
        routing = self._routing
        readers = routing.carriers.pop(real)
        routing.carriers[hub] += [r for r in readers if r not in routing.carriers[hub]]
        owners = [reader for reader in readers if reader.file in USUAL]
        # The fallback is better than an import, which headless Claude Code skips in a subfolder.
        if owners and all(
            self._is_silent(reader, by_itself=True)
            and self._texts.resolve(self._folder + reader.fallback) == hub
            and (self._top or not any(map(self._texts.own, below(self._texts, reader.file, ()))))
            for reader in owners
        ):
            routing.fallen_back.update(owners)
        else:
            routing.forwards[real] = posixpath.relpath(f"/{hub}", posixpath.dirname(f"/{real}"))
