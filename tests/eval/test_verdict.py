from datetime import date, timedelta

import pytest

from recall_eval import metrics, verdict
from recall_eval.golden import GoldenQuery
from recall_eval.runner import RankedQuery

START = date(2026, 1, 1)


def outcomes(n=30, days=28, **misses):
    notes = [note.replace("_", "-") for note, count in misses.items() for _ in range(count)]
    ranked = [(note, 0) for note in notes] + [("hit", 5)] * (n - len(notes))
    return [
        RankedQuery(GoldenQuery(f"q{i}", ("a.md",), note, START + timedelta(days * (i == 1))), rank)
        for i, (note, rank) in enumerate(ranked)
    ]


def unmet(given):
    judged = verdict.judge(given)
    names = [condition.name for condition in judged.conditions if not condition.met]
    assert judged.embeddings == (not names)
    return names


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"n": 30, "paraphrase": 7}, []),
        ({"n": 29, "paraphrase": 7}, ["queries"]),
        ({"days": 27, "paraphrase": 7}, ["days"]),
        ({"paraphrase": 6}, ["recall"]),
        ({"n": 1000, "paraphrase": 200}, ["recall"]),
        ({"n": 1000, "paraphrase": 201}, []),
        ({"paraphrase": 4, "hit": 4}, []),
        ({"paraphrase": 4, "hit": 5}, ["paraphrase"]),
        ({"paraphrase": 6, "synonym": 1}, ["recall"]),
        ({"paraphrase": 6, "tokenization": 1}, ["recall"]),
        ({"paraphrase": 6, "missing_source": 1}, ["recall"]),
        ({"paraphrase": 7, "synonym": 7}, []),
        ({"paraphrase": 7, "synonym": 8}, ["paraphrase"]),
        ({}, ["recall", "paraphrase"]),
    ],
    ids=str,
)
def test_each_boundary_of_the_verdict(given, expected):
    assert unmet(outcomes(**given)) == expected


def test_rank_six_is_a_miss():
    assert unmet([RankedQuery(o.entry, o.rank or 6) for o in outcomes(paraphrase=7)]) == []


def test_a_redaction_date_does_not_lengthen_the_span():
    late = GoldenQuery("late", ("a.md",), "hit", START + timedelta(90), redacted=True)
    assert unmet([*outcomes(days=1, paraphrase=8), RankedQuery(late, 1)]) == ["days"]


def test_only_open_fixable_misses_are_work_to_do():
    mended = RankedQuery(GoldenQuery("mended", ("a.md",), "synonym", START), 1)
    judged = verdict.judge([*outcomes(paraphrase=1, synonym=1, missing_source=1, hit=1), mended])
    assert [entry.q for entry in judged.fix_first] == ["q1", "q2"]


def test_metrics():
    assert metrics.recall_at(5, [1, 5, 6, 0]) == 0.5
    assert metrics.mrr_at(5, [1, 5, 6, 0]) == pytest.approx(0.3)
    assert metrics.interval(0.8, 30) == pytest.approx((0.627, 0.905), abs=0.001)
    assert metrics.interval(1, 10) == pytest.approx((0.722, 1), abs=0.001)
