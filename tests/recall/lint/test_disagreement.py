"""Hand-written text against live claims."""

import pytest

from recall.lint import disagreement, prose
from recall.vault.claim import Claim

PORT = "The dev server runs on port 8080"


def lines(statement, text):
    claim = Claim("a", statement, modality="must")
    found = [s.line for s, _ in disagreement.find([claim], list(prose.parse(text)))]
    assert not found or disagreement.may_disagree(claim, text)
    return found


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        (PORT, "The dev server runs on port 8000."),
        (PORT, "- Be brief. The dev server runs\n  on port `8000`. Restart it often."),
        (PORT, "- **Dev server**: http://localhost:8000"),
        (PORT, "Start the dev server on port 8000 with `npm run dev`."),
        ("Use Python 3.12", "We require Python 3.10."),
        ("Keep lines under 100 characters", "Keep lines under 80 characters, please."),
        ("Never commit the lockfile", "IMPORTANT: Always commit the lockfile."),
        ("Use pnpm", "Use npm."),
        ("Indent with tabs", "- Indent with spaces"),
        ("端口是8080", "端口是8000。"),
    ],
)
def test_disagreements(statement, text):
    assert lines(statement, text) == [1]


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        (PORT, "The dev server runs on port 8080."),
        (PORT, "The docs server runs on port 8000."),
        (PORT, "The dev server moved from port 8000 to port 8080."),
        (PORT, "Never run the dev server on port 80."),
        (PORT, "```\nThe dev server runs on port 8000.\n```"),
        (PORT, "<!-- BEGIN tool -->\nThe dev server runs on port 8000.\n<!-- END tool -->"),
        ("Use Python 3.12", "Use Python 3.12.1."),
        ("Use ruff", "Use pytest."),
        ("Run `make lint`", "Run `make test`."),
        ("Never push to main", "## Never\n\n- Push to main"),
        ("Never push to main", "Do not:\n\n- Push to main"),
        ("Never use npm", "Never use yarn."),
    ],
)
def test_agreements(statement, text):
    assert lines(statement, text) == []


def test_remember_and_lint_quote_the_line_and_leave_it_alone(box):
    box.write("CLAUDE.md", "# Notes\n\nThe dev server runs on port 8000.\n")
    result = box.recall("remember", PORT)
    line = box.read("CLAUDE.md").split("\n").index("The dev server runs on port 8000.") + 1
    assert result.err == (
        f'! your own text disagrees: CLAUDE.md:{line} "The dev server runs on port 8000."\n'
    )
    box.write("web/AGENTS.md", "Dev server: port 3000\n")
    found = [(f["path"], f["line"], f["code"]) for f in box.recall("lint", "--json").records]
    assert found == [("CLAUDE.md", line, "text-disagrees"), ("web/AGENTS.md", 1, "text-disagrees")]
    box.recall("check")
    box.recall("forget", "pref-dev-server-port")
    assert box.recall("lint").out == ""


def test_a_claim_for_one_folder_leaves_anothers_file_alone(box):
    box.write("web/AGENTS.md", "The dev server runs on port 3000.\n")
    box.claim("a", PORT, paths="api/**")
    assert box.recall("lint").out == ""


def test_a_link_out_of_the_repo_is_not_read(box):
    box.write(box.root / "outside.md", "The dev server runs on port 8000.\n")
    (box.repo / ".cursorrules").symlink_to(box.root / "outside.md")
    assert "8000" not in box.recall("remember", PORT).err + box.recall("lint").out


def test_remember_says_when_a_rule_is_only_counted(box):
    box.write(".recall/config.toml", "[budget]\nshould = 0\n")
    assert "! no room for pref-nice" in box.recall("remember", "Be nice").err
    assert "no room" not in box.recall("remember", "Always test").err


def test_a_quoted_line_hides_its_credential(box):
    box.write("CLAUDE.md", f"The dev server runs on port 8000 with AKIA{'Q7' * 8}.\n")
    said = box.recall("remember", PORT).err + box.recall("lint").out
    assert said.count("port 8000") == 2
    assert "Q7Q7" not in said
