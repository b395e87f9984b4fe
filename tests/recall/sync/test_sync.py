"""One personal vault on two machines: real unison, and the copies that other clients leave."""

import os
import shutil
from itertools import count

import pytest

from helpers import notes
from recall import files, machine
from recall_workflows.cycle.cycle import cycle
from recall_workflows.cycle.cycle_run import Upkeep
from recall_workflows.install import new_vaults
from support import Sandbox, program, snapshot

PORT = ("--global", "--subject", "server", "--relation", "port")
DAY1, DAY2, DAY3 = (f"2026-01-0{day}T00:00:00Z" for day in (1, 2, 3))
COPY = "pref-x.sync-conflict-20260101-101010-ABCDEFG.md"


class Pair:
    def __init__(self, root):
        self.unison, self.root = program("unison"), root
        for name in ("desk", "laptop"):
            (root / name).mkdir()
            setattr(self, name, box := Sandbox(root / name))
            box.vault = box.home / ".recall"
            box.recall("init", "--dir", box.vault, "--machine", name)
        (self.desk.home / ".unison").mkdir()
        (self.desk.home / ".unison/recall-ignore").symlink_to(self.desk.vault / ".unison-ignore")
        self.sync()
        self.desk.write(self.desk.vault / "config.toml", 'roles.cycle = "desk"\n')
        self.sync()

    def sync(self):
        roots = (self.desk.vault, self.laptop.vault)
        options = ("-batch", "-silent", "-fastcheck=false", "-copyonconflict", "-prefer", "newer")
        self.desk.run(self.unison, *roots, *options, "-source", "recall-ignore")

    def settle(self):
        self.sync()
        report = self.desk.recall("cycle")
        self.sync()
        assert shared(self.desk.vault) == shared(self.laptop.vault)
        again = self.desk.recall("cycle")
        assert (again.out, again.err) == ("", "recall: nothing to change\n")
        return report.out

    def claims(self):
        records = self.laptop.recall("list", "--history", "--json").records
        return {record["statement"]: record["status"] for record in records}


def shared(vault):
    return {name: data for name, data in snapshot(vault).items() if not name.startswith(".state/")}


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


@pytest.mark.slow
def test_offline_edits_to_one_claim_on_both_sides_lose_nothing(pair):
    name = pair.desk.recall("remember", "The port is 8000", *PORT, "--json").records[0]["id"]
    pair.settle()
    for box, port in ((pair.desk, "8080"), (pair.laptop, "9090")):
        path = box.global_facts / f"{name}.md"
        box.write(path, box.read(path).replace("8000", port))
        os.utime(path, (2e9 + int(port),) * 2)
    assert f"proposed {name}-2" in pair.settle()
    assert pair.claims() == {"The port is 9090": "active", "The port is 8080": "proposed"}
    pair.laptop.recall("review", "accept", f"{name}-2")
    pair.settle()
    assert pair.claims() == {"The port is 9090": "superseded", "The port is 8080": "active"}
    assert pair.laptop.recall("lint").out == ""
    assert not (pair.laptop.vault / ".git").exists()
    assert pair.laptop.read(pair.laptop.vault / ".state/machine") == "laptop\n"


@pytest.mark.slow
def test_both_sides_supersede_one_claim_offline_and_only_the_named_machine_settles_it(pair):
    pair.desk.recall("remember", "The port is 8000", *PORT)
    pair.settle()
    pair.laptop.recall("remember", "The port is 9090", *PORT)
    for path in pair.laptop.global_facts.iterdir():
        lines = pair.laptop.read(path).splitlines(keepends=True)
        if "status: active\n" in lines:  # As if the laptop had spoken long before the desk.
            dated = (f"{x.split(':')[0]}: {DAY1}\n" if x.endswith("Z\n") else x for x in lines)
            pair.laptop.write(path, "".join(dated))
    pair.desk.recall("remember", "The port is 8080", *PORT)
    notes.codex(pair.laptop, "- The user lives in Lisbon.\n")
    assert "codex@laptop" in pair.laptop.recall("harvest").out
    pair.sync()
    before = shared(pair.laptop.vault)
    assert "left to desk" in pair.laptop.recall("cycle").err
    assert shared(pair.laptop.vault) == before
    assert {line.split()[0] for line in pair.settle().splitlines()} >= {"renumbered", "held"}
    assert pair.claims() == {
        "The port is 8000": "superseded",
        "The port is 9090": "superseded",
        "The port is 8080": "active",
    }
    assert pair.laptop.recall("lint").out == ""


