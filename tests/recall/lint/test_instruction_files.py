"""What lint finds in instruction files, in a repo that has no claims."""

import pytest

from recall import glob_faults
from recall.git import repo
from recall.lint import rot


def found(box, files):
    for name, text in files.items():
        box.write(name, f"{text}\n")
    return [(f.code, f.line, f.message) for f in rot.of_repo(repo.require(), [])]


def test_the_command_needs_no_vault_and_makes_none(box):
    box.write("CLAUDE.md", "Use npm.\n\nSee @docs/style.md.\n")
    box.write("AGENTS.md", "Use pnpm.\n")
    box.write(".cursor/rules/a.mdc", "---\nglobs: src/*.{ts,tsx\n---\nBe brief.\n")
    assert [(f["path"], f["line"], f["code"]) for f in box.recall("lint", "--json").records] == [
        (".cursor/rules/a.mdc", 2, "bad-glob"),
        ("CLAUDE.md", 1, "files-disagree"),
        ("CLAUDE.md", 3, "dead-import"),
    ]
    assert not (box.repo / ".recall").exists()


@pytest.mark.parametrize("path", ["RULES.md", "docs/a.md#top", "./notes", "src/a.json", "x/y.mdc"])
def test_a_dead_import_is_named_once(box, path):
    files = {"CLAUDE.md": "@src/more.md", "src/src/b.py": "", "src/more.md": f"Hi.\n\n- @{path}"}
    assert [entry[:2] for entry in found(box, files)] == [("dead-import", 3)]


def test_a_dead_import_comes_with_the_path_that_works(box):
    box.write("docs/old.md", "Some rules.\n")
    box.run("git", "add", "-A")
    box.run("git", "commit", "-m", "Add")
    box.run("git", "mv", "docs/old.md", "docs/new.md")
    files = {"CLAUDE.md": "@docs/old.md", "web/CLAUDE.md": "@docs/new.md"}
    files["api/AGENTS.md"] = "@docs/new.md"
    advice = [message.rpartition("; ")[2] for _, _, message in found(box, files)]
    assert advice == ["write `@docs/new.md`", "write `@../docs/new.md`"]


def test_what_only_looks_like_a_dead_import(box):
    text = (
        "Add @types/node and @vue/vue.js, mark it @pytest.fixture or @Override, ask @jane.doe,"
        " @org/team or a@b.md. See @/lib/a.md, @~/mine.md, @../beside.md, @mine.md, @docs/*.md,"
        " `@code.md` and @AGENTS.md.\n\n```\n@fenced.md\n```"
    )
    files = {"CLAUDE.md": text, "AGENTS.md": "", "types/a.ts": "", ".gitignore": "mine.md"}
    assert found(box, files) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("use npm", "use pnpm"),
        ("Use `npm` to install dependencies.", "- Always use **pnpm**, never yarn."),
        ("Package manager: yarn", "This project uses pnpm."),
        ("Use npm for scripts.", "Never use npm."),
        ("Use Jest for unit tests.", "Use Vitest instead of Jest."),
        ("Always commit the lockfile.", "Never commit the lockfile."),
        ("The dev server runs on port 8000.", "The dev server runs on port 8080."),
    ],
)
def test_lines_of_two_files_that_disagree(box, one, other):
    files = {"AGENTS.md": f"# Tools\n\n{one}", "CLAUDE.md": "@more.md", "more.md": other}
    ((code, line, message),) = found(box, files)
    assert (code, line, "AGENTS.md:3" in message) == ("files-disagree", 1, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CLAUDE.md", "Use pnpm, not npm."),
        ("CLAUDE.md", "Never use npm."),
        ("CLAUDE.md", "Use npm for publishing."),
        ("CLAUDE.md", "Use npm or pnpm."),
        ("CLAUDE.md", "Use npm, if nothing else works."),
        ("CLAUDE.md", "Use uv."),
        ("CLAUDE.md", "Do not:\n\n- Use npm."),
        ("CLAUDE.md", "## In web\n\nUse npm."),
        ("CLAUDE.md", "Use pnpm.\n\n## Examples\n\nUse npm."),
        ("CLAUDE.md", "## Step 2"),
        ("CLAUDE.local.md", "Use npm."),
        ("web/AGENTS.md", "Use npm."),
        (".cursor/rules/a.mdc", "---\nglobs: web/**\n---\nUse npm."),
    ],
)
def test_lines_that_can_both_hold(box, name, text):
    assert found(box, {"AGENTS.md": "## Step 1\n\nUse pnpm.", "web/a.ts": "", name: text}) == []


@pytest.mark.parametrize(
    "glob", ["*.{a,b", "a}/*", "src/[ab", "a[]", "[z-a]", "src\\*.py", "../a", "@(a|b)", "*.a, *.b"]
)
def test_a_malformed_glob(glob):
    assert glob_faults.fault(glob)


@pytest.mark.parametrize(
    "glob", ["{a/*,b/{c,d}}/**", "!old/**", "app/[[...id]]/(shop)/*", "a\\[1/*", "[]a]", "a,b.txt"]
)
def test_a_sound_glob(glob):
    assert not glob_faults.fault(glob)


def test_a_claims_malformed_globs_are_named(box):
    box.claim("pref-a", "Keep out.", modality="must", paths=["*.{a,b"], deny_paths=["[ab"])
    box.recall("compile")
    for verb in ("lint", "check"):
        found = {f["code"]: f["message"].split()[0] for f in box.recall(verb, "--json").records}
        assert found.items() >= {("dead-guard", "`deny_paths`:"), ("bad-glob", "`paths`:")}
