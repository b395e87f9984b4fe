"""Local references, and what a JSON Schema means for one option."""

import math
import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from recall.generate.cli.api import Scalar, Type, UnusableSpec

JsonObject = dict[str, Any]
_KINDS = {str: "string", int: "integer", float: "number", bool: "boolean"}
_MOST_DEPTH = 60
_UNION = "oneOf"
"""In a flat schema, this holds flat schemas, and stands for `anyOf` too."""


def mapping(value: object, what: str) -> JsonObject:
    if value is not None and not isinstance(value, dict):
        raise UnusableSpec(f"{what} is not a mapping")
    return value or {}


def sequence(value: object, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise UnusableSpec(f"{what} is not a list")
    return value or []


def text(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def fits(value: object, kind: Type) -> bool:
    """Whether one value is of the option's type and among its choices."""
    if isinstance(value, float) and not math.isfinite(value):
        return False
    own = _KINDS.get(type(value))
    typed = own == kind.kind or (own, kind.kind) == ("integer", "number")
    return typed and (not kind.choices or value in kind.choices)


class Schemas:
    """Reads one document. Nothing outside it is ever opened."""

    def __init__(self, document: JsonObject) -> None:
        self._document = document
        self._flat: dict[str, JsonObject] = {}

    def follow(self, node: object, what: str) -> JsonObject:
        """The mapping that `node` is or refers to. Keys beside a `$ref` prevail."""
        found, seen = mapping(node, what), set()
        while "$ref" in found:
            reference = text(found["$ref"])
            if reference in seen:
                raise UnusableSpec(f"the reference `{reference}` leads only to itself")
            seen.add(reference)
            beside = {key: value for key, value in found.items() if key != "$ref"}
            found = mapping(self._target(reference), f"`{reference}`") | beside
        return found

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise UnusableSpec(f"the reference `{reference}` is not local; bundle the file first")
        node: Any = self._document
        anchor, *steps = unquote(reference[1:]).split("/")
        try:
            for step in steps:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except (LookupError, TypeError, ValueError):
            node = None
        if anchor or node is None:
            raise UnusableSpec(f"the reference `{reference}` points at nothing")
        return node

    def flat(self, schema: object, depth: int = 0) -> JsonObject:
        """A schema with its `$ref`, its `allOf` and a lone alternative to null merged into it."""
        if depth > _MOST_DEPTH:
            raise UnusableSpec("its schema is nested too deeply")
        own = dict({} if isinstance(schema, bool) else mapping(schema, "a schema"))
        parts = [self.flat(part, depth + 1) for part in sequence(own.pop("allOf", None), "allOf")]
        if "$ref" in own:
            parts.insert(0, self._referred(text(own.pop("$ref")), depth))
        for key in ("oneOf", "anyOf"):
            if key in own:
                flats = [self.flat(part, depth + 1) for part in sequence(own.pop(key), key)]
                flats = [part for part in flats if part.get("type") != "null"]
                parts.append(flats[0] if len(flats) == 1 else {_UNION: flats})
        merged: JsonObject = {}
        for part in (*parts, own):
            merged = _merge(merged, part)
        return merged

    def _referred(self, reference: str, depth: int) -> JsonObject:
        if reference not in self._flat:
            # This placeholder ends the recursion of a schema that includes itself.
            self._flat[reference] = {}
            try:
                self._flat[reference] = self.flat(self._target(reference), depth + 1)
            except UnusableSpec:
                del self._flat[reference]
                raise
        return self._flat[reference]

    def type_of(self, flat: JsonObject, *, item: bool = False) -> Type:
        types = {self._single(leaf, item) for leaf in _leaves(flat)}
        if len(types) == 1:
            return types.pop()
        kinds = {(each.kind, each.many) for each in types}
        if len(kinds) == 1:
            closed = all(each.choices for each in types)
            choices = {choice for each in types for choice in each.choices if closed}
            return Type(*kinds.pop(), choices=tuple(sorted(choices)))
        if kinds == {("integer", False), ("number", False)}:
            return Type("number")
        return Type("any" if kinds & {("string", False), ("any", False)} else "json")

    def _single(self, flat: JsonObject, item: bool) -> Type:
        listed = [flat["const"]] if "const" in flat else sequence(flat.get("enum"), "enum")
        stated = flat.get("type")
        kinds = {text(each) for each in (stated if isinstance(stated, list) else [stated])}
        kinds -= {"null", ""}
        kinds = kinds or {_KINDS.get(type(each), "object") for each in listed if each is not None}
        if kinds == {"array"} or (not kinds and "items" in flat):
            if item:
                return Type("json")
            inner = self.type_of(self.flat(flat.get("items")), item=True)
            return Type("json") if inner.kind == "json" else replace(inner, many=True)
        if kinds == {"integer", "number"}:
            kinds = {"number"}
        if len(kinds) != 1 or not kinds <= set(_KINDS.values()):
            loose = "string" in kinds or not (kinds or flat["properties"])
            return Type("any" if loose else "json")
        kind = kinds.pop()
        if kind == "boolean":
            return Type(kind)
        values = [_as_meant(each, kind) for each in listed]
        choices: list[Scalar] = [each for each in values if fits(each, Type(kind))]
        low, high = (
            bound if kind != "string" and fits(bound, Type(kind)) else None
            for bound in (_as_meant(flat.get(key), kind) for key in ("minimum", "maximum"))
        )
        return Type(kind, False, tuple(dict.fromkeys(choices)), low, high)


def _as_meant(value: Any, kind: str) -> Any:
    """An unquoted 1 for a string, and "1" or 1.0 for an integer, are common slips."""
    if kind == "string":
        return text(value) if type(value) is int else value
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]+)?", value):
        value = float(value) if "." in value else int(value)
    return int(value) if kind == "integer" and type(value) is float and value % 1 == 0 else value


def _merge(base: JsonObject, more: JsonObject) -> JsonObject:
    properties = dict(base.get("properties", {}))
    for name, schema in mapping(more.get("properties"), "properties").items():
        known = properties.setdefault(name, schema)
        if known is not schema:
            properties[name] = {"allOf": [known, schema]}
    stated = more.get("required")
    required = [*base.get("required", []), *(stated if isinstance(stated, list) else [])]
    return base | more | {"properties": properties, "required": sorted(set(map(text, required)))}


def _leaves(flat: JsonObject) -> list[JsonObject]:
    """The plain schemas that a union allows, each with what the union itself states."""
    leaves, waiting, seen = [], [flat], set()
    while waiting:
        node = waiting.pop()
        alternatives = node.get(_UNION)
        if not alternatives:
            leaves.append(node)
        elif id(alternatives) not in seen:
            seen.add(id(alternatives))
            shared = {key: value for key, value in node.items() if key != _UNION}
            waiting += [_merge(shared, each) for each in alternatives]
    return leaves
