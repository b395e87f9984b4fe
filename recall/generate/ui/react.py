"""Typed React elements in one module. They use no hooks, so they also render on a server."""

import json
from collections.abc import Sequence

from recall.generate import stamped
from recall.generate.names import Names
from recall.generate.ui.components import Component

_DOM_TYPES = {
    "a": "Anchor",
    "h2": "Heading",
    "hr": "HR",
    "textarea": "TextArea",
}
_HEAD = """\
// Load components.css once, such as in the application's entry file.
import * as React from "react";
"""
_CLASSES = """
function classes(own: string, more: string | undefined): string {
  return more ? `${own} ${more}` : own;
}
"""


def module(components: Sequence[Component], prefix: str) -> str:
    # A compiler's own output may call on these globals.
    names = Names(["React", "Object", "Symbol"], joint="")
    elements = []
    for component in components:
        name = component.name.title().replace("-", "")
        name = names.take(name if name[0].isalpha() else f"Component{name}")
        elements.append(_element(component, name, f"{prefix}-{component.name}"))
    body = "\n".join([_HEAD + _CLASSES, *elements]) if elements else "export {};\n"
    return f"// {stamped.NOTICE}\n{body}"


def _element(component: Component, name: str, class_name: str) -> str:
    kind = component.kind
    tag = kind.element
    own = {flag: f"{flag}?: boolean" for flag in component.flags}
    omitted = [*kind.attributes, *(["children"] if tag in ("input", "textarea", "hr") else [])]
    attributes = ['type="button"'] if tag == "button" else []
    attributes += [
        f"{aria}={{{flag}{' ?? false' if aria == 'aria-pressed' else ' || undefined'}}}"
        for flag, aria in component.flags.items()
    ]
    attributes += ["{...rest}", *(f'{key}="{value}"' for key, value in kind.attributes.items())]
    setup = []
    if kind.is_field:
        own["label"] = "label: React.ReactNode"
    elif tag == "a":
        attributes.append('role={disabled ? "link" : rest.role}')
        attributes += [
            f"{key}={{disabled ? undefined : rest.{key}}}" for key in ("href", "onClick")
        ]
    elif tag == "h2":
        own["level"] = "level?: 1 | 2 | 3 | 4 | 5 | 6"
        setup, tag = ["const Tag = `h${level ?? 2}` as const;"], "Tag"
    attributes += ["ref={ref}", f'className={{classes("{class_name}", className)}}']
    markup = [f"<{tag}", *(f"  {attribute}" for attribute in attributes), "/>"]
    if kind.is_field:
        caption = ["<span>{label}</span>"]
        inner = markup + caption if kind.layout == "choice" else caption + markup
        opening = f'<label className="{class_name}__label">'
        markup = [opening, *(f"  {line}" for line in inner), "</label>"]
    props = f'React.ComponentPropsWithoutRef<"{kind.element}">'
    if omitted:
        props = f"Omit<{props}, {' | '.join(map(json.dumps, omitted))}>"
    if own:
        props += " & {\n" + "".join(f"  {line};\n" for line in own.values()) + "}"
    dom = f"HTML{_DOM_TYPES.get(kind.element, kind.element.title())}Element"
    return "\n".join(
        [
            f"export type {name}Props = {props};",
            "",
            f"export const {name} = React.forwardRef<{dom}, {name}Props>(",
            f"  function {name}({{ {', '.join([*own, 'className', '...rest'])} }}, ref) {{",
            *(f"    {line}" for line in setup),
            "    return (",
            *(f"      {line}" for line in markup),
            "    );",
            "  },",
            ");\n",
        ]
    )
