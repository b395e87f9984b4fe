"""Reading many files on every core, while the calling process writes the index.

Workers are new interpreters: a fork would share the open database, and multiprocessing would
import the caller's main script. A full pipe stops a worker, which bounds memory, and a closed
one ends it, so none outlives a killed parent.
"""

from __future__ import annotations

import marshal
import os
import sys

import apsw

from recall.index import documents
from recall.index.documents import Document, IndexJob, Outcome
from recall.index.tokens import Tokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from subprocess import Popen

_JOBS_PER_WORKER = 200
_MOST_WORKERS = 4  # More would only wait for the one writer.
_PIPE_BYTES = 1 << 20
_LENGTH_BYTES = 4


def read_all(jobs: list[IndexJob], tokenizer: Tokenizer) -> Generator[Outcome, None, None]:
    """The outcome of each job, in order. What a worker fails to deliver is read here."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(cores or 1, _MOST_WORKERS, len(jobs) // _JOBS_PER_WORKER)
    workers = [_start(jobs[at::count]) for at in range(count)] if count > 1 else []
    try:
        for at, job in enumerate(jobs):
            worker = workers[at % count] if workers else None
            outcome = _receive(worker) if worker else None
            yield documents.read(job, tokenizer) if outcome is None else outcome
    finally:
        for worker in filter(None, workers):
            worker.kill()
            worker.wait()
            if worker.stdout:
                worker.stdout.close()


def _start(jobs: list[IndexJob]) -> Popen[bytes] | None:
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-P", "-m", __name__]
    try:
        worker = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    except (OSError, TypeError):
        return None
    assert worker.stdin
    try:
        with worker.stdin:
            worker.stdin.write(marshal.dumps([tuple(job) for job in jobs]))
    except OSError:
        pass  # It has ended, and so delivers nothing.
    return worker


def _receive(worker: Popen[bytes]) -> Outcome | None:
    assert worker.stdout
    try:
        length = int.from_bytes(worker.stdout.read(_LENGTH_BYTES))
        outcome = marshal.loads(worker.stdout.read(length))
    except (EOFError, ValueError, TypeError):
        worker.stdout.close()
        return None
    return Document._make(outcome) if isinstance(outcome, tuple) else outcome


def _serve() -> None:
    jobs = marshal.loads(sys.stdin.buffer.read())
    tokenizer, pipe = Tokenizer(apsw.Connection(":memory:")), sys.stdout.buffer
    if sys.platform == "linux":
        import fcntl

        try:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        except OSError:
            pass  # A small pipe is only slower.
    for job in jobs:
        outcome = documents.read(IndexJob._make(job), tokenizer)
        data = marshal.dumps(tuple(outcome) if isinstance(outcome, Document) else outcome)
        pipe.write(len(data).to_bytes(_LENGTH_BYTES) + data)
    pipe.flush()


if __name__ == "__main__":
    _serve()
