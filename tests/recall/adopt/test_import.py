"""`recall import`, as a user runs it."""

import os
import pty
import subprocess

import pytest

from recall import files
from recall.config import PROJECT, Config
from recall.git import repo as repos
from recall.instructions import markers
from recall_adapters import agents, loading
from recall_workflows.adopt import adopt, adopt_budget
from recall_workflows.hook import context
from support import RECALL, snapshot

TEXT = """# Shop

The shop is a Flask app.

## Rules

- Use pnpm, never npm
- Never edit gen/

## Testing

- Keep fixtures small
"""
AGENT = {"CLAUDECODE": "1"}


def own(box, name):
    return [line for line in markers.without_block(box.read(name)).splitlines() if line]


def test_rules_become_claims_with_their_evidence(box, claims):
    box.write("CLAUDE.md", TEXT)
    out = box.recall("import").out
    assert out.index("Never edit gen/") < out.index("added 3 claims")
    assert {text: (c["modality"], c["evidence"], c["source"]) for text, c in claims().items()} == {
        "Use pnpm, never npm": ("must", "CLAUDE.md:7", "human"),
        "Never edit gen/": ("must_not", "CLAUDE.md:8", "human"),
        "Testing: Keep fixtures small": ("should", "CLAUDE.md:12", "human"),
    }
    box.recall("check")


def test_without_move_no_text_changes_and_no_agent_gets_a_rule_twice(box):
    box.write("CLAUDE.md", TEXT)
    box.recall("import")
    assert box.read("CLAUDE.md") == TEXT
    assert [box.read(name).count("Never edit gen/") for name in ("AGENTS.md", "GEMINI.md")] == [
        1,
        1,
    ]
    box.write("CLAUDE.md", TEXT.replace("- Never edit gen/\n", ""))
    box.recall("compile")
    assert [box.read("CLAUDE.md").count(rule) for rule in ("edit gen/", "Use pnpm")] == [1, 1]


def test_a_dry_run_writes_nothing_and_shows_duplicates_and_contradictions(box):
    box.write("CLAUDE.md", "## Git\n- Sign commits\n## Server\n- Use port 8000\n")
    box.write("AGENTS.md", "- sign commits.\n- Use port 8080\n")
    before = snapshot(box.repo)
    records = box.recall("import", "--move", "--dry-run", "--json").records
    assert snapshot(box.repo) == before
    assert [r["sources"] for r in records if r["kind"] == "duplicate"] == [
        ["AGENTS.md:1", "CLAUDE.md:2"]
    ]
    (clash,) = [r for r in records if r["kind"] == "contradiction"]
    assert sorted(clash["evidence"]) == ["AGENTS.md:2", "CLAUDE.md:4"]
    assert sum(r["kind"] == "claim" for r in records) == 3
    out = box.recall("import", "--dry-run").out
    assert "duplicate: AGENTS.md:1, CLAUDE.md:2" in out
    assert "recall forget" in out


def test_importing_again_adds_nothing_even_after_a_forget_or_a_rearrangement(box, claims):
    box.write("CLAUDE.md", TEXT)
    box.recall("import")
    box.recall("forget", claims()["Never edit gen/"]["id"])
    box.write(
        "CLAUDE.md", "## QA\n* Keep fixtures\n  small\n* Never edit gen/\n* Use pnpm, never npm\n"
    )
    before = snapshot(box.repo / ".recall/facts")
    assert "added 0 claims" in box.recall("import").out
    assert snapshot(box.repo / ".recall/facts") == before
    box.recall("import", "--move")
    assert own(box, "CLAUDE.md") == ["## QA", "* Keep fixtures", "  small", "* Never edit gen/"]


def test_a_remembered_rule_is_recognised(box, claims):
    box.recall("remember", "Keep fixtures small")
    box.write("CLAUDE.md", TEXT)
    box.recall("import")
    assert len(claims()) == 3
    assert box.read("CLAUDE.md").count("Keep fixtures small") == 1


