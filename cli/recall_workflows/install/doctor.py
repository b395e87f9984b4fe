"""`doctor`: what each agent receives when it starts here, and what it misses. It writes nothing."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recall import limits, manifest, paths
from recall.adopt import links
from recall.errors import RecallError
from recall.files import decode
from recall.finding import Finding
from recall.git.repo import Repo
from recall.index import claim_rows
from recall.instructions import markers, rule_files
from recall.instructions.agent import Agent
from recall.vault import standing
from recall.vault.catalog import Catalog
from recall.vault.claim import GLOBAL, PRIVATE, PROJECT, Claim
from recall_adapters import agents, githook, held, loading
from recall_adapters.loading import LoadedFile
from recall_adapters.settings import peek
from recall_compiler import targets
from recall_compiler.plan import Plan, Whereabouts
from recall_compiler.tree import WorkTree
from recall_workflows.compile import project_files, user_files
from recall_workflows.hook import context_text
from recall_workflows.install import agent_files, doctor_setup, install
from recall_workflows.install.doctor_reach import HandWritten, Reach
from recall_workflows.install.doctor_setup import Setup

ENFORCED, LIKELY = "enforced", "likely"
ONCE, SCOPED, ELSEWHERE = "once", "scoped", "elsewhere"
COUNTED, OVERRIDDEN = "counted", "overridden"
MISSING, DOUBLED, STALE = "missing", "doubled", "stale"
IN_PLACE, UNSEEN = "in-place", "unseen"
BY_HOOK = "hook"

_IDS_SHOWN = 5
_UNREAD = (loading.HIDDEN, loading.OUTSIDE, loading.CUT, loading.DROPPED)


class Arrival(NamedTuple):
    """What becomes of one rule. `through` has a file's path, or BY_HOOK, for each copy."""

    claim: Claim
    state: str
    through: list[str]
    condensed: bool = False


class Report(NamedTuple):
    """The user has or names an agent that is `own`. One for teammates is `examined` too."""

    agent: Agent
    present: bool
    own: bool
    examined: bool
    setup: Setup
    files: list[LoadedFile]
    rules: list[Arrival]
    findings: list[Finding]
    reach: Reach | None
    """Of the repo's hand-written text, for an agent that is examined in a repo."""

    @property
    def delivery(self) -> str:
        """Hooks bring whatever the files lack, and run the guards. Files alone promise nothing."""
        return ENFORCED if self.setup.hooks == doctor_setup.ACTIVE else LIKELY


class _Survey(NamedTuple):
    """`plans` has, by layer, what a compile would write; `faults`, what would stop one."""

    cwd: str
    top: str | None
    catalog: Catalog
    plans: dict[str, Plan]
    where: dict[str, Whereabouts]
    faults: list[Finding]
    text: HandWritten | None
    targeted: set[str]


def examine(repo: Repo | None, names: Sequence[str]) -> tuple[list[Report], list[Finding]]:
    """A report on each agent, and the findings that concern them all."""
    chosen = install.named(names) if names else agents.every()
    survey = _survey(repo)
    reports = [_report(agent, survey, bool(names)) for agent in chosen]
    return reports, survey.faults + (_of_git(repo) if repo else [])


def _of_git(repo: Repo) -> list[Finding]:
    try:
        return githook.faults(repo)
    except RecallError as error:
        path, line = getattr(error, "path", repo.common_dir), getattr(error, "line", 1)
        return [Finding(path, line, "git-hook-broken", getattr(error, "cause", str(error)))]


def _targeted(repo: Repo) -> set[str]:
    choice = targets.configured(targets.settings(WorkTree(repo.top)), agents.targetable())
    return {reader.name for reader in choice.everyone}


