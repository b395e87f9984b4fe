"""Which part of a body written by hand is the statement, and which the reason."""

import pytest

from recall.vault import claimfile


def parse(body, head="title: Never push to main\n"):
    return claimfile.parse(f"---\n{head}---\n\n{body}\n".encode(), "/a.md", "project", "project")


@pytest.mark.parametrize(
    ("body", "statement", "why"),
    [
        ("<!-- reviewed\nby team -->\n\nSign commits.", "Sign commits.", ""),
        ("Signing\n=======\n\nSign tags.", "Sign tags.", ""),
        ("## Why\n\nIt broke prod once.", "Never push to main", "It broke prod once."),
        ("Before a release:\n\n- test\n- bump\n\nMore.", "Before a release: - test - bump", ""),
        ("Sign tags.\n\n**Why:**\n\nAudits.", "Sign tags.", "Audits."),
        ("Sign tags.\n\n**Why:**\n\n## Notes", "Sign tags.", ""),
        ("<!-- x --> starts a comment", "<!-- x --> starts a comment", ""),
    ],
)
def test_the_statement_and_reason_are_read_as_meant(body, statement, why):
    claim, _ = parse(body)
    assert (claim.statement, claim.why) == (statement, why)


def test_globs_joined_by_a_comma_are_warned_of():
    assert [w.code for w in parse("Sign.", "paths: src/**, lib/**\n")[1]] == ["joined-paths"]
    assert parse("Sign.", "paths: src/*.{ts, js}\n")[1] == []


def test_details_are_the_rest_of_the_body():
    data = b"---\nid: a\n---\n\nSign.\n\n**Why:** audits\n\n```\ngit tag -s\n```\n"
    assert claimfile.details(data, "/a.md") == "```\ngit tag -s\n```"
