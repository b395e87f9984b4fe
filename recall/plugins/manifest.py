"""`plugin.toml`, as SCHEMA.md defines it. Reading one runs nothing and opens no other file."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from recall import files, limits
from recall.errors import Refused
from recall.plugins import strict_toml
from recall.plugins.strict_toml import Table

FILE_NAME = "plugin.toml"
VERSION = 1
SOURCES = "sources"
SEAMS = (SOURCES, "agents", "embedders")
NAME = r"(?=.{1,40}\Z)[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
NAME_LIKE = "up to 40 lower-case letters, digits and hyphens, as in `my-name`"

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "object": (),
}
_VARIABLE, _VARIABLE_LIKE = r"[A-Za-z_][A-Za-z0-9_]{0,127}", "a variable's name, as in API_KEY"
_INSIDE = r"(?!(?:.*/)?\.\.?(?:/|\Z))[^/\\:\x00-\x1f]+(?:/[^/\\:\x00-\x1f]+)*"
_INSIDE_LIKE = "inside the plugin's folder, with `/` between the parts"

Scalar = str | int | float | bool


class CommandSpec(NamedTuple):
    """A verb. Without a `script`, the plugin's Python module supplies it."""

    name: str
    description: str
    script: str = ""


class TaskSpec(NamedTuple):
    """`prompt` is the file that an agent's task is given."""

    name: str
    description: str
    capabilities: tuple[str, ...]
    prompt: str = ""


class FileSpec(NamedTuple):
    """A file or folder for the host. `replace` lets it take the place of the host's own file."""

    source: str
    target: str
    executable: bool = False
    replace: bool = False


class Argument(NamedTuple):
    """`place` is `path`, `query`, `header` or `body`, where it is a key of one JSON object."""

    name: str
    place: str
    type: str = "string"
    description: str = ""
    required: bool = False
    positional: bool = False
    array: bool = False
    choices: tuple[Scalar, ...] = ()
    default: Scalar | None = None


class Call(NamedTuple):
    """One entry of the command list: a request to the plugin's HTTP API."""

    name: str
    method: str
    path: str
    description: str = ""
    args: tuple[Argument, ...] = ()


class Api(NamedTuple):
    """An HTTP API, described by `commands` or by the file `openapi`. `cli` is a host's path.

    The token in `token_env` is sent as a bearer token, or else in the header `key_header`.
    """

    base_url: str
    base_url_env: str = ""
    token_env: str = ""
    key_header: str = ""
    timeout: float = 30
    commands: tuple[Call, ...] = ()
    openapi: str = ""
    cli: str = ""


class DesignSpec(NamedTuple):
    """`tokens` is the plugin's DESIGN.md. `web` and `react` are folders of the host."""

    tokens: str
    web: str = ""
    react: str = ""


class Manifest(NamedTuple):
    """Paths are relative to the folder of `path`, except where they are said to be the host's."""

    path: str
    id: str
    version: str
    description: str
    commands: tuple[CommandSpec, ...] = ()
    claims: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    tasks: tuple[TaskSpec, ...] = ()
    secrets: tuple[str, ...] = ()
    files: tuple[FileSpec, ...] = ()
    code: tuple[str, ...] = ()
    module: str = ""
    adds: tuple[str, ...] = ()
    api: Api | None = None
    design: DesignSpec | None = None

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)


def read(path: str) -> Manifest:
    """The manifest at `path`, which may also be the plugin's folder."""
    if os.path.isdir(path):
        path = os.path.join(path, FILE_NAME)
    data = files.read(path, limit=limits.SETTINGS_BYTES)
    if data is None:
        raise Refused(f"{path} does not exist; name a folder that holds a {FILE_NAME}")
    return parse(data, path)


def parse(data: bytes, path: str) -> Manifest:
    top = strict_toml.parse(data, path)
    top.require_version("manifest_version", VERSION)
    python = top.table("python")
    manifest = Manifest(
        path=path,
        id=top.text("id", NAME, NAME_LIKE, required=True),
        version=top.text("version", r"\d+\.\d+\.\d+[\w.+-]*", 'as in "1.0.0"', required=True),
        description=top.line("description", required=True),
        commands=tuple(map(_command, top.tables("commands"))),
        claims=_paths(top, "claims"),
        skills=_paths(top, "skills"),
        tasks=tuple(map(_task, top.tables("tasks"))),
        secrets=top.texts("secrets", _VARIABLE, "names such as API_KEY, and no values"),
        files=tuple(map(_file, top.tables("files"))),
        code=_paths(top, "code"),
        module=_path(python, "module"),
        adds=python.texts("adds", "|".join(SEAMS), ", ".join(SEAMS)),
        api=_api(api) if (api := top.table("api")) else None,
        design=_design(design) if (design := top.table("design")) else None,
    )
    _require_distinct(top, "commands", (command.name for command in manifest.commands))
    _require_distinct(top, "tasks", (task.name for task in manifest.tasks))
    top.finish()
    return manifest


