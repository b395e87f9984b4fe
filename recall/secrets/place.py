"""Where the store lies. Light to import: every write asks whether there is one."""

import os

from recall import locations


def store_path() -> str:
    return os.path.join(locations.data_folder(), "secrets", "store.json")


def audit_path() -> str:
    return os.path.join(os.path.dirname(store_path()), "audit.jsonl")