def both(box, original, copy, name=COPY):
    """Write `pref-x` and a conflict copy of it, each given as a statement and fields."""
    for (statement, fields), file in ((copy, name), (original, "pref-x.md")):
        fields = {"created": DAY1, "modified": DAY1} | fields
        box.claim("pref-x", statement, folder=box.global_facts, **fields).rename(
            box.global_facts / file
        )


def claims():
    run = Upkeep(None, dry_run=True)
    found = [claim for layer in run.layers() for claim in run.claims(layer)]
    return {claim.id: (claim.statement, claim.status) for claim in found}


def actions(run):
    assert run.errors == []
    return [(event.action, event.path) for event in run.events]


@pytest.mark.parametrize(
    "name",
    [
        COPY,
        "pref-x (Sam's conflicted copy 2026-01-01).md",
        "pref-x (conflicted copy 2026-01-01 093612).md",
        "pref-x (conflict_on_2026-01-01).md",
        "pref-x (SFConflict sam 2026-01-01-09-36-12).md",
        "pref-x_conflict-20260101-093612.md",
        "pref-x.Conflict.md",
        "pref-x.md.conflict1",
        "pref-x 2.md",
        "pref-x (1).md",
        "pref-x-DESKTOP-4F2A.md",
        "pref-x-Sams-MacBook.md",
    ],
)
def test_each_clients_copy_is_never_a_second_claim_and_is_archived(box, name):
    both(box, ("Old.", {}), ("New.", {"modified": DAY2}), name)
    before = snapshot(box.global_facts)
    assert claims() == {"pref-x": ("Old.", "active")}
    run = cycle(None)
    assert (run.warnings, run.findings) == ([], [])
    assert claims() == {"pref-x": ("New.", "active"), "pref-x-2": ("Old.", "superseded")}
    assert {*snapshot(box.home / ".recall/archive/conflicts").values()} == {*before.values()}
    assert sorted(os.listdir(box.global_facts)) == ["pref-x-2.md", "pref-x.md"]


