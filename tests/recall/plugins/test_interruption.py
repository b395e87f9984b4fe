"""A kill or a full disk, at each write of an apply, leaves the host as it was."""

import errno
import itertools
import os
import signal
import sys

import pytest

from recall.errors import RecallError
from recall.git import repo as repos
from recall.plugins import journal
from recall_workflows.plugins import plugin_apply
from support import RECALL, need, program

WRITES = ("mkdir", "fsync", "link", "replace", "unlink")


@pytest.fixture
def job(box, cli, make):
    """An apply that creates, replaces and compiles."""
    box.write(".recall/config.toml", 'targets = ["AGENTS.md"]\n')
    box.write("AGENTS.md", "# Mine\n")
    box.write("old.txt", "the host's").chmod(0o640)
    claim = {"pref-a.md": "---\nmodality: must\n---\n\nKeep amounts in cents.\n"}
    wanted = {"old.txt": "the plugin's", "new/deep/a.txt": "a" * 20_000}
    folder = make('claims = ["pref-a.md"]\n', wanted, claim, options="replace = true")
    agreed = cli("plugin", "plan", folder, "--json").records[0]["hash"]
    return str(folder / "plugin.toml"), agreed


def interrupted(action, fault):
    """Run `action` in a child that calls `fault(number, name)` before each write."""
    if not (child := os.fork()):
        numbers, status = itertools.count(), 2
        try:
            for name in WRITES:
                real = (lambda _: None) if name == "fsync" else getattr(os, name)

                def counted(*args, real=real, name=name, **options):
                    fault(next(numbers), name)
                    return real(*args, **options)

                setattr(os, name, counted)
            action()
            status = 0
        except (RecallError, OSError):
            status = 1
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def kill_at(point):
    return lambda number, _: number == point and os.kill(os.getpid(), signal.SIGKILL)


def fill_at(point):
    def fault(number, name):
        if number >= point and name in ("mkdir", "fsync", "link"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return fault


@pytest.mark.parametrize("fault", [kill_at, fill_at])
@pytest.mark.slow
def test_at_every_write_the_host_is_as_it_was_or_whole(box, cli, state, job, fault):
    repo, before, half_done = repos.require(), state(), 0
    for point in itertools.count():
        status = interrupted(lambda: plugin_apply.apply(repo, *job), fault(point))
        half_done += state() != before
        cli("version")
        if state() != before:
            break
        assert status == (-signal.SIGKILL if fault is kill_at else 1)
    assert point > 30
    assert half_done > 20 if fault is kill_at else half_done == 1
    cli("plugin", "verify", "demo")
    cli("compile", "--check")


def killed_after(box, job, name):
    def fault(*_):
        if (box.repo / name).exists():
            os.kill(os.getpid(), signal.SIGKILL)

    assert interrupted(lambda: plugin_apply.apply(repos.require(), *job), fault) == -signal.SIGKILL


def test_the_undoing_can_be_killed_too(box, state, job):
    before = state()
    killed_after(box, job, ".recall/installed/demo.json")
    kills = 0
    while interrupted(lambda: journal.recover(repos.require()), kill_at(kills)):
        kills += 1
    assert (kills > 1, state()) == (True, before)


def test_an_edit_made_after_the_kill_is_kept(box, job):
    killed_after(box, job, ".recall/installed/demo.json")
    box.write("old.txt", "edited since")
    said = box.recall("list", code=None).err
    assert "has been undone" in said
    assert (box.read("old.txt"), (box.repo / "new").exists()) == ("edited since", False)
    copy = said.partition("it held ~/")[2].split("\n")[0]
    assert (box.home / copy).read_text() == "the host's"


ON_A_SMALL_DISK = """
import os, pathlib, shutil, subprocess, sys
from recall.git import repo
from recall.errors import StorageError
from recall_workflows.plugins import plugin_apply

subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "none", "../disk"], check=True)
host = shutil.copytree(".", pathlib.Path("../disk/host"))
def state():
    return {p: p.is_file() and p.read_bytes() for p in host.rglob("*") if ".git" not in p.parts}
before = state()
with open("../disk/filler", "wb", 0) as filler:
    size = filler.write(bytes(256 * 1024))
    for failures in range(60):
        try:
            plugin_apply.apply(repo.require(str(host)), *sys.argv[1:])
            break
        except StorageError as error:
            assert "free some space" in str(error), error
        assert state() == before
        filler.truncate(size := size - 4096)
print(failures, (host / "old.txt").read_text())
"""


def test_a_disk_that_is_really_full(box, job):
    unshare = [program("unshare"), "--mount", "--map-root-user"]
    need(box.run(*unshare, "true", code=None).code == 0, "mount namespaces")
    (box.root / "disk").mkdir()
    out = box.run(*unshare, sys.executable, "-P", "-c", ON_A_SMALL_DISK, *job).out
    failures, _, text = out.strip().partition(" ")
    assert (int(failures) > 8, text) == (True, "the plugin's")


def test_two_applies_at_once_install_once(box, job):
    results = box.together([("plugin", "apply", *job)] * 2)
    assert sorted(result.code for result in results) == [0, 65]
    box.run(RECALL, "plugin", "verify")
