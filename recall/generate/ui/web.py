"""Custom elements in one script, and a page that shows them."""

import html
import json
from collections.abc import Sequence

from recall.generate import stamped
from recall.generate.ui import contrast, css
from recall.generate.ui.components import Component
from recall.generate.ui.tokens import DesignSystem


def script(components: Sequence[Component], prefix: str) -> str:
    definitions = []
    for component in components:
        tag, kind = f"{prefix}-{component.name}", component.kind
        rules = css.component(component, tag).splitlines()
        definitions.append(
            f"  define({json.dumps(tag)}, {'Field' if kind.is_field else 'Container'}, {{\n"
            f"    element: {json.dumps(kind.element)},\n"
            f"    attributes: {json.dumps(kind.attributes)},\n"
            f"    flags: {json.dumps(component.flags)},\n"
            f"    display: {json.dumps(_display(component))},\n"
            "    css: [\n"
            + "".join(f"      {json.dumps(line)},\n" for line in rules)
            + "    ],\n  });\n"
        )
    text = stamped.template("components.js.txt")
    return f"// {stamped.NOTICE}\n" + text.replace("  // DEFINITIONS\n", "\n".join(definitions))


def _display(component: Component) -> str:
    width = component.styles[()].get("width")
    relative = width is not None and "%" in width.resolved
    return "block" if relative or component.kind.layout in ("box", "rule") else "inline-block"


def preview(design: DesignSystem, components: Sequence[Component], prefix: str) -> str:
    around = design.tokens.get("typography.body-md.fontFamily")
    font = {"font-family": around.use if around else "system-ui, sans-serif", "margin": "2rem"}
    rows = "".join(
        f"<dt><code>{prefix}-{each.name}</code></dt>\n"
        + "".join(f"<dd>{_sample(each, prefix, state)}</dd>\n" for state in _shown(each))
        for each in components
    )
    title = html.escape("".join(filter(str.isprintable, design.name)))
    return (
        f'<!doctype html>\n<!-- {stamped.NOTICE} -->\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{title}</title>\n<link rel="stylesheet" href="tokens.css">\n'
        '<script defer src="components.js"></script>\n<style>\n'
        + css.rule("body", font | css.used(contrast.page(design)))
        + "dl { display: flex; flex-wrap: wrap; align-items: end; gap: 0.5rem 1rem; }\n"
        "dt { width: 100%; margin-top: 0.75rem; }\ndd { margin: 0; min-width: 8rem; }\n"
        f"</style>\n<main>\n<h1>{title}</h1>\n<dl>\n{rows}</dl>\n</main>\n</html>\n"
    )


def _shown(component: Component) -> list[str]:
    native = ["checked"] if component.kind.layout == "choice" else []
    return ["", *native, *component.flags, *(["disabled"] if component.kind.can_disable else [])]


def _sample(component: Component, prefix: str, state: str) -> str:
    tag, kind = f"{prefix}-{component.name}", component.kind
    words = (state or component.name.replace("-", " ")).capitalize()
    attributes, content = [state], words
    if kind.is_field:
        attributes += [f'label="{words}"', 'value="Text"' if kind.layout == "entry" else ""]
        content = "<option>Text</option>" if kind.element == "select" else ""
    elif kind.element == "a":
        attributes.append('href="#"')
    sample = f"<{' '.join(filter(None, [tag, *attributes]))}>{content}</{tag}>"
    listed = kind.attributes.get("role") == "listitem"
    return f'<div role="list">{sample}</div>' if listed else sample
