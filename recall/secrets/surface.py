"""The surface check: find stored secrets in claims and instruction files."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recall import files, paths
from recall.errors import BadFile, RecallError
from recall.finding import Finding
from recall.secrets import place

Texts = Iterable[tuple[str, bytes | None]]

LEAK, SKIPPED = "stored-secret", "secret-check-skipped"


class Surface(NamedTuple):
    """The stored values by name, or none and the warning that says why."""

    values: dict[str, str]
    warnings: list[Finding]

    def find(self, texts: Texts) -> Iterator[tuple[str, str, int]]:
        """The path, secret and line of each leak. `texts` is not touched if no value is known."""
        if self.values:
            from recall.secrets.disguises import line_of

            for path, data in texts:
                text = files.decode(data, lenient=True)
                for name, value in self.values.items():
                    if line := line_of(value, text):
                        yield path, name, line

    def leaks(self, texts: Texts) -> list[Finding]:
        fix = "take it out (for a claim: `recall forget ID --purge`), and change the secret"
        return [
            Finding(self._hidden(path), line, LEAK, f"holds the secret {name}; {fix}", error=True)
            for path, name, line in self.find(texts)
        ]

    def refuse(self, texts: Texts, top: str | None) -> None:
        """Raise BadFile for the first leak."""
        for leak in self.leaks(texts)[:1]:
            raise BadFile(paths.shown(leak.path, top), leak.line, leak.message)

    def masked(self, text: str) -> str:
        """`text` without the stored values, and without what looks like a credential."""
        from recall import credentials
        from recall.secrets import disguises

        # The longest first, or a value that lies inside another would leave the rest of that.
        for value in sorted(self.values.values(), key=len, reverse=True):
            text = disguises.masked(value, text)
        return credentials.masked(text)

    def _hidden(self, path: str) -> str:
        """A path to show: a claim's file is named after its words, and so may spell a value."""
        import re

        folder, name = os.path.split(path)
        for value in self.values.values():
            start = next(iter(re.findall(r"[a-z0-9]{4,12}", value.lower())), None)
            if start and (at := name.lower().find(start)) >= 0:
                name = f"{name[:at]}….md"
        return os.path.join(folder, name)


def load() -> Surface:
    """Open the store if that takes no prompt. With no store there is nothing to check."""
    path = place.store_path()
    if not os.path.lexists(path):
        return Surface({}, [])
    try:
        from recall import extras

        extras.require("secrets", "cryptography")
        from recall.secrets import secret_store

        opened = secret_store.read()
    except RecallError as error:
        message = f"the check for stored secrets was skipped, as the store is locked: {error}"
        return Surface({}, [Finding(path, 1, SKIPPED, message)])
    return Surface({name: s.value for name, s in opened.secrets.items()} if opened else {}, [])
