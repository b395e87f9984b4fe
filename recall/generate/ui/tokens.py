"""Design tokens as CSS custom properties, with their references resolved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from recall.errors import BadFile, Refused, did_you_mean
from recall.finding import Finding
from recall.generate.documents import Map
from recall.generate.names import Names, kebab
from recall.generate.ui import values

_GROUPS = {"colors": "color", "rounded": "radius", "spacing": "spacing"}
_SECTIONS = (*_GROUPS, "typography", "components")
_ABOUT = ("version", "name", "description")
FONT = {
    "fontFamily": "font-family",
    "fontSize": "font-size",
    "fontWeight": "font-weight",
    "lineHeight": "line-height",
    "letterSpacing": "letter-spacing",
    "fontFeature": "font-feature-settings",
    "fontVariation": "font-variation-settings",
}
_STANDARD = {
    "backgroundColor": ("background-color",),
    "textColor": ("color",),
    "rounded": ("border-radius",),
    "padding": ("padding",),
    "size": ("width", "height"),
    "height": ("height",),
    "width": ("width",),
}
_BEYOND_THE_STANDARD = {
    name: (kebab(name),)
    for name in (
        "border borderColor borderWidth borderStyle boxShadow opacity gap margin minWidth maxWidth"
        " minHeight maxHeight textAlign textTransform textDecoration transition backdropFilter"
    ).split()
} | {name: (css,) for name, css in FONT.items()}
_COLOURS = ("backgroundColor", "textColor", "borderColor")
_LENGTHS = "rounded padding size height width fontSize letterSpacing borderWidth gap".split()
_REFERENCE = re.compile(r"\{([^{}]*)\}")
_NUMBER = re.compile(r"[-+]?[0-9.]+")
_MOST_HOPS = 50


@dataclass(frozen=True)
class Token:
    """`css` may use other variables; `resolved` is the same with their values filled in."""

    variable: str
    css: str
    resolved: str

    @property
    def use(self) -> str:
        return f"var({self.variable})"

    @property
    def is_alias(self) -> bool:
        return bool(re.fullmatch(r"var\([-\w]+\)", self.css))


@dataclass(frozen=True)
class ComponentEntry:
    """One entry under `components`: a token for each CSS property."""

    name: str
    line: int
    styles: dict[str, Token]


@dataclass(frozen=True)
class DesignSystem:
    name: str
    tokens: dict[str, Token]
    """By path, such as `colors.primary`. A component's literal values are among them."""
    entries: list[ComponentEntry]
    warnings: list[Finding]


@dataclass(frozen=True)
class _Leaf:
    variable: str
    role: str
    raw: Any
    line: int


def read(source: Map, path: str) -> DesignSystem:
    return _TokenReader(source, path).design()


