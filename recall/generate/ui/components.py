"""Entries grouped into components with states. A name decides which native element it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recall.generate.names import Names, ascii_kebab
from recall.generate.ui.tokens import ComponentEntry, Token


@dataclass(frozen=True)
class Kind:
    """`layout` names the base styles in css.py. A field is a form control with a label."""

    element: str
    layout: str
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def is_field(self) -> bool:
        return self.element in ("input", "textarea", "select")

    @property
    def can_disable(self) -> bool:
        return self.is_field or self.element == "button"


_BUTTON, _BOX, _TEXT = Kind("button", "button"), Kind("div", "box"), Kind("span", "text")
_TAG = Kind("span", "tag")
_KINDS = {
    word: kind
    for words, kind in {
        "button btn cta fab tab": _BUTTON,
        "link": Kind("a", "link"),
        "input field textfield textbox": Kind("input", "entry"),
        "textarea": Kind("textarea", "entry"),
        "select": Kind("select", "entry"),
        "checkbox": Kind("input", "choice", {"type": "checkbox"}),
        "radio": Kind("input", "choice", {"type": "radio"}),
        "switch toggle": Kind("input", "choice", {"type": "checkbox", "role": "switch"}),
        "heading headline title": Kind("h2", "box"),
        "divider separator": Kind("hr", "rule"),
        "badge tag chip pill": _TAG,
        "tooltip": Kind("span", "tag", {"role": "tooltip"}),
        "alert": Kind("div", "box", {"role": "alert"}),
        "toast snackbar": Kind("div", "box", {"role": "status"}),
        "listitem": Kind("div", "box", {"role": "listitem"}),
        "label caption helper hint": _TEXT,
        "card group bar panel container wrapper": _BOX,
    }.items()
    for word in words.split()
}
_COMPOUNDS = {
    "list-item": "listitem",
    "text-area": "textarea",
    "radio-button": "radio",
    "toggle-button": "button",
}

STATES = (
    "visited", "selected", "checked", "indeterminate", "invalid", "loading",
    "hover", "focus", "active", "disabled",
)  # fmt: skip
"""Where two states apply at once, the later one wins."""
_SPELLINGS = {state: state for state in STATES} | {
    "hovered": "hover",
    "focused": "focus",
    "pressed": "active",
    "current": "selected",
    "error": "invalid",
}
_SHAPE = ("padding", "border-radius", "width", "height", "font-", "line-height", "letter-")
_ALWAYS_STATES = ("hover", "focus", "disabled")


@dataclass
class Component:
    name: str
    kind: Kind
    styles: dict[tuple[str, ...], dict[str, Token]] = field(default_factory=dict)
    """For each combination of states. The empty one is the component at rest."""
    entries: dict[tuple[str, ...], ComponentEntry] = field(default_factory=dict)

    def has(self, state: str) -> bool:
        return any(state in states for states in self.styles)

    @property
    def flags(self) -> dict[str, str]:
        """The states that a user sets, beyond the element's own, and each one's ARIA attribute."""
        pressable = self.kind.element == "button"
        flags = {
            "selected": "aria-pressed" if pressable else "aria-current",
            "invalid": "aria-invalid",
            "loading": "aria-busy",
            "disabled": "" if self.kind.can_disable else "aria-disabled",
        }
        always = {"invalid": self.kind.is_field, "disabled": self.kind.element == "a"}
        return {
            state: aria
            for state, aria in flags.items()
            if aria and (self.has(state) or always.get(state))
        }


def _kind(name: str) -> Kind:
    """The last word that we know decides: `card-title` is a heading, `input-label` is text."""
    for compound, word in _COMPOUNDS.items():
        name = name.replace(compound, word)
    kinds = [_KINDS[word] for word in name.split("-") if word in _KINDS]
    if kinds[:1] == [_BUTTON] and kinds[-1] not in (_BOX, _TEXT):
        return _BUTTON  # `button-link` and `button-pill` are styles of a button.
    specific = [kind for kind in kinds if kind != _KINDS["field"]]
    if specific and specific[-1].is_field:
        return specific[-1]  # `select-field` is a select.
    return kinds[-1] if kinds else _BOX


def _split(name: str, known: set[str]) -> tuple[str, tuple[str, ...]]:
    """A name as its component's and its states. `badge-error` is a component of its own."""
    words, states = name.replace("-focus-visible", "-focus").split("-"), set()
    while len(words) > 1 and (state := _SPELLINGS.get(words[-1])):
        base = "-".join(words[:-1])
        kind = _kind(base)
        pressable = kind.element in ("button", "a") or kind.is_field or "chip" in words
        if words[-1] == "active" and ({"tab", "nav", "menu", "item"} & set(words)):
            state, pressable = "selected", True
        elif state == "checked" and kind.layout != "choice":
            state = "selected"
        applies = {
            "active": pressable or words[-1] == "pressed",
            "invalid": kind.is_field,
            "indeterminate": kind.layout == "choice",
            "visited": kind.element == "a",
        }.get(state, base in known or pressable or state in _ALWAYS_STATES)
        if not applies:
            break
        states.add(state)
        words.pop()
    return "-".join(words), tuple(sorted(states, key=STATES.index))


def group(entries: Sequence[ComponentEntry]) -> list[Component]:
    taken = Names()
    names = [taken.take(ascii_kebab(entry.name) or "component") for entry in entries]
    components: dict[str, Component] = {}
    for name, entry in zip(names, entries, strict=True):
        base, states = _split(name, set(names))
        component = components.setdefault(base, Component(base, _kind(base), {(): {}}))
        component.styles.setdefault(states, {}).update(entry.styles)
        component.entries[states] = entry
    for component in components.values():
        if () not in component.entries:
            # With only `list-item-hover` to go by, the item must not change shape under the mouse.
            first = next(iter(component.entries.values())).styles
            component.styles[()] = {css: first[css] for css in first if css.startswith(_SHAPE)}
        reacts = any(map(component.has, ("hover", "active", "selected")))
        if "chip" in component.name.split("-") and component.kind == _TAG and reacts:
            component.kind = _BUTTON
        ordered = sorted(component.styles, key=lambda s: [STATES.index(x) for x in reversed(s)])
        component.styles = {states: component.styles[states] for states in ordered}
    return list(components.values())
