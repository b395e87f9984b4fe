"""Connecting recall to the programs that call it, and disconnecting it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import NamedTuple

from recall import files, manifest
from recall.errors import BadFile, RecallError, Refused, StorageError, UsageError, did_you_mean
from recall.files import FileChange
from recall.finding import Finding
from recall.git import repo as repos
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.instructions.agent import Agent
from recall.vault import lock
from recall.vault.layers import global_layer, in_repo, project_layer
from recall_adapters import agents, githook
from recall_adapters.settings import launcher
from recall_adapters.settings.registration import HOOKS
from recall_compiler.rewrite import Target
from recall_compiler.targets import has_one_usual_file
from recall_workflows.compile import project_files
from recall_workflows.install import add_target, agent_files
from recall_workflows.install.report import MANUAL, PROJECT_RULES, TODO, UNCHANGED, Step, action

GIT, TARGET = "git", "target"
_PRE_COMMIT = ("pre-commit",)


_Planner = Callable[[Sequence[Agent]], agent_files.InstallPlan]


class InstallReport(NamedTuple):
    """`faults` has, by name, why an agent or git was left as it was. The others were changed."""

    steps: list[Step]
    warnings: list[Finding]
    faults: dict[str, RecallError]


def named(names: Sequence[str], *also: str) -> list[Agent]:
    """The agents with these names. `also` are other names that the command takes."""
    choices = [*agents.names(), *also]
    for name in names:
        if name not in choices:
            hint = did_you_mean(name, choices)
            raise UsageError(f"no agent `{name}`{hint}; choose from: {', '.join(choices)}")
    return [agent for agent in agents.every() if agent.name in names]


def install(repo: Repo | None, names: Sequence[str], *, dry_run: bool = False) -> InstallReport:
    """Connect the agents in `names`; without any, all that the user has, and this repo's git."""
    chosen = named(names, GIT) if names else list(filter(agent_files.is_present, agents.every()))
    faults: dict[str, RecallError] = {}
    in_git = _plan_git(githook.plan_install, _repo_for(names, repo), faults)
    chosen, plan = _readable(agent_files.plan_install, chosen, faults)
    # `targets` is the team's, and so changes only for an agent that was asked for by name.
    edits = add_target.target_edits(repo, chosen) if repo and names else {}
    steps, warnings = _change(agent_files.plan_install, chosen, plan, in_git, dry_run)
    if repo and edits:
        compiled, findings = _add_targets(repo, edits, dry_run)
        steps, warnings = steps + compiled, warnings + findings
    steps += _left_to_do(chosen, steps, None if names else repo)
    return InstallReport(steps, warnings, faults)


def uninstall(repo: Repo | None, names: Sequence[str], *, dry_run: bool = False) -> InstallReport:
    chosen = named(names, GIT) if names else agents.every()
    faults: dict[str, RecallError] = {}
    in_git = _plan_git(githook.plan_uninstall, _repo_for(names, repo), faults)
    chosen, plan = _readable(agent_files.plan_uninstall, chosen, faults)
    steps, warnings = _change(agent_files.plan_uninstall, chosen, plan, in_git, dry_run)
    return InstallReport(steps, warnings, faults)


def _repo_for(names: Sequence[str], repo: Repo | None) -> Repo | None:
    return (repo or repos.require()) if GIT in names else None if names else repo


def _plan_git(
    planner: Callable[[Repo], Sequence[FileChange | githook.Manual]],
    repo: Repo | None,
    faults: dict[str, RecallError],
) -> Sequence[FileChange | githook.Manual]:
    try:
        return planner(repo) if repo else []
    except (Refused, StorageError) as error:
        faults[GIT] = error
        return []


def _readable(
    planner: _Planner, chosen: Sequence[Agent], faults: dict[str, RecallError]
) -> tuple[list[Agent], agent_files.InstallPlan | None]:
    """The agents whose files can be understood, and their plan. The others are noted in `faults`.

    No lock is taken yet, so that a refusal leaves nothing behind.
    """
    with suppress(Refused, StorageError):
        return [*chosen], planner(chosen) if chosen else None
    planner([])  # A fault in recall's own files stops them all.
    for agent in chosen:
        try:
            planner([agent])
        except (Refused, StorageError) as error:
            faults[agent.name] = error
    sound = [agent for agent in chosen if agent.name not in faults]
    return sound, planner(sound) if sound else None


