"""Where the passphrase comes from: RECALL_PASSPHRASE, the OS keyring, or the caller's prompt.

A keyring entry is named for the store's salt. A rotation therefore adds the new entry before it
writes the store, and whichever store a crash leaves behind has its passphrase.
"""

import os
from contextlib import suppress

from recall.errors import StorageError

VARIABLE, NEW_VARIABLE = "RECALL_PASSPHRASE", "RECALL_NEW_PASSPHRASE"

_SERVICE = "recall"


def from_environment() -> str | None:
    return os.environ.get(VARIABLE) or None


def environment_without(*others: str) -> dict[str, str]:
    """Our environment, for a program that must not be able to open the store."""
    withheld = (VARIABLE, NEW_VARIABLE, *others)
    return {key: value for key, value in os.environ.items() if key not in withheld}


def from_keyring(salt: bytes) -> str | None:
    try:
        import keyring

        return keyring.get_password(_SERVICE, salt.hex())
    except Exception:  # Each backend has errors of its own, and all mean "not from here".
        return None


def save_in_keyring(salt: bytes, passphrase: str) -> None:
    import keyring

    try:
        keyring.set_password(_SERVICE, salt.hex(), passphrase)
    except Exception as error:
        raise StorageError(
            f"the OS keyring cannot be used ({type(error).__name__}); set {VARIABLE} instead"
        ) from None


def drop_from_keyring(salt: bytes) -> None:
    import keyring

    with suppress(Exception):
        keyring.delete_password(_SERVICE, salt.hex())
