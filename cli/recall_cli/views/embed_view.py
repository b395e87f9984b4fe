"""What `embed` and its verbs print."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recall import paths
from recall_cli import output
from recall_cli.views import eval_view

if TYPE_CHECKING:
    from recall.embeddings.build import Built
    from recall.embeddings.identity import Identity
    from recall_workflows.embed import EmbeddingStatus, SwitchDecision


def built(result: Built, *, enabled: bool, as_json: bool) -> None:
    output.warn(*result.warnings)
    if as_json:
        counts = {name: getattr(result, name) for name in ("files", "vectors", "added", "removed")}
        output.record({"enabled": enabled, **_model(result.identity), **counts})
        return
    vectors = f"{result.vectors} vectors (+{result.added} -{result.removed})"
    output.say(f"embedded {result.files} files, {vectors}, with {result.identity}")
    if not enabled:
        output.warn("search does not use them until you run `recall embed enable`")


def decision(result: SwitchDecision, *, enabled: bool, as_json: bool) -> None:
    output.warn(*result.warnings)
    if result.refusal:
        output.warn(f"{result.refusal}; to switch over anyway, add --force")
    judged, compared = result.verdict, result.comparison
    if as_json:
        called_for = judged.embeddings if judged else None
        fields = eval_view.comparison_fields(compared) if compared else None
        output.record({"enabled": enabled, "called_for": called_for, "compare": fields})
        return
    if judged:
        eval_view.say_verdict(judged)
    if compared:
        eval_view.say_comparison(compared)
    state = "on" if enabled else "off"
    output.say(("bold", f"embeddings {'stay' if result.refusal else 'are'} {state}"))


def status(result: EmbeddingStatus, *, as_json: bool) -> None:
    found = result.condition
    if as_json:
        output.record(
            {
                "enabled": result.enabled,
                "path": result.path,
                **_model(found.identity if found else None),
                "vectors": found.vectors if found else 0,
                "pending": found.pending if found else None,
                "problem": (found.problem or None) if found else None,
            }
        )
        return
    output.say(f"embeddings: {'on' if result.enabled else 'off'}")
    if found and found.identity:
        output.say(f"model: {found.identity}")
        output.say(f"vectors: {found.vectors} in {paths.shown(result.path)}")
        output.say(f"files waiting to be embedded: {found.pending}")
    else:
        output.say("vectors: none")
    if found and found.problem:
        output.say(("yellow", "problem: "), found.problem)


def _model(identity: Identity | None) -> dict[str, object]:
    return {name: getattr(identity, name, None) for name in ("provider", "model", "width")}
