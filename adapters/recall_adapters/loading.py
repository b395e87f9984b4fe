"""Which instruction files an agent loads when it starts in a folder, and what of them arrives."""

from __future__ import annotations

import os
from collections.abc import Sequence

from recall import files, globs, limits, locations, markdown, paths
from recall.instructions import imports, rule_files
from recall.instructions.agent import Agent, Reading
from recall.instructions.rule_files import Scope
from recall.record import Record
from recall_adapters.settings import peek

WHOLE, CUT, DROPPED, HIDDEN, OUTSIDE, ON_DEMAND = (
    "loaded", "cut", "dropped", "hidden", "not-imported", "on-demand",
)  # fmt: skip

UNEXAMINED = "not-examined"
"""A cloned repo is untrusted: where its link or import leads out of it, we do not follow."""

_MOST_IMPORTS = 500


class LoadedFile(Record):
    """An instruction file of `size` bytes, of which `text` reaches the model at start.

    A file that is ON_DEMAND has the text that arrives later. `cause` is the file that hides this
    one or imports it.
    """

    path: str
    size: int
    state: str
    text: str = ""
    cause: str = ""
    globs: tuple[str, ...] = ()
    """What a rule file that is ON_DEMAND waits for."""


def folders(cwd: str, top: str | None) -> list[str]:
    """The folders from `top` down to `cwd`; outside a repo, `cwd` alone."""
    chain = [os.path.realpath(cwd)]
    while top and chain[-1] != top and (parent := os.path.dirname(chain[-1])) != chain[-1]:
        chain.append(parent)
    return chain[::-1]


def load(agent: Agent, cwd: str, top: str | None) -> list[LoadedFile]:
    """Every file that the agent loads or passes over, user-level ones first."""
    loader = _started(agent, cwd, top)
    if top and loader.reading.below:
        loader.later(_with_own_blocks(top, os.path.realpath(cwd)))
    return loader.files


def _started(agent: Agent, cwd: str, top: str | None) -> _Loader:
    project = folders(cwd, top)
    loader = _Loader(agent.tailor(agent, project) if agent.tailor else agent.reading, top)
    for slot in loader.reading.user:
        loader.slot([agent.path(name) for name in slot])
    personal = {os.path.basename(file.path): file.path for file in loader.files}
    first = len(loader.files)
    chain = folders(cwd, os.sep) if loader.reading.above_top else project
    loader.project(chain if loader.reading.climbs else chain[-1:])
    texts: dict[str, str] = {}
    for at, file in enumerate(loader.files):
        name, rival = os.path.basename(file.path), ""
        if loader.reading.names_clash and at >= first and name != "AGENTS.md":
            rival = personal.get(name, "")
        if loader.reading.drops_equal_files and file.state == WHOLE and not file.cause:
            rival = texts.setdefault(file.text.strip(), file.path)
        if rival and rival != file.path:
            loader.files[at] = LoadedFile(file.path, file.size, HIDDEN, cause=rival)
    return loader


def arrived(agent: Agent, cwd: str, top: str, read: Sequence[str]) -> list[LoadedFile]:
    """The files that the agent has once it has read these files of the repo with its own tools."""
    loader = _started(agent, cwd, top)
    for name in read if loader.reading.below else ():
        chain = folders(os.path.dirname(os.path.join(top, name)), top)
        for folder in chain:
            if folder != cwd and paths.inside(folder, cwd):
                loader.project([folder])
    names = [os.path.join(top, name).replace(os.sep, "/") for name in read]
    return [
        file
        for file in loader.files
        if file.state in (WHOLE, CUT) or any(_applies(file, name, top) for name in names)
    ]


def ever(agent: Agent, cwd: str, top: str, below: Sequence[str]) -> list[LoadedFile]:
    """The files that the agent may come to load, where instruction files govern these folders."""
    loader = _started(agent, cwd, top)
    if loader.reading.below:
        loader.later([folder for folder in below if folder != cwd and paths.inside(folder, cwd)])
    return [file for file in loader.files if file.text]


