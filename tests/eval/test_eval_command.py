import json
import re
from datetime import date

import pytest

from support import RECALL, snapshot

FILE = "docs/recall-eval.jsonl"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def box(box):
    box.write(
        "docs/queue.md",
        "# Jobs\n\n## Retry policy\n\nretry retry retry the task queue\n\n"
        "## Backoff\n\nretry retry later\n",
    )
    box.write("docs/c#.md", "# Sharp\n\n## Use #region\n\nWe fold code, and may retry" + " x" * 90)
    box.write("docs/login.md", "# Access\n\nThe operator keeps each passphrase rotation short.\n")
    return box


def golden(box, *entries, name=FILE):
    rows = [
        {
            "q": q,
            "expect": [expect],
            "added": "2026-01-05",
            **dict(zip(["note"], note, strict=False)),
        }
        for q, expect, *note in entries
    ]
    return box.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def report(box, **options):
    (record,) = box.recall("eval", "report", "--json", **options).records
    return record


def ledger(box):
    (path,) = box.home.rglob("ledger.db")
    return path


def test_the_report_has_the_documented_lines_and_writes_nothing_in_the_repo(box):
    golden(
        box,
        ("backoff", "docs/queue.md"),
        ("retry", "docs/c#.md"),
        ("zebra", "docs/queue.md", "paraphrase"),
        ("jobs", "docs/queue.md", "missing-source"),
    )
    before = snapshot(box.repo)
    title, *lines = box.recall("eval").out.splitlines()
    assert re.fullmatch(r"recall eval version 1 k=5 n=4 index=\d{4}-\d\d-\d\dT\S+", title)
    assert lines == [
        "hit  @1  backoff",
        "hit  @2  retry",
        "miss      zebra",
        "miss      jobs",
        "recall@5 0.50",
        "MRR 0.38",
        "misses [missing-source]:",
        "  jobs",
        "misses [paraphrase]:",
        "  zebra",
    ]
    *queries, summary = box.recall("eval", "--k", "1", "--json").records
    assert [query["rank"] for query in queries] == [1, None, None, None]
    assert (summary["k"], summary["recall"], summary["mrr"]) == (1, 0.25, 0.25)
    assert snapshot(box.repo) == before


def test_a_file_is_ranked_among_files_and_a_heading_among_sections(box):
    golden(
        box,
        ("retry", "docs/c#.md"),
        ("retry ", "docs/c#.md#use  #REGION"),
        ("retry  ", "docs/queue.md#No such heading"),
        name="other.jsonl",
    )
    found = box.recall("eval", "../other.jsonl", "--json", cwd=box.repo / "docs").records
    assert [record["rank"] for record in found[:-1]] == [2, 3, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        ("\n", "has no entries"),
        ("\n{oops\n", "recall: eval: line 2: not valid JSON"),
        ('{"q": "a", "expect": ["docs/queu.md"], "added": "2026-01-05"}', "line 1: docs/queu.md"),
    ],
)
def test_a_bad_file_exits_8_with_no_metrics(box, content, message):
    if content:
        box.write(FILE, content)
    result = box.recall("eval", code=8)
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert message in result.err


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["--k", "0"], 64),
        (["docs"], 8),
        (["add", "new"], 64),
        (["add", " ", "--expect", "docs/queue.md"], 64),
        (["add", "new", "--expect", "docs/queue.md", "--note", "other"], 64),
        (["add", "retry", "--expect", "docs/queue.md"], 8),
        (["add", "new", "--expect", "docs/none.md"], 8),
        (["add", f"why is {TOKEN} refused", "--expect", "docs/queue.md"], 65),
        (["redact"], 64),
        (["redact", "retry", "--line", "1"], 64),
        (["redact", "absent"], 8),
        (["redact", "retry", "--as", "retry"], 8),
        (["redact", "retry", "--as", TOKEN], 65),
    ],
    ids=str,
)
def test_bad_input_gets_one_line_and_changes_nothing(box, args, code):
    golden(box, ("retry", "docs/queue.md"))
    before = snapshot(box.repo)
    result = box.recall("eval", *args, code=code)
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert TOKEN not in result.err
    assert snapshot(box.repo) == before


def test_outside_a_repo_exits_3(box):
    box.recall("eval", cwd=box.home, code=3)


def test_add_stores_the_query_verbatim_and_writes_only_the_golden_file(box):
    before, query = snapshot(box.repo), ' 重试 "retry"  AND\\ '
    result = box.recall("eval-add", query, "--expect", "docs/queue.md", "--expect", "docs/c#.md")
    assert result.out == f"recorded: {box.repo / FILE}\n"
    assert json.loads(box.read(FILE)) == {
        "q": query,
        "expect": ["docs/queue.md", "docs/c#.md"],
        "note": "hit",
        "added": date.today().isoformat(),
    }
    assert snapshot(box.repo).keys() - before.keys() == {FILE}


def test_concurrent_adds_lose_nothing_and_keep_the_old_bytes(box):
    old = '\ufeff{ "added":"2026-01-05", "q":"old", "expect":["docs/queue.md"], "x":1 }\r\n\r\n '
    box.write(FILE, old)
    box.recall("index")
    queries = [f"query {n}" for n in range(7)]
    calls = [["eval", "add", q, "--expect", "docs/queue.md"] for q in [*queries, queries[0]]]
    assert sorted(result.code for result in box.together(calls)) == [0] * 7 + [8]
    assert box.read(FILE).startswith(old)
    found = box.recall("eval", "--json").records[:-1]
    assert sorted(record["q"] for record in found) == ["old", *queries]


