"""`recall generate`."""

import os
from collections.abc import Mapping

import click

from recall import extras
from recall.errors import FOUND_SOMETHING, Refused
from recall.git import repo as repos
from recall_cli import options, output

_force = click.option("--force", is_flag=True, help="Overwrite files that are not as generated.")
_check = click.option("--check", is_flag=True, help="Write nothing; exit 1 if a file is stale.")


@click.group("generate", epilog="Example: recall generate cli openapi.yaml --out pets.py")
def command() -> None:
    """Write a CLI from an HTTP API, or components from DESIGN.md."""


@command.command("cli", epilog="Example: recall generate cli openapi.yaml --out pets.py")
@click.argument("spec")
@click.option("--out", required=True, metavar="FILE", help="The Python program to write.")
@click.option("--name", default="", help="The start of its variables' names, as in NAME_TOKEN.")
@_force
@_check
@options.as_json
def cli(spec: str, out: str, name: str, force: bool, check: bool, as_json: bool) -> int:
    """Write a standalone click program from OpenAPI 3.0 or 3.1, or from a plugin.toml."""
    from recall.generate.cli.generate import from_file

    repos.refuse_way_out(repos.find(), spec)
    program = from_file(spec, name)
    api = program.api
    code = _write({out: program.text}, spec, force, check, as_json, mode=0o777)
    if as_json:
        for verb, operation in zip(program.commands, api.operations, strict=True):
            route = {"method": operation.method, "route": operation.path}
            output.record({"kind": "command", "name": verb, **route})
        for each in api.unsupported:
            route = {"method": each.method, "route": each.path}
            output.record({"kind": "unsupported", **route, "reason": each.reason})
    else:
        keys = [key.variable for each in api.operations for way in each.auth for key in way]
        variables = ", ".join(dict.fromkeys([api.base_url_variable, *keys]))
        output.say(
            f"{output.counted(len(program.commands), 'command')}; the program reads {variables}"
        )
        for each in api.unsupported:
            output.say(("yellow", "unsupported"), f" {each.method} {each.path}: {each.reason}")
    for warning in api.warnings:
        output.warn(f"{spec}: {warning}")
    return code


@command.command("ui", epilog="Example: recall generate ui DESIGN.md --react --out src/ui")
@click.argument("design", default="DESIGN.md")
@click.option("--web", is_flag=True, help="Write web components.")
@click.option("--react", is_flag=True, help="Write typed React elements.")
@click.option("--out", required=True, metavar="DIR", help="The folder to write into.")
@click.option("--prefix", default="ds", show_default=True, help="Of element and class names.")
@_force
@_check
@options.as_json
def ui(
    design: str,
    web: bool,
    react: bool,
    out: str,
    prefix: str,
    force: bool,
    check: bool,
    as_json: bool,
) -> int:
    """Write CSS custom properties, and a component for each entry under `components`."""
    if not options.one_of(web=web, react=react):
        raise click.UsageError("give --web or --react")
    extras.require("generate", "coloraide", "tinycss2")
    from recall.generate.documents import read_input
    from recall.generate.ui.generate import generate

    repos.refuse_way_out(repos.find(), design)
    library = generate(read_input(design), design, for_react=react, prefix=prefix)
    texts = {os.path.join(out, name): text for name, text in library.files.items()}
    code = _write(texts, design, force, check, as_json)
    if as_json:
        for each in library.components:
            states = ["-".join(states) for states in each.styles if states]
            fields = {"name": each.name, "element": each.kind.element, "states": states}
            output.record({"kind": "component", **fields})
        for warning in library.warnings:
            fields = {"code": warning.code, "message": warning.message}
            output.record({"kind": "warning", "path": design, "line": warning.line, **fields})
    else:
        counts = (
            output.counted(library.tokens, "token"),
            output.counted(len(library.components), "component"),
        )
        output.say(", ".join(counts))
    for warning in library.warnings:
        output.warn(f"{design}:{warning.line}: warning: {warning.message}")
    return code


def _write(
    texts: Mapping[str, str],
    source: str,
    force: bool,
    check: bool,
    as_json: bool,
    mode: int | None = None,
) -> int:
    from recall.generate import stamped

    if os.path.realpath(source) in map(os.path.realpath, texts):
        raise Refused(f"{source} is the input; give another --out")
    repos.refuse_way_out(repos.find(), *texts)
    actions = stamped.write(texts, force=force, check=check, mode=mode)
    for path, action in actions.items():
        if as_json:
            output.record({"kind": "file", "path": path, "action": action})
        else:
            output.say(f"{action} {path}")
    return FOUND_SOMETHING if check and set(actions.values()) != {"unchanged"} else 0
