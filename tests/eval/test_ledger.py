import os
from concurrent.futures import ThreadPoolExecutor

from recall import ledger

OWNER = ledger.HistoryOwner("/account", "/repo")


def test_first_writers_at_once_migrate_once_and_lose_nothing():
    def record(n):
        ledger.record_eval(OWNER, "golden", "2026-01-05T10:00:00Z", {"key": n})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(record, range(8)))
    assert sorted(ranks["key"] for _, ranks in ledger.eval_runs(OWNER, "golden")) == [*range(8)]
    assert os.stat(ledger.path()).st_mode & 0o777 == 0o600


def test_a_repeated_run_is_kept_once_a_day():
    times = ["2026-01-05T10:00:00Z", "2026-01-05T11:00:00Z", "2026-01-06T10:00:00Z"]
    for time in times:
        ledger.record_eval(OWNER, "golden", time, {"key": 1})
    assert [time for time, _ in ledger.eval_runs(OWNER, "golden")] == times[::2]
    assert ledger.eval_runs(OWNER, "another file") == []
