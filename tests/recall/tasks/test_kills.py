"""A killed daemon loses no task and completes none twice, on both databases.

docs/tasks.md has the command for the full size.
"""

import json
import random
import sys
import time
from collections import Counter

import pytest

from helpers import homes
from helpers.homes import add, alive, result, until, work
from helpers.postgres import PASSWORD, URL, postgres
from support import FIRST_ENV, RECALL, Sandbox

TASKS, KILLS = map(int, FIRST_ENV.get("RECALL_TEST_KILLS", "12,2").split(","))
QUEUE_MANY = """
import sys
from recall.tasks.task import Task
from recall.tasks import queue
with queue.opened() as opened:
    for number in range(int(sys.argv[1])):
        script = "echo $RECALL_TASK >> ~/starts; sleep 0.03; echo $RECALL_TASK | tee -a ~/ends\\n"
        opened.put(Task(f"{number:012x}", "ollama", (), script, "m", repeat=number % 2 == 1))
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def prefix(request, home):
    """What to start a command with, so that it reaches the home's database."""
    if request.param == "sqlite":
        yield []
        return
    homes.configure(home, more=f'tasks.database = "{URL}"\n')
    with postgres() as enter:
        yield enter
    assert list(home.home.rglob("*.sqlite")) == []


@pytest.mark.slow
def test_of_many_tasks_none_is_lost_and_none_completes_twice(home, prefix, start_daemon):
    home.run(*prefix, sys.executable, "-c", QUEUE_MANY, str(TASKS))
    log, chance = home.write(home.home / "starts", ""), random.Random(0)
    for kill in range(1, KILLS + 1):
        process = start_daemon(home, "--json", prefix=prefix)
        until(lambda kill=kill: log.read_text().count("\n") >= kill * TASKS // (KILLS + 1))
        time.sleep(chance.uniform(0, 0.06))
        process.kill()
        assert process.wait() == -9
    assert start_daemon(home, "--once", "--json", prefix=prefix).wait() == 0

    records = home.run(*prefix, RECALL, "task", "list", "--all", "--json").records
    starts = Counter(log.read_text().split())
    assert sorted(task["id"] for task in records) == [f"{n:012x}" for n in range(TASKS)]
    for task in records:
        if task["state"] == "done":
            assert task["output"] == task["id"] + "\n"
            assert 1 <= starts[task["id"]] <= 1 + task["interruptions"]
        else:
            assert (task["state"], task["repeat"]) == ("interrupted", False)
        assert task["repeat"] or starts[task["id"]] <= 1
    # The daemon names a task as it ends. It may say so again, but never with another result.
    told = {task["id"]: task for task in records}
    for line in map(json.loads, (home.root / "daemon.log").read_text().splitlines()):
        assert line.items() <= told[line["id"]].items()
    assert sum(task["interruptions"] for task in records) <= KILLS
    ends = Counter((home.home / "ends").read_text().split())
    assert all(ends[task["id"]] == 1 for task in records if not task["interruptions"])
    fates = [(t["state"], t["repeat"], t["interruptions"], ends[t["id"]]) for t in records]
    print("state, --repeat, interruptions, times its program ended:", Counter(fates))


@pytest.mark.parametrize("repeat", [False, True])
@pytest.mark.slow
def test_an_interrupted_run_ends_with_its_daemon_and_repeats_only_if_allowed(
    home, start_daemon, repeat
):
    pid = home.home / "pid"
    task = add(
        "[ -e ~/pid ] && echo again && exit; sleep 600 & echo $! > ~/pid; wait", repeat=repeat
    )
    process = start_daemon(home)
    until(lambda: pid.exists() and pid.read_text())
    process.kill()
    process.wait()
    until(lambda: not alive(pid.read_text()))
    assert "its daemon has stopped" in result(task).note
    work()
    ended = result(task)
    expected = ("done", "again\n") if repeat else ("interrupted", "")
    assert (ended.state, ended.output, ended.interruptions) == (*expected, 1)


@pytest.mark.slow
def test_homes_that_share_a_server_keep_their_own_tasks(home):
    (home.root / "other").mkdir()
    other = Sandbox(home.root / "other")
    for box in (home, other):
        homes.configure(box, more=f'tasks.database = "{URL}"\n')
    with postgres() as enter:
        task = home.run(*enter, RECALL, "task", "add", "cycle", "--json").records[0]["id"]
        assert other.run(*enter, RECALL, "daemon", "--once").out == ""
        assert "cancelled" in home.run(*enter, RECALL, "task", "cancel", task).out
        homes.configure(home, more=f'tasks.database = "{URL.replace(":5432", ":5433")}"\n')
        error = home.run(*enter, RECALL, "task", "list", code=6).err
    assert "check `tasks.database`" in error
    assert PASSWORD not in error
