"""Optional dependencies: a verb that needs one says how to get it."""

from recall.errors import UsageError


def require(extra: str, *modules: str) -> None:
    """Raise unless every one of the extra's top-level `modules` is installed."""
    if absent := missing(*modules):
        raise UsageError(
            f"this needs the `{extra}` extra ({', '.join(absent)} not installed);"
            f' in recall\'s checkout, install it again as ".[{extra}]",'
            f" such as with: {command(extra)}"
        )


def missing(*modules: str) -> list[str]:
    """Imports none of them."""
    from importlib.util import find_spec

    return [module for module in modules if find_spec(module) is None]


def command(extra: str) -> str:
    """What adds an extra, if it is run in recall's checkout."""
    return f'uv tool install --reinstall ".[{extra}]"'