def _survey(repo: Repo | None) -> _Survey:
    catalog = claim_rows.load(repo, write=False)
    plans, faults = {}, catalog.broken
    for name in (PROJECT, GLOBAL) if repo else (GLOBAL,):
        try:
            if repo and name == PROJECT:
                plans[name] = project_files.preview(repo, catalog)
            else:
                plans[name] = user_files.preview(catalog)
            faults += [f for f in plans[name].findings if f.code == "other-vault"]
        except RecallError as error:
            path, line = getattr(error, "path", manifest.path()), getattr(error, "line", 1)
            message = getattr(error, "cause", str(error))
            faults.append(Finding(path, line, "cannot-compile", message, error=True))
    text = HandWritten(repo) if repo else None
    faults += text.faults if text else []
    where = {name: Whereabouts(plan) for name, plan in plans.items()}
    targeted = _targeted(repo) if repo and PROJECT in plans else set()
    top = repo.top if repo else None
    return _Survey(os.getcwd(), top, catalog, plans, where, faults, text, targeted)


def _report(agent: Agent, survey: _Survey, asked: bool) -> Report:
    targeted = agent.name in survey.targeted
    setup = doctor_setup.examine(agent, loading.folders(survey.cwd, survey.top))
    present = agent_files.is_present(agent) or setup.hooks == doctor_setup.ACTIVE
    files = loading.load(agent, survey.cwd, survey.top)
    reads = bool(agent.reading.user or agent.reading.project or agent.tailor)
    own = reads and (present or asked)
    examined = own or (reads and targeted) or agent.name in agents.FIRST
    here = os.path.realpath(survey.cwd)
    reach = survey.text.reach(agent, here) if examined and survey.text else None
    rules = _arrivals(agent, files, setup, survey, reach) if examined else []
    findings = []
    if examined and (own or targeted):
        # A project's rules concern the teammates who use this agent, even if this user does not.
        concerning = [rule for rule in rules if own or rule.claim.in_repo]
        unread = {file: _entire(file, survey.top) for file in files if file.state in _UNREAD}
        missing = [rule.claim for rule in concerning if rule.state == MISSING]
        lost = held.copies([*unread.values()], missing)
        holders = {copy.path for each in lost.values() for copy in each}
        for file, entire in unread.items():
            if file.path in holders or (
                _says_more(entire, files) and not _left_to_hooks(agent, file, survey)
            ):
                findings.append(_of_file(agent, file, file.path in holders, survey))
        findings += _of_rules(agent, concerning, files, lost, setup, survey) + (
            setup.findings if own else []
        )
    return Report(agent, present, own, examined, setup, files, rules, findings, reach)


def _arrivals(
    agent: Agent, files: list[LoadedFile], setup: Setup, survey: _Survey, reach: Reach | None
) -> list[Arrival]:
    claims = survey.catalog.claims
    live = [claim for claim in standing.live(claims) if claim.binding]
    losers, copies = standing.overridden(standing.live(claims)), held.copies(files, claims)
    served = whole = ()
    if hooked := setup.hooks == doctor_setup.ACTIVE:
        protocol, today = agents.protocol(agent.name), time.strftime("%Y-%m-%d")
        _, served, whole = context_text.start(survey.catalog, files, survey.top, protocol, today)
    later = {file.path for file in files if file.state == loading.ON_DEMAND}
    twins = Counter(claim.statement for claim in live)
    arrivals = []
    for claim in live:
        found, key = copies.get(claim.path, []), (claim.scope, claim.id)
        through = [copy.path for copy in found] + ([BY_HOOK] if key in served else [])
        by_path = hooked and claim.paths and survey.top
        in_place = links.is_in_place(claim)
        if in_place and claim.line_gone:
            continue
        if claim in losers:
            state = OVERRIDDEN
        elif len(through) > twins[claim.statement]:
            state = DOUBLED
        elif through:
            state = SCOPED if later.issuperset(through) else ONCE
        elif in_place:
            state, through = _from_its_file(claim, hooked, reach, survey)
        elif by_path:
            state, through = SCOPED, [BY_HOOK]
        else:
            state = _absence(claim, survey)
        full = in_place or key in whole or (state == SCOPED and not found)
        full = full or any(copy.whole for copy in found)
        arrivals.append(Arrival(claim, state, through, bool(through) and not full))
    sound = {
        copy.line for c in standing.live(claims) if c.binding for copy in copies.get(c.path, ())
    }
    for claim in claims:
        if left := [copy.path for copy in copies.get(claim.path, ()) if copy.line not in sound]:
            arrivals.append(Arrival(claim, STALE, left))
    return arrivals


