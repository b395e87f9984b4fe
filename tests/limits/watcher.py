"""Runs recall once for each request on stdin: capped, watched, and in a fork, which starts fast.

A fork reports the files that it opened and the programs that it started. It can reach no socket.
"""

import gc
import itertools
import json
import os
import pty
import resource
import select
import signal
import socket
import sys
import tempfile
import traceback
import tty

MEMORY_BYTES = 512 * 1024 * 1024
CPU_SECONDS = 4
_HUNG_AFTER_SECONDS = 60
_NETWORK = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")


def preload():
    import importlib

    from recall_cli import app

    for verb in app.VERBS:
        app.recall.get_command(None, verb)
    workflows = """adopt.adopt check claims.remember claims.why evaluate hook.context hook.guarding
        install.doctor install.install lint"""
    for name in workflows.split():
        importlib.import_module(f"recall_workflows.{name}")
    for name in (
        "recall_workflows.plugins.own_verbs",
        "recall_workflows.cycle.cycle",
        "filelock",
        "markdown_it",
        "recall.ledger",
        "recall.index.update",
        "tomllib",
    ):
        importlib.import_module(name)


def watch(log):
    def hook(event, args):
        if event in ("open", "os.scandir", "os.listdir") and isinstance(args[0], str):
            os.write(log, json.dumps(["opened", os.path.realpath(args[0])]).encode() + b"\n")
        elif event in ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system"):
            os.write(log, json.dumps(["started", os.fsdecode(args[0])]).encode() + b"\n")
            if event == "subprocess.Popen" and "-C" in args[1]:
                folder = args[1][args[1].index("-C") + 1]
                os.write(log, json.dumps(["git in", folder]).encode() + b"\n")
        elif event in _NETWORK:
            os.write(log, json.dumps(["called", repr(args)]).encode() + b"\n")
            raise socket.gaierror("no network in this test")

    sys.addaudithook(hook)


def child(request, streams, log):
    from recall_cli import main

    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    modes = enumerate("rww")
    sys.stdin, sys.stdout, sys.stderr = (os.fdopen(n, m, 1, closefd=False) for n, m in modes)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    tempfile.tempdir = None
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":  # macOS does not enforce it.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.alarm(_HUNG_AFTER_SECONDS)
    sys.argv = ["recall", *request["args"]]
    watch(log)
    return main.main()


def drained(terminal):
    """All that a terminal shows. Whenever it falls quiet, someone types no, or quit."""
    shown, keys = b"", itertools.cycle((b"n\n", b"q", b"\n"))
    try:
        while True:
            if not select.select([terminal], [], [], 0.1)[0]:
                os.write(terminal, next(keys))
            elif piece := os.read(terminal, 65536):
                shown += piece
            else:
                break
    except OSError:
        pass  # Linux says so when the other end is closed.
    return shown


def answer(request):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        if request["terminal"]:
            terminal, other_end = pty.openpty()
            tty.setraw(other_end)
            streams = [other_end] * 3
        else:
            other_end = os.open(request["stdin"], os.O_RDONLY)
            streams = [other_end, out.fileno(), out.fileno()]
        if (pid := os.fork()) == 0:
            code = 70
            try:
                code = child(request, streams, log.fileno())
                sys.stdout.flush()
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(code)
        os.close(other_end)
        if request["terminal"]:
            out.write(drained(terminal))
            os.close(terminal)
        _, status, usage = os.wait4(pid, 0)
        out.seek(0), log.seek(0)
        return {
            "code": os.waitstatus_to_exitcode(status),
            "text": out.read().decode(errors="surrogateescape"),
            "events": [json.loads(line) for line in log],
            "cpu": usage.ru_utime + usage.ru_stime,
        }


if __name__ == "__main__":
    preload()
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
