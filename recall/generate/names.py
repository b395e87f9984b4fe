"""Names in generated code, made from whatever the input calls a thing."""

import re
import unicodedata
from collections.abc import Iterable

_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def kebab(text: str) -> str:
    """`petID` as `pet-id`. Letters and digits of any script stay, and nothing else does."""
    return "-".join(re.findall(r"[^\W_]+", _CAMEL_HUMP.sub(" ", text).lower()))


def ascii_kebab(text: str) -> str:
    letters = unicodedata.normalize("NFKD", kebab(text))
    return "-".join(re.findall("[a-z0-9]+", letters.encode("ascii", "ignore").decode().lower()))


class Names:
    """One namespace. A name that is taken gets the first free number."""

    def __init__(self, reserved: Iterable[str] = (), joint: str = "-") -> None:
        self._taken = set(reserved)
        self._joint = joint

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def take(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}{self._joint}{number}"
        self._taken.add(name)
        return name
