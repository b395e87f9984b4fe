"""Comparing the two searches, and switching between them."""

import json
import sys
from datetime import date, timedelta

import pytest

from recall_eval import comparison
from recall_eval.golden import GoldenQuery
from recall_eval.runner import RankedQuery
from support import ROOT


def golden(box, word, count=30, *, unanswerable=0):
    """Paraphrase queries for docs/cars.md, from over a month."""
    lines = [
        {
            "q": f"{'nothing' if n < unanswerable else word} q{n}",
            "expect": ["docs/cars.md"],
            "note": "paraphrase",
            "added": str(date(2024, 1, 1) + timedelta(days=n)),
        }
        for n in range(count)
    ]
    box.write("docs/recall-eval.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def test_compare_scores_both_searches_and_switches_nothing(hosted):
    golden(hosted.box, "vehicle", 2, unanswerable=1)
    [report] = hosted.box.recall("eval", "report", "--compare", "--json").records
    assert report["compare"] == {
        "lexical": {"recall": 0, "mrr": 0},
        "hybrid": {"recall": 0.5, "mrr": 0.5},
        "won": ["vehicle q1"],
        "lost": [],
        "gain": True,
        "reached": False,
    }
    assert "hybrid   recall@5 0.50" in hosted.box.recall("eval", "report", "--compare").out
    assert hosted.found("vehicle") == []


def test_a_comparison_that_fell_back_is_an_error_and_no_score(hosted, endpoint):
    golden(hosted.box, "vehicle", 2)
    hosted.embed()
    endpoint.replies = [None, None, (500, "")]
    result = hosted.box.recall("eval", "report", "--compare", code=6)
    assert (result.out, "cannot compare" in result.err) == ("", True)


@pytest.mark.parametrize(("unanswerable", "words"), [(3, "reached"), (4, "did not reach")])
def test_a_gain_that_is_called_for_switches_search_over(hosted, unanswerable, words):
    golden(hosted.box, "vehicle", unanswerable=unanswerable)
    assert f"recall@5 {words} 0.90" in hosted.box.recall("embed", "enable").out
    assert hosted.found("vehicle") == ["docs/cars.md"]


def test_without_the_verdict_nothing_is_embedded_unless_forced(hosted, endpoint):
    assert "does not exist" in hosted.box.recall("embed", "enable", code=8).err
    golden(hosted.box, "vehicle", 29)
    refused = hosted.embed("enable", code=1)
    assert refused == {"enabled": False, "called_for": False, "compare": None}
    assert endpoint.texts == []
    forced = hosted.embed("enable", "--force")
    assert (forced["enabled"], forced["compare"]["reached"]) == (True, True)


def test_without_a_gain_search_stays_as_it_is(hosted):
    golden(hosted.box, "unheard")
    assert "no gain" in hosted.box.recall("embed", "enable", code=1).err
    assert not hosted.embed("status")["enabled"]


def test_eval_scores_the_search_in_use_and_the_report_keywords(hosted):
    golden(hosted.box, "vehicle", 2)
    hosted.enable()
    assert hosted.box.recall("eval", "--json").records[-1]["recall"] == 1
    [report] = hosted.box.recall("eval", "report", "--json").records
    assert (report["recall"], [point["recall"] for point in report["trend"]]) == (0, [0])


def test_disable_keeps_the_vectors_and_search_stops_using_them(hosted, endpoint):
    hosted.enable()
    assert [hosted.embed("disable")["changed"] for _ in range(2)] == [True, False]
    endpoint.texts.clear()
    assert (hosted.found("vehicle"), endpoint.texts) == ([], [])
    assert hosted.embed("status")["vectors"] == 5


def test_without_the_extra_search_warns_and_embed_says_how_to_install_it(hosted):
    hosted.enable()
    hide = "import sys\nsys.modules['numpy'] = sys.modules['sqlite_vec'] = None\n"
    env = {"PYTHONPATH": str(hosted.box.write("../site/sitecustomize.py", hide).parent)}
    assert "`embeddings` extra" in hosted.fallback(env=env)
    assert "`embeddings` extra" in hosted.box.recall("embed", env=env, code=64).err
    assert hosted.embed("disable", env=env)["changed"]


@pytest.mark.parametrize(
    ("lexical", "hybrid", "gain"),
    [([1, 0], [1, 5], True), ([1, 0], [0, 1], False), ([1, 1, 0], [5, 5, 5], False)],
)
def test_a_gain_answers_more_queries_and_does_not_sink_the_rest(lexical, hybrid, gain):
    entry = GoldenQuery("q", ("a.md",), "paraphrase", date(2024, 1, 1))
    runs = ([RankedQuery(entry, rank) for rank in ranks] for ranks in (lexical, hybrid))
    assert comparison.compare(*runs).gain == gain


def test_the_hybrid_benchmark_scores_both_and_fails_under_its_target(site, models):
    box = site.box
    rows = [{"q": q, "expect": ["docs/cars.md"]} for q in ("vehicle", "zzqxv")]
    box.write("sets/covid-faq/docs/cars.md", box.read("docs/cars.md"))
    box.write("sets/covid-faq/queries.jsonl", "\n".join(map(json.dumps, rows)))
    args = ["--data", box.repo / "sets", "--set", "covid-faq", "--model", models / "onnx"]
    result = box.run(
        sys.executable, "-m", "eval.bench.ranking", "--hybrid", *args, cwd=ROOT, code=1
    )
    assert [line.split()[1] for line in result.out.splitlines()[1:]] == ["0.000", "0.500"]
    assert result.err == "ranking: covid-faq: hybrid recall 0.500 is under the floor of 0.860\n"
