"""Block version 2: headings, source order, and rules of several lines."""

import pytest

from recall.git import repo as repos
from recall.index import claim_rows
from recall.instructions import markers
from recall.lint import lost_code
from recall.vault.claim import VERBATIM, Claim
from recall_compiler.core import block

STEPS = "Before a release:\n1. Run `a  b`\n2. Tag it\n\n```js\n// note\nship(@all)\n```"
IN_BLOCK = (
    "- Before a release:\n  1. Run `a  b`\n  2. Tag it\n\n  ```js\n  // note\n  ship(@all)\n  ```\n"
)
ABOVE, BELOW = "# Shop\n\nA Flask app.\n\n", "## Layout\n\nFlat.\n"
RULES = (
    "## Testing\n\n* Write tests first\n* Never mock\n  the database\n\n### Git\n\n"
    "Always run these before a push.\n\n```sh\nmake  lint\n```\n\n"
)


def test_the_bytes_are_frozen():
    """If this fails, add a block version rather than edit the text below."""
    own = Claim("b", "Use tabs", modality="should", home=("AGENTS.md",), position=1, bullet="*")
    claims = [
        own._replace(headings=("## Go",), why="gofmt"),
        own._replace(id="a", statement="Never panic.", modality="must_not", position=2, bullet=""),
        own._replace(id="c", statement="Ask @ops", home=(), headings=("## Ops",)),
        Claim("d", "Run:\n```\nx\n```", modality="must_not", form=VERBATIM, paths=("a/**",)),
    ]
    layout = block.lay_out(claims, {"must": 999, "should": 999}, "Intro.")
    assert block.rewrite(None, None, layout._replace(version=block.version_for(claims))) == (
        "<!-- recall:begin v2 -->\n"
        "<!-- From .recall/facts. Change these rules there, and run `recall compile`. -->\n\n"
        "## Go\n\n* Use tabs (why: gofmt)\n\n"
        "The headings above do not apply to what follows.\n\nNever panic.\n\n"
        "<!-- End of this file's own rules. -->\n\n"
        "The headings above do not apply to what follows.\n\nIntro.\n\n## Ops\n\n* Ask `@ops`\n\n"
        "The headings above do not apply to what follows.\n\n**Must**\n\n<!-- prettier-ignore -->\n"
        "- Must not: Run:\n  ```\n  x\n  ```\n\n  (applies to `a/**`)\n\n<!-- recall:end -->\n"
    )


def test_a_move_adds_only_the_markers(box):
    box.write("AGENTS.md", ABOVE + RULES + BELOW)
    box.recall("import", "--move")
    start = f"{markers.BEGINS[2]}\n{markers.OWN_START}\n\n"
    assert box.read("AGENTS.md") == f"{ABOVE}{start}{RULES}{markers.END}\n\n{BELOW}"
    assert sorted(path.name for path in box.repo.glob("[!.]*")) == ["AGENTS.md"]
    box.recall("check")


def test_the_block_keeps_its_other_rules_and_takes_in_lines_beside_it(box):
    box.write("AGENTS.md", ABOVE + RULES + BELOW)
    box.recall("remember", "Use pnpm")
    box.recall("import", "--move")
    text = box.read("AGENTS.md").replace(BELOW, f"## Go\n\n- Use tabs\n\n{BELOW}")
    box.write("AGENTS.md", text.replace(ABOVE, f"{ABOVE}## C\n\n- Use gcc\n\n"))
    for line in ("- Use tabs", "- Use gcc"):
        number = box.read("AGENTS.md").split("\n").index(line) + 1
        assert "typed" not in box.recall("import", "--move", f"AGENTS.md:{number}").err
    text = box.read("AGENTS.md")
    assert markers.outside_block(text).split() == (ABOVE + BELOW).split()
    assert f"## C\n\n- Use gcc\n\n{RULES}## Go\n\n- Use tabs\n" in text
    assert text.count("- Use pnpm\n") == 1