def _from_its_file(
    claim: Claim, hooked: bool, reach: Reach | None, survey: _Survey
) -> tuple[str, list[str]]:
    """What becomes of a rule that stands in a hand-written file, and is not loaded at start."""
    assert reach
    assert survey.top
    assert survey.text
    names = claim.follows or claim.home
    if loaded := [name for name in names if name not in reach.unseen]:
        return SCOPED, [os.path.join(survey.top, loaded[0])]
    if hooked and (sent := [name for name in names if name not in reach.kept_back]):
        at_start = not claim.paths and any(map(survey.text.applies_always, sent))
        return IN_PLACE if at_start else SCOPED, [BY_HOOK]
    return UNSEEN, []


def _absence(claim: Claim, survey: _Survey) -> str:
    """A rule may be absent by design: for its block's budget, or since it is another folder's."""
    plan = survey.plans.get(layer := claim.own_layer)
    if plan and survey.where[layer].counted(claim.name):
        return COUNTED
    if plan and claim.paths and survey.top:
        here = paths.shown(os.path.realpath(survey.cwd), survey.top) + "/"
        current = {target.name for target in plan.targets if target.old == target.new}
        for name, _ in survey.where[layer].places(claim.name):
            folder = name.rpartition("/")[0]
            if (
                name in current
                and folder[:1] not in ("", ".")
                and not here.startswith(f"{folder}/")
            ):
                return ELSEWHERE
    return MISSING


def _entire(file: LoadedFile, top: str | None) -> LoadedFile:
    may_read = not (top and paths.inside(file.path, top)) or paths.stays_in_tree(file.path, top)
    may_read = may_read and file.state != loading.UNEXAMINED
    data = may_read and peek.data(file.path, limits.INSTRUCTION_BYTES)
    text = decode(data or None, lenient=True)
    return file._replace(state=loading.WHOLE, text=text)


def _says_more(entire: LoadedFile, files: Sequence[LoadedFile]) -> bool:
    """Whether a file has words of the user's that do not arrive, through it or any other."""
    arrived = {line.strip() for file in files for line in file.text.split("\n")}
    own = markers.without_block(entire.text).split("\n")
    cut = any(file.path == entire.path and file.state == loading.CUT for file in files)
    said = (line for line in own if any(word[0] != "@" for word in line.split()))
    return cut or any(line.strip() not in arrived for line in said)


def _left_to_hooks(agent: Agent, file: LoadedFile, survey: _Survey) -> bool:
    """Another agent's file that this one has no way to import needs no warning: a hook sends it."""
    is_teams = bool(survey.text and paths.shown(file.path, survey.top) in survey.text.texts)
    by_team = file.state == loading.HIDDEN and not rule_files.is_personal(file.cause)
    return bool(agent.hooks) and not agent.reading.imports and is_teams and by_team


def _of_file(agent: Agent, file: LoadedFile, has_rules: bool, survey: _Survey) -> Finding:
    cause, reading = paths.shown(file.cause, survey.top), agent.reading
    if file.state == loading.HIDDEN:
        line = "@" + os.path.relpath(file.path, os.path.dirname(file.cause)).replace(os.sep, "/")
        message = f"hidden by {cause}, " + (
            f"so {agent.title} does not load it; add the line `{line}` to that file"
            if reading.imports
            else f"as {agent.title} reads only the first file that it finds; merge them"
        )
        is_teams = survey.text and cause in survey.text.texts
        if has_rules and is_teams and not reading.imports:
            message += f", or add {cause} to `targets`"
    elif file.state == loading.OUTSIDE:
        message = (
            f"{cause} imports it, but a headless {agent.title} skips an import from above the"
            " folder that it starts in; start it at the top, or make that file a link to this one"
        )
    elif file.state == loading.CUT:
        kept = len(file.text.encode())
        message = f"cut: {agent.title} reads {kept:,} of its {file.size:,} bytes; shorten it"
    else:
        message = f"dropped: {agent.title} has no room for its {file.size:,} bytes; shorten it"
        if reading.shared_bytes:
            message += ", or the files above it"
    return Finding(file.path, 1, f"file-{file.state}", message)


