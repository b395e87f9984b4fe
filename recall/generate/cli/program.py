"""An HttpApi as the text of a click program."""

import keyword
import shlex
import textwrap
from dataclasses import dataclass

from recall.generate import stamped
from recall.generate.cli.api import ApiOperation, HttpApi, Parameter, Type, is_json
from recall.generate.cli.python import CallCode, Code, lines
from recall.generate.names import Names, ascii_kebab, kebab

_OWN_FLAGS = ("help", "json", "base-url", "timeout")
_NOT_VARIABLES = (
    *keyword.kwlist,
    *"bool float int l list object str tuple click body".split(),
)
_TYPES = {
    "string": ("click.STRING", "str"),
    "integer": ("click.INT", "int"),
    "number": ("click.FLOAT", "float"),
    "boolean": ("click.BOOL", "bool"),
    "json": ("JsonText()", "Json"),
    "any": ("JsonOrText()", "Json"),
}
_EXIT_CODES = """\b
Exit codes:
  0  success
  1  the server refused the request (3xx, 4xx)
  2  wrong usage; nothing was sent
  3  credentials are missing or were refused (401, 403)
  4  the server failed (5xx), or its answer is broken
  5  the server cannot be reached
  6  no complete answer in time"""


@dataclass(frozen=True)
class _Option:
    parameter: Parameter
    flag: str
    variable: str


def command_names(api: HttpApi) -> list[str]:
    """Of two operations with one name, the order in the file does not decide which keeps it."""
    names, operations = Names(), api.operations
    ranks = [(each.name != kebab(each.name), each.path, each.method) for each in operations]
    given = {
        place: names.take(kebab(operations[place].name) or operations[place].method.lower())
        for place in sorted(range(len(ranks)), key=ranks.__getitem__)
    }
    return [given[place] for place in range(len(ranks))]


def render(api: HttpApi) -> str:
    settings = {
        "NAME": api.name,
        "BASE_URL": api.base_url,
        "BASE_URL_VARIABLE": api.base_url_variable,
        "TIMEOUT": float(api.timeout),
        "ABOUT": _prose(api.description, paragraphs=2),
        "NOTES": _notes(api),
    }
    head = [line for name, value in settings.items() for line in lines(value, 0, f"{name} = ")]
    before, after = stamped.template("program.py.txt").split("# SETTINGS\n")
    functions = Names(joint="_")
    commands = [
        _command(operation, name, functions.take(_identifier(f"run {name}")))
        for operation, name in zip(api.operations, command_names(api), strict=True)
    ]
    top = f"#!/usr/bin/env python3\n# {stamped.NOTICE}\n{before}" + "\n".join(head) + "\n" + after
    parts = [top.rstrip("\n"), *commands, 'if __name__ == "__main__":\n    main()\n']
    return stamped.stamp("\n\n\n".join(parts))


def _prose(text: str, paragraphs: int | None = None) -> str:
    """Text for a help page, without control characters that click or a terminal would act on."""
    kept = [
        " ".join("".join(c if c.isprintable() else " " for c in paragraph).split())
        for paragraph in text.split("\n\n")
    ]
    return "\n\n".join([paragraph for paragraph in kept if paragraph][:paragraphs])


def _line(text: str) -> str:
    return _prose(text).replace("\n\n", " ")


def _notes(api: HttpApi) -> str:
    variables = {api.base_url_variable: "the server's URL"}
    for way in (way for operation in api.operations for way in operation.auth):
        for each in way:
            meaning = {"Bearer": "a bearer token", "Basic": "USER:PASSWORD"}.get(each.scheme)
            variables[each.variable] = meaning or f"the key for the {each.place} {each.name}"
    width = max(map(len, variables))
    rows = [f"  {name:{width}}  {_line(meaning)}" for name, meaning in variables.items()]
    notes = ["\n".join(["\b", "Environment:", *rows]), _EXIT_CODES]
    if api.unsupported:
        rows = [
            "  " + _line(f"{each.method} {each.path}: {each.reason}") for each in api.unsupported
        ]
        notes.append("\n".join(["\b", "Not supported:", *rows]))
    return "\n\n".join(notes)


def _identifier(text: str) -> str:
    name = ascii_kebab(text).replace("-", "_")[:36].rstrip("_")
    return name if name[:1].isalpha() else f"value_{name}".rstrip("_")


def _is_switch(parameter: Parameter) -> bool:
    kind = parameter.type
    return kind.kind == "boolean" and not kind.many and not parameter.positional


def _options(operation: ApiOperation) -> list[_Option]:
    flags = Names([*_OWN_FLAGS, "body"] if operation.media_type else _OWN_FLAGS)
    variables = Names(_NOT_VARIABLES, "_")
    options = []
    for parameter in operation.parameters:
        wanted = kebab(parameter.name) or "value"
        if wanted in flags:
            wanted = f"{parameter.place}-{wanted}"
        flag = flags.take(wanted)
        if _is_switch(parameter):
            while f"no-{flag}" in flags:
                flag = flags.take(wanted)
            flags.take(f"no-{flag}")
        name = _identifier(flag)
        variable = variables.take(f"{name}_" if name in variables else name)
        options.append(_Option(parameter, flag, variable))
    return options