def test_scopes_come_from_frontmatter_and_folders(box, claims):
    box.write(".claude/rules/a.md", "---\npaths:\n  - 'src/**/*.{ts,tsx}'\n---\n- Use a\n")
    box.write(
        ".cursor/rules/b.mdc", "---\nglobs: *.py,tests/**\nalwaysApply: false\n---\n- Use b\n"
    )
    box.write(
        ".cursor/rules/c.mdc",
        "---\ndescription: when releasing\nalwaysApply: false\n---\n- Use c\n",
    )
    box.write(".cursor/rules/manual.mdc", "---\nalwaysApply: false\n---\n- Use manual\n")
    box.write(".github/instructions/d.instructions.md", '---\napplyTo: "**"\n---\n# Go\n- Use d\n')
    box.write("api/AGENTS.md", "- Use e\n")
    box.write("tests/fixtures/AGENTS.md", "- Use specimens\n")
    box.recall("import")
    assert {text: claim["paths"] for text, claim in claims().items()} == {
        "Use a": ["src/**/*.{ts,tsx}"],
        "Use b": ["*.py", "tests/**"],
        "When releasing: Use c": [],
        "Go: Use d": [],
        "Use e": ["api/**"],
    }


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le"])
def test_move_backs_up_and_keeps_bom_line_ends_and_mode(box, codec):
    original = ("\ufeff" + TEXT.replace("\n", "\r\n")).encode(codec)
    path = box.write("CLAUDE.md", original)
    path.chmod(0o640)
    (move,) = [r for r in box.recall("import", "--move", "--json").records if r["kind"] == "move"]
    assert files.read(move["backup"]) == original
    text = path.read_bytes().decode(codec)
    assert markers.without_block(text).split() == "\ufeff# Shop The shop is a Flask app.".split()
    assert text.count("\n") == text.count("\r\n")
    assert text.count("Never edit gen/") == 1
    assert path.stat().st_mode & 0o777 == 0o640
    box.recall("check")


@pytest.mark.slow
def test_a_move_that_is_cut_short_at_any_write_is_finished_by_the_next(box, monkeypatch):
    def attempt(number, writes):
        folder = box.new_repo(f"try-{number}")
        (folder / "CLAUDE.md").write_text(TEXT)
        (folder / "AGENTS.md").write_text("A shop.\n\n- Sign commits\n")
        request, real, left = (
            adopt.ImportRequest(repos.find(str(folder)), move=True),
            files.replace,
            iter(range(writes)),
        )

        def replace(*args, **options):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return real(*args, **options)

        with monkeypatch.context() as patch:
            patch.setattr(files, "replace", replace)
            try:
                adopt.apply(adopt.plan(request))
                cut = False
            except KeyboardInterrupt:
                cut = True
        assert b"Never edit gen/" in b"".join(snapshot(folder).values())
        adopt.apply(adopt.plan(request))
        names = sorted(os.listdir(folder / ".recall/facts"))
        return cut, (
            names,
            [(folder / n).read_text() for n in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")],
        )

    _, whole = attempt("whole", 1000)
    for writes in range(1000):
        cut, result = attempt(writes, writes)
        assert result == whole
        if not cut:
            break
    assert writes > 8


def test_the_budget_grows_so_that_no_moved_rule_is_condensed(box):
    lines = [f"Keep module m{n}x tidy. Ask its owner first." for n in range(120)]
    box.write("AGENTS.md", "".join(f"- {line}\n" for line in lines))
    box.write(".recall/config.toml", "[budget]\nmust = 50\n")
    assert "budget.should becomes" in box.recall("import", "--move").out
    assert own(box, "AGENTS.md") == []
    assert all(line in box.read("AGENTS.md") for line in lines)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# ours\n", "# ours\nbudget.should = 7000\n"),
        ("budget.must = 50 # low\n", "budget.must = 50 # low\nbudget.should = 7000\n"),
        ("budget = {must = 50}\n", "budget = {must = 50,should = 7000}\n"),
        ("[budget] # low\nmust = 50\n\n[x]\n", "[budget] # low\nmust = 50\nshould = 7000\n\n[x]\n"),
        ("a = 1\n\n[x]\nb = 2 # two\n", "a = 1\nbudget.should = 7000\n\n[x]\nb = 2 # two\n"),
    ],
)
def test_a_raised_budget_keeps_the_rest_of_the_config(tmp_path, before, after, ending):
    path = tmp_path / "config.toml"
    path.write_bytes(before.replace("\n", ending).encode())
    adopt_budget.write(Config(str(path), PROJECT), {"should": 7000})
    assert path.read_bytes() == after.replace("\n", ending).encode()


def test_a_rule_stays_where_the_users_budget_has_no_room_for_it(box):
    lines = [f"Keep module m{n}x tidy. Ask its owner first." for n in range(9)]
    box.write("AGENTS.md", "".join(f"- {line}\n" for line in lines))
    box.write(".recall/config.toml", "budget.should = 300\n")
    assert "would condense" in box.recall("import", "--move").err
    assert all(line in box.read("AGENTS.md") for line in lines)


def test_a_credential_is_never_adopted_or_printed(box, claims):
    token = "ghp_" + "a1B2" * 9
    box.write("CLAUDE.md", f"- Use the token {token}\n- Sign commits\n")
    result = box.recall("import", "--move")
    assert token not in result.out + result.err
    assert "CLAUDE.md:1" in result.err
    assert list(claims()) == ["Sign commits"]
    assert own(box, "CLAUDE.md") == [f"- Use the token {token}"]


