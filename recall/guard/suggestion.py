"""A guard that a rule's wording suggests."""

from typing import Any, NamedTuple


class Suggestion(NamedTuple):
    """Each field is named as in a claim. An empty one suggests nothing."""

    deny_commands: tuple[str, ...] = ()
    deny_paths: tuple[str, ...] = ()
    deny_text: tuple[str, ...] = ()
    allow_commands: tuple[str, ...] = ()
    guard_level: str = ""
    require_commands: tuple[str, ...] = ()
    require_before: str = ""
    require_paths: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def stated(self) -> dict[str, Any]:
        """The fields that are not empty, as `_replace` of a draft or a claim takes them."""
        return {name: value for name, value in self._asdict().items() if value}
