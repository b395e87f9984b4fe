"""The YAML of a DESIGN.md: its front matter and its fenced `yaml` blocks, as one mapping."""

import re

from markdown_it import MarkdownIt

from recall import markdown
from recall.errors import BadFile
from recall.generate.documents import Map, parse_yaml


def read(text: str, path: str) -> Map:
    text = re.sub(r"\r\n?", "\n", text)
    blocks, body = [], text
    lines = text.lstrip().split("\n")
    if lines[0].startswith("---") and (end := markdown.frontmatter_end(lines)):
        blank = text[: text.index("---")].count("\n")
        blocks.append(("\n".join([*lines[1 : end - 1], ""]), blank + 2))
        body = "\n" * (blank + end) + "\n".join(lines[end:])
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
