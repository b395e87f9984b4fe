"""What `status` says of the rules: how full each budget is, and what waits for a person."""

from functools import partial
from typing import NamedTuple

from recall import paths
from recall.errors import RecallError
from recall.git.repo import Repo
from recall.vault.claim import GLOBAL, PROJECT
from recall_compiler.core import render
from recall_workflows.claims import review
from recall_workflows.compile import project_files, user_files


class Budget(NamedTuple):
    """`used` and `budget` are characters. `condensed` counts the rules that lost words."""

    layer: str
    name: str
    rules: int
    used: int
    budget: int
    condensed: int


class Overview(NamedTuple):
    """`stale` names the files that a compile would change. `faults` say what cannot be told."""

    budgets: list[Budget]
    stale: list[str]
    waiting: int
    faults: list[str]


def of(repo: Repo) -> Overview:
    budgets, stale, faults = [], [], []
    for layer, preview in (
        (PROJECT, partial(project_files.preview, repo)),
        (GLOBAL, user_files.preview),
    ):
        try:
            plan = preview()
        except RecallError as error:
            faults.append(str(error))
            continue
        stale += [paths.shown(target.name) for target in plan.changes]
        for name, budget, used, entries, _ in plan.sections:
            if entries:
                condensed = sum(entry.level != render.LEVELS[0] for entry in entries)
                budgets.append(Budget(layer, name, len(entries), used, budget, condensed))
    return Overview(budgets, stale, len(review.waiting(repo)[0]), faults)