def test_a_broken_claim_keeps_its_lines_and_a_deleted_one_takes_them_along(box):
    box.write("web/AGENTS.md", ABOVE + RULES + BELOW)
    box.recall("import", "--move")
    before = box.read("web/AGENTS.md")
    for path in box.repo.glob(".recall/facts/*.md"):
        path.write_text("broken")
    box.recall("compile")
    assert box.read("web/AGENTS.md") == before
    for path in box.repo.glob(".recall/facts/*.md"):
        path.unlink()
    assert "typed" not in box.recall("compile").err
    assert box.read("web/AGENTS.md") == ABOVE + BELOW


@pytest.mark.parametrize("home", ["README.md", "../AGENTS.md", ".git/AGENTS.md", "new/AGENTS.md"])
def test_a_claim_cannot_name_any_file_as_its_home(box, home):
    box.write("README.md", "Hello.\n")
    box.claim("pref-a", "Use tabs", modality="must", position=1, home=home)
    assert "correct `home`" in box.recall("compile").err
    assert not (box.repo / home).exists() or box.read(home) == "Hello.\n"
    assert "Use tabs" in box.read("AGENTS.md")


def test_a_remembered_rule_keeps_its_lines_and_spaces_everywhere(box):
    [saved] = box.recall("remember", STEPS, "--why", "it is quick", "--json").records
    assert (saved["statement"], saved["why"]) == (STEPS, "it is quick")
    assert saved["targets"]
    assert f"{IN_BLOCK}\n  (why: it is quick)\n" in box.read("AGENTS.md")
    assert "ship(" not in box.recall("context").out
    box.recall("forget", saved["id"])
    assert not (box.repo / ".recall/inbox").exists()
    box.recall("remember", "--private", STEPS)
    assert IN_BLOCK in box.recall("context").out


def test_version_2_is_written_only_while_something_needs_it(box):
    box.recall("remember", "Use pnpm,\nnever  npm")
    before = box.read("AGENTS.md")
    assert "begin v1" in before
    [saved] = box.recall("remember", "Join with `a  b`", "--json").records
    assert "begin v2" in box.read("AGENTS.md")
    assert "- Join with `a  b`\n" in box.read("AGENTS.md")
    box.recall("forget", saved["id"])
    assert box.read("AGENTS.md") == before


def test_a_repo_with_no_other_block_has_one_that_stops_an_older_release(box):
    box.write("AGENTS.md", "- Never push\n")
    box.recall("import")
    assert box.read("AGENTS.md") == "- Never push\n"
    assert markers.find(box.read(".recall/INDEX.md"), "").version == 2
    box.recall("forget", "pref-never-push")
    assert not (box.repo / ".recall/INDEX.md").exists()


def test_a_rule_of_several_lines_is_condensed_to_a_pointer(box):
    box.write(".recall/config.toml", "budget.must = 90\n")
    [saved] = box.recall("remember", "--must", STEPS, "--json").records
    assert f"see `recall show {saved['id']}`" in box.read("AGENTS.md")
    assert "Before a release" not in box.read("AGENTS.md")


def test_an_exclusion_does_not_keep_a_rule_out_of_its_folder(box):
    box.write(".recall/config.toml", 'targets = ["AGENTS.md", { path = "web" }]\n')
    box.recall("remember", STEPS, "--path", "web/**", "--path", "!web/old/**")
    assert "(applies to `web/**`, `!web/old/**`)" in box.read("web/AGENTS.md")
    assert "Tag it" not in box.read("AGENTS.md")


def test_an_older_claim_that_loses_its_code_is_named_with_the_fix(box):
    box.claim("pref-a", "Run:\n\n```\nmake\n```", modality="must")
    box.claim("pref-b", "Join with `a  b`", modality="must")
    box.claim("pref-c", "Use tabs.\n\n```\nan example\n```", modality="must")
    claims = claim_rows.load(repos.find(str(box.repo))).claims
    first, second = (finding.message for finding in lost_code.findings(claims))
    assert "recall edit pref-a --text $'Run:\\n\\n```\\nmake\\n```'" in first
    assert "recall edit pref-b --text 'Join with `a  b`'" in second