LATER, AGENT = {"modified": DAY2}, {"source": "codex@a"}
CASES = {
    "an agent's later edit": (("A.", {}), ("B.", LATER | AGENT), "A. active", "B. proposed"),
    "a person's earlier edit": (("A.", LATER | AGENT), ("B.", {}), "B. active", "A. proposed"),
    "an earlier edit": (("A.", LATER), ("B.", {}), "A. active", "B. superseded"),
    "a new guard": (("A.", {}), ("A.", {"deny_commands": "[rm]"}), "A. active", "A. proposed"),
    "edited and forgotten": (
        ("A.", LATER | {"status": "superseded"}), ("B.", {}), "A. superseded", "B. proposed",
    ),
    "forgotten": (("A.", LATER), ("A.", {"status": "superseded"}), "A. superseded"),
    "said twice": (("A.", {}), ("A.", LATER | {"created": DAY2}), "A. active"),
    "two claims": (("A.", {"created": DAY2}), ("B.", {}), "B. active", "A. active"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_who_wins_and_the_dry_run_foresees_it(box, case):
    original, copy, *wanted = CASES[case]
    both(box, original, copy)
    before = snapshot(box.home)
    foreseen = actions(cycle(None, dry_run=True))
    assert snapshot(box.home) == before
    assert actions(cycle(None)) == foreseen
    assert [" ".join(held) for _, held in sorted(claims().items())] == wanted
    assert actions(cycle(None)) == []


def test_a_reference_follows_the_renumbered_claim(box):
    both(box, ("A.", {}), ("B.", {"created": DAY2, "status": "superseded"}))
    box.claim("pref-y", "C.", folder=box.global_facts, supersedes="pref-x", created=DAY3)
    cycle(None)
    assert claims()["pref-x"] == ("A.", "active")
    assert "supersedes: pref-x-2" in box.read(box.global_facts / "pref-y.md")


@pytest.mark.parametrize("copy", [LATER, {}, {"created": "2025-01-01"}])
@pytest.mark.slow
def test_a_resolution_that_is_cut_short_is_finished_by_the_next(box, monkeypatch, copy):
    def cut(real, left):
        def call(*args, **options):
            if next(left) == 0:
                raise KeyboardInterrupt
            return real(*args, **options)

        return call

    ends = []
    for writes in range(8):
        shutil.rmtree(box.home / ".recall", ignore_errors=True)
        both(box, ("A.", {}), ("B.", copy))
        with monkeypatch.context() as patch:
            left = count(-writes)
            for name in ("replace", "remove"):
                patch.setattr(files, name, cut(getattr(files, name), left))
            try:
                cycle(None)
            except KeyboardInterrupt:
                pass
        cycle(None)
        ends.append(claims())
    assert len(ends[0]) == 2
    assert ends == ends[:1] * 8


def test_what_needs_a_person_or_the_sync_is_reported_and_untouched(box):
    vault = box.home / ".recall"
    whole = box.claim(
        "pref-x", "Never push to main.", folder=box.global_facts, title="Never push to main"
    )
    text = box.read(whole)
    left = {
        "knowledge/facts/global/gone (conflicted copy 2026-01-01).md": text,
        f"knowledge/facts/global/{COPY}": "not a claim",
        "knowledge/facts/global/pref-cut.md": text.replace("-x", "-cut")[:-14],
        "knowledge/facts/global/pref-half.md": text[:12],
        "knowledge/facts/global/.pref-far.md.icloud": "",
        "knowledge/facts/global/.syncthing.pref-y.md.tmp": text[:30],
        "knowledge/facts/projects/api/remotes 2.txt": "git.example/b/api\n",
        "knowledge/facts/projects/api (conflicted copy)/pref-z.md": text,
        "config.sync-conflict-20260101-101010-ABCDEFG.toml": "budget.must = 1\n",
        "INDEX 2.md": "My own notes.\n",
        "inbox/codex@a/note.md": "",
    }
    box.write(vault / "knowledge/facts/projects/api/remotes.txt", "git.example/a/api\n")
    for name, content in (left | {"config.toml": "", "INDEX.md": ""}).items():
        os.utime(box.write(vault / name, content), (1, 1))
    report = box.recall("cycle").err
    assert [name for name in left if name.removesuffix("/pref-z.md") not in report] == []
    assert {name: box.read(vault / name) for name in left} == left


def test_a_side_that_was_cut_short_or_generated_gives_way(box):
    vault = box.home / ".recall"
    box.claim("pref-y", "Y.", folder=box.global_facts)
    cycle(None)
    box.write(vault / "INDEX (conflict_on_2026-01-01).md", box.read(vault / "INDEX.md"))
    both(box, ("A.", {}), ("A.", {}), "pref-x 2.md")
    box.write(box.global_facts / "pref-x.md", "---\nid: pr")
    box.write(vault / "INDEX.md", box.read(vault / "INDEX.md").replace("Y.", "Z."))
    run = cycle(None)
    assert (run.warnings, run.findings) == ([], [])
    assert claims()["pref-x"] == ("A.", "active")
    assert [path.name for path in vault.glob("INDEX*")] == ["INDEX.md"]
    assert actions(cycle(None)) == []


def test_another_machine_still_keeps_its_project_and_can_take_the_cycle_once(box):
    box.write(box.home / ".recall/config.toml", 'roles.cycle = "elsewhere"\n')
    for folder in (box.global_facts, ".recall/facts"):
        box.claim("fact-a", "A.", folder=folder, expires="2020-01-01")
    assert box.recall("cycle", "--yes").out == "expired fact-a (project)\n"
    assert "expired fact-a (global)" in box.recall("cycle", "--here").out


def test_two_machines_with_one_host_name_get_two_names_even_with_state_copied(box, monkeypatch):
    new_vaults.init(None, folder=None, examples=False)
    first = machine.name()
    shutil.copytree(box.home / ".recall", box.root / "second/.recall")
    monkeypatch.setenv("HOME", str(box.root / "second"))
    warnings = new_vaults.init(None, folder=None, examples=False)[1]
    assert machine.name() == f"{first}-2"
    assert "name the one that runs the cycle" in warnings[0]
    vault = box.root / "second/.recall"
    box.write(vault / ".state/machine", first)
    box.write(vault / "config.toml", 'roles.cycle = "dsek"\n')
    assert machine.name() == f"{first}-2"
    synced, misspelt = machine.doubts(str(vault))
    assert ("out of the sync" in synced, "dsek" in misspelt) == (True, True)
    new_vaults.init(None, folder=None, examples=False, machine_name="dsek")
    assert (machine.runs_cycle(), machine.known(str(vault))) == (True, sorted([first, "dsek"]))


def test_init_refuses_a_bad_name_and_says_where_syncthing_needs_the_rules(box):
    assert "--machine" in box.recall("init", "--machine", "../x", code=64).err
    (box.home / "Sync/.stfolder").mkdir(parents=True)
    assert "~/Sync/.stignore" in box.recall("init", "--dir", "~/Sync/recall").err
    shutil.copy(box.home / "Sync/recall/.stignore", box.home / "Sync")
    assert "Syncthing" not in box.recall("init", "--dir", "~/Sync/recall").err
