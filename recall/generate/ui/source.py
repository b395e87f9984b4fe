"""The YAML of a DESIGN.md: its front matter and its fenced `yaml` blocks, as one mapping."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt

from recall.errors import BadFile
from recall.generate.documents import Map, parse_yaml

_FRONT_MATTER = re.compile(r"(\s*+)---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def read(text: str, path: str) -> Map:
    text = re.sub(r"\r\n?", "\n", text)
    blocks, body = [], text
    if front := _FRONT_MATTER.match(text):
        blocks.append((front[2], front[1].count("\n") + 2))
        body = "\n" * front[0].count("\n") + text[front.end() :]
    headings = set()
    tokens = MarkdownIt().parse(body)
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 1
        if token.type == "fence" and token.info.split()[:1] in (["yaml"], ["yml"]):
            blocks.append((token.content, line + 1))
        elif token.type == "heading_open" and token.tag == "h2":
            heading = tokens[index + 1].content
            if heading.lower() in headings:
                raise BadFile(path, line, f"a second section `## {heading}`; merge the two")
            headings.add(heading.lower())
    merged = Map()
    for block, line in blocks:
        if isinstance(found := parse_yaml(block, path, line), Map):
            for key in (key for key in found if key in merged):
                cause = f"`{key}` is already defined on line {merged.lines[key]}; merge the two"
                raise BadFile(path, found.lines[key], cause)
            merged.update(found)
            merged.lines.update(found.lines)
    return merged
