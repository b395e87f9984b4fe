"""After a kill or a full disk at any point, files are whole and the next run finishes the job."""

import random
import re
from collections import Counter

import pytest

from faults import jobs, tracer

SAMPLE, RELAPSES, RACES, RIVALS = 2, 15, 3, 4
# The clock decides whether a claim just written is cached, and what folders git's objects share.
BY_CHANCE = r"\.db|\.claude(/recall|$)|\.state$|objects/"


@pytest.fixture(params=jobs.JOBS, ids=lambda job: job.__name__.rstrip("_"))
def prepare(request):
    return request.param


def test_the_next_run_finishes_the_job(forker, box, prepare, thorough, record_property):
    sweep = jobs.sweep(forker, box, prepare)
    faults = sweep.faults if thorough else random.Random(0).sample(sweep.faults, SAMPLE)
    results = [(fault, sweep.trial(fault)) for fault in faults]
    struck = Counter(fault[0] for fault, broken in results if broken is not None)
    kills = struck[tracer.KILL] + struck[tracer.TEAR]
    counts = {"scenes": 1, "points": len(sweep.undisturbed.points), "kills": kills}
    for row in (sweep.job.args[0], "all"):
        record_property(f"faults, {row}", counts | {"full disks": struck.total() - kills})
    require_none_broken(results)
    missed = [fault for fault, broken in results if broken is None]
    assert not [fault for fault in missed if not re.search(BY_CHANCE, fault[1][1])]


def test_a_pack_update_that_is_killed_at_its_very_end_leaves_no_trace(forker, box):
    sweep = jobs.sweep(forker, box, jobs.pack_update)
    last = next(f for f in sweep.faults if f[0] == tracer.KILL and ".state/undo/" in f[1][1])
    assert sweep.trial(last) == []


@pytest.mark.slow
def test_so_it_does_after_a_second_kill_and_when_started_four_times_at_once(
    forker, box, prepare, thorough, record_property
):
    relapses, races = (RELAPSES, RACES) if thorough else (RELAPSES // 3, RACES // 3)
    sweep, dice = jobs.sweep(forker, box, prepare), random.Random(0)
    pairs = [(fault, dice.randint(1, 12)) for fault in dice.sample(sweep.faults, relapses)]
    results = [(pair, sweep.relapse(*pair)) for pair in pairs]
    struck = sum(broken is not None for _, broken in results)
    record_property("more trials", {"second kills": struck, "races": races})
    require_none_broken([*results, *(("at once", sweep.race(RIVALS)) for _ in range(races))])
    assert struck


def require_none_broken(results):
    if failures := [f"{fault}: {problem}" for fault, broken in results for problem in broken or ()]:
        pytest.fail("\n".join(failures), pytrace=False)
