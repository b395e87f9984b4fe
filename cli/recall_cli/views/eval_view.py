"""What `eval` and `eval report` print."""

import json
from dataclasses import asdict, astuple

from recall_cli import output
from recall_eval import golden, metrics, runner, verdict
from recall_eval.comparison import GOAL, Comparison, score
from recall_eval.golden import GoldenQuery
from recall_eval.verdict import K
from recall_workflows.evaluate import EvalRun

VERSION = 1
_TREND_LINES = 10


def scores(run: EvalRun, k: int, *, as_json: bool) -> None:
    output.warn(*run.warnings)
    recall, mrr = astuple(score(run.outcomes, k))
    if as_json:
        for outcome in run.outcomes:
            result = {"hit": bool(outcome.rank), "rank": outcome.rank or None}
            output.record({"type": "query", **_fields(outcome.entry), **result})
        output.record({"type": "summary", **_head(run, k), "recall": recall, "mrr": mrr})
        return
    output.say(_title("eval", run, k))
    for outcome in run.outcomes:
        mark = ("green", f"hit  @{outcome.rank}") if outcome.rank else ("red", "miss    ")
        output.say(mark, "  ", _one_line(outcome.entry))
    output.say(f"recall@{k} {recall:.2f}")
    output.say(f"MRR {mrr:.2f}")
    _misses(run)


def report(run: EvalRun, compared: Comparison | None, *, as_json: bool) -> None:
    output.warn(*run.warnings)
    recall, mrr = astuple(score(run.outcomes))
    judged = verdict.judge(run.outcomes)
    if as_json:
        more = {"compare": comparison_fields(compared)} if compared else {}
        output.record({**_report_fields(run, recall, mrr, judged), **more})
        return
    output.say(_title("eval report", run, K))
    for name, mean in ((f"recall@{K}", recall), ("MRR", mrr)):
        low, high = metrics.interval(mean, len(run.outcomes))
        output.say(f"{name} {mean:.2f} (95% interval {low:.2f} to {high:.2f})")
    _misses(run)
    _trend(run)
    _fixes(run, judged)
    output.say()
    say_verdict(judged)
    if compared:
        say_comparison(compared)


def say_verdict(judged: verdict.Verdict) -> None:
    answer = "called for" if judged.embeddings else "not called for"
    output.say(("bold", f"verdict: embeddings are {answer}"))
    for condition in judged.conditions:
        state = ("green", "met    ") if condition.met else ("yellow", "not met")
        output.say("  ", state, "  ", condition.text)


def say_comparison(compared: Comparison) -> None:
    output.say()
    answer = "shows a gain" if compared.gain else "shows no gain"
    output.say(("bold", f"comparison: hybrid search {answer}"))
    for name, each in (("lexical", compared.lexical), ("hybrid", compared.hybrid)):
        output.say(f"  {name:8} recall@{K} {each.recall:.2f}  MRR {each.mrr:.2f}")
    for mark, entries in ((("green", "won "), compared.won), (("red", "lost"), compared.lost)):
        for entry in entries:
            output.say("  ", mark, "  ", _one_line(entry))
    reached = "reached" if compared.reached else "did not reach"
    output.say(f"  hybrid recall@{K} {reached} {GOAL:.2f}")


def comparison_fields(compared: Comparison) -> dict[str, object]:
    return {
        "lexical": asdict(compared.lexical),
        "hybrid": asdict(compared.hybrid),
        "won": [entry.q for entry in compared.won],
        "lost": [entry.q for entry in compared.lost],
        "gain": compared.gain,
        "reached": compared.reached,
    }


def _report_fields(
    run: EvalRun, recall: float, mrr: float, judged: verdict.Verdict
) -> dict[str, object]:
    misses = runner.misses_by_note(run.outcomes)
    return {
        **_head(run, K),
        "recall": recall,
        "recall_interval": metrics.interval(recall, len(run.outcomes)),
        "mrr": mrr,
        "mrr_interval": metrics.interval(mrr, len(run.outcomes)),
        "misses": {note: [entry.q for entry in entries] for note, entries in misses.items()},
        "trend": [asdict(point) for point in run.earlier],
        "fix_first": [_fields(entry) for entry in judged.fix_first],
        "synonyms": [{"q": entry.q, "words": pair} for entry, pair in run.synonyms],
        "embeddings": judged.embeddings,
        "conditions": [asdict(condition) for condition in judged.conditions],
    }


def _misses(run: EvalRun) -> None:
    for note, entries in runner.misses_by_note(run.outcomes).items():
        output.say(f"misses [{note}]:")
        for entry in entries:
            output.say("  ", _one_line(entry))


def _trend(run: EvalRun) -> None:
    output.say()
    output.say(("bold", "trend:"), "" if run.earlier else " no earlier runs")
    for point in run.earlier[-_TREND_LINES:]:
        output.say(
            f"  {point.time}  n={point.n}  recall@{K} {point.recall:.2f}  MRR {point.mrr:.2f}"
        )


def _fixes(run: EvalRun, judged: verdict.Verdict) -> None:
    if not judged.fix_first:
        return
    output.say()
    output.say(("bold", "fix first:"))
    for note, fix in verdict.FIXES.items():
        if entries := [entry for entry in judged.fix_first if entry.note == note]:
            output.say(f"  {note}: {fix}")
            for entry in entries:
                output.say(f"    line {entry.line}: {_one_line(entry)}")
    if pairs := list(dict.fromkeys(pair for _, pair in run.synonyms)):
        output.say("  proposed for .recall/config.toml; keep the pairs that mean the same:")
        output.say(f"    synonyms = {json.dumps(pairs, ensure_ascii=False)}")


def _title(verb: str, run: EvalRun, k: int) -> str:
    index = run.index_time or "never"
    return f"recall {verb} version {VERSION} k={k} n={len(run.outcomes)} index={index}"


def _head(run: EvalRun, k: int) -> dict[str, object]:
    return {"version": VERSION, "k": k, "n": len(run.outcomes), "index": run.index_time}


def _fields(entry: GoldenQuery) -> dict[str, object]:
    return {"line": entry.line, **golden.fields_of(entry)}


def _one_line(entry: GoldenQuery) -> str:
    return entry.q.replace("\n", "\\n")
