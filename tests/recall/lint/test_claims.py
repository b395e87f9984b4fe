"""What merges and hand edits leave behind."""

import pytest

from support import snapshot

PORT = {"subject": "server", "relation": "port", "modality": "should"}


def codes(box, code=0):
    return [finding["code"] for finding in box.recall("lint", "--json", code=code).records]


def statuses(box):
    return {c["id"]: c["status"] for c in box.recall("list", "--history", "--json").records}


def test_between_equals_the_later_wins(box):
    box.claim("a", "Port 1", modified="2026-01-02", **PORT)
    box.claim("b", "Port 2", modified="2026-01-01", **PORT)
    assert codes(box, code=1) == ["conflict"]
    assert "superseded b" in box.recall("lint", "--fix").out
    assert "supersedes: b\n" in box.read(".recall/facts/a.md")
    assert "Port 2" not in box.read("AGENTS.md")


def test_a_tie_is_left_for_a_person(box):
    box.claim("a", "Port 1", **PORT)
    box.claim("b", "Port 2", **PORT)
    box.recall("lint", "--fix", code=1)
    assert statuses(box) == {"a": "active", "b": "active"}


@pytest.mark.parametrize(("day", "status"), [("03", "proposed"), ("01", "superseded")])
def test_a_person_beats_an_agent(box, day, status):
    box.claim("a", "Port 1", modified="2026-01-02", **PORT)
    box.claim("b", "Port 2", modified=f"2026-01-{day}", source="codex", **PORT)
    box.recall("lint", "--fix")
    assert statuses(box) == {"a": "active", "b": status}


def test_a_named_claim_is_retired_at_once_and_marked_by_the_next_write(box):
    box.claim("old", "Use npm", modality="must")
    box.claim("new", "Install with pnpm", modality="must", supersedes="old")
    assert statuses(box) == {"new": "active", "old": "superseded"}
    assert codes(box) == ["not-retired"]
    assert "superseded old" in box.recall("remember", "Be brief").out
    assert "status: superseded" in box.read(".recall/facts/old.md")


def test_setting_a_proposal_active_by_hand_accepts_it(box):
    box.recall("remember", "Port 1", "--subject", "server", "--relation", "port")
    args = ("Port 2", "--subject", "server", "--relation", "port", "--source", "codex", "--json")
    path = box.recall("remember", *args).records[0]["path"]
    box.write(path, box.read(path).replace("status: proposed", "status: active"))
    box.recall("lint", "--fix")
    assert statuses(box) == {"pref-port": "superseded", "pref-port-2": "active"}


def test_claims_that_name_each_other_both_stay(box):
    box.claim("a", "One thing", supersedes="b")
    box.claim("b", "Another", supersedes="a")
    box.recall("lint", "--fix")
    assert statuses(box) == {"a": "active", "b": "active"}
    assert codes(box) == ["not-retired"] * 2


def test_a_credential_is_an_error_that_hides_the_value(box):
    box.claim("a", "Text", note="AKIA" + "Q7" * 8)
    result = box.recall("lint", code=1)
    assert "a.md:3: error: holds what looks like an AWS access key" in result.out
    assert "Q7Q7" not in result.out + result.err


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ("[budget]\nshuold = 1", 0, ":2: warning: unknown setting `budget.shuold` (did you mean"),
        ("[budget]\nshould = 'x'", 1, ":2: error: `budget.should` must be a whole number"),
        ("\n[budget", 1, ":2: error: not valid TOML"),
        ("accounts.work_tree = '/'", 0, "no effect in a project config"),
    ],
)
def test_the_config_is_linted(box, text, code, message):
    box.write(".recall/config.toml", text)
    assert message in box.recall("lint", code=code).out


def test_dates_are_warnings_of_lint_alone(box):
    box.claim("a", "Due", review_after="2001-01-01")
    box.claim("b", "Over", expires="2001-01-01")
    box.claim("c", "Later", review_after="2999-01-01", expires="2999-01-01")
    assert codes(box) == ["review-due", "expired"]
    assert box.recall("check", "--json").records == []
    box.recall("review", "accept", "a")
    assert codes(box) == ["expired"]


def test_a_source_that_is_no_agent_is_named(box):
    for name, source in enumerate(["alice", "al@example.invalid", "codex", "hermes@box", "Human"]):
        box.claim(f"c{name}", f"Text {'x' * name}y", source=source)
    found = [(f["path"][-5:], f["code"]) for f in box.recall("lint", "--json").records]
    assert found == [("c0.md", "unknown-source"), ("c1.md", "unknown-source")]


@pytest.mark.parametrize(
    ("one", "other", "close"),
    [
        ("dev-server", "dev servers", True),
        ("dev-server", "server-dev", True),
        ("dependency", "dependencies", True),
        ("database", "databse", True),
        ("databse", "database", True),
        ("database", "databsae", True),
        ("dev-server", "Dev Server", False),
        ("dev-server", "web-server", False),
        ("python2", "python3", False),
        ("staging", "stating", False),
        ("c", "c++", False),
    ],
)
def test_near_duplicate_vocabulary(box, one, other, close):
    box.claim("a", "One thing", subject=one, relation="port")
    box.claim("b", "Another", subject=other, relation="host")
    assert codes(box) == ["similar-term"] * close


