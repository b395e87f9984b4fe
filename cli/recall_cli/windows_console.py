"""Making the standard streams of Windows behave as those of other systems do."""

import io
import os
import sys

_ESCAPE_SEQUENCES = 0x4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def prepare() -> None:
    if sys.platform != "win32":
        return
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if not (stream and stream.isatty()):
            continue
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        system = ctypes.windll.kernel32
        is_console = system.GetConsoleMode(handle, ctypes.byref(mode))
        if stream is sys.stdin:
            # NUL calls itself a terminal, and is what agents and schedulers give for no input.
            if not is_console:
                sys.stdin = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
        elif is_console and not system.SetConsoleMode(handle, mode.value | _ESCAPE_SEQUENCES):
            os.environ["NO_COLOR"] = "1"
