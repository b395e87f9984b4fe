"""A block that is staged without its claims: the check names them, not `recall compile`."""


def test_claims_that_git_ignores_are_named_as_the_cause(box):
    box.write(".gitignore", ".recall/\n")
    box.recall("remember", "Use tabs")
    box.git("add", "-A")
    out = box.recall("check", "--staged", code=1).out
    assert "git ignores .recall/facts/pref-use-tabs.md" in out
    assert "recall compile" not in out


def test_unstaged_claims_are_named_and_the_advice_works(box):
    box.recall("remember", "Use tabs")
    box.git("add", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
    out = box.recall("check", "--staged", code=1).out
    assert "pref-use-tabs.md must be staged with it; run `git add .recall`" in out
    box.git("add", ".recall")
    box.recall("check", "--staged")
