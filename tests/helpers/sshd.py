"""A real sshd on the loopback of a network namespace of its own."""

import getpass
import os
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import need, program

HOST = "testhost"


@contextmanager
def sshd(box, home, **variables):
    """Serve logins that get `home` and `variables`. In `box`, `ssh testhost` then reaches it.

    Yields the folder of the keys. The box's `ssh` is the system's, started in the namespace.
    """
    server = need(Path("/usr/sbin/sshd").exists() and "/usr/sbin/sshd", "the program sshd")
    need(os.geteuid() == 0, "root, to start sshd in a network namespace")
    ssh, nsenter, ip = program("ssh"), program("nsenter"), program("ip")
    folder = box.root / "ssh"
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    Path("/run/sshd").mkdir(exist_ok=True)
    for key in ("host", "client"):
        if not (folder / key).exists():
            box.run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    env = {"HOME": home, "PATH": box.env["PATH"], **variables}
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:22\nHostKey {folder}/host\n"
        f"AuthorizedKeysFile {folder}/client.pub\n"
        "PasswordAuthentication no\nStrictModes no\nPidFile none\nPermitUserRC no\nLogLevel INFO\n"
        "SetEnv " + " ".join(f'"{name}={value}"' for name, value in env.items()) + "\n"
        'ForceCommand cd && exec sh -c "$SSH_ORIGINAL_COMMAND"\n'
    )
    (folder / "known_hosts").write_text(f"127.0.0.1 {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host *\nHostName 127.0.0.1\nUser {getpass.getuser()}\nIdentityFile {folder}/client\n"
        f"IdentitiesOnly yes\nUserKnownHostsFile {folder}/known_hosts\n"
        "KexAlgorithms curve25519-sha256\n"
    )
    start = f'{ip} link set lo up && exec {server} -D -E "$1/log" -f "$1/sshd_config"'
    (folder / "log").write_text("")
    process = subprocess.Popen(
        [program("unshare"), "--net", "sh", "-c", start, "sh", folder], env=box.env
    )
    path = box.env["PATH"]
    try:
        while "listening" not in (folder / "log").read_text():
            try:
                raise AssertionError((process.wait(0.02), (folder / "log").read_text()))
            except subprocess.TimeoutExpired:
                continue
        client = [nsenter, f"--net=/proc/{process.pid}/ns/net", ssh, "-F", f"{folder}/config"]
        record = f'printf "%s\\n" "$*" >> {shlex.quote(str(folder / "command-lines"))}'
        (folder / "bin/ssh").write_text(f'#!/bin/sh\n{record}\nexec {shlex.join(client)} "$@"\n')
        (folder / "bin/ssh").chmod(0o755)
        box.env["PATH"] = f"{folder / 'bin'}:{path}"
        yield folder
    finally:
        # What is left of ssh fails as it does for a host that is down, and connects to nothing.
        (folder / "bin/ssh").write_text("#!/bin/sh\necho 'Connection refused' >&2\nexit 255\n")
        process.terminate()
        process.wait()
