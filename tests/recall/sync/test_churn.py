"""Two machines that write to the same few claims while offline, synced by real unison."""

import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from recall.vault import claimfile
from recall.vault.draft import Draft
from recall_workflows.claims import writing
from recall_workflows.claims.remember import remember
from recall_workflows.cycle.cycle import cycle
from recall_workflows.cycle.cycle_run import Upkeep
from recall_workflows.install import new_vaults
from support import program, snapshot

TOPICS = ("editor", "shell", "pager")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_no_word_is_lost_no_identity_is_held_twice_and_both_end_alike(box, monkeypatch, seed):
    unison, chance, clock = (
        program("unison"),
        random.Random(seed),
        [datetime(2030, 1, 1, tzinfo=UTC)],
    )
    vaults = {name: box.root / name / ".recall" for name in ("desk", "laptop")}

    def now():
        clock[0] += timedelta(seconds=1)
        return claimfile.timestamp(clock[0])

    def enter(name):
        monkeypatch.setenv("HOME", str(vaults[name].parent))

    def sync():
        options = ("-batch", "-silent", "-fastcheck=false", "-copyonconflict", "-source", "ours")
        box.run(unison, *vaults.values(), *options, "-prefer", chance.choice([*vaults.values()]))

    def live():
        run = Upkeep(None, dry_run=True)
        return [c for layer in run.layers() for c in run.claims(layer) if c.status == "active"]

    monkeypatch.setattr(writing, "now", now)
    for name in vaults:
        enter(name)
        new_vaults.init(None, folder=None, examples=False, machine_name=name)
        box.write(vaults[name] / "config.toml", 'roles.cycle = "desk"\n')
    box.write(box.home / ".unison/ours", box.read(vaults["desk"] / ".unison-ignore"))
    marks, actions = [], Counter()
    for _ in range(8):
        for _ in range(6):
            enter(name := chance.choice([*vaults]))
            marks.append(mark := f"m{len(marks)}x")
            if (claims := live()) and chance.random() < 0.4:
                path = chance.choice(claims).path
                box.write(path, re.sub(r"(?m)^Use .*", rf"\g<0> Or {mark}.", box.read(path)))
            else:
                topic = chance.choice(TOPICS)
                draft = Draft(f"Use {mark} as {topic}.", subject=topic, relation="choice")
                source = chance.choice(("human", "codex"))
                remember(None, draft, layer_name="global", source=source)
        sync()
        enter("desk")
        run = cycle(None)
        assert (run.errors, run.warnings, run.findings) == ([], [], [])
        assert cycle(None).events == []
        actions.update(event.action for event in run.events)
        if chance.random() < 0.7:
            sync()
    sync()
    cycle(None)
    sync()
    desk, laptop = (snapshot(vault / "knowledge") for vault in vaults.values())
    assert desk == laptop
    assert actions["resolved"] > 2
    assert [mark for mark in marks if mark.encode() not in b"".join(desk.values())] == []
    assert Counter(claim.subject for claim in live()) == dict.fromkeys(TOPICS, 1)
