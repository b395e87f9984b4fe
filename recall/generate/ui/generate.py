"""A DESIGN.md as the files of a component library."""

import re
from dataclasses import dataclass

from recall.errors import UsageError
from recall.finding import Finding
from recall.generate import stamped
from recall.generate.ui import components, contrast, css, react, source, tokens, web

# The HTML standard keeps these for SVG and MathML.
_RESERVED_PREFIXES = ("annotation", "color", "font", "missing")


@dataclass(frozen=True)
class Library:
    files: dict[str, str]
    components: list[components.Component]
    tokens: int
    warnings: list[Finding]


def generate(text: str, path: str, *, for_react: bool, prefix: str = "ds") -> Library:
    """`path` only names the input in messages."""
    if not re.fullmatch("[a-z][a-z0-9]*(-[a-z0-9]+)*", prefix):
        raise UsageError(
            f"`{prefix}` cannot start an element's name; use a-z, then digits or dashes"
        )
    if prefix.partition("-")[0] in _RESERVED_PREFIXES:
        raise UsageError(f"HTML reserves element names that start with `{prefix}`; choose another")
    design = tokens.read(source.read(text, path), path)
    found = components.group(design.entries)
    notice = f"/* {stamped.NOTICE} */\n"
    files = {"tokens.css": notice + css.tokens(design)}
    if for_react:
        rules = [css.component(each, f"{prefix}-{each.name}") for each in found]
        files["components.css"] = "\n".join([notice + '@import "./tokens.css";\n', *rules])
        files["components.tsx"] = react.module(found, prefix)
    else:
        files["components.js"] = web.script(found, prefix)
        files["preview.html"] = web.preview(design, found, prefix)
    warnings = [*design.warnings, *contrast.warnings(design, found, path)]
    return Library(
        {name: stamped.stamp(content) for name, content in files.items()},
        found,
        len(design.tokens),
        sorted(warnings, key=lambda warning: warning.line),
    )
