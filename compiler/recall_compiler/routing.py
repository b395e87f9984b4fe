"""Which of a folder's instruction files get the block, so that each agent gets each rule once."""

import os
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from recall.finding import Finding
from recall.instructions.agent import Agent
from recall_compiler.targets import AGENTS, GEMINI, USUAL, Choice, may_hold_block
from recall_compiler.texts import Texts

_GEMINI_SETTINGS = ".gemini/settings.json"
_GEMINI_READS_AGENTS = r'"(?:contextF|f)ileName"\s*:\s*(?:\[[^\]]*)?"AGENTS\.md"'


class Routing(NamedTuple):
    """Files by their resolved names.

    `carriers` has each file that holds rules, with the agents that get them from it. `forwards`
    has each file whose block only imports another, with that one's name. `fallen_back` are the
    agents that load their fallback.
    """

    carriers: dict[str, list[Agent]]
    forwards: dict[str, str]
    fallen_back: set[Agent]
    findings: list[Finding]


def route(texts: Texts, choice: Choice) -> dict[str, Routing]:
    """The routing of the repo's top, under ``, and of each folder that has its own block."""
    top = _Router(texts, "", None).route(choice.agents, choice.extra_agents, choice.folders)
    usual = [agent for agent in choice.agents if agent.project_file in USUAL]
    return {"": top} | {
        folder: _Router(texts, folder, top).route(usual, choice.extra_agents, ())
        for folder in choice.folders
    }


def own_files(agent: Agent, folder: str = "") -> list[str]:
    """The files that an agent loads by name: its own, and those that it does not choose between."""
    others = [
        slot[0]
        for slot in agent.reading.project
        if agent.project_file not in slot and "*" not in slot[0]
    ]
    return [folder + name for name in (agent.project_file, *others)]


def loaded(texts: Texts, agent: Agent, folder: str = "") -> set[str]:
    """Every file of a folder that an agent would load if it existed, its fallback aside."""
    names = own_files(agent, folder)
    settings = texts.own(_GEMINI_SETTINGS) if agent.project_file == GEMINI else ""
    if settings and re.search(_GEMINI_READS_AGENTS, settings):
        names.append(folder + AGENTS)
    return (
        texts.reached(names)
        if agent.reading.imports
        else {*filter(None, map(texts.resolve, names))}
    )


def below(texts: Texts, name: str, folders: Sequence[str]) -> list[str]:
    """The files of this name in subfolders: tracked ones, and those that get a block."""
    found = [*texts.tracking.holding(f"/{name}"), *(folder + name for folder in folders)]
    return [other for other in dict.fromkeys(found) if posixpath.basename(other) == name]


