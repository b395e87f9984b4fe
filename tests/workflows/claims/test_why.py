"""`recall why`."""

IDENTITY = ("--subject", "server", "--relation", "port")


def test_a_claim_is_explained_with_what_it_replaced_and_where_it_is_carried(box):
    box.recall("remember", "The server runs on port 8000", *IDENTITY)
    box.recall("remember", "The server runs on port 8080", "--why", "8000 is taken", *IDENTITY)
    box.commit("Move the port")
    (found,) = box.recall("why", "8080", "--json").records
    assert (found["source"], found["why"]) == ("human", "8000 is taken")
    assert [old["statement"] for old in found["replaced"]] == ["The server runs on port 8000"]
    assert (found["commit"]["author"], found["commit"]["message"]) == ("Test", "Move the port")
    assert len(found["targets"]) == 3
    for name, line in (place.split(":") for place in found["targets"]):
        assert "8080" in box.read(name).split("\n")[int(line) - 1]
    assert len(box.recall("why", "server", "port", "--json").records) == 1
    assert "superseded by" in box.recall("why", "on port 8000").out


def test_a_hand_written_line_is_explained_by_git(box):
    box.write("CLAUDE.md", "# Shop\n\nThe app is small.\nStaging is in Paris.\n")
    box.commit("Describe the shop")
    box.write("CLAUDE.md", "# Shop\n\nThe app is small.\nStaging is in Frankfurt.\n")
    box.commit("Move staging\n\nParis closed.")
    box.recall("remember", "Sign commits")  # The block moves the line, and is not committed.
    (found,) = box.recall("why", "STAGING frankfurt", "--json").records
    assert box.read("CLAUDE.md").split("\n")[found["line"] - 1] == "Staging is in Frankfurt."
    assert found["replaced"] == "Staging is in Paris."
    assert "Move staging: Paris closed." in box.recall("why", "frankfurt").out


def test_an_adopted_rule_is_traced_to_the_commit_that_first_wrote_it(box):
    box.write("CLAUDE.md", "## Git\n\n- Sign every commit\n")
    box.commit("Audits need signatures")
    box.recall("import")
    (found,) = box.recall("why", "sign every", "--json").records
    assert "CLAUDE.md:3" in found["targets"]
    box.recall("import", "--move")
    assert "Audits need signatures" in box.recall("why", "sign every").out


def test_lines_that_git_does_not_know_and_words_that_nothing_has(box):
    box.write("CLAUDE.md", f"@docs/more.md\n@{box.root}/outside.md\n")
    box.write("docs/more.md", "```\nmake deploy\n```\n")
    box.write(box.root / "outside.md", "Zebras are private.\n")
    box.write(box.home / ".claude/CLAUDE.md", "Answer in French.\n")
    assert "docs/more.md:2" in box.recall("why", "make deploy").out
    assert "~/.claude/CLAUDE.md:1" in box.recall("why", "french", cwd=box.root).out
    assert box.recall("why", "zebras", code=1).out == ""
    box.recall("why", "?!", code=64)
