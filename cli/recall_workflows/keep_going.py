"""Going on after an error, so that one bad file does not stop the work on the others."""

from collections.abc import Iterator
from contextlib import contextmanager

from recall.errors import Locked, RecallError


@contextmanager
def surviving(errors: list[RecallError]) -> Iterator[None]:
    """Add an error to `errors`, once, and go on. A lock that another process holds ends the run."""
    try:
        yield
    except RecallError as error:
        if type(error) is Locked:
            raise
        if str(error) not in map(str, errors):
            errors.append(error)