def _applies(file: LoadedFile, path: str, top: str) -> bool:
    """Whether a rule file that waits for a matching file is loaded with the one at `path`."""
    inside = paths.inside(file.path, top)
    base = (rule_files.folder_of(file.path.replace(os.sep, "/")) if inside else None) or f"{top}/"
    return path.startswith(base) and globs.selects(file.globs, path[len(base) :])


def with_imports(agent: Agent, path: str) -> list[LoadedFile]:
    """One user-level file, and those that it brings in."""
    loader = _Loader(agent.reading, None)
    loader.slot([path])
    return loader.files


class _Loader:
    def __init__(self, reading: Reading, top: str | None) -> None:
        self.reading, self._top = reading, top
        self.files: list[LoadedFile] = []
        self._seen: set[str] = set()
        self._room: int | None = None
        self._fence = self._hider = ""

    def project(self, chain: Sequence[str]) -> None:
        reading, first = self.reading, len(self.files)
        self._room = reading.shared_bytes or None
        self._fence = chain[-1] if reading.imports_stay_below else ""
        if not reading.imports:
            self._seen.clear()  # Only an agent that follows imports looks out for repeats.
        plain = set()
        for folder in chain:
            for slot in reading.project:
                names = [os.path.join(folder, *name.split("/")) for name in slot]
                plain.update(names)
                self.slot(names, _rival(chain, folder, slot) if reading.one_name else "")
        speaking = [
            f.path
            for f in self.files[first:]
            if f.path in plain and markdown.without_comments(f.text).strip()
        ]
        self._hider = speaking[-1] if speaking else self._hider
        for folder in chain if reading.fallback else ():
            path = os.path.join(folder, reading.fallback)
            if self._hider:
                self._pass_over(path, HIDDEN, self._hider)
            else:
                self.slot([path])

    def later(self, folders_below: Sequence[str]) -> None:
        first = len(self.files)
        for folder in folders_below:
            self.project([folder])
        waiting = [file for file in self.files[first:] if file.state in (WHOLE, ON_DEMAND)]
        self.files[first:] = [file._replace(state=ON_DEMAND) for file in waiting]

    def slot(self, names: Sequence[str], chosen: str = "") -> None:
        for name in names:
            # Most names are not there, and following a path's links costs more than asking that.
            start, wild, _ = name.partition("*")
            absent = not os.path.lexists(os.path.dirname(start) if wild else name)
            found = [] if absent or self._leaves_repo(os.path.dirname(name)) else _matching(name)
            for path in found:
                if chosen:
                    self._pass_over(path, HIDDEN, chosen)
                else:
                    self._read(path, is_rule="*" in os.path.basename(name))
            chosen = chosen or (found[0] if found else "")

    def _leaves_repo(self, path: str, by: str = "") -> bool:
        top = self._top
        return bool(top and paths.inside(by or path, top) and not paths.stays_in_tree(path, top))

    def _pass_over(self, path: str, state: str, cause: str) -> None:
        listed = any(file.path == path for file in self.files)
        if not listed and os.path.isfile(path) and os.path.realpath(path) not in self._seen:
            self.files.append(LoadedFile(path, os.path.getsize(path), state, cause=cause))

    def _read(self, path: str, *, is_rule: bool = False, by: str = "", depth: int = 0) -> None:
        reading, real = self.reading, os.path.realpath(path)
        if self._leaves_repo(path, by):
            self._pass_over(path, UNEXAMINED, by)
            return
        if reading.repeats_imports and not by:
            self._seen.clear()
        if reading.imports and real in self._seen:
            return
        if (data := peek.data(path, limits.INSTRUCTION_BYTES)) is None:
            self._pass_over(path, DROPPED if reading.dropped_over else UNEXAMINED, by)
            return
        self._seen.add(real)
        self.files = [f for f in self.files if f.path != path or f.state != OUTSIDE]
        size, state = len(data), WHOLE
        if 0 < reading.dropped_over < size:
            data, state = b"", DROPPED
        elif self._room is not None:
            data, self._room = data[: self._room], max(self._room - size, 0)
            state = WHOLE if len(data) == size else CUT if data else DROPPED
        text = files.decode(data, lenient=True)
        if 0 < reading.cut_at < len(text):
            text, state = text[: reading.cut_at], CUT
        scope = _scope(path, text, reading) if is_rule and reading.scope_keys else Scope()
        if scope.mode != rule_files.ALWAYS:
            state = ON_DEMAND
        if reading.drops_comments and "<!--" in text:
            text = _without_comment_lines(text)
        self.files.append(LoadedFile(path, size, state, text, by, scope.globs))
        follows = reading.imports and os.path.basename(path) not in reading.no_imports_in
        if follows and state == WHOLE and depth < imports.DEPTH:
            for name in imports.named(text, parses_markdown=reading.drops_comments)[:_MOST_IMPORTS]:
                name = os.path.expanduser(name.replace("\0", ""))
                other = os.path.normpath(os.path.join(os.path.dirname(path), name))
                above = self._fence and not paths.inside(os.path.realpath(other), self._fence)
                if above and not self._leaves_repo(other, path):
                    self._pass_over(other, OUTSIDE, path)
                else:
                    self._read(other, by=path, depth=depth + 1)


