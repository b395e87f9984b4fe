"""`schedule`. The schedulers ignore HOME, so PATH here leads only to stand-ins for them.

The real validators read what was written, and the real `crontab` gets a spool of its own.
"""

import os
import plistlib
import re
import shutil
import sys

import pytest

from helpers import notes
from recall import lock
from recall.errors import Refused, StorageError, UsageError
from recall.tasks import queue
from recall_workflows.install import schedule, schedule_logs
from recall_workflows.install.upgrade import upgrade
from support import GIT, RECALL, need, program, snapshot

ODD = 'a b %h 100% $HOME ${X} it\'s "q" \\\\ \\% ; # `id` <é&>'
CRONTAB = """#!/bin/sh
[ -e "$HOME/denied" ] && { echo 'not allowed' >&2; exit 1; }
[ "$1" = - ] && exec cat >"$HOME/table"
[ -e "$HOME/table" ] || { echo 'no crontab for you' >&2; exit 1; }
exec cat "$HOME/table"
"""
RECORDER = '#!/bin/sh\necho "$*" >>"$HOME/calls"\n[ ! -e "$HOME/denied" ]\n'
SHOW = '#!/bin/sh\nprintf "%s\\n" "$0" "$@" "$RECALL_HOME"\n'
MINE = b"MAILTO=me\n# caf\xe9\n\n0 3 * * * backup 50\\% # recall\n5 4 * * * recall cycle\n"
SCHEDULERS = ("launchd", "systemd", "cron")


@pytest.fixture
def user(box, monkeypatch):
    def script(path, text):
        box.write(path, text).chmod(0o755)
        return str(path)

    tools = box.root / "tools"
    for name, text in {"crontab": CRONTAB, "systemctl": RECORDER, "launchctl": RECORDER}.items():
        script(tools / name, text)
    for name in ("cat", "env", GIT):
        (tools / os.path.basename(name)).symlink_to(shutil.which(name))
    box.tools, box.script, box.env["PATH"] = tools, script, str(tools)
    box.calls = lambda: box.read(box.home / "calls").splitlines()
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setattr(sys, "argv", [RECALL])
    return box


@pytest.fixture
def odd(user, monkeypatch):
    """recall, the vault and the logs all lie under a name that every format must escape."""
    monkeypatch.setattr(sys, "argv", [user.script(user.root / ODD / "recall", SHOW)])
    monkeypatch.setenv("RECALL_HOME", str(user.root / ODD))
    monkeypatch.setenv("XDG_DATA_HOME", str(user.root / ODD / "data"))
    return user.root / ODD


def states():
    return [job.state for job in schedule.status()]


def as_cron_runs(line, *, halves_backslashes):
    """The shell command of a line. Debian's cron halves `\\\\`, and others leave it."""
    command = re.sub(r"^(@\w+|(\S+ ){4}\S+) ", "", line)
    assert not re.search(r"(?<!\\)%", command)
    return re.sub(r"\\([%\\])" if halves_backslashes else r"\\(%)", r"\1", command)


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_install_is_repeatable_and_remove_undoes_it(user, scheduler):
    user.write(user.home / "table", MINE)
    before = snapshot(user.home)
    foreseen, _ = schedule.install(scheduler, dry_run=True)
    assert snapshot(user.home) == before
    assert schedule.install(scheduler)[0] == foreseen
    assert states() == ["active", "active", "missing"]
    assert not any(edit.change.differs for edit in schedule.install()[0])
    assert {edit.job for edit in schedule.remove()} == {"harvest", "cycle"}
    left = {n: d for n, d in snapshot(user.home).items() if not n.startswith((".local", "calls"))}
    assert left == before
    assert states() == ["missing"] * 3


def test_the_scheduled_line_really_harvests_and_status_shows_the_run(user):
    notes.codex(user, "- The user lives in Lisbon.\n")
    user.recall("schedule", "install", "--scheduler", "cron")
    lines = user.read(user.home / "table").splitlines()
    assert [line.split(" PATH=")[0] for line in lines] == ["*/15 * * * *", "7 * * * *"]
    for line in lines:
        user.run("/bin/sh", "-c", as_cron_runs(line, halves_backslashes=True), cwd=user.home)
    harvest, cycle, _ = user.recall("schedule", "status", "--json").records
    assert harvest["last_said"].startswith("captured")
    assert cycle["last_run"]
    assert (user.home / ".recall/.git").is_dir()
    assert "recall schedule remove" in user.recall("uninstall").err
    for path in (user.home / ".local/share/recall").rglob("*"):
        os.utime(path, (1, 1))
    assert "harvest: overdue" in user.recall("schedule", code=1).out


