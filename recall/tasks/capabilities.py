"""Every capability that a task can have. A task needs its kind, and whatever it is granted."""

from collections.abc import Iterable

from recall.errors import Refused, did_you_mean

UPKEEP = ("cycle", "harvest", "embed")
AGENTS = ("claude", "codex", "gemini", "ollama")
KINDS = (*UPKEEP, *AGENTS)
GRANTS = ("read", "write", "shell", "web", "remember")
KNOWN = (*KINDS, *GRANTS)

_UNCONFINED = {"write": ("read",), "shell": ("read", "write", "web")}
# The grants that cannot be withheld once another is given. Codex reads by running sandboxed
# commands; the shells of the other two have no sandbox unless the user has set one up.
_BRINGS = {
    "claude": _UNCONFINED,
    "gemini": _UNCONFINED,
    "codex": {"read": ("shell",), "shell": ("read",), "write": ("read", "shell")},
}


def require_known(names: Iterable[str], among: tuple[str, ...] = KNOWN) -> None:
    for name in names:
        if name not in among:
            hint = did_you_mean(name, among)
            raise Refused(f"unknown capability `{name}`{hint}; choose from {', '.join(among)}")


def needed(kind: str, grants: Iterable[str] = ()) -> tuple[str, ...]:
    """All that a task of this kind can do once it has `grants`. Refuses what it cannot have."""
    asked = list(grants)
    require_known([kind], KINDS)
    require_known(asked, GRANTS)
    usable = GRANTS if kind in _BRINGS else ("remember",) if kind in AGENTS else ()
    if useless := [name for name in asked if name not in usable]:
        raise Refused(f"a task of kind {kind} cannot use `{useless[0]}`; leave it out")
    brought = [more for name in asked for more in _BRINGS.get(kind, {}).get(name, ())]
    return (kind, *(name for name in GRANTS if name in asked or name in brought))