def _change(
    planner: _Planner,
    chosen: Sequence[Agent],
    plan: agent_files.InstallPlan | None,
    in_git: Sequence[FileChange | githook.Manual],
    dry_run: bool,
) -> tuple[list[Step], list[Finding]]:
    steps: list[Step] = []
    warnings: list[Finding] = []
    if plan:
        if not dry_run and (plan.steps or os.path.exists(manifest.path())):
            layer = global_layer()
            vault_lock = lock.locked(layer) if os.path.isdir(layer.vault) else nullcontext()
            with manifest.locked(), vault_lock:
                plan = planner(chosen)
                warnings = agent_files.apply(plan)
        order = [agent.name for agent in chosen]
        steps = sorted(plan.steps, key=lambda step: order.index(step.agent))
    for item in in_git:
        if isinstance(item, githook.Manual):
            steps.append(
                Step(GIT, MANUAL, item.path, _PRE_COMMIT, item.reason, githook.LINE_TO_ADD)
            )
            continue
        if not dry_run:
            item.apply()
        steps.append(Step(GIT, action(item.old, item.new), item.path, _PRE_COMMIT))
    return steps, warnings


def _add_targets(
    repo: Repo, edits: Mapping[str, Target], dry_run: bool
) -> tuple[list[Step], list[Finding]]:
    """Change the project's config for each agent in `edits`, and compile for them."""
    steps, findings = [], list[Finding]()
    for name, edit in edits.items():
        path = os.path.join(repo.top, edit.name)
        if not dry_run:
            files.replace(path, edit.old, edit.new or b"")
        steps.append(Step(name, action(edit.old, edit.new), path, (TARGET,)))
    if dry_run:
        catalog = claim_rows.load(repo, in_repo(repo), write=False)
        plan = project_files.prepare(repo, catalog, {e.name: e.new or b"" for e in edits.values()})
    else:
        plan, findings = project_files.run(repo)
    for change in plan.changes:
        done, path = action(change.old, change.new), os.path.join(repo.top, change.name)
        steps.append(Step(steps[0].agent, done, path, (PROJECT_RULES,)))
    return steps, findings


def _left_to_do(chosen: Sequence[Agent], done: Sequence[Step], repo: Repo | None) -> list[Step]:
    changed = {step.agent for step in done if HOOKS in step.parts and step.action != UNCHANGED}
    steps = []
    for agent in chosen:
        if hooks := agent.hooks:
            obstacle = hooks.obstacle(agent, [os.getcwd()]) if hooks.obstacle else ""
            if reason := obstacle or (hooks.approval if agent.name in changed else ""):
                steps.append(Step(agent.name, TODO, agent.path(hooks.file), (HOOKS,), reason))
        # A hook makes up for a missing file, but not for two, nor in an editor that calls none.
        if repo and not (hooks and has_one_usual_file(agent)) and _lacks_target(repo, agent):
            reason = f"to compile this project's rules for it, run `recall install {agent.name}`"
            steps.append(Step(agent.name, TODO, repo.top, (TARGET,), reason))
    if (first := next((a for a in chosen if a.skills), None)) and not shutil.which("recall"):
        program = launcher.command()[0]
        reason = f"put {os.path.dirname(program)} on PATH, as the skills and rules say `recall`"
        steps.append(Step(first.name, TODO, program, (agent_files.SKILL,), reason))
    return steps


def _lacks_target(repo: Repo, agent: Agent) -> bool:
    try:
        has_vault = os.path.isdir(project_layer(repo).vault)
        return has_vault and bool(add_target.target_edits(repo, [agent]))
    except BadFile:
        return False  # A repo's broken config is no reason to leave the user's agents unconnected.
