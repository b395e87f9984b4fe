"""A real OS keyring: GNOME's, on a session bus of its own, keeping its files in the box."""

import subprocess
import time
from contextlib import contextmanager

from support import program


@contextmanager
def secret_service(box):
    dbus, daemon, send = (
        program("dbus-daemon"),
        program("gnome-keyring-daemon"),
        program("dbus-send"),
    )
    runtime = box.root / "run"
    runtime.mkdir(mode=0o700)
    address = f"unix:path={runtime}/bus"
    box.env |= {"DBUS_SESSION_BUS_ADDRESS": address, "XDG_RUNTIME_DIR": str(runtime)}
    quiet = {"env": box.env, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    bus = subprocess.Popen([dbus, "--session", f"--address={address}", "--print-address"], **quiet)
    bus.stdout.readline()
    command = [daemon, "--foreground", "--unlock", "--components=secrets"]
    keyring = subprocess.Popen(command, stdin=subprocess.PIPE, **quiet)
    keyring.stdin.write(b"login")
    keyring.stdin.close()
    ask = (
        send,
        "--session",
        "--print-reply",
        "--dest=org.freedesktop.DBus",
        "/",
        "org.freedesktop.DBus.ListNames",
    )
    try:
        while "org.freedesktop.secrets" not in box.run(*ask).out:
            assert keyring.poll() is None
            time.sleep(0.05)
        yield
    finally:
        for process in (keyring, bus):
            process.terminate()
            process.wait()
            process.stdout.close()
