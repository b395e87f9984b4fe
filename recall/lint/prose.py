"""The sentences and code lines that people wrote in a repo's instruction files."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from recall import files, limits, paths
from recall.english import sentences
from recall.errors import RecallError
from recall.instructions import markers

_MAX_SENTENCE = 2000
_AT_TOP = (
    "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".cursorrules", ".windsurfrules",
    ".github/copilot-instructions.md", "CLAUDE.local.md", "AGENTS.override.md",
)  # fmt: skip
_RULE_FOLDERS = (".claude/rules", ".cursor/rules")
# In code of another language, a path is usually part of an example.
_SHELLS = ("", "sh", "bash", "zsh", "fish", "shell", "console", "powershell", "text", "txt")


class Sentence(NamedTuple):
    """`lead` is the heading, and the line that ends in a colon, under which it stands.

    `word_lines` has the line of each word, where the sentence may be wrapped.
    """

    line: int
    text: str
    lead: str = ""
    code: bool = False
    word_lines: tuple[int, ...] = ()

    def line_at(self, offset: int) -> int:
        word = len(self.text[: offset + 1].split()) - 1
        return self.word_lines[word] if word < len(self.word_lines) else self.line


def at_top(top: str) -> list[str]:
    """The instruction files that can be found without asking git."""
    names = list(_AT_TOP)
    for folder in _RULE_FOLDERS:
        path = os.path.join(top, folder)
        if os.access(path, os.R_OK) and os.path.isdir(path) and paths.stays_in_tree(path, top):
            names += (
                f"{folder}/{n}" for n in sorted(os.listdir(path)) if n.endswith((".md", ".mdc"))
            )
    there = (path for name in names if os.path.isfile(path := os.path.join(top, name)))
    real = (os.path.realpath(path) for path in there if paths.stays_in_tree(path, top))
    return list(dict.fromkeys(paths.shown(path, top) for path in real))


def read(top: str, name: str) -> str:
    """A file's text without our block. It is empty if the file cannot be read."""
    try:
        data = files.read(os.path.join(top, name), limit=limits.DOCUMENT_BYTES)
        return markers.without_block(files.decode(data, name))
    except RecallError:
        return ""


def split(text: str) -> list[str]:
    return [part for part in sentences.split(text) if len(part) <= _MAX_SENTENCE]


def parse(text: str) -> Iterator[Sentence]:
    """Prose by the sentence; headings, table rows and shell blocks by the line."""
    from recall.instructions import outline

    lines = outline.own_lines(text)
    heading = lead_in = ""
    for block in outline.walk(outline.blocks(text)):
        own = list(enumerate(lines[block.start : block.end], block.start + 1))
        lead = f"{heading} {lead_in}"
        if block.kind == outline.HEADING:
            heading, lead_in = block.text, ""
            yield Sentence(block.start + 1, block.text[:_MAX_SENTENCE])
        elif block.kind == outline.PARAGRAPH:
            yield from _with_lines(block.text, own, lead)
            if block.text.rstrip("*_").endswith(":"):
                lead_in = block.text
        elif block.kind == "table" or (block.kind in outline.CODE and block.language in _SHELLS):
            for number, line in own[1:] if block.kind == "fence" else own:
                if len(line) <= _MAX_SENTENCE and line.strip(" >`~"):
                    yield Sentence(number, line.strip(), lead, block.kind != "table")


def _with_lines(paragraph: str, lines: list[tuple[int, str]], lead: str) -> Iterator[Sentence]:
    """Each sentence with its line. Words are counted from the end, to skip the list marker."""
    numbers = [n for n, line in lines for _ in line.lstrip(" \t>").split()]
    place = 0
    for part in split(paragraph):
        place = paragraph.index(part, place)
        own = numbers[-len(paragraph[place:].split()) :][: len(part.split())]
        place += len(part)
        yield Sentence(own[0] if own else lines[0][0], part, lead, word_lines=tuple(own))