def test_broken_chains(box):
    box.claim("a", "Names nothing", supersedes="lost")
    box.claim("b", "Old", status="superseded")
    box.claim("c", "One successor", supersedes="b")
    box.claim("d", "A second heir to it", supersedes="b")
    box.claim("e", "Retired by f", supersedes="f", status="superseded")
    box.claim("f", "Retired by e", supersedes="e", status="superseded")
    assert codes(box) == ["broken-chain", "forked-chain", "broken-chain"]
    box.recall("review", "keep", "c", "d")
    assert codes(box) == ["broken-chain"] * 2


@pytest.mark.parametrize(("a_day", "k_day"), [(1, 3), (3, 1)])
def test_one_id_on_two_claims_renumbers_the_newer(box, a_day, k_day):
    for name, day in (("a", a_day), ("k", k_day)):
        head = f"id: a\r\ncreated: 2026-01-0{day}\r\nmine: kept # note\r\n"
        box.write(f".recall/facts/{name}.md", f"---\r\n{head}---\r\n\r\nText of {name}\r\n")
    newer = "k" if k_day > a_day else "a"
    before = box.read(f".recall/facts/{newer}.md")
    box.claim("early", "Before it", distinct_from="a", created="2026-01-02")
    box.claim("late", "Since then", distinct_from="a", created="2026-01-04")
    assert "run `recall lint --fix`" in box.recall("lint", code=1).out
    assert "renumbered a to a-2" in box.recall("lint", "--fix").out
    assert box.read(".recall/facts/a-2.md") == before.replace("id: a", "id: a-2")
    claims = {c["id"]: c for c in box.recall("list", "--json").records}
    assert {claims[name]["statement"] for name in ("a", "a-2")} == {"Text of a", "Text of k"}
    assert claims["a"]["path"] == ".recall/facts/a.md"
    assert (claims["early"]["distinct_from"], claims["late"]["distinct_from"]) == (["a"], ["a-2"])
    assert "renumbered" not in box.recall("lint", "--fix").out


def test_a_reference_stays_with_the_claim_that_it_retired(box):
    box.claim("a", "Old", status="superseded", created="2026-01-01")
    box.claim("k", "Unrelated", id="a", created="2026-01-02")
    box.claim("b", "Its successor", supersedes="a", created="2026-01-03")
    box.recall("lint", "--fix")
    assert statuses(box) == {"a": "superseded", "a-2": "active", "b": "active"}


def merge_two_branches(box, ours, theirs, style):
    box.commit()
    for branch, text in (("x", theirs), ("y", ours)):
        box.git("checkout", "-q", "-b", branch, "main")
        path = box.recall("remember", text, "--json").records[0]["path"]
        day = f"created: 202{'xy'.index(branch)}-01-01\nwas: "
        box.write(path, box.read(path).replace("created: ", day))
        box.commit()
    box.git("-c", f"merge.conflictStyle={style}", "merge", "x", code=1)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_branches_that_add_one_file_keep_both_claims(box, style):
    merge_two_branches(box, "The server runs on port 9090", "The server runs on port 8080", style)
    assert "two claims with the id `pref-server-port`" in box.recall("lint", code=1).out
    assert "probably conflicts" in box.recall("lint", "--fix").out
    assert {c["id"]: c["statement"][-4:] for c in box.recall("list", "--json").records} == {
        "pref-server-port": "8080",
        "pref-server-port-2": "9090",
    }
    box.commit()
    box.recall("check")


def test_a_conflict_over_one_claims_fields_is_left_for_a_person(box):
    text = "---\n<<<<<<< a\nmodality: must\n=======\nmodality: should\n>>>>>>> b\n---\n\nTest\n"
    box.write(".recall/facts/a.md", text)
    box.recall("lint", "--fix", code=1)
    assert box.read(".recall/facts/a.md") == text


def test_one_claim_added_on_both_branches_keeps_its_first_date(box):
    hunk = "<<<<<<< a\ncreated: 2026-01-02\n=======\ncreated: 2026-01-01\n>>>>>>> b\n"
    box.write(".recall/facts/a.md", f"---\n{hunk}---\n\nTest\n")
    assert "merged a" in box.recall("lint", "--fix").out
    assert box.read(".recall/facts/a.md") == "---\ncreated: 2026-01-01\n---\n\nTest\n"


def test_an_id_that_cannot_name_a_file_is_not_renumbered(box):
    box.claim("a", "One", id="../x")
    box.claim("b", "Another thing", id="../x")
    before = snapshot(box.repo)
    box.recall("lint", "--fix", code=1)
    assert snapshot(box.repo) == before
