"""recall's public API: search, change claims and compile, as the command does them.

What `__all__` names keeps working in every later release. Every other package that recall
installs is private. Records may gain fields, and functions may gain keyword arguments.
"""

from recall import __version__
from recall.errors import RecallError
from recall_api._calls import compile, edit, forget, remember, search
from recall_api._calls import list_claims as list
from recall_api._results import Claim, Compiled, Hit, Line, Remembered

__all__ = [
    "Claim",
    "Compiled",
    "Hit",
    "Line",
    "RecallError",
    "Remembered",
    "__version__",
    "compile",
    "edit",
    "forget",
    "list",
    "remember",
    "search",
]