def test_an_agent_imports_under_its_own_name_and_moves_nothing(box, claims):
    box.recall("remember", "Use port 8080")
    box.write("GEMINI.md", "## Server\n- Use port 8000\n- Sign commits\n")
    box.recall("import", "--move", env=AGENT, code=65)
    box.recall("import", env=AGENT)
    assert claims()["Server: Use port 8000"]["status"] == "proposed"
    assert claims()["Server: Sign commits"]["source"] == "claude"
    box.recall("import", "--move")
    assert claims()["Server: Sign commits"]["source"] == "human"
    assert own(box, "GEMINI.md") == ["## Server", "- Use port 8000"]


def test_personal_files_never_enter_the_project(box, claims):
    box.write("CLAUDE.local.md", "- Use my sandbox\n")
    user = box.write(box.home / ".claude/CLAUDE.md", "- Keep answers short\n")
    (box.repo / "GEMINI.md").symlink_to(user)
    box.write("memory-vault/preferences/exported.md", "---\ntitle: Use my name\n---\n")
    box.write(".agent/memory-vault/preferences/own.md", "---\ntitle: Use my key\n---\n")
    box.write(".gitignore", ".agent/\n")
    assert "--private" in box.recall("import", code=2).err
    assert "--private" in box.recall("import", "CLAUDE.local.md", code=65).err
    assert "--global" in box.recall("import", "GEMINI.md", code=65).err
    assert "--global" in box.recall("import", str(user), code=65).err
    box.recall("import", "--global", code=64)
    box.recall("import", "--private", "CLAUDE.local.md")
    box.recall("import", "--global", str(user))
    assert [c["layer"] for c in claims().values()] == ["private", "global"]
    assert not (box.repo / ".recall").exists()


def test_a_user_level_file_is_moved_only_once_its_agent_is_connected(box):
    user = box.write(box.home / ".claude/CLAUDE.md", "- Keep answers short\n")
    assert (
        "recall install claude"
        in box.recall("import", "--global", "--move", str(user), code=65).err
    )
    box.recall("install", "claude")
    box.recall("import", "--global", str(user))
    assert box.read(user).count("Keep answers short") == 1
    box.recall("import", "--global", "--move", str(user))
    assert own(box, user) == []
    assert box.read(user).count("Keep answers short") == 1


@pytest.mark.parametrize(
    ("content", "name", "code"),
    [(b"- Use caf\xe9\n", "a.md", 65), (b"x", "a.py", 65),
     (b"- Use a\r- Use b\r", "a.md", 65), (b"- Use a\0\n", "a.md", 65), (b"", "missing.md", 2),
     (b"<!-- recall:begin v1 -->\n- Use a\n", "a.md", 65)],
)  # fmt: skip
def test_bad_input_is_named_and_changes_nothing(box, content, name, code):
    if content:
        box.write(name, content)
    before = snapshot(box.repo)
    assert name in box.recall("import", "--move", name, code=code).err
    assert snapshot(box.repo) == before


@pytest.mark.parametrize(("answer", "count"), [(b"n\n", 0), (b"y\n", 3)])
def test_on_a_terminal_it_asks_first(box, claims, answer, count):
    box.write("CLAUDE.md", TEXT)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [RECALL, "import"], stdin=terminal, capture_output=True, check=True, timeout=120
    )
    os.close(keyboard)
    os.close(terminal)
    assert b"Go ahead?" in done.stderr
    assert len(claims()) == count


@pytest.mark.parametrize(
    "layout",
    [
        {"CLAUDE.md": "@AGENTS.md\n\n- Use tabs\n", "AGENTS.md": "A shop.\n"},
        {"GEMINI.md": "@AGENTS.md\n\n- Use tabs\n", "AGENTS.md": "A shop.\n"},
        {".claude/rules/a.md": "- Use tabs\n", "AGENTS.md": "A shop.\n"},
        {".claude/rules/a.md": "- Use tabs\n"},
        {".claude/CLAUDE.md": "- Use tabs\n"},
        {"CLAUDE.local.md": "- Use tabs\n"},
    ],
)
def test_each_agent_gets_a_rule_once_in_any_layout_before_and_after_a_move(box, layout):
    def copies(name):
        loaded = loading.load(agents.get(name), str(box.repo), str(box.repo))
        in_files = sum(file.text.count("Use tabs") for file in loaded)
        return in_files + context.at_start(name, str(box.repo)).text.count("Use tabs")

    for name, text in layout.items():
        box.write(name, text)
    private = ["--private", "CLAUDE.local.md"] * ("CLAUDE.local.md" in layout)
    said = box.recall("import", *private).err
    assert ("to read it here" in said) == ("AGENTS.md" in layout)
    assert [copies(name) for name in ("claude", "codex", "gemini")] == [1, 1, 1]
    if not private:
        assert "to read it here" not in box.recall("import", "--move").err
        assert [copies(name) for name in ("claude", "codex", "gemini")] == [1, 1, 1]
        assert "Use tabs" in box.read("AGENTS.md")
