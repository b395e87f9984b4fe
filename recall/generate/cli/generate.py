"""An OpenAPI file, or a plugin's manifest, as a program."""

import os
import re
from dataclasses import dataclass, replace

from recall import extras
from recall.errors import Refused
from recall.generate import documents
from recall.generate.cli import listed, openapi, program
from recall.generate.cli.api import Credential, HttpApi, variable
from recall.generate.names import ascii_kebab
from recall.plugins import manifest as manifests


@dataclass(frozen=True)
class Program:
    text: str
    api: HttpApi
    commands: list[str]
    """The name of each of the API's operations."""


def from_file(path: str, name: str = "") -> Program:
    if os.path.isdir(path) or path.lower().endswith(".toml"):
        return from_manifest(manifests.read(path), name)
    return _program(_openapi(path, name), path)


def from_manifest(manifest: manifests.Manifest, name: str = "") -> Program:
    """What the manifest states of the server and its key prevails over an OpenAPI file."""
    stated, name = manifest.api, name or manifest.id
    if stated is None:
        raise Refused(f"{manifest.path} has no [api] table; add one, or give an OpenAPI file")
    if stated.openapi:
        api = _openapi(os.path.join(manifest.folder, stated.openapi), name)
    else:
        commands = tuple(map(listed.operation, stated.commands))
        api = HttpApi(name, manifest.description, "", "", commands)
    operations = api.operations
    if stated.token_env:
        header, scheme = stated.key_header or "Authorization", "" if stated.key_header else "Bearer"
        key = (Credential(stated.token_env, "header", header, scheme),)
        secured = any(each.auth for each in operations)
        operations = tuple(
            replace(
                each, auth=(key,) if all(each.auth) and (each.auth or not secured) else (key, ())
            )
            for each in operations
        )
    api = replace(
        api,
        operations=tuple(replace(each, server="") for each in operations),
        base_url=stated.base_url,
        base_url_variable=stated.base_url_env or variable(name, "base url"),
        timeout=stated.timeout,
    )
    return _program(api, manifest.path)


def _openapi(path: str, name: str) -> HttpApi:
    extras.require("generate", "openapi_spec_validator")
    document = documents.parse(documents.read_input(path), path)
    if not isinstance(document, dict) or not document.keys() & {"openapi", "swagger"}:
        raise Refused(f"{path} has no `openapi` key; give OpenAPI 3.0 or 3.1, or a plugin.toml")
    info = document.get("info")
    title = str(info.get("title") or "") if isinstance(info, dict) else ""
    short = re.split(r" - |[:(]|\b(?:rest |http )?api\b", title.lower())[0]
    return openapi.read(document, path, name or ascii_kebab(short)[:30].strip("-") or "api")


def _program(api: HttpApi, path: str) -> Program:
    if not api.operations:
        reasons = "".join(f"\n  {u.method} {u.path}: {u.reason}" for u in api.unsupported)
        raise Refused(
            f"{path} has no operation that can become a command; add a supported one{reasons}"
        )
    return Program(program.render(api), api, program.command_names(api))
