"""Progress on stderr, drawn only on a terminal and only for work that takes a while."""

from __future__ import annotations

import os
import sys
import time

from recall_cli import output

_DELAY_SECONDS, _REDRAW_SECONDS, _TICK_SECONDS = 0.2, 0.1, 1.0


def watched() -> bool:
    return sys.stderr.isatty()


class Bar:
    """A progress bar. The work calls `show` after each step."""

    def __init__(self, label: str, *, quiet: bool = False) -> None:
        self._label, self._drawn = label, 0
        self._shown = not quiet and watched() and os.environ.get("TERM") != "dumb"
        self._due = time.monotonic() + _DELAY_SECONDS

    def show(self, done: int, total: int) -> None:
        if self._shown and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            self._draw(self._counted(done, total))

    def __enter__(self) -> Bar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            sys.stderr.write(f"\r{' ' * self._drawn}\r")
            sys.stderr.flush()

    def _counted(self, done: int, total: int) -> str:
        return f"{self._label} {''.join(output.gauge(done, total))} {done}/{total}"

    def _draw(self, line: str) -> None:
        line = line[: output.columns(sys.stderr) - 1]  # A line that wraps cannot be redrawn.
        sys.stderr.write(f"\r{line:{self._drawn}}")
        sys.stderr.flush()
        self._drawn = max(self._drawn, len(line))


class Clock(Bar):
    """A bar that also shows the seconds passed, for work that waits on git, a lock or a model.

    Nothing else may print or prompt until it ends.
    """

    def show(self, done: int, total: int) -> None:
        self._line = self._counted(done, total)

    def __enter__(self) -> Clock:
        self._line = self._label
        if self._shown:
            import threading

            self._ended = threading.Event()
            self._thread = threading.Thread(target=self._tick, daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._ended.set()
            self._thread.join()
        super().__exit__()

    def _tick(self) -> None:
        started = time.monotonic()
        while not self._ended.wait(_TICK_SECONDS):
            self._draw(f"{self._line} ({time.monotonic() - started:.0f}s)")