class _Router:
    def __init__(self, texts: Texts, folder: str, top: Routing | None) -> None:
        self._texts, self._folder, self._top = texts, folder, top
        self._routing = Routing({}, {}, set(), [])

    def route(
        self, agents: Sequence[Agent], extra_agents: Sequence[Agent], folders: Sequence[str]
    ) -> Routing:
        texts, carriers = self._texts, self._routing.carriers
        files = {agent: real for agent in agents if (real := self._destination(agent))}
        loads = {agent: loaded(texts, agent, self._folder) for agent in files}
        wanted: set[str] = set()
        # A file is decided before those that import it, which then need no block of their own.
        for agent in sorted(files, key=lambda agent: len(loads[agent] & {*files.values()})):
            if loads[agent] & wanted:
                continue
            if self._must_fall_back(agent, {*files.values()}, folders):
                self._routing.fallen_back.add(agent)
            else:
                wanted.add(files[agent])
        carriers.update((real, []) for real in files.values() if real in wanted)
        for agent in files:
            self._assign(agent, loads[agent])
        for agent in extra_agents:
            if agent.project_file:
                self._assign_extra_agent(agent)
        return self._routing

    def _warn(self, name: str, code: str, message: str) -> None:
        self._routing.findings.append(
            Finding(os.path.join(self._texts.top, name), 1, code, message)
        )

    def _destination(self, agent: Agent) -> str | None:
        name = self._folder + agent.project_file
        real = self._texts.resolve(name)
        if real is None or not may_hold_block(real):
            fix = "make it a plain file, or take it out of `targets`"
            self._warn(
                name, "link-out", f"skipped: it links to no Markdown file of the repo; {fix}"
            )
            return None
        if blocker := self._texts.blocked_by(real):
            fix = "move it into a folder of that name"
            self._warn(blocker, "not-a-folder", f"{name} is skipped, as this is a file; {fix}")
            return None
        text = self._texts.own(name)
        if len(text) <= 200 and may_hold_block(text) and re.fullmatch(r"[\w./-]+", text):
            fix = "set git's core.symlinks to true and check it out again"
            self._warn(name, "flat-link", f"skipped: it is a link to {text} saved as text; {fix}")
            return None
        return real

    def _is_silent(self, agent: Agent, *, by_itself: bool) -> bool:
        """Whether nothing in this folder or above keeps an agent from loading its fallback."""
        if not agent.reading.fallback or (self._top and agent not in self._top.fallen_back):
            return False
        names = own_files(agent, self._folder)
        return not any(self._texts.speaks(name, by_itself=by_itself) for name in names)

    def _must_fall_back(self, agent: Agent, files: set[str], folders: Sequence[str]) -> bool:
        """Whether a new file of the agent's own would hide its fallback, here or below."""
        texts, name = self._texts, agent.reading.fallback
        if self._top:
            return self._is_silent(agent, by_itself=True)
        if not name:
            return False
        nested = below(texts, name, folders) if texts.resolve(name) in files else []
        at_stake = texts.own(name) or any(
            texts.own(other) and not texts.own(other.removesuffix(name) + agent.project_file)
            for other in nested
        )
        return bool(at_stake) and self._is_silent(agent, by_itself=False)

    def _assign(self, agent: Agent, loads: set[str]) -> None:
        if agent in self._routing.fallen_back:
            loads = self._texts.reached([self._folder + agent.reading.fallback])
        found = [real for real in self._routing.carriers if real in loads]
        for real in found:
            self._routing.carriers[real].append(agent)
        if not found:
            fix = f"add {agent.reading.fallback} to `targets`"
            message = (
                f"not written, as it would hide {agent.reading.fallback} from Claude Code; {fix}"
            )
            self._warn(self._folder + agent.project_file, "claude-skipped", message)

    def _assign_extra_agent(self, agent: Agent) -> None:
        carriers, loads = self._routing.carriers, loaded(self._texts, agent, self._folder)
        found = [real for real in carriers if real in loads]
        if not found:
            if not self._top and (real := self._destination(agent)):
                carriers[real] = [agent]
            return
        # A file whose agents can import another is the easier to do without.
        hub, *others = sorted(found, key=lambda real: (self._can_forward(real), real))
        carriers[hub].append(agent)
        for real in others:
            if self._can_forward(real) and not re.search(r"\s", hub.removeprefix(self._folder)):
                self._forward(real, hub)
            else:
                carriers[real].append(agent)
                message = f"{agent.name} reads this and {hub}, and so gets each rule twice"
                self._warn(real, "doubled", f"{message}; take one of them out of `targets`")

    def _can_forward(self, real: str) -> bool:
        agents = self._routing.carriers[real]
        owners = [agent for agent in agents if self._folder + agent.project_file == real]
        return bool(owners) and all(agent.reading.imports for agent in owners)

    def _forward(self, real: str, hub: str) -> None:
        """Let the agents of `real` get the rules from `hub`."""
        routing = self._routing
        agents = routing.carriers.pop(real)
        routing.carriers[hub] += [r for r in agents if r not in routing.carriers[hub]]
        owners = [agent for agent in agents if agent.project_file in USUAL]
        # The fallback is better than an import, which headless Claude Code skips in a subfolder.
        if owners and all(
            self._is_silent(agent, by_itself=True)
            and self._texts.resolve(self._folder + agent.reading.fallback) == hub
            and (
                self._top
                or not any(map(self._texts.own, below(self._texts, agent.project_file, ())))
            )
            for agent in owners
        ):
            routing.fallen_back.update(owners)
        else:
            routing.forwards[real] = posixpath.relpath(f"/{hub}", posixpath.dirname(f"/{real}"))