def _rival(chain: Sequence[str], folder: str, slot: Sequence[str]) -> str:
    """The file elsewhere in `chain` whose name comes before all that `folder` has of `slot`."""
    places = (os.path.join(each, name) for name in slot for each in (folder, *chain))
    first = next(filter(os.path.isfile, places), "")
    return "" if os.path.dirname(first) == folder else first


def _with_own_blocks(top: str, cwd: str) -> list[str]:
    """The folders below `cwd` to which the project's `targets` gives a block."""
    config = peek.local([top], f"{locations.PROJECT_VAULT}/config.toml")
    lines = (peek.data(config[0]) or b"").split(b"\n") if config else []
    if not any(b"path" in line.partition(b"#")[0] for line in lines):
        return []
    names = [peek.below(entry, "path") for entry in peek.listed(peek.setting(config, "targets"))]
    found = (os.path.realpath(os.path.join(top, n)) for n in peek.strings(names) if "\0" not in n)
    return [folder for folder in found if folder != cwd and paths.inside(folder, cwd)]


def _matching(name: str) -> list[str]:
    folder, pattern = os.path.split(name)
    if not pattern.startswith("*"):
        return [name] if os.path.isfile(name) else []
    return sorted(
        os.path.join(parent, file)
        for parent, _, names in os.walk(folder)
        for file in names
        if file.endswith(pattern[1:])
    )


def _scope(path: str, text: str, reading: Reading) -> Scope:
    name = path.replace(os.sep, "/")
    if rule_files.folder_of(name) is not None:
        return rule_files.scope_of(name, text)
    # A user-level folder of rules, or that of a plugin's agent.
    fields = rule_files.frontmatter(text)
    listed = [
        g for key in reading.scope_keys for item in fields.get(key, ()) for g in globs.listed(item)
    ]
    return Scope(rule_files.BY_GLOB, tuple(listed)) if listed else Scope()


def _without_comment_lines(text: str) -> str:
    """A comment goes if it starts a line, and takes all up to the next `-->` with it."""
    lines, kept, hiding = text.split("\n"), [], False
    for line, prose in zip(lines, markdown.without_fences(lines), strict=True):
        if hiding or prose.lstrip().startswith("<!--"):
            _, closed, line = line.partition("-->")
            hiding = not closed
        kept.append(line)
    return text if hiding and "-->" not in text else "\n".join(kept)
