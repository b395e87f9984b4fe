"""Optional dependencies: a verb that needs one says how to get it."""

from recall.errors import UsageError


def require(extra: str, *modules: str) -> None:
    """Raise unless every one of the extra's top-level `modules` is installed. Imports none."""
    from importlib.util import find_spec

    if missing := [module for module in modules if find_spec(module) is None]:
        raise UsageError(
            f"this needs the `{extra}` extra ({', '.join(missing)} not installed);"
            f' in recall\'s checkout, install it again as ".[{extra}]",'
            f' such as with: uv tool install --reinstall ".[{extra}]"'
        )
