"""Style sheets: the tokens, and each component's rules, which hold no colour of their own."""

from collections.abc import Mapping

from recall.generate.ui.components import Component
from recall.generate.ui.tokens import DesignSystem, Token

_EDGE = "1px solid var(--color-outline, currentColor)"
_CONTROL = "background-color: initial; color: inherit; font: inherit; "
_LAYOUTS = {
    "box": "display: block",
    "text": "display: inline-block",
    "tag": "display: inline-flex; align-items: center; justify-content: center",
    "link": "display: inline-block; color: inherit",
    "rule": "border: 0; height: 1px; background-color: currentColor",
    "button": _CONTROL + "display: inline-flex; align-items: center; justify-content: center;"
    " gap: 0.5em; min-width: 24px; min-height: 24px; padding: 0.5em 1em; border: 0;"
    " cursor: pointer",
    "entry": _CONTROL + f"max-width: 100%; padding: 0.5em; border: {_EDGE}",
    "choice": _CONTROL + "appearance: none; display: inline-grid; place-items: center; flex: none;"
    f" width: 1.25em; height: 1.25em; border: {_EDGE}; cursor: pointer",
}
_TICK = "polygon(14% 44%, 0 65%, 50% 100%, 100% 16%, 80% 0, 43% 62%)"
_MARK = 'content: ""; background-color: currentColor; forced-color-adjust: none; '
_MARKS = {
    "checkbox": {
        "::before": _MARK + f"width: 65%; height: 65%; clip-path: {_TICK}; visibility: hidden",
        ":checked::before": "visibility: visible",
        ":indeterminate::before": "visibility: visible; clip-path: inset(38% 0)",
    },
    "radio": {
        "::before": _MARK + "width: 55%; height: 55%; border-radius: 50%; visibility: hidden",
        ":checked::before": "visibility: visible",
    },
    "switch": {
        "::before": _MARK + "height: 70%; aspect-ratio: 1; margin: 0 0.2em; border-radius: 50%;"
        " justify-self: start",
        ":checked::before": "justify-self: end",
    },
}
_SHAPES = {"radio": "border-radius: 50%", "switch": "width: 2.25em; border-radius: 1em"}
_OFF = ':disabled, [aria-disabled="true"]'
_SELECTORS = {
    "hover": f":hover:not({_OFF})",
    "active": f":active:not({_OFF})",
    "focus": ":focus-visible",
    "disabled": f":is({_OFF})",
    "visited": ":visited",
    "checked": ":checked",
    "indeterminate": ":indeterminate",
    "selected": ':is([aria-pressed="true"], [aria-current="true"], :checked)',
    "invalid": ':is([aria-invalid="true"], :user-invalid)',
    "loading": '[aria-busy="true"]',
}


def tokens(design: DesignSystem) -> str:
    return rule(":root", {token.variable: token.css for token in design.tokens.values()})


def rule(selector: str, declarations: Mapping[str, str]) -> str:
    return f"{selector} {{\n" + "".join(f"  {k}: {v};\n" for k, v in declarations.items()) + "}\n"


def _fixed(declarations: str) -> dict[str, str]:
    return dict(part.split(": ") for part in declarations.split("; ") if part)


def used(styles: Mapping[str, Token]) -> dict[str, str]:
    """The declarations. An alias gives its target, so that part of a page can override that."""
    found = {css: token.css if token.is_alias else token.use for css, token in styles.items()}
    if {"border-color", "border-width"} & found.keys() and "border" not in found:
        return {"border-style": "solid", "border-width": "1px"} | found
    return found


def component(subject: Component, name: str) -> str:
    """The rules of the class `name`. All states have one specificity, so order decides."""
    kind, own = subject.kind, f".{name}"
    shape = kind.attributes.get("role") or kind.attributes.get("type", "")
    base = _fixed(f"box-sizing: border-box; margin: 0; {_LAYOUTS[kind.layout]}")
    base |= _fixed(_SHAPES.get(shape, "")) | {"outline-offset": "2px"}
    at_rest = used(subject.styles[()])
    base = {css: value for css, value in base.items() if css not in at_rest}
    rules = [rule(own, base | at_rest), rule(f"{own}[hidden]", {"display": "none"})]
    rules += [rule(own + part, _fixed(more)) for part, more in _MARKS.get(shape, {}).items()]
    if kind.is_field:
        rules += _field(subject, own, at_rest)
    if kind.can_disable or "disabled" in subject.flags:
        faded = {} if subject.has("disabled") else {"opacity": "0.5"}
        rules.append(rule(f"{own}:where({_OFF})", {"cursor": "not-allowed"} | faded))
    for states, styles in subject.styles.items():
        if states and styles:
            selector = "".join(_SELECTORS[state] for state in states)
            if not (kind.can_disable or kind.element == "a"):
                selector = selector.replace(":focus-visible", ":focus-within")
            declarations = used(styles)
            if at_rest.keys() & {"border", "border-style"}:
                declarations = {css: declarations[css] for css in styles}
            rules.append(rule(f"{own}:where({selector})", declarations))
    if kind.layout == "button":
        outlined = rule(own, {"border": "1px solid"}).replace("\n", "\n  ").rstrip()
        rules.append(f"@media (forced-colors: active) {{\n  {outlined}\n}}\n")
    return "".join(rules)


def _field(subject: Component, own: str, at_rest: Mapping[str, str]) -> list[str]:
    beside = subject.kind.layout == "choice"
    layout = {"align-items": "center"} if beside else {"flex-direction": "column"}
    font = {css: value for css, value in at_rest.items() if css.startswith("font-")}
    wide = {"width": at_rest["width"]} if "width" in at_rest and not beside else {}
    label = {"display": "inline-flex", "gap": "0.4em", "max-width": "100%"} | layout | font | wide
    rules = [rule(f"{own}__label", label)]
    if wide:
        rules.append(rule(f"{own}__label > {own}", {"width": "100%"}))
    if subject.kind.element != "select" and not beside:
        rules.append(rule(f"{own}::placeholder", {"color": "inherit", "opacity": "0.75"}))
    if subject.kind.element == "select":
        # The open list has a background of the browser's, on which our text may not show.
        rules.append(rule(f"{own} option", {"color": "CanvasText", "background-color": "Canvas"}))
    if not subject.has("invalid"):
        marked = {"border-style": "dashed", "border-color": "var(--color-error, currentColor)"}
        rules.append(rule(f"{own}:where({_SELECTORS['invalid']})", marked))
    return rules