def _path(entry: Table, key: str, *, required: bool = False) -> str:
    return entry.text(key, _INSIDE, f"a path {_INSIDE_LIKE}", required=required)


def _paths(entry: Table, key: str) -> tuple[str, ...]:
    return entry.texts(key, _INSIDE, f"paths {_INSIDE_LIKE}")


def _name(entry: Table) -> str:
    return entry.text("name", NAME, NAME_LIKE, required=True)


def _require_distinct(entry: Table, key: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise entry.fault(key, f"has `{name}` twice; rename one")
        seen.add(name)


def _command(entry: Table) -> CommandSpec:
    return CommandSpec(
        _name(entry), entry.line("description", required=True), _path(entry, "script")
    )


def _task(entry: Table) -> TaskSpec:
    capabilities = entry.texts("capabilities", r"[\w:.-]+", "capabilities' names")
    if not capabilities:
        raise entry.fault("capabilities", "must list what the task needs")
    description = entry.line("description", required=True)
    return TaskSpec(_name(entry), description, capabilities, _path(entry, "prompt"))


def _file(entry: Table) -> FileSpec:
    source, target = _path(entry, "from", required=True), entry.text("to", required=True)
    return FileSpec(source, target, entry.flag("executable"), entry.flag("replace"))


def _design(entry: Table) -> DesignSpec:
    return DesignSpec(_path(entry, "tokens", required=True), entry.text("web"), entry.text("react"))


def _api(entry: Table) -> Api:
    timeout = entry.value("timeout")
    if timeout is not None and (type(timeout) not in (int, float) or not 0 < timeout <= 3600):
        raise entry.fault("timeout", "must be a number of seconds, up to 3600")
    api = Api(
        base_url=entry.text("base_url", r"https?://[^\s@]+", "an http(s) URL", required=True),
        base_url_env=entry.text("base_url_env", _VARIABLE, _VARIABLE_LIKE),
        token_env=entry.text("token_env", _VARIABLE, _VARIABLE_LIKE),
        key_header=entry.text("key_header", r"[A-Za-z0-9-]+", "a header's name"),
        timeout=timeout or 30,
        commands=tuple(map(_call, entry.tables("commands"))),
        openapi=_path(entry, "openapi"),
        cli=entry.text("cli"),
    )
    if bool(api.commands) == bool(api.openapi):
        raise entry.fault("openapi", "or [[api.commands]] must describe the API, and not both")
    _require_distinct(entry, "commands", (call.name for call in api.commands))
    return api


def _call(entry: Table) -> Call:
    method = entry.choice("method", _METHODS, "GET")
    path = entry.text("path", r"/[^\s?#]*", "a path such as /items/{id}", required=True)
    holes = re.findall(r"\{([^{}]*)\}", path)
    usual = "query" if method in ("GET", "DELETE") else "body"
    args = tuple(_argument(item, holes, usual) for item in entry.tables("args"))
    _require_distinct(entry, "args", (arg.name for arg in args))
    for hole in holes:
        if hole not in (arg.name for arg in args):
            raise entry.fault("path", f"has {{{hole}}}; add it to `args`")
    return Call(_name(entry), method, path, entry.line("description"), args)


def _argument(entry: Table, holes: list[str], usual: str) -> Argument:
    name = entry.text("name", r"[A-Za-z][A-Za-z0-9_-]*", "a word", required=True)
    places = ("path",) if name in holes else ("query", "header", "body")
    place = entry.choice("in", places, "path" if name in holes else usual)
    kind = entry.choice("type", _TYPES, "string")
    choices, default = entry.value("choices") or [], entry.value("default")
    if not isinstance(choices, list) or any(type(item) not in _TYPES[kind] for item in choices):
        raise entry.fault("choices", f"must be a list of the type {kind}")
    if default is not None and (
        type(default) not in _TYPES[kind] or default not in (choices or [default])
    ):
        raise entry.fault("default", f"must be of the type {kind}, and among any `choices`")
    return Argument(
        name=name,
        place=place,
        type=kind,
        description=entry.line("description"),
        required=entry.flag("required") or place == "path",
        positional=entry.flag("positional"),
        array=entry.flag("array"),
        choices=tuple(choices),
        default=default,
    )