def _command(operation: ApiOperation, name: str, function: str) -> str:
    options = _options(operation)
    route = f"{operation.method} {operation.path}"
    summary = _line(operation.summary) or _prose(operation.description, 1) or _line(route)
    about = [summary, _prose(operation.description).removeprefix(summary).strip(), _line(route)]
    about += [
        f"{option.variable.upper()}: {_line(option.parameter.help)}"
        for option in options
        if option.parameter.positional and option.parameter.help
    ]
    if all(operation.auth) and operation.auth:
        ways = (" and ".join(each.variable for each in way) for way in operation.auth)
        about.append(f"Needs {', or '.join(ways)} in the environment.")
    decorators = [
        CallCode(
            "main.command",
            name,
            help="\n\n".join(filter(None, dict.fromkeys(about))),
            epilog=CallCode("example", _line(_example(operation, name, options))),
            deprecated=operation.deprecated or None,
        ),
        *(_decorator(option, operation) for option in options),
    ]
    signature = [f"{option.variable}: {_annotation(option.parameter)}" for option in options]
    if operation.media_type:
        decorators.append(CallCode("body_option", operation.media_type))
        signature.append("body: bytes | None")
    keys = [
        [CallCode("Key", each.variable, each.place, each.name, each.scheme) for each in way]
        for way in operation.auth
    ]
    media_type, required = operation.media_type, operation.body_required or None
    send = CallCode(
        "_send",
        operation.method,
        operation.path,
        *map(_value, options),
        body=CallCode("Body", media_type, Code("body"), required=required) if media_type else None,
        auth=keys or None,
        server=operation.server or None,
        accept=operation.accept if operation.accept not in ("", "application/json") else None,
    )
    return "\n".join(
        [
            *(line for decorator in decorators for line in lines(decorator, 0, "@")),
            "@common_options",
            *lines(CallCode(function, *map(Code, signature)), 0, "def ", " -> None:"),
            *lines(send, 4),
        ]
    )


def _click_type(kind: Type) -> object:
    if kind.choices:
        return CallCode("click.Choice", list(kind.choices))
    if kind.minimum is not None or kind.maximum is not None:
        function = "click.IntRange" if kind.kind == "integer" else "click.FloatRange"
        return CallCode(function, min=kind.minimum, max=kind.maximum)
    return Code(_TYPES[kind.kind][0])


def _enforced(parameter: Parameter) -> bool:
    """Whether click demands it. A field may come in `--body`, and a switch has no "absent"."""
    free = parameter.place == "body" or _is_switch(parameter)
    return parameter.required and (parameter.positional or not free)


def _annotation(parameter: Parameter) -> str:
    name = _TYPES[parameter.type.kind][1]
    if parameter.type.many:
        return f"tuple[{name}, ...]"
    return name if _enforced(parameter) or parameter.default is not None else f"{name} | None"


def _decorator(option: _Option, operation: ApiOperation) -> CallCode:
    parameter, kind = option.parameter, option.parameter.type
    default = list(parameter.default) if isinstance(parameter.default, tuple) else parameter.default
    if parameter.positional:
        return CallCode(
            "click.argument",
            option.variable,
            type=_click_type(kind),
            nargs=-1 if kind.many else None,
            required=parameter.required,
            default=default,
        )
    notes = [textwrap.shorten(_line(parameter.help), 400, placeholder=" ...")]
    if kind.many:
        notes.append("(Repeat for more.)")
    unwieldy = not all(str(each).isprintable() for each in kind.choices)
    unwieldy |= sum(len(str(each)) + 1 for each in kind.choices) > 60
    if unwieldy:
        notes.append(_line(f"One of: {', '.join(map(str, kind.choices))}."))
    if parameter.required and not _enforced(parameter):
        optional = parameter.place == "body" and not operation.body_required
        notes.append(" [required in a body]" if optional else " [required]")
    switch = _is_switch(parameter)
    return CallCode(
        "click.option",
        f"--{option.flag}/--no-{option.flag}" if switch else f"--{option.flag}",
        option.variable,
        type=None if switch else _click_type(kind),
        metavar="CHOICE" if unwieldy else None,
        multiple=kind.many or None,
        required=_enforced(parameter) or None,
        default=Code("None") if switch and default is None else default,
        show_default=_line(str(default)) if default is not None else None,
        help=" ".join(filter(None, notes)) or None,
    )


def _value(option: _Option) -> CallCode:
    parameter = option.parameter
    compound = parameter.type.many or parameter.type.kind in ("json", "any")
    unenforced = parameter.required and not _enforced(parameter)
    return CallCode(
        "Value",
        parameter.place,
        parameter.name,
        Code(option.variable),
        style=parameter.style
        if compound and parameter.style and parameter.place != "body"
        else None,
        required=f"--{option.flag}" if unenforced else None,
    )


def _example(operation: ApiOperation, name: str, options: list[_Option]) -> str:
    words = [name]
    for option in options:
        parameter, kind = option.parameter, option.parameter.type
        if not parameter.required:
            continue
        if not parameter.positional:
            words.append(f"--{option.flag}")
        if kind.choices:
            words.append(shlex.quote(str(kind.choices[0])))
        elif kind.kind in ("integer", "number"):
            words.append(str(next(n for n in (kind.minimum, kind.maximum, 1) if n is not None)))
        elif not _is_switch(parameter):
            words.append("@value.json" if kind.kind == "json" else option.flag.upper())
    filled = any(each.required and each.place == "body" for each in operation.parameters)
    if operation.body_required and not filled:
        words.append("--body @body.json" if is_json(operation.media_type) else "--body @FILE")
    return " ".join(words)
