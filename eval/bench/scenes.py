"""The repos that the speed rows run in. Each is built when a row first asks for it."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from . import corpus
from .workspace import Sample, Workspace

# The three counts below are for a corpus of this many files, and scale with it.
_FULL_SIZE = 5000
_TRACKED, _IGNORED, _CLAIMS = 30_000, 50_000, 500
_PACKS = 5
_SWEEP = """import apsw, json, os, sys
for path in open(sys.argv[1], "rb").read().split(b"\\0"):
    os.lstat(path)"""


class Scenes:
    def __init__(self, root: Path, source: Path | None, files: int, reference: Path | None) -> None:
        self._root, self._source, self._files = root, source, files
        self.reference = reference
        self._queries: list[corpus.Query] = []
        self._prose = corpus.Prose()

    @cached_property
    def docs(self) -> Workspace:
        """The corpus, tracked by git."""
        space = Workspace(self._root / "docs")
        if self._source:
            self._queries = corpus.unpack(self._source, space.repo)
        else:
            self._queries = corpus.generate(space.repo, self._files)
        space.track()
        names = [space.repo, space.repo / "docs", *(space.repo / "docs").rglob("*")]
        listing = b"\0".join(os.fsencode(name.relative_to(space.repo)) for name in names)
        (space.root / "paths").write_bytes(listing)
        return space

    @cached_property
    def crowded(self) -> Workspace:
        """The corpus among tracked source files and ignored files."""
        space = self.copies("crowded", 1)
        corpus.write(space.repo / ".gitignore", "/build/\n/node_modules/\n")
        for n in range(self.scaled(_TRACKED)):
            corpus.write(space.repo / f"src/p{n // 500}/m{n // 10}/f{n}.py", f"value = {n}\n")
        for n in range(self.scaled(_IGNORED)):
            top, kind = ("build", "node_modules")[n // 10 % 2], "js" if n % 10 else "md"
            corpus.write(space.repo / f"{top}/p{n // 10}/f{n}.{kind}", f"// {n}\n")
        space.track()
        return space

    @cached_property
    def tenfold(self) -> Workspace:
        space = self.copies("tenfold", 10)
        space.track()
        return space

    @cached_property
    def claims(self) -> Workspace:
        return self._claims(self.scaled(_CLAIMS))

    @cached_property
    def many_claims(self) -> Workspace:
        return self._claims(10 * self.scaled(_CLAIMS))

    @cached_property
    def hooked(self) -> Workspace:
        return self._with_mixed_claims(Workspace(self._root / "hooked"))

    @cached_property
    def packed(self) -> Scenes:
        """Scenes in which the claims of `claims` and of `hooked` come from five packs."""
        scenes = Scenes(self._root / "packed", None, self._files, None)
        scenes.claims = self._as_packs("claims", self.claims)
        scenes.hooked = self._as_packs("hooked", self.hooked)
        return scenes

    @cached_property
    def hooked_docs(self) -> Workspace:
        """The corpus, never indexed, with the same claims."""
        return self._with_mixed_claims(self.copies("hooked-docs", 1))

    @cached_property
    def instructed(self) -> Workspace:
        """Forty instruction files among the tracked source files, and no claim.

        Two are at the top, eight are rules with globs, and each of the rest has a folder.
        """
        space = self._with_source(Workspace(self._root / "instructed"))
        heads = {"CLAUDE.md": "", "AGENTS.md": ""}
        heads |= {f".cursor/rules/r{n}.mdc": f"---\nglobs: **/*.x{n}\n---\n" for n in range(8)}
        heads |= {f"src/p{n}/AGENTS.md": "" for n in range(30)}
        for name, head in heads.items():
            items = "".join(f"- {self._prose.sentence()}\n" for _ in range(30))
            corpus.write(space.repo / name, f"{head}# {self._prose.words(2)}\n\n{items}")
        space.track()
        return space

    @cached_property
    def judged(self) -> Workspace:
        """The tracked source files, committed, and claims whose guards judge a turn."""
        space = self._with_mixed_claims(self._with_source(Workspace(self._root / "judged")))
        space.commit()
        return space

    def request(self, turn: int) -> str:
        """A prompt that bears on a different fact each turn."""
        return (
            f"Could you look at how we handle widget{turn % 5} and then tidy up the code near it?"
        )

    def question(self, turn: int) -> str:
        assert self.docs  # The queries come with the corpus.
        return self._queries[turn % len(self._queries)].q

    def keywords(self, turn: int) -> list[str]:
        """The three longest words of a question, in their order."""
        words = list(dict.fromkeys(re.findall(r"\w+", self.question(turn))))
        return sorted(sorted(words, key=len, reverse=True)[:3], key=words.index)

    def rule(self) -> str:
        """A new rule each time."""
        return f"Keep the {self._prose.words(3)} in a {self._prose.words(3)}."

    def edit(self, turn: int) -> None:
        files = corpus.documents(self.docs.repo)
        with files[turn * 97 % len(files)].open("a", encoding="utf-8") as file:
            file.write(f"\n{self._prose.sentence()}\n")

    def sweep_floor(self) -> Sample:
        """A process that imports apsw and json, and lstats each file and folder of the corpus."""
        return self.docs.python(_SWEEP, str(self.docs.root / "paths"))

    def import_floor(self) -> Sample:
        return self.claims.python("import apsw, json")

    def empty(self, name: str) -> Workspace:
        return Workspace(self._root / name)

    @contextmanager
    def scratch(self) -> Iterator[Workspace]:
        """An empty repo and HOME for one turn."""
        with tempfile.TemporaryDirectory(dir=self._root) as folder:
            yield Workspace(Path(folder))

    def scaled(self, count: int) -> int:
        return max(1, count * self._files // _FULL_SIZE)

    def copies(self, name: str, count: int) -> Workspace:
        space, docs = Workspace(self._root / name), self.docs.repo / "docs"
        for file in corpus.documents(self.docs.repo):
            data = file.read_bytes()
            for n in range(count):
                copy = space.repo / "docs" / (f"copy-{n}" if n else "") / file.relative_to(docs)
                copy.parent.mkdir(parents=True, exist_ok=True)
                # No two files are equal, so that nothing is gained by noticing that.
                copy.write_bytes(data + (b"\nCopy %d.\n" % n if n else b""))
        return space

    def _as_packs(self, name: str, plain: Workspace) -> Workspace:
        space, source = (Workspace(self._root / f"{name}-{part}") for part in ("packs", "source"))
        folders = plain.repo / ".recall/facts", plain.home / ".recall/knowledge/facts/global"
        found = sorted(file for folder in folders for file in folder.glob("*.md"))
        for n, file in enumerate(found):
            corpus.write(source.repo / f"p{n % _PACKS}" / file.name, file.read_text("utf-8"))
        source.track()
        source.commit()
        for pack in (f"p{n}" for n in range(min(_PACKS, len(found)))):
            space.recall("pack", "add", str(source.repo), "--folder", pack, "--name", pack)
        space.track()
        return space

    def _with_source(self, space: Workspace) -> Workspace:
        for n in range(self.scaled(_TRACKED)):
            corpus.write(space.repo / f"src/p{n % 60}/m{n // 600}/f{n}.py", f"value = {n}\n")
        return space

    def _with_mixed_claims(self, space: Workspace) -> Workspace:
        """Half are facts, a fifth are global, and a tenth carry guards of every kind."""
        personal = space.home / ".recall/knowledge/facts/global"
        for n in range(max(self.scaled(_CLAIMS), 10)):
            folder = personal if n // 10 % 5 == 4 else space.repo / ".recall/facts"
            head = "type: fact" if n % 2 else f"modality: {'must' if n < 50 else 'should'}"
            if n % 10 == 0:
                head += f"\ndeny_commands: tool{n} install\ndeny_paths: gen{n}/**"
                head += f"\ndeny_text: legacy{n}\\("
            body = f"Widget{n // 2}: {self.rule()}\n\n**Why:** {self._prose.sentence()}"
            corpus.write(folder / f"claim-{n}.md", f"---\n{head}\n---\n\n{body}\n")
        space.recall("compile")
        space.track()
        return space

    def _claims(self, count: int) -> Workspace:
        space = Workspace(self._root / f"claims-{count}")
        for n in range(count):
            subject = self._prose.words(2)
            corpus.write(
                space.repo / f".recall/facts/pref-rule-{n}.md",
                f"---\nschema_version: 1\nid: pref-rule-{n}\ntitle: Rule {n}\ntype: preference\n"
                f"subject: {subject}\nrelation: rule-{n}\nstatus: active\nsource: human\n"
                f"modality: {'must' if n < 25 else 'should'}\ncreated: 2025-01-01\n---\n\n"
                f"{self.rule()}\n\n**Why:** {self._prose.sentence()}\n",
            )
        space.recall("compile")
        space.track()
        return space
