"""OpenAPI 3.0 and 3.1 as an HttpApi."""

import json
import re
from itertools import islice
from typing import Any

from recall.errors import Refused, did_you_mean
from recall.generate.cli.api import (
    METHODS,
    PLACEHOLDER,
    ApiOperation,
    Credential,
    HttpApi,
    Parameter,
    Type,
    Unsupported,
    UnusableSpec,
    is_json,
    variable,
)
from recall.generate.cli.schemas import JsonObject, Schemas, fits, mapping, sequence, text
from recall.generate.names import Names

_FORM = "application/x-www-form-urlencoded"
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ -~]*)?", re.ASCII)
_JOINTS = {"form": ",", "simple": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
_PLACES = ("path", "query", "header", "cookie")
_NOT_PARAMETERS = ("accept", "content-type", "authorization")
"""OpenAPI says to ignore header parameters of these names."""
_MOST_WARNINGS = 5


def read(document: JsonObject, path: str, name: str) -> HttpApi:
    version = text(document.get("openapi") or document.get("swagger"))
    if not re.match(r"3\.[01](\.|$)", version):
        raise Refused(f"{path}: OpenAPI {version} is not supported; convert it to 3.0 or 3.1")
    try:
        return _OpenApiReader(document, name).api(_violations(document, version))
    except UnusableSpec as error:
        raise Refused(f"{path}: {error}; correct the file") from None


def _violations(document: JsonObject, version: str) -> tuple[str, ...]:
    """Published files often break the standard in harmless ways, so these only warn.

    The library's `validate` would open each `$ref`, so only its JSON Schema is used.
    """
    from openapi_spec_validator import schemas

    old = version.startswith("3.0")
    validator: Any = (
        schemas.openapi_v30_schema_validator if old else schemas.openapi_v31_schema_validator
    )
    try:
        errors = list(islice(validator.iter_errors(document), _MOST_WARNINGS))
    except RecursionError:
        return ("nested too deeply to validate",)
    return tuple(
        sorted(
            f"not valid OpenAPI at /{'/'.join(map(str, error.absolute_path))}: "
            + (error.message if len(error.message) < 120 else f"...{error.message[-100:]}")
            for error in errors
        )
    )


class _OpenApiReader:
    def __init__(self, document: JsonObject, name: str) -> None:
        self.document, self.name = document, name
        self.schemas = Schemas(document)
        self.credentials = self._credentials()

    def api(self, warnings: tuple[str, ...]) -> HttpApi:
        operations, unsupported = [], []
        for path, node in mapping(self.document.get("paths"), "`paths`").items():
            if path.startswith("x-"):
                continue
            try:
                item = self.schemas.follow(node, "the path")
            except UnusableSpec as error:
                unsupported.append(Unsupported("*", path, str(error)))
                continue
            for method in item:
                if method not in METHODS:
                    if not method.startswith("x-") and (hint := did_you_mean(method, METHODS)):
                        unsupported.append(Unsupported(method, path, f"it is no method{hint}"))
                    continue
                try:
                    operations.append(self._operation(path, method, item))
                except UnusableSpec as error:
                    unsupported.append(Unsupported(method.upper(), path, str(error)))
        for hook in mapping(self.document.get("webhooks"), "`webhooks`"):
            unsupported.append(Unsupported("WEBHOOK", hook, "the server sends this request"))
        info = mapping(self.document.get("info"), "`info`")
        about = [text(info.get("title")), text(info.get("summary") or info.get("description"))]
        return HttpApi(
            self.name,
            "\n\n".join(filter(None, about)),
            _server(self.document),
            variable(self.name, "base url"),
            tuple(operations),
            tuple(unsupported),
            warnings=warnings,
        )

    def _operation(self, path: str, method: str, item: JsonObject) -> ApiOperation:
        node = mapping(item[method], "the operation")
        auth = self._auth(node.get("security", self.document.get("security")))
        secret = {(each.place, each.name.lower()) for way in auth for each in way}
        secret |= {("header", name) for name in _NOT_PARAMETERS}
        declared = {}
        for owner in (item, node):
            for entry in sequence(owner.get("parameters"), "`parameters`"):
                found = self.schemas.follow(entry, "a parameter")
                declared[text(found.get("in")), text(found.get("name"))] = found
        parameters = [
            self._parameter(place, name, found)
            for (place, name), found in declared.items()
            if (place, name.lower()) not in secret and (place != "path" or f"{{{name}}}" in path)
        ]
        body = self.schemas.follow(node.get("requestBody"), "the request body")
        media_type, fields = self._body(body)
        return ApiOperation(
            text(node.get("operationId")) or method + PLACEHOLDER.sub(r" by \1 ", path),
            method.upper(),
            path,
            text(node.get("summary") or item.get("summary")),
            text(node.get("description")),
            (*parameters, *fields),
            media_type,
            body.get("required") is True,
            auth,
            _server(node) or _server(item),
            self._accept(node),
            node.get("deprecated") is True,
        )

    def _parameter(self, place: str, name: str, node: JsonObject) -> Parameter:
        if place not in _PLACES or not name:
            hint = "" if place in _PLACES else did_you_mean(place, _PLACES)
            raise UnusableSpec(f"the parameter `{name}` lacks a valid `name` or `in`{hint}")
        flat = self.schemas.flat(node.get("schema"))
        kind = self.schemas.type_of(flat)
        style = text(node.get("style")) or ("form" if place in ("query", "cookie") else "simple")
        if "content" in node:
            as_json = any(map(is_json, mapping(node["content"], "`content`")))
            kind, style = (Type("json"), "json") if as_json else (Type(), "")
        elif style == "deepObject":
            style = "deep"
        elif style in _JOINTS:
            style = "" if node.get("explode", style == "form") else _JOINTS[style]
        else:
            raise UnusableSpec(f"the parameter `{name}` has the style `{style}`")
        if kind.kind == "any":
            kind = Type("string", kind.many)
        required = place == "path" or node.get("required") is True
        default = flat.get("default")
        # A default is the server's to apply, unless the server insists on getting a value.
        sent = default if required and not kind.many and fits(default, kind) else None
        about = _help(flat | node, show_default=sent is None)
        return Parameter(name, place, kind, required and sent is None, about, sent, style=style)

    def _body(self, body: JsonObject) -> tuple[str, list[Parameter]]:
        content = mapping(body.get("content"), "the request body's `content`")
        if not content:
            return "", []
        usable = [
            each
            for each in content
            if each == "*/*" or (_MEDIA_TYPE.fullmatch(each) and not each.startswith("multipart/"))
        ]
        if not usable:
            raise UnusableSpec(f"its body is {' or '.join(content)}")
        chosen = min(usable, key=lambda each: (not is_json(each), not each.startswith(_FORM)))
        media_type = "application/json" if chosen == "*/*" else chosen
        if not is_json(media_type) and not media_type.startswith(_FORM):
            return media_type, []
        flat = self.schemas.flat(mapping(content[chosen], f"`{chosen}`").get("schema"))
        fields = []
        for name, schema in flat["properties"].items():
            field = self.schemas.flat(schema)
            if field.get("readOnly") is not True:
                kind, required = self.schemas.type_of(field), name in flat["required"]
                fields.append(Parameter(name, "body", kind, required, _help(field)))
        return media_type, fields

    def _accept(self, node: JsonObject) -> str:
        """The media type of a successful response, preferably JSON. Empty if it is unknown."""
        offered: list[str] = []
        try:
            for status, response in mapping(node.get("responses"), "`responses`").items():
                if status.startswith("2"):
                    offered += mapping(self.schemas.follow(response, "").get("content"), "")
        except UnusableSpec:
            return ""
        offered = list(filter(_MEDIA_TYPE.fullmatch, offered))
        return min(offered, key=lambda each: not is_json(each), default="")

    def _auth(self, security: object) -> tuple[tuple[Credential, ...], ...]:
        ways = [mapping(way, "`security`") for way in sequence(security, "`security`")]
        usable = [way for way in ways if way.keys() <= self.credentials.keys()]
        if ways and not usable:
            lacking = next(name for name in ways[0] if name not in self.credentials)
            raise UnusableSpec(
                f"the security scheme `{lacking}` is not a bearer, basic or key scheme"
            )
        return tuple(dict.fromkeys(tuple(self.credentials[name] for name in way) for way in usable))

    def _credentials(self) -> dict[str, Credential]:
        components = mapping(self.document.get("components"), "`components`")
        found = {}
        for name, node in mapping(components.get("securitySchemes"), "`securitySchemes`").items():
            try:
                scheme = self.schemas.follow(node, name)
            except UnusableSpec:
                continue  # Each operation that needs it is listed.
            kind, http = scheme.get("type"), text(scheme.get("scheme")).lower()
            if kind in ("oauth2", "openIdConnect") or (kind, http) == ("http", "bearer"):
                found[name] = "token", "header", "Authorization", "Bearer"
            elif (kind, http) == ("http", "basic"):
                found[name] = "login", "header", "Authorization", "Basic"
            elif kind == "apiKey" and scheme.get("in") in ("header", "query", "cookie"):
                found[name] = "api key", scheme["in"], text(scheme.get("name")), ""
        words = [word for word, *_ in found.values()]
        variables = Names([variable(self.name, "base url")], "_")
        return {
            name: Credential(
                variables.take(variable(self.name, word if words.count(word) == 1 else name)), *rest
            )
            for name, (word, *rest) in found.items()
        }


def _server(node: JsonObject) -> str:
    """The first server's URL, with each variable at its default."""
    servers = sequence(node.get("servers"), "`servers`")
    server = mapping(servers[0], "a server") if servers else {}
    url = text(server.get("url"))
    for name, setting in mapping(server.get("variables"), "a server's `variables`").items():
        url = url.replace(f"{{{name}}}", text(mapping(setting, f"`{name}`").get("default")))
    return url


def _help(node: JsonObject, *, show_default: bool = True) -> str:
    notes = [text(node.get("description") or node.get("title")).strip().partition("\n\n")[0]]
    if node.get("deprecated") is True:
        notes.append("(Deprecated.)")
    if show_default and node.get("default") is not None:
        notes.append(f"(The server's default: {json.dumps(node['default'], ensure_ascii=False)})")
    return " ".join(notes)