class _TokenReader:
    def __init__(self, source: Map, path: str) -> None:
        self.source, self.path = source, path
        self.leaves: dict[str, _Leaf] = {}
        self.tokens: dict[str, Token] = {}
        self.variables = Names()
        self.warnings: list[Finding] = []

    def design(self) -> DesignSystem:
        for group in self.source:
            self.collect(group)
        if not self.leaves and not self.source.get("components"):
            raise Refused(f"{self.path} has no design tokens; put them in YAML front matter")
        errors: dict[str, BadFile] = {}
        entries = []
        for path, leaf in self.leaves.items():
            try:
                self.token(path, ())
            except BadFile as error:
                if path.partition(".")[0] in _SECTIONS:
                    errors[str(error)] = error
                else:
                    self.warn(leaf.line, "unknown-token", f"left out: {error.cause}")
        components = self.members(self.source, "components")
        for name in components:
            try:
                entries.append(self.entry(components, name))
            except BadFile as error:
                errors[str(error)] = error
        if errors:
            raise Refused("\n".join(map(str, sorted(errors.values(), key=lambda e: e.line))))
        tokens = {path: self.tokens[path] for path in self.leaves if path in self.tokens}
        title = str(self.source.get("name") or "Components")
        return DesignSystem(title, tokens, entries, self.warnings)

    def warn(self, line: int, code: str, message: str) -> None:
        self.warnings.append(Finding(self.path, line, code, message))

    def members(self, parent: Map, key: str) -> Map:
        value = parent.get(key)
        if value is not None and not isinstance(value, Map):
            raise BadFile(self.path, parent.lines[key], f"`{key}` must map names to values")
        return value or Map()

    def add(self, path: str, name: str, role: str, raw: object, line: int) -> None:
        if path in self.leaves:
            raise BadFile(self.path, line, f"`{path}` is defined twice; keep one")
        variable = "--" + self.variables.take(kebab(name) or "token")
        self.leaves[path] = _Leaf(variable, role, _unquoted(raw), line)

    def collect(self, group: str) -> None:
        if group in _ABOUT:
            return
        if group not in _SECTIONS and (hint := did_you_mean(group, _SECTIONS)):
            message = f"`{group}` is not in the standard{hint}"
            self.warn(self.source.lines[group], "unknown-token", message)
        if group == "typography":
            levels = self.members(self.source, group)
            for level in levels:
                font = self.members(levels, level)
                for key, line in font.lines.items():
                    path, name = f"{group}.{level}.{key}", kebab(key)
                    if key in FONT:
                        self.add(path, f"{name} {level}", key, font[key], line)
                    else:
                        message = f"`{path}` is unknown, and left out{did_you_mean(key, FONT)}"
                        self.warn(line, "unknown-property", message)
        elif group == "components":
            components = self.members(self.source, group)
            for name in components:
                for key, raw, line in self.properties(components, name):
                    if key != "typography" and key in _STANDARD | _BEYOND_THE_STANDARD:
                        self.add(f"{group}.{name}.{key}", f"{name} {key}", key, raw, line)
        elif group in _GROUPS or isinstance(self.source[group], Map):
            role = {"colors": "textColor", "rounded": "rounded"}.get(group, "")
            for name, raw, line in _leaves(self.members(self.source, group)):
                self.add(f"{group}.{name}", f"{_GROUPS.get(group, group)} {name}", role, raw, line)

    def properties(self, components: Map, name: str) -> Iterator[tuple[str, Any, int]]:
        """An entry's properties, with typography that is written in place spread among them."""
        own = self.members(components, name)
        for key, line in own.lines.items():
            raw = _unquoted(own[key])
            if key == "typography" and isinstance(raw, Map):
                yield from ((k, raw[k], raw.lines[k]) for k in raw if k in FONT and k not in own)
            else:
                yield key, raw, line

    def token(self, path: str, chain: tuple[str, ...]) -> Token:
        if path not in self.tokens:
            leaf = self.leaves[path]
            try:
                self.tokens[path] = self.resolve(leaf, (*chain, path))
            except values.BadValue as error:
                shown = "" if isinstance(leaf.raw, Map | list | None) else f" (`{leaf.raw}`)"
                raise BadFile(self.path, leaf.line, f"`{path}`{shown} {error}") from None
        return self.tokens[path]

    def resolve(self, leaf: _Leaf, chain: tuple[str, ...]) -> Token:
        if leaf.raw is None:
            raise values.BadValue("has no value; a colour that starts with # needs quotes")
        raw = leaf.raw
        if leaf.role == "fontFamily" and isinstance(raw, list):
            raw = ", ".join(map(str, raw))
        if isinstance(raw, Map | list):
            raise values.BadValue("must be a single value")
        text = str(raw).strip()
        if leaf.role == "fontFamily" and not _REFERENCE.fullmatch(text):
            return Token(leaf.variable, *[values.font_family(text)] * 2)
        used = {name: self.referred(name, leaf.line, chain) for name in _REFERENCE.findall(text)}
        clean = (
            values.font_settings if leaf.role in ("fontFeature", "fontVariation") else values.clean
        )
        if leaf.role in _LENGTHS:
            # A spacing token may be a bare number. Alone as a length, it counts as pixels.
            text = _REFERENCE.sub(
                lambda found: (
                    f"calc({found[0]} * 1px)"
                    if _NUMBER.fullmatch(used[found[1]].resolved) and "(" not in text
                    else found[0]
                ),
                text,
            )
        css = clean(_REFERENCE.sub(lambda found: used[found[1]].use, text))
        resolved = clean(_REFERENCE.sub(lambda found: used[found[1]].resolved, text))
        if leaf.role in _COLOURS:
            values.colour(resolved)
        elif leaf.role in _LENGTHS:
            css, resolved = values.lengths(css), values.lengths(resolved)
        return Token(leaf.variable, css, resolved)

    def referred(self, name: str, line: int, chain: tuple[str, ...]) -> Token:
        if name in chain or len(chain) > _MOST_HOPS:
            cause = f"references never end in a value: {' -> '.join((*chain, name))}; give it one"
        elif name in self.leaves:
            return self.token(name, chain)
        elif any(path.startswith(f"{name}.") for path in self.leaves):
            cause = f"`{chain[-1]}` refers to `{{{name}}}`, a group; name one of its values"
        else:
            hint = did_you_mean(name, self.leaves)
            cause = f"`{chain[-1]}` refers to `{{{name}}}`, which is not defined{hint}; define it"
        raise BadFile(self.path, line, cause)

    def entry(self, components: Map, name: str) -> ComponentEntry:
        styles: dict[str, Token] = {}
        for key, raw, line in self.properties(components, name):
            path = f"components.{name}.{key}"
            if key == "typography":
                styles = self.font(path, raw, line) | styles
                continue
            if key not in _STANDARD and key in self.members(components, name):
                hint = did_you_mean(key, (*_STANDARD, *_BEYOND_THE_STANDARD, "typography"))
                fate = "used" if key in _BEYOND_THE_STANDARD else f"left out{hint}"
                self.warn(line, "unknown-property", f"`{path}` is not in the standard; {fate}")
            if path not in self.leaves:
                for reference in _REFERENCE.findall(raw if isinstance(raw, str) else ""):
                    self.referred(reference, line, (path,))
                continue
            for css in (_STANDARD | _BEYOND_THE_STANDARD)[key]:
                if key != "size" or css not in styles:
                    styles[css] = self.token(path, ())
        return ComponentEntry(name, components.lines[name], styles)

    def font(self, path: str, raw: object, line: int) -> dict[str, Token]:
        found = _REFERENCE.fullmatch(str(raw))
        levels = [f"typography.{level}" for level in self.members(self.source, "typography")]
        if not found or found[1] not in levels:
            hint = did_you_mean(str(raw).strip("{}"), levels)
            cause = (
                f"`{path}` refers to `{raw}`, which is not a level of `typography`{hint}; name one"
            )
            raise BadFile(self.path, line, cause)
        paths = {css: f"{found[1]}.{key}" for key, css in FONT.items()}
        return {css: self.token(path, ()) for css, path in paths.items() if path in self.leaves}


def _unquoted(raw: Any) -> Any:
    """YAML reads `{colors.primary}` without its quotes as a mapping."""
    if isinstance(raw, Map) and len(raw) == 1 and "." in (key := next(iter(raw))):
        return f"{{{key}}}" if raw[key] is None else raw
    return raw


def _leaves(group: Map, prefix: str = "") -> Iterator[tuple[str, Any, int]]:
    for key, line in group.lines.items():
        if isinstance(raw := _unquoted(group[key]), Map):
            yield from _leaves(raw, f"{prefix}{key}.")
        else:
            yield prefix + key, raw, line
