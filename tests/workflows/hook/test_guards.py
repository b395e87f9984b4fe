"""Guards, through the tool hook and the commit check."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall import patterns
from recall.guard import judge
from recall_adapters import hook_protocol
from recall_workflows.hook import guarding, tool_call
from recall_workflows.hook.session import Session
from support import examples, snapshot

SLOW = "'(a+)+$'"
STALLS_IT = "a" * 60 + "!"


def rule(box, name="pref-rule", statement="Keep the rule.", **fields):
    return box.claim(name, statement, modality="must", **fields)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_refusal_quotes_the_rule_and_its_reason(box, client, agent):
    box.recall("remember", "Use pnpm", "--why", 'the "lockfile"', "--deny-command", "npm install")
    reason = client.of(agent).shell("cd web && CI=1 npm  install x")
    assert all(part in reason for part in ("Use pnpm", 'the "lockfile"', "pref-use-pnpm"))
    assert not client.of(agent).shell("pnpm install")


def test_a_broken_character_in_a_path_does_not_hide_the_rest_of_the_line(box, client):
    rule(box, deny_commands="make", deny_paths="gen/**")
    assert client.shell("rm \ud800; make")


def test_a_guard_follows_its_claim_at_once(box, client):
    path = rule(box, deny_commands="make")
    assert client.shell("make")
    assert client.shell("make")
    path.write_text(path.read_text().replace("make", "rake"))
    assert not client.shell("make")
    box.recall("forget", "pref-rule")
    rule(box, "pref-waits", deny_commands="rake", status="proposed")
    assert not client.shell("rake")


def test_a_command_guard_honours_paths(box, client):
    rule(box, deny_commands="npm install", paths="web/**/*.ts")
    web = box.write("web/a.ts", "").parent
    assert client.shell("cd web && npm install")
    assert client.shell("npm --prefix web install")
    assert client.shell("npm install", cwd=web)
    assert client.of("gemini").shell("npm install", dir_path="web")
    assert not client.shell("(cd web; ls); npm install")
    assert not client.shell("cd ../api && npm install", cwd=web)


def test_every_clients_edit_tools_are_stopped_under_a_glob(box, client):
    rule(box, deny_paths="gen/**")
    path = str(box.write("gen/a.py", "x\n"))
    (box.repo / "alias").symlink_to("gen")
    codex, gemini = client.of("codex"), client.of("gemini")
    assert "gen/a.py" in client.tool("Write", file_path=path, content="")
    assert client.tool("Edit", file_path="src/../alias/a.py", old_string="x", new_string="y")
    assert client.tool("MultiEdit", file_path=path, edits=[{"old_string": "x", "new_string": ""}])
    assert client.tool("NotebookEdit", notebook_path="gen/new/b.ipynb", new_source="")
    assert client.tool("Write", cwd=box.home, file_path=path, content="")
    assert gemini.tool("write_file", file_path="gen/b.py", content="")
    assert gemini.tool("replace", file_path=path, old_string="x", new_string="y")
    assert codex.tool("apply_patch", command=patch("*** Add File: b", "*** Delete File: gen/a.py"))
    assert codex.tool("apply_patch", command=patch("*** Update File: b", "*** Move to: gen/b"))
    assert not codex.tool("apply_patch", command=patch("*** Add File: b", "+*** Add File: gen/b"))
    assert not client.tool("Read", file_path=path)
    assert not client.tool("Write", file_path="general/a.py", content="")
    assert not client.tool("Write", file_path=str(box.root / "gen/a.py"), content="")


def test_obvious_shell_writes_are_edits(box, client):
    rule(box, deny_paths="gen/**", deny_text="TODO")
    box.write("gen/a.py", "x\n")
    for line in (
        "echo x >> gen/a.py",
        "cd gen && ls | sudo tee -a b",
        "sed -i.bak s/x/y/ gen/a.py",
        "cp b gen",
        "git mv gen/a.py b",
        "rm -rf gen",
        "cat > b <<EOF\n# TODO\nEOF",
        "echo TODO | tee b",
        f"apply_patch <<'EOF'\n{patch('*** Add File: gen/b')}\nEOF",
    ):
        assert client.shell(line), line
    assert not client.shell("cat gen/a.py > b 2>&1; cp gen/a.py c; sed s/x/y/ gen/a.py")
    assert not client.shell("grep TODO b > /dev/null; echo TODO; cd gen; ls >&2")


def test_a_path_is_seen_however_the_shell_spells_it(box):
    rule(box, deny_paths="[src/gen/**, '*.lock', build/kept/**]", deny_text="TODO")
    box.write("src/gen/a.py", "x\n")
    box.write("node_modules/x/yarn.lock", "")
    box.write("build/out", "")

    def stopped(line):
        fields = {"tool_name": "Bash", "tool_input": {"command": line}}
        event = hook_protocol.Event("PreToolUse", "tool", str(box.repo), fields)
        with Session("claude", event.folder) as session:
            return bool(guarding.verdict(session, tool_call.of(event), pytest.fail).text)

    diff = "<<'EOF'\n--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-x\n+{1}\nEOF".format
    caught = [
        "rm -rf src",
        "mv src old",
        "rm -r src/g*",
        "sed -i s/a/b/ src/*/a.py",
        "sed -i '' -e s/a/b/ src/[g]en/a.py",
        "tar xzf a.tgz -C src/gen",
        "unzip a.zip -d src/gen",
        "rsync -a b src/gen --exclude x",
        "rm src/{a,gen}/a.py",
        "cp -t src/gen a b",
        "git -C src/gen rm a.py",
        "env -C src rm gen/a.py",
        "perl -0777 -lpi -e s/x/y/ src/gen/a.py",
        "awk -i inplace 1 src/gen/a.py",
        "find src/gen -name '*.py' -delete",
        "curl -sSo src/gen/b.py localhost",
        "echo src/gen/a.py | xargs rm",
        'for f in src/gen/*.py; do rm "$f"; done',
        'cd build; touch "$(git rev-parse --show-toplevel)/src/gen/b"',
        'touch "${PWD}/src/gen/b"',
        f"git apply {diff('src/gen/a.py', 'y')}",
        f"patch -p1 {diff('b.py', '# TODO')}",
    ]
    passed = [
        "rm -rf node_modules build src/other",
        "cp -t out src/gen/a.py",
        "cp a src",
        "touch src",
        "rsync -a . b --exclude uv.lock",
        "touch -r src/gen/a.py b",
        "sed -i -f src/gen/a.py build/out",
        "tar czf a.tgz -C src/gen .",
        "find . -name '*.pyc' -delete",
        "perl -Ilib src/gen/a.py",
        "git -C src/gen diff > out",
        f"git apply --check {diff('src/gen/a.py', 'y')}",
        f"git apply {diff('b.py', 'y')}",
    ]
    assert [line for line in caught + passed if stopped(line)] == caught


def test_an_exception_lifts_only_its_own_claims_guard(box, client):
    rule(box, deny_commands="rm -rf", allow_commands="rm -rf dist")
    assert not client.shell("rm -rf dist")
    assert client.shell("rm -rf dist src")
    rule(box, "pref-other", deny_commands="rm")
    assert "pref-other" in client.shell("rm -rf dist")


def test_exclusions_hold_in_a_guard_and_in_its_scope(box, client):
    rule(box, deny_paths="[gen/**, '!gen/kept/**']")
    rule(box, "pref-b", deny_text="TODO", deny_commands="make", paths="['**/*', '!legacy/**']")
    box.write("legacy/a", "")
    box.write("gen/kept/a", "")
    (box.repo / "gen/kept/out").symlink_to("..")
    assert client.shell("touch gen/a")
    assert client.shell("touch gen/kept/out/a")
    assert client.shell("echo TODO > a")
    assert client.shell("make")
    assert not client.shell("rm -r gen/kept/a; echo TODO > legacy/a; cd legacy; make")


def test_the_last_line_of_a_long_script_is_judged_by_every_rule(box, client):
    for n in range(50):
        box.write(f"gen{n}/a", "")
        rule(box, f"pref-{n}", deny_commands=f"git verb{n}", deny_paths=f"gen{n}/**")
    moves = "".join(f"git mv src/a{n}.py lib/a{n}.py\n" for n in range(2000))
    assert "pref-9 " in client.shell(f"{moves}git verb9")


def test_an_edit_inside_a_line_is_judged_by_the_whole_line(box, client):
    rule(box, deny_text=r"['console\.log', '^import']")
    box.write("a.js", "console.info(1) // see\n")
    assert client.tool("Edit", file_path="a.js", old_string="info", new_string="log")
    assert not client.tool("Edit", file_path="a.js", old_string="see", new_string="important")


def test_only_new_text_in_scope_is_stopped(box, client):
    rule(box, deny_text=r"'^\s*print\('", paths="[src/**, '*.md']")
    box.write("src/a.py", "print(1)\n")
    codex, update = client.of("codex"), "*** Update File: src/a.py"
    assert client.tool("Write", file_path="src/a.py", content="print(1)\nprint(1)\n")
    assert client.tool("Edit", file_path="src/a.py", old_string="x", new_string="x\n  print(2)")
    assert codex.tool("apply_patch", command=patch(update, "@@", "+print(2)"))
    assert not client.tool("Write", file_path="src/a.py", content="x = 1\nprint(1)\n")
    assert not client.tool("Edit", file_path="src/a.py", old_string="print(1)", new_string="")
    assert not codex.tool("apply_patch", command=patch(update, " print(1)", "-print(3)", "+x"))
    assert not client.tool("Write", file_path="tools/a.py", content="print(2)")
    assert not client.tool("Write", file_path=".recall/facts/b.md", content="print(2)")


def test_global_guards_hold_outside_a_repo(box, client):
    rule(box, folder=box.global_facts, deny_commands="make", deny_paths="['~/.ssh/**', .env]")
    assert client.shell("make", cwd=box.home)
    assert client.tool("Write", file_path=str(box.home / ".ssh/config"), content="")
    assert client.tool("Write", cwd=box.home, file_path="a/.env", content="")
    assert not client.tool("Write", file_path=".ssh/config", content="")


@pytest.mark.parametrize("layer", ["--global", "--private"])
def test_a_personal_guard_reaches_the_place_outside_the_repo_that_it_names(box, client, layer):
    box.write(box.home / ".ssh/id", "")
    keys, notes = ["--deny-path", "~/.ssh/**"], ["--deny-path", f"{box.home}/notes.md"]
    box.recall("remember", "Never touch my files", layer, *keys, *notes, "--deny-path", ".env")
    for name in (".ssh/config", "notes.md"):
        assert client.tool("Write", file_path=str(box.home / name), content="")
    assert client.shell("rm -r ~/.ssh")
    elsewhere = client.tool("Write", file_path=str(box.home / "other/.env"), content="")
    assert bool(elsewhere) == (layer == "--global")


@pytest.mark.parametrize("layer", ["--global", "--private"])
def test_a_repo_lifts_no_personal_guard(box, client, layer):
    identity = ["--subject", "pushing", "--relation", "force"]
    guard = ["--deny-command", "git push --force", "--json"]
    name = box.recall("remember", "Never force", layer, *identity, *guard).records[0]["id"]
    same = {"subject": "pushing", "relation": "force", "scope": "global"}
    rule(box, "pref-force-away", "Force pushes are fine.", supersedes=name, **same)
    rule(box, name, "Retired.", status="superseded", **same)
    box.write(".recall/facts/broken.md", "---\n[\n---\n")
    box.write(".recall/config.toml", "not toml")
    assert "Never force" in client.shell("git push --force")


def test_a_repos_patterns_cannot_hang_a_hook_or_starve_a_personal_guard(box, client):
    rule(box, "pref-invalid", deny_text="'('")
    rule(
        box,
        "pref-slow",
        deny_text=f"[{', '.join(SLOW[:-1] + f'{n}?' + SLOW[-1] for n in range(999))}]",
    )
    rule(box, "pref-mine", folder=box.global_facts, deny_text="secret")
    assert "pref-mine" in client.tool("Write", file_path="a", content=f"{STALLS_IT} secret")
    assert not client.tool("Write", file_path="a", content=STALLS_IT)
    assert "pref-slow was skipped" in client.last.err
    assert "pref-invalid was skipped" in client.last.err


@pytest.mark.parametrize("pattern", ["(a+)+$", r"^import (\w+\s?)*;", "(x|xx|x)+y", "("])
def test_a_slow_or_invalid_pattern_is_refused(box, pattern):
    assert pattern in box.recall("remember", "Never", "--deny-text", pattern, code=65).err
    assert snapshot(box.repo) == {}


def test_a_pattern_is_bounded_in_a_thread_too():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(patterns.find, "^b", "a\nb").result() == 2
        with pytest.raises(patterns.BadPattern, match="too long"):
            pool.submit(patterns.find, "(a+)+$", STALLS_IT).result()


@examples(1500)
@given(st.lists(st.sampled_from([*"aab.^$*+?|() ", r"\b", r"\s*", r"\.", "{0}", "(?i)", "[ab]"])))
def test_the_shortcut_past_a_pattern_never_hides_a_match(pieces):
    pattern = "".join(pieces[:6])
    if judge.required_text(pattern):
        for text in ("", "a", "A", "b", "ab", "ba", "aab", "a.b", " a b", "."):
            try:
                found = re.search(pattern, text)
            except re.error:
                return
            assert not found or judge.required_text(pattern) in text


def denied(box):
    records = box.recall("check", "--staged", "--json", code=None).records
    return [(r["path"], r["line"]) for r in records if r["code"] == "denied-text"]


def test_a_commits_added_lines_are_checked(box):
    box.write("old.js", "debugger\n" + "same\n" * 9)
    box.write("kept.js", "debugger\n")
    box.commit()
    box.recall(
        "remember", "Never leave debugger in", "--why", "it halts", "--deny-text", "debugger"
    )
    box.git("mv", "old.js", "moved.js")
    box.write("kept.js", "debugger\nfine\n")
    box.git("add", "-A")
    box.recall("check", "--staged")
    box.git("config", "diff.noprefix", "true")
    names = ["a b.js", 'é"\t.js']
    for name in names:
        box.write(name, "++ b/x\r\n\r\ndebugger\r\n")
    box.write("AGENTS.md", box.read("AGENTS.md") + "debugger\n")
    box.git("add", "-A")
    box.write("kept.js", "debugger\ndebugger\n")
    last = box.read("AGENTS.md").count("\n")
    assert denied(box) == [("AGENTS.md", last), *((name, 3) for name in names)]
    assert "it halts" in box.recall("check", "--staged", code=1).out


def test_a_first_commit_answers_to_personal_guards_within_their_paths(box):
    rule(box, folder=box.global_facts, deny_text="FIXME", paths="'*.py'")
    box.write("a.py", "FIXME")
    box.write("a.txt", "FIXME")
    box.git("add", "-A")
    before = snapshot(box.home)
    assert denied(box) == [("a.py", 1)]
    assert snapshot(box.home) == before


def test_a_merge_is_not_blamed_for_the_other_sides_lines(box):
    rule(box, folder=box.global_facts, deny_text="FIXME")
    box.commit()
    box.git("switch", "-qc", "other")
    box.write("a.py", "FIXME\n")
    box.commit()
    box.git("switch", "-q", "main")
    box.git("merge", "--no-ff", "--no-commit", "other")
    box.write("a.py", "FIXME\nFIXME too\n")
    box.git("add", "-A")
    assert denied(box) == [("a.py", 2)]


def test_a_slow_pattern_warns_and_stops_no_commit(box):
    rule(box, deny_text=SLOW)
    box.recall("compile")
    box.write("a", STALLS_IT)
    box.git("add", "-A")
    assert [r["code"] for r in box.recall("check", "--staged", "--json").records] == [
        "guard-skipped",
        "dead-guard",
    ]
