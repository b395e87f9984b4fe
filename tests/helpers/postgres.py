"""A real PostgreSQL on the loopback of a network namespace of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import need, program

PASSWORD = "made-up-for-the-test"
URL = f"postgresql://recall:{PASSWORD}@127.0.0.1:5432/recall"


@contextmanager
def postgres():
    """Yields the command prefix under which URL reaches the server."""
    server, initdb = (os.path.realpath(program(name)) for name in ("postgres", "initdb"))
    need(os.geteuid() == 0, "root, to start PostgreSQL in a network namespace")
    # It refuses to run as root, and no other user can enter pytest's folders.
    user = [program("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"]
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="recall-postgres-") as folder:
        shutil.chown(folder, 65534)
        log, password = Path(folder, "log"), Path(folder, "password")
        password.write_text(PASSWORD)
        data = ["-D", f"{folder}/data"]
        login = ["-U", "recall", "-A", "scram-sha-256", f"--pwfile={password}", "-E", "UTF8"]
        subprocess.run([*user, initdb, *data, *login, "-N"], cwd="/", env={}, check=True)
        up = ["sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]
        serve = [*user, server, *data, "-h", "127.0.0.1", "-k", "", "-F"]
        with log.open("w") as errors:
            process = subprocess.Popen(
                [program("unshare"), "--net", *up, *serve],
                cwd="/",
                env={"PATH": os.defpath},
                stderr=errors,
            )
        try:
            while "ready to accept" not in log.read_text():
                try:
                    raise AssertionError((process.wait(0.02), log.read_text()))
                except subprocess.TimeoutExpired:
                    continue
            yield [program("nsenter"), f"--net=/proc/{process.pid}/ns/net"]
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()
