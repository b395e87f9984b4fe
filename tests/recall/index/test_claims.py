"""Claims as hits."""

from recall import search
from recall.git import repo


def standings(query, **options):
    hits = search.search(repo.require(), query, **options).hits
    return {hit.claim.id: hit.status for hit in hits if hit.claim}


def test_a_claim_is_a_hit_at_its_statement(box):
    box.claim("pref-pnpm", "Use pnpm, never npm.", why="the lockfile is pnpm's", modality="must")
    (hit,) = box.recall("search", "lockfile", "--json").records
    assert hit.pop("score") > 0
    assert hit == {
        "rank": 1,
        "path": ".recall/facts/pref-pnpm.md",
        "line": 6,
        "kind": "claim",
        "heading": "Use pnpm, never npm.",
        "snippet": "Use pnpm, never npm. **Why:** the >>lockfile<< is pnpm's",
        "id": "pref-pnpm",
        "status": "active",
        "layer": "project",
    }
    box.recall("search", "modality", code=1)


def test_what_shows_depends_on_a_claims_standing(box):
    box.claim("fact-old", "The port is 8000.", status="superseded")
    box.claim("fact-named", "The port is 8001.")
    box.claim("fact-new", "The port is 8080.", supersedes="fact-named")
    box.claim("fact-idea", "The port is 9000.", status="proposed")
    box.claim("fact-drop", "The port is 8080.", status="proposed", intent="forget")
    box.claim("fact-inbox", "The port is 1.", folder=".recall/inbox")
    box.claim("fact-inbox", "The port is 2.", folder=box.home / ".recall/inbox")
    live = {"fact-new": "active", "fact-idea": "proposed"}
    assert standings("port") == live
    everything = standings("port", history=True)
    assert everything == {**live, "fact-old": "superseded", "fact-named": "superseded"}
    assert list(everything)[:2] == list(live)
    assert "The port is 9000.  (proposed)\n" in box.recall("search", "port").out


def test_the_stronger_layer_prevails_for_as_long_as_it_holds(box, settle):
    identity = {"subject": "indent", "relation": "style"}
    box.claim("pref-tabs", "Indent with tabs.", folder=box.global_facts, **identity)
    project = box.claim("pref-spaces", "Indent with spaces.", **identity)
    settle()
    assert standings("indent") == {"pref-spaces": "active"}
    assert standings("tabs", history=True) == {"pref-tabs": "overridden"}
    project.unlink()
    assert standings("indent") == {"pref-tabs": "active"}


def test_a_live_claim_outranks_prose_that_says_the_same_and_no_other(box, find):
    box.claim("pref-a", "Use pnpm to install packages.", why="long " * 60, title="Tooling")
    box.write("docs/pnpm.md", "# pnpm\n\nUse pnpm to install packages. pnpm is quick.\n")
    assert find("pnpm") == [".recall/facts/pref-a.md", "docs/pnpm.md"]
    box.write("docs/pnpm.md", "# pnpm\n\nThe history of pnpm. pnpm is quick.\n")
    assert find("pnpm") == ["docs/pnpm.md", ".recall/facts/pref-a.md"]


def test_claims_are_filtered_by_subject_relation_and_scope(box):
    box.claim("fact-a", "Port 1.", subject="Dev Server", relation="port")
    box.claim("fact-b", "Port 2.", subject="database", relation="port")
    box.claim("fact-c", "Port 3.", folder=box.global_facts)
    box.claim("fact-d", "Port 4.", folder=box.global_facts.parent / "projects/repo")
    box.write("a.md", "port\n")

    def ids(*args):
        return sorted(hit["id"] for hit in box.recall("search", "--json", *args).records)

    assert ids("port", "--subject", "dev-server") == ["fact-a"]
    assert ids("--relation=port") == ["fact-a", "fact-b"]
    assert ids("port", "--scope", "global") == ids("port", "--global") == ["fact-c"]
    assert ids("port", "--scope", "private") == ids("--scope", "project:repo") == ["fact-d"]


def test_global_works_outside_a_repo(box):
    box.recall("search", "short", "--global", cwd=box.home, code=2)
    box.claim("pref-short", "Keep answers short.", folder=box.global_facts)
    assert "--global" in box.recall("search", "short", cwd=box.home, code=3).err
    assert "~/.recall/" in box.recall("search", "short", "--global", cwd=box.home).out


def test_a_broken_claim_is_named_each_time_and_stops_nothing(box):
    box.claim("fact-good", "A needle is sharp.")
    box.write(".recall/facts/fact-bad.md", "a needle with no frontmatter\n")
    for _ in range(2):
        result = box.recall("search", "needle", "--json")
        assert [hit["id"] for hit in result.records] == ["fact-good"]
        assert "skipping .recall/facts/fact-bad.md:1: " in result.err


def test_a_vault_inside_the_repo_is_not_also_prose(box, find, monkeypatch):
    monkeypatch.setenv("RECALL_HOME", str(box.repo / "vault"))
    box.claim("fact-old", "A needle.", folder="vault/knowledge/facts/global", status="superseded")
    box.write("vault/inbox/capture.md", "needle\n")
    assert find("needle") == []


def test_a_removed_claim_leaves_no_text_in_the_index(box, find, index_file):
    box.write("a.md", "other\n")
    claim = box.claim("fact-a", "The word is zqxjkvwpf.")
    assert find("zqxjkvwpf")
    assert b"zqxjkvwpf" in index_file.read_bytes()
    claim.unlink()
    assert not find("zqxjkvwpf")
    assert b"qxjkvwp" not in index_file.read_bytes()
