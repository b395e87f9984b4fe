"""Documents and queries to measure on: a given set, or generated text."""

from __future__ import annotations

import json
import random
import re
import shutil
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, product
from pathlib import Path

from .workspace import BenchError

_SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprstvz", "aeiou")]


@dataclass(frozen=True)
class Query:
    q: str
    expect: list[str]


def unpack(source: Path, folder: Path) -> list[Query]:
    """Put a set's `docs/` in `folder`, and return its queries.

    A set is a folder with `docs/` and `queries.jsonl`, or a .tar.gz of one. Any other folder
    is taken as the documents themselves, with their headings for queries.
    """
    docs = folder / "docs"
    if source.is_file():
        staging = folder.with_name("unpacked")
        with tarfile.open(source) as archive:
            archive.extractall(staging, filter="data")
        source = next(staging.iterdir())
        (source / "docs").rename(docs)
    else:
        inner = source / "docs" if (source / "docs").is_dir() else source
        # Times and modes are left behind: a read-only set must be editable here.
        for file in inner.rglob("*.md"):
            copy = docs / file.relative_to(inner)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    listed = source / "queries.jsonl"
    if not listed.is_file():
        return _headings(folder)
    rows = map(json.loads, filter(bytes.strip, listed.read_bytes().split(b"\n")))
    return [Query(row["q"], row["expect"]) for row in rows]


def documents(folder: Path) -> list[Path]:
    return sorted((folder / "docs").rglob("*.md"))


def _headings(folder: Path) -> list[Query]:
    found = [
        Query(match[1], [file.relative_to(folder).as_posix()])
        for file in documents(folder)[:500]
        if (match := re.search(r"(?m)^#+ (\w+ \w+ \w.*)", file.read_text("utf-8", "replace")))
    ]
    if not found:
        raise BenchError("the corpus has no queries.jsonl, and no heading to use as a query")
    return found


class Prose:
    """Seeded text whose made-up words follow Zipf's law, as real words do."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._words = [
            "".join(self._random.choices(_SYLLABLES, k=self._random.randint(2, 4)))
            for _ in range(20_000)
        ]
        # The offset stands for the stopwords, which would take the first ranks.
        self._weights = list(accumulate(1 / (rank + 20) for rank in range(len(self._words))))

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))

    def sentence(self) -> str:
        return f"The {self.words(4)} of a {self.words(3)} is in the {self.words(3)}."

    def document(self) -> str:
        parts = [f"# {self.words(4)}"]
        for _ in range(self._random.randint(2, 12)):
            parts += [f"## {self.words(3)}", " ".join(self.sentence() for _ in range(7))]
            parts += [f"- `{self.words(1)}`: {self.sentence()}\n- [{self.words(2)}](other.md)"]
            if self._random.random() < 0.3:
                parts += [f"```sh\n# {self.words(3)}\n{self.words(5)}\n```"]
        return "\n\n".join(parts) + "\n"


def generate(folder: Path, count: int) -> list[Query]:
    """Write `count` documents of about 6 KB, and return questions about the first fifty."""
    prose, queries = Prose(), []
    for number in range(count):
        name, text = f"docs/part-{number // 20}/page-{number}.md", prose.document()
        write(folder / name, text)
        if number < 50:
            a, b, c, d = text.split()[1:5]
            queries.append(Query(f"What is the {a} {b} of a {c} {d} in {prose.words(2)}?", [name]))
    return queries


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def write_records(path: Path, records: Iterable[object]) -> None:
    write(path, "".join(f"{json.dumps(record)}\n" for record in records))
