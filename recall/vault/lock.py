"""A vault's folders that git does not see, and the vault's lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from recall import files, lock, paths
from recall.errors import Refused
from recall.vault.layers import Layer

STATE_FOLDER = ".state"


def local_folder(layer: Layer, name: str) -> str:
    """Create and return a folder of the vault that git does not see, such as `.state`."""
    folder = os.path.join(layer.vault, name)
    if layer.top and not paths.stays_in_tree(folder, layer.top):
        raise Refused(f"{folder} leads out of the repo through a link; make it a plain folder")
    files.make_folder(layer.vault, private=layer.top is None)
    files.make_ignored_folder(folder)
    return folder


@contextmanager
def locked(layer: Layer, wait: float = lock.WAIT_SECONDS) -> Iterator[None]:
    """Hold the lock of the layer's vault. One thread may take it again while it holds it.

    The lock lies in the vault, the one place that both a sandboxed and a free writer can reach.
    """
    with lock.held(os.path.join(local_folder(layer, STATE_FOLDER), "lock"), wait):
        yield
