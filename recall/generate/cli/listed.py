"""The command list of a plugin's manifest as operations."""

from recall.generate.cli.api import ApiOperation, Parameter, Type
from recall.plugins import manifest


def operation(call: manifest.Call) -> ApiOperation:
    parameters: list[Parameter] = []
    # An argument that would take the words meant for a later one becomes an option.
    positional = [arg for arg in call.args if arg.positional]
    for arg in call.args:
        later = positional[positional.index(arg) + 1 :] if arg.positional else []
        required = arg.required and arg.default is None
        blocks = arg.array or not required
        kind = "json" if arg.type == "object" else arg.type
        choices = () if kind == "boolean" else arg.choices
        default = (arg.default,) if arg.array and arg.default is not None else arg.default
        parameters.append(
            Parameter(
                arg.name,
                arg.place,
                Type(kind, arg.array, choices),
                required,
                arg.description,
                default,
                arg.positional and not (blocks and any(arg.array or a.required for a in later)),
            )
        )
    fields = [each for each in parameters if each.place == "body"]
    return ApiOperation(
        call.name,
        call.method,
        call.path,
        call.description,
        parameters=tuple(parameters),
        media_type="application/json" if fields else "",
        body_required=bool(fields),
    )
