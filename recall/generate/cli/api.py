"""An HTTP API as the generator sees it, whichever format described it."""

import re
from dataclasses import dataclass

from recall.generate.names import ascii_kebab

Scalar = str | int | float | bool
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")


class UnusableSpec(Exception):
    """Why one operation cannot become a command."""


@dataclass(frozen=True)
class Type:
    """`kind` is string, integer, number, boolean, json, or any (JSON if it parses, else text)."""

    kind: str = "string"
    many: bool = False
    choices: tuple[Scalar, ...] = ()
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Parameter:
    """`place` is path, query, header, cookie or body. A `default` is sent."""

    name: str
    place: str
    type: Type
    required: bool = False
    help: str = ""
    default: Scalar | tuple[Scalar, ...] | None = None
    positional: bool = False
    style: str = ""
    """For arrays and objects: empty to explode, `deep`, `json`, or the text that joins them."""


@dataclass(frozen=True)
class Credential:
    """A variable of the environment, and where its value goes."""

    variable: str
    place: str
    name: str
    scheme: str = ""


@dataclass(frozen=True)
class ApiOperation:
    name: str
    method: str
    path: str
    summary: str = ""
    description: str = ""
    parameters: tuple[Parameter, ...] = ()
    media_type: str = ""
    """Of the request's body; empty if it takes none."""
    body_required: bool = False
    auth: tuple[tuple[Credential, ...], ...] = ()
    """Alternatives, each complete in itself. An empty one allows anonymous calls."""
    server: str = ""
    accept: str = ""
    deprecated: bool = False

    def __post_init__(self) -> None:
        declared = {each.name for each in self.parameters if each.place == "path"}
        if not self.path.startswith("/"):
            raise UnusableSpec("its path does not start with `/`")
        if missing := sorted(set(PLACEHOLDER.findall(self.path)) - declared):
            raise UnusableSpec(f"the path parameter `{missing[0]}` is not declared")
        sent: list[Parameter | Credential] = [*self.parameters]
        sent += [credential for way in self.auth for credential in way]
        for each in sent:
            if each.place in ("header", "cookie") and not HEADER_NAME.fullmatch(each.name):
                raise UnusableSpec(f"`{each.name}` cannot be the name of a {each.place}")


@dataclass(frozen=True)
class Unsupported:
    method: str
    path: str
    reason: str


@dataclass(frozen=True)
class HttpApi:
    name: str
    description: str
    base_url: str
    base_url_variable: str
    operations: tuple[ApiOperation, ...]
    unsupported: tuple[Unsupported, ...] = ()
    timeout: float = 30.0
    warnings: tuple[str, ...] = ()


def variable(*words: str) -> str:
    """The name of an environment variable."""
    name = ascii_kebab(" ".join(words)).replace("-", "_").upper()
    return name if name[:1].isalpha() else f"API_{name}"


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json"))