def _of_rules(
    agent: Agent,
    rules: Sequence[Arrival],
    files: Sequence[LoadedFile],
    lost: dict[str, list[held.Copy]],
    setup: Setup,
    survey: _Survey,
) -> list[Finding]:
    """One finding for all the rules that share a fault and its fix."""
    groups: dict[tuple[str, str, bool], list[Claim]] = {}
    for rule in rules:
        where = ", ".join(paths.shown(path, survey.top) for path in rule.through)
        error = True
        if rule.state == DOUBLED:
            message = _doubled(agent, rule, files, survey)
            error = agent.name in agents.FIRST and not links.is_in_place(rule.claim)
        elif rule.state == STALE:
            fix = "delete its line there" if links.is_linked(rule.claim) else "run `recall compile`"
            message = f"no longer in force, but still in {where}; {fix}"
        elif rule.state == MISSING and rule.claim.path in lost:
            holder = paths.shown(lost[rule.claim.path][0].path, survey.top)
            message = f"missing, as {holder} does not arrive whole; see the warning on that file"
        elif rule.state == MISSING:
            message, error = _why_missing(agent, rule.claim, setup, survey)
        else:
            continue
        groups.setdefault((f"rule-{rule.state}", message, error), []).append(rule.claim)
    return [
        Finding(claims[0].path, claims[0].line, code, f"{_named(claims)}: {message}", error)
        for (code, message, error), claims in groups.items()
    ]


def _doubled(agent: Agent, rule: Arrival, files: Sequence[LoadedFile], survey: _Survey) -> str:
    """Where a rule's copies are, and the next step towards one."""
    places = [paths.shown(path, survey.top) for path in dict.fromkeys(rule.through)]
    said = f"doubled, in {', '.join(places)}"
    is_compiled = rule.claim.in_repo and not links.is_in_place(rule.claim)
    reads_others = is_compiled and not targets.has_one_usual_file(agent)
    if reads_others and agent.project_file and agent.name not in survey.targeted:
        return f"{said}; run `recall install {agent.name}`, which routes the rules for it too"
    if agent.reading.repeats_imports:
        causes = (f.cause for f in files if f.path in rule.through and f.state == loading.WHOLE)
        if cause := next(filter(None, causes), None):
            importer = paths.shown(cause, survey.top)
            return (
                f"{said}, which {agent.title} loads and {importer} imports too; move your own text"
                f" from {importer} to {places[0]}, delete {importer}, and run `recall compile`"
            )
        if not is_compiled:
            return f"{said}; keep one copy"
    if reads_others:
        fix = "take out of `targets` what your team does not use"
        return f"{said}; it reads other agents' files too, so {fix}"
    other_way = ", or have one file import the other" if agent.reading.imports else ""
    return f"{said}; keep one copy{other_way}"


def _why_missing(agent: Agent, claim: Claim, setup: Setup, survey: _Survey) -> tuple[str, bool]:
    """The message, and whether the user can do anything about it."""
    plan, install_it = (
        survey.plans.get(claim.own_layer),
        f"run `recall install {agent.name}`",
    )
    if claim.layer == PRIVATE and agent.hooks:
        if setup.hooks == doctor_setup.ACTIVE:
            return "missing from the start-up text, which is full; shorten or retire some", True
        return "missing, as only a hook brings a private rule; see the warning on its hooks", True
    if claim.layer == PRIVATE or (claim.layer == GLOBAL and not agent.user_file):
        return f"missing, as recall has no way to give {agent.title} a {claim.layer} rule", False
    if claim.layer == GLOBAL:
        return f"missing from its user-level file; {install_it}", True
    if not agent.reading.climbs and os.path.realpath(survey.cwd) != survey.top:
        return f"missing, as {agent.title} reads no folder above this; start it at the top", True
    if plan is None or plan.changes:
        return "missing, as the compiled files are out of date; run `recall compile`", True
    return f"missing, as no file that it loads is among the `targets`; {install_it}", True


def _named(claims: Sequence[Claim]) -> str:
    more = f" and {len(claims) - _IDS_SHOWN:,} more" if claims[_IDS_SHOWN:] else ""
    return ", ".join(claim.name for claim in claims[:_IDS_SHOWN]) + more