def test_a_harvest_rotates_a_full_log_under_its_writer(user):
    schedule.install("cron", daemon=True)
    text = "line\n" * (schedule_logs.MAX_BYTES // 5) + "the last\n"
    log, short = user.write(schedule_logs.path("daemon"), text), schedule_logs.path("cycle")
    user.write(short, "short\n")
    os.utime(log, (1, 1))
    before = schedule.status()
    with log.open("a") as writer:
        user.recall("harvest")
        assert schedule.status() == before
        writer.write("more\n")
    assert [user.read(path) for path in (log, f"{log}.1", short)] == ["more\n", text, "short\n"]


def test_cron_keeps_other_lines_and_odd_paths_stay_text(user, odd):
    table = user.write(user.home / "table", MINE.rstrip())
    schedule.install("cron")
    assert table.read_bytes().startswith(MINE)
    line = table.read_bytes().removeprefix(MINE).decode().splitlines()[0]
    plain = line.split(" ", 5)[5]
    for command in (plain, *(as_cron_runs(line, halves_backslashes=h) for h in (True, False))):
        user.run("/bin/sh", "-c", command)
    assert user.read(odd / "data/recall/logs/harvest.log") == f"{odd}/recall\nharvest\n{odd}\n" * 3


def test_the_real_crontab_accepts_the_lines(user, odd):
    crontab, unshare = program("pinned-crontab"), [program("unshare"), "-m", "--map-root-user"]
    here = {"env": {"PATH": "/usr/bin:/bin"}, "code": None}
    need(user.run(*unshare, "true", **here).code == 0, "mount namespaces")
    schedule.install("cron", daemon=True)
    script = 'mount -t tmpfs none /var/spool && mkdir -p /var/spool/cron/crontabs && "$0" -n "$1"'
    check = (*unshare, "sh", "-c", script, crontab)
    assert user.run(*check, user.home / "table", **here).code == 0
    assert user.run(*check, user.write("bad", "61 * * * * true\n"), **here).code != 0


def test_a_crontab_that_cannot_be_read_is_not_replaced(user):
    table = user.write(user.home / "table", MINE)
    user.write(user.home / "denied", "")
    with pytest.raises(StorageError, match="not allowed"):
        schedule.install("cron")
    assert table.read_bytes() == MINE


@pytest.mark.parametrize("name", [ODD, "a b 100%h"])
def test_systemd_accepts_the_units_and_reads_odd_paths_as_text(user, monkeypatch, name):
    analyze, place = program("systemd-analyze"), user.root / name
    monkeypatch.setattr(sys, "argv", [user.script(place / "recall", SHOW)])
    monkeypatch.setenv("RECALL_HOME", str(place))
    monkeypatch.setenv("XDG_DATA_HOME", str(place / "data"))
    schedule.install(daemon=True)
    assert user.calls()[-1] == (
        "--user restart recall-harvest.timer recall-cycle.timer recall-daemon.service"
    )
    units = sorted((user.home / ".config/systemd/user").iterdir())
    assert len(units) == 5
    env = {"XDG_RUNTIME_DIR": str(user.root / "tmp")}
    verify = (analyze, "--user", "--man=no", "verify", *units)
    assert "recall" not in user.run(*verify, env=env).err
    dump = user.run(*verify, env=env | {"SYSTEMD_LOG_LEVEL": "debug"}).out
    assert f"Environment: RECALL_HOME={place}\n" in dump
    assert "OnCalendar=*-*-* *:00/15:00" in units[-1].read_text()
    assert f"StandardOutputFileToAppend: {place}/data/recall/logs/cycle.log\n" in dump
    # The dump quotes for a shell. `$$` becomes `$` only when the command starts.
    line = re.search(r"Command Line: (.* harvest)\n", dump)[1].replace("\\$\\$", "\\$")
    assert user.run("/bin/sh", "-c", line).out == f"{place}/recall\nharvest\n\n"


def test_the_plists_read_back(user, odd):
    schedule.install("launchd", daemon=True)
    folder = user.home / "Library/LaunchAgents"
    cycle, daemon, harvest = (plistlib.loads(p.read_bytes()) for p in sorted(folder.iterdir()))
    assert harvest["ProgramArguments"] == [f"{odd}/recall", "harvest"]
    assert harvest["EnvironmentVariables"]["RECALL_HOME"] == str(odd)
    assert (harvest["StartInterval"], cycle["StartInterval"]) == (900, 3600)
    assert (daemon["RunAtLoad"], daemon["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert sum(call.startswith("bootstrap gui/") for call in user.calls()) == 3


def test_only_the_named_machine_schedules_the_cycle(user, monkeypatch):
    schedule.install()
    user.write(user.home / ".recall/config.toml", '[roles]\nlint = "desk"\n')
    monkeypatch.setenv("RECALL_MACHINE", "laptop")
    schedule.install()
    assert states() == ["active", "elsewhere", "missing"]
    assert "--user disable --now recall-cycle.timer" in user.calls()


def test_without_a_user_session_it_takes_cron_and_a_change_leaves_no_double(user):
    schedule.install()
    user.script(user.tools / "systemctl", "#!/bin/sh\nexit 1\n")
    assert states()[0] == "inactive"
    with pytest.raises(StorageError):
        schedule.install()
    schedule.install()
    assert schedule.status()[0][1:3] == ("active", "cron")
    assert snapshot(user.home / ".config") == {}
    user.write(user.home / ".local/share/recall/schedule.json", "{")
    assert len(schedule.remove()) == 2
    (user.tools / "crontab").unlink()
    with pytest.raises(UsageError, match="found no"):
        schedule.install()


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_upgrade_repoints_the_jobs_of_its_own_vault(user, monkeypatch, scheduler):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "argv", [user.script(user.root / "old/recall", SHOW)])
        patch.setenv("CODEX_HOME", "/srv/codex")
        schedule.install(scheduler)
    shutil.rmtree(user.root / "old")
    with monkeypatch.context() as patch:
        patch.setenv("RECALL_HOME", str(user.root / "tmp"))
        upgrade(None)
    assert states()[0] == "broken"
    assert [step.parts for step in upgrade(None).steps] == [("harvest job",), ("cycle job",)]
    assert (states()[0], upgrade(None).steps) == ("active", [])
    text = b"".join(edit.change.old for edit in schedule.remove(dry_run=True)).decode()
    assert (text.count(RECALL), text.count("/srv/codex")) == (2, 2)


def test_anothers_unit_and_a_line_break_are_refused(user, monkeypatch):
    unit = user.write(user.home / ".config/systemd/user/recall-cycle.timer", "[Timer]\n")
    with pytest.raises(Refused, match="did not write"):
        schedule.install()
    schedule.remove()
    assert list(unit.parent.iterdir()) == [unit]
    monkeypatch.setenv("RECALL_HOME", "/a\n* * * * * true")
    with pytest.raises(Refused, match="cannot name"):
        schedule.install("cron")


def test_upgrade_restarts_a_daemon_that_runs_an_earlier_release(user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schedule, "__version__", "0.0.1")
        schedule.install(daemon=True)
    for restarts in (1, 0):
        user.write(user.home / "calls", "")
        assert len(upgrade(None).steps) == restarts
        assert sum("restart" in call for call in user.calls()) == restarts


def test_cron_is_not_said_to_run_or_restart_the_daemon(user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schedule, "__version__", "0.0.1")
        schedule.install("cron", daemon=True)
    outcome = upgrade(None)
    assert (outcome.steps, outcome.warnings[-1][:21]) == ([], "cron restarts nothing")
    assert "daemon: inactive, cron starts it only at boot" in user.recall("schedule", code=1).out
    os.mkdir(queue.folder())
    with lock.held(queue.daemon_lock()):
        assert "daemon: active" in user.recall("schedule").out
