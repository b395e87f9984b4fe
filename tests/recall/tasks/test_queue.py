"""One machine: queueing, the policy, results, limits and cancelling."""

import base64
import os
import pickle
import sqlite3
import sys
from contextlib import closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers import homes
from helpers import notes as memory
from helpers.homes import add, alive, result, until, work
from helpers.notes import TOKEN
from recall.errors import RecallError, Refused
from recall.tasks import capabilities, queue
from recall.tasks import task as tasks
from recall.tasks.task import Task
from recall_adapters.headless import process
from recall_workflows.tasks import kept, manage, notes
from support import RECALL, snapshot


def database(box):
    return box.home / ".local/share/recall/tasks/queue.sqlite"


def test_upkeep_is_queued_run_and_shown_with_no_settings(home):
    (home.home / ".recall/config.toml").unlink()
    memory.claude(home, "tabs", "Always use tabs.")
    added = home.recall("task", "add", "harvest").out
    assert "queued" in added
    assert "no daemon runs here" in added
    assert "done" in home.recall("daemon", "--once").out
    shown = home.recall("task", "show", added[:4]).out
    assert "exit status 0" in shown
    assert "captured" in shown
    assert database(home).stat().st_mode & 0o777 == 0o600
    assert snapshot(home.repo) == {}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "claude"}, "does not allow `claude`"),
        ({"kind": "clade"}, "unknown capability `clade` .did you mean `claude`"),
        ({"grants": ("shell:any",)}, "unknown capability `shell:any`"),
        ({"grants": ("write",)}, "does not allow `write`"),
        ({"grants": ("shell",)}, "cannot do the rest without `write`, `web`"),
        ({"grants": ("read",), "folder": ".."}, "lets no agent run in"),
        ({"grants": ("read",), "folder": "way-out"}, "lets no agent run in"),
        ({"grants": ("read",), "folder": "missing"}, "is not a folder"),
        ({"folder": "."}, "add `--allow read`"),
        ({"prompt": " \n"}, "needs a prompt on stdin"),
        ({"prompt": f"Use {TOKEN}"}, "looks like a GitHub token"),
        ({"prompt": "caf\udce9"}, "must be UTF-8"),
        ({"prompt": "x " * 200_000}, "the prompt is over"),
        ({"model": "--yolo"}, "not a model's name"),
        ({"kind": "ollama"}, "needs a model"),
        ({"kind": "cycle", "grants": ("web",)}, "cannot use `web`"),
        ({"on": "nowhere"}, "no machine `nowhere`"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_task_outside_the_policy_or_without_sense_is_never_queued(home, fields, cause):
    homes.configure(home, ["gemini", "read", "shell"])
    (home.repo / "way-out").symlink_to(home.home)
    with pytest.raises(RecallError, match=cause):
        manage.add(Task(kind="gemini", prompt="Hello")._replace(**fields))
    assert not database(home).exists()


def test_a_misspelt_policy_names_its_line_and_a_project_has_no_say(home):
    homes.configure(home, ["cycle", "shel"])
    assert (
        "config.toml:1: unknown capability `shel`"
        in home.recall("task", "add", "cycle", code=65).err
    )
    homes.configure(home, [])
    home.write(".recall/config.toml", 'tasks.allow = ["cycle"]\n')
    assert "does not allow `cycle`" in home.recall("task", "add", "cycle", code=65).err
    assert "on stdin" in home.recall("task", "add", "claude", "Hello", code=64).err


def test_no_task_writes_where_the_policy_lies(home):
    home.write(
        home.home / ".recall/config.toml",
        f"[tasks]\nallow = {list(capabilities.KNOWN)}\nfolders = ['~']",
    )
    with pytest.raises(Refused, match="could change the policy"):
        manage.add(Task(kind="claude", prompt="Hello", grants=("write",), folder="~"))


def test_the_policy_is_checked_again_when_a_task_runs(home):
    task = add('touch "$HOME/ran"')
    homes.configure(home, ["cycle"])
    work()
    assert result(task).state == "refused"
    assert not (home.home / "ran").exists()


def test_every_way_to_end_keeps_its_output_and_status(home, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "an-ordinary-looking-value")
    home.write(home.home / "token", TOKEN)
    done = add(r"printf 'caf\303\251 \377\000 %s' $RECALL_TASK")
    failed = add("echo half; echo why >&2; exit 7")
    late = add('echo so far; (trap "" TERM; exec sleep 600) & echo $! > ~/pid; wait', seconds=1)
    pid = home.write(home.home / "pid", "")
    # The clock stands still until that task has got so far, however slow this machine is.
    ticks = count()
    clock = SimpleNamespace(monotonic=lambda: next(ticks) if pid.read_text() else 0)
    monkeypatch.setattr(process, "time", clock)
    leaky = add("cat ~/token; echo; echo $SOME_API_KEY >&2; printf $SOME_API_KEY | base64")
    wordy = add("seq 200000")
    missing = manage.add(Task(kind="codex", prompt="Hello")).task.id
    cancelled = add("touch ~/ran")
    assert manage.cancel(cancelled).result.state == "cancelled"
    work()
    assert result(done)[:4] == ("done", "", 0, f"café \ufffd\ufffd {done}")
    assert result(failed)[:5] == ("failed", "ollama exited with 7", 7, "half\n", "why\n")
    assert (result(late).state, result(late).output) == ("timed-out", "so far\n")
    until(lambda: not alive(pid.read_text()))
    assert result(leaky)[3:5] == ("[redacted]\n[redacted]\n", "[redacted]\n")
    assert TOKEN.encode() not in database(home).read_bytes()
    assert result(wordy).output.startswith("1\n2\n")
    assert result(wordy).output.endswith("\n200000\n")
    assert len(result(wordy).output) < kept.MAX_CHARACTERS + 20
    assert "codex cannot be started" in result(missing).note
    assert (result(cancelled).state, (home.home / "ran").exists()) == ("cancelled", False)
    assert manage.cancel(done).result.state == "done"
    assert [entry.task.id for entry in manage.listed(2)] == [missing, cancelled]


def test_notes_reach_the_inbox_once_and_only_if_granted(home):
    script = "echo Done.; echo 'REMEMBER: Always build with %s.'"
    add(script % "make")
    task = add(script % "ninja", grants=("remember",))
    work()
    notes.filed(*manage.show(task)[:2])
    (capture,) = (home.home / ".recall/inbox").glob("ollama@*/*.md")
    assert capture.read_text().endswith("---\n- Always build with ninja.\n")
    home.recall("normalize")
    assert list(memory.waiting(home)) == ["Always build with ninja."]


def test_a_task_can_neither_queue_another_nor_write_a_claim(home, monkeypatch):
    monkeypatch.setenv(tasks.VARIABLE, "0123456789ab")
    with pytest.raises(Refused, match="queues no other task"):
        add("true")
    env = {tasks.VARIABLE: "0123456789ab"}
    assert "REMEMBER:" in home.recall("remember", "Always use tabs", env=env, code=65).err


@pytest.mark.slow
def test_a_daemon_has_no_socket_nor_passphrase_and_ends_a_cancelled_task(home, start_daemon):
    task = add("env; cat /proc/$PPID/environ; echo $$ > ~/pid; sleep 600")
    daemon = start_daemon(home, env={"RECALL_PASSPHRASE": "open sesame"})
    until((home.home / "pid").exists)
    assert result(task).state == "running"
    links = [os.path.realpath(path) for path in Path(f"/proc/{daemon.pid}/fd").iterdir()]
    tables = [Path(f"/proc/net/{name}") for name in ("tcp", "tcp6", "udp", "udp6")]
    ports = [row.split()[9] for t in tables if t.exists() for row in t.read_text().splitlines()]
    assert [link for link in links for port in ports if f"socket:[{port}]" in link] == []
    assert "running already" in home.recall("daemon", code=7).err
    assert manage.cancel(task).cancelling
    until(lambda: result(task).state == "cancelled")
    assert not alive((home.home / "pid").read_text())
    assert result(task).output.count("TMPDIR=") == 2
    assert "RECALL_PASSPHRASE" not in result(task).output
    assert [name for name, data in snapshot(home.root).items() if b"open sesame" in data] == []


@pytest.mark.slow
def test_a_stored_secret_is_kept_out_of_prompts_and_a_locked_store_is_said(home, monkeypatch):
    env = {"RECALL_PASSPHRASE": "open sesame"}
    home.recall("secret", "set", "PIN", stdin="an-ordinary-looking-value", env=env)
    monkeypatch.setenv(*env.popitem())
    with pytest.raises(Refused, match="line 1 of the prompt holds the secret PIN"):
        add("echo an-ordinary-looking-value")
    monkeypatch.delenv("RECALL_PASSPHRASE")
    added = manage.add(Task(kind="ollama", model="m", prompt="echo Hello\n"))
    work()
    assert "was skipped" in added.result.note
    assert "was skipped" in result(added.task.id).note


class Touch:
    def __reduce__(self):
        return Path.touch, (Path.home() / "unpickled",)


@pytest.mark.slow
def test_no_pickle_is_written_or_loaded_and_a_newer_task_is_refused(home):
    pickled, newer, sound = add("true"), add("true"), add("true")
    with closing(sqlite3.connect(database(home))) as db, db:
        change = "UPDATE workflow_input SET inputs = %s WHERE workflow_uuid = 'run-%s'"
        db.execute(change % ("?", pickled), [base64.b64encode(pickle.dumps(Touch())).decode()])
        db.execute(change % ("""replace(inputs, '"version":1', '"version":2')""", newer))
        db.execute(
            f"UPDATE workflow_status SET serialization = 'py_pickle'"
            f" WHERE workflow_uuid = 'run-{pickled}'"
        )
    work()
    assert [result(task).state for task in (pickled, newer, sound)] == ["refused"] * 2 + ["done"]
    assert "another release" in result(newer).note
    assert not (home.home / "unpickled").exists()
    with closing(sqlite3.connect(database(home))) as db:
        formats = db.execute("SELECT DISTINCT serialization FROM operation_outputs").fetchall()
    assert formats == [("portable_json",)]


@pytest.mark.parametrize(
    "change", [{"seconds": "9"}, {"grants": "read"}, {"id": "../x"}, {"new": 1}, {"origin": "a/b"}]
)
def test_a_damaged_task_is_refused(change):
    task = Task("0123456789ab", "claude", ("read",), "Hello")
    assert tasks.read_task(tasks.stored(task)) == task
    with pytest.raises(Refused):
        tasks.read_task(tasks.stored(task) | change)


def test_a_queue_that_cannot_be_used_says_why(home):
    database(home).mkdir(parents=True)
    with pytest.raises(RecallError, match="unable to open database file; check its rights"):
        manage.listed(1)
    database(home).rmdir()
    home.write(database(home), "not a database, " * 100)
    with pytest.raises(RecallError, match=r"queue\.sqlite: file is not a database; move it"):
        manage.listed(1)
    homes.configure(home, more='tasks.database = "mysql://me@db/recall"\n')
    with pytest.raises(RecallError, match=r"config\.toml:3: give `postgresql://"):
        queue.database()


def test_codex_is_not_started_where_its_servers_cannot_be_listed(home):
    homes.install(home, "codex", "touch ~/ran")
    home.write(home.home / ".codex/config.toml", '[mcp_servers]\nmine = {\ncommand = "x"')
    task = manage.add(Task(kind="codex", prompt="Hello")).task.id
    work()
    assert ".codex/config.toml:" in result(task).note
    assert not (home.home / "ran").exists()


def test_a_grant_brings_all_that_the_client_cannot_withhold():
    assert capabilities.needed("codex", ["write"]) == ("codex", "read", "write", "shell")
    assert capabilities.needed("claude", ["shell"]) == ("claude", "read", "write", "shell", "web")


def test_without_the_extra_the_verbs_say_how_to_get_it(box):
    script = f"import sys; sys.modules['dbos'] = None; exec(open({RECALL!r}).read())"
    for args in (["task", "list"], ["daemon"]):
        assert '".[tasks]"' in box.run(sys.executable, "-c", script, *args, code=64).err
    box.run(sys.executable, "-c", script, "--help")