def test_a_linked_golden_file_is_neither_read_nor_written_outside_the_repo(box):
    outside = golden(box, ("private words", "docs/queue.md"), name=box.home / "outside.jsonl")
    before = outside.read_bytes()
    (box.repo / FILE).symlink_to(outside)
    for args in ([], ["add", "new", "--expect", "docs/queue.md"], ["redact", "--line", "1"]):
        assert "leads out of the repo" in box.recall("eval", *args, code=8).err
    assert outside.read_bytes() == before


def test_the_trend_shows_earlier_runs_of_this_repo_and_account_only(box):
    golden(box, ("retry", "docs/queue.md"), ("zebra", "docs/login.md", "paraphrase"))
    assert report(box)["trend"] == []
    box.recall("eval")
    box.write("docs/login.md", "# Access\n\nzebra\n")
    assert [point["recall"] for point in report(box)["trend"]] == [0.5]
    assert "n=2  recall@5 1.00  MRR 1.00" in box.recall("eval", "report").out
    assert report(box, env={"CLAUDE_CONFIG_DIR": str(box.home / "work")})["trend"] == []
    box.commit()
    box.git("clone", "-q", ".", "../clone")
    assert report(box, cwd=box.root / "clone")["trend"] == []


def test_a_redacted_query_leaves_the_file_the_trend_and_the_ledger(box):
    from recall_eval.trend import key

    secret = "acmecorp outage"
    golden(box, (secret, "docs/login.md", "paraphrase"), ("retry", "docs/queue.md"))
    kept = box.read(FILE).split("\n")[1]
    box.recall("eval")
    assert key(secret).encode() in ledger(box).read_bytes()
    box.recall("eval", "redact", secret, "--as", "CUSTOMER outage")
    first, second = box.read(FILE).splitlines()
    assert first == kept
    assert json.loads(second) == {
        "q": "CUSTOMER outage",
        "expect": ["docs/login.md"],
        "note": "paraphrase",
        "added": date.today().isoformat(),
        "redacted": True,
    }
    box.recall("eval")
    found = report(box)
    assert (found["n"], [(p["n"], p["recall"]) for p in found["trend"]]) == (2, [(1, 1)])
    for data in snapshot(box.root).values():
        assert b"acmecorp" not in data
        assert key(secret).encode() not in data


def test_redact_takes_every_copy_and_works_in_a_broken_file(box):
    entry = (f"deploy {TOKEN}", "docs/queue.md")
    golden(box, entry)
    assert "recall eval redact --line 1" in box.recall("eval").err
    box.write(FILE, golden(box, entry, entry).read_text() + "{broken\n")
    assert box.recall("eval", "redact", "--line", "2", "--json").records[0]["lines"] == [1, 2]
    assert box.read(FILE) == "{broken\n"
    box.recall("eval", "redact", "--line", "1")
    assert box.read(FILE) == ""


def test_the_verdict_calls_for_embeddings_when_every_condition_holds(box):
    hits = [(f"retry {n}", "docs/queue.md") for n in range(23)]
    golden(box, *hits, *((f"zebra{n}", "docs/queue.md", "paraphrase") for n in range(7)))
    early = box.recall("eval", "report").out
    assert "embeddings are not called for" in early
    assert "not met  added over at least 4 weeks: 0 of 28 days" in early
    assert "recall@5 0.77 (95% interval 0.59 to 0.88)" in early
    box.write(FILE, box.read(FILE).replace("2026-01-05", "2026-02-02", 1))
    assert report(box)["embeddings"] is True


def test_the_proposed_synonyms_mend_the_miss(box):
    for n in range(6):
        box.write(f"docs/logs-{n}.md", "# Log rotation\n\nRotation of logs.\n")
    golden(
        box, ("login rotation", "docs/queue.md"), ("secret rotation", "docs/login.md", "synonym")
    )
    assert report(box)["synonyms"] == [{"q": "secret rotation", "words": ["secret", "passphrase"]}]
    setting = re.search(r"synonyms = .*", box.recall("eval", "report").out)[0]
    box.write(".recall/config.toml", setting + "\n")
    found = report(box)
    assert (found["fix_first"], found["misses"]) == ([], {"hit": ["login rotation"]})


def test_eval_works_where_home_is_read_only(box):
    read_only = [*box.read_only(box.home, box.repo / ".git"), RECALL, "eval"]
    box.run(*read_only, "add", "retry", "--expect", "docs/queue.md")
    result = box.run(*read_only)
    assert "recall@5 1.00" in result.out
    assert "not kept in the history" in result.err
    box.recall("eval")
    assert len(box.run(*read_only, "report", "--json").records[0]["trend"]) == 1
    box.run(*read_only, "redact", "retry")
    assert box.read(FILE) == ""


def test_a_damaged_ledger_is_named_and_left_alone(box):
    golden(box, ("retry", "docs/queue.md"))
    box.recall("eval")
    ledger(box).write_bytes(b"not a database" * 99)
    result = box.recall("eval", "report")
    assert "recall@5 1.00" in result.out
    assert "move it away" in result.err
    assert ledger(box).read_bytes() == b"not a database" * 99
