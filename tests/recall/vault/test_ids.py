"""A claim's id: what it says, and one id in two layers."""

import pytest

from recall.vault.naming import suggest


@pytest.mark.parametrize(
    ("statement", "slug"),
    [
        ("Committing secrets is not allowed", "committing-secrets-forbidden"),
        ("Committing secrets isn’t permitted", "committing-secrets-forbidden"),
        ("Force pushes are no longer allowed", "force-pushes-forbidden"),
        ("Pushing big new files to main is not allowed", "pushing-big-new-files-forbidden"),
        ("Pushing big new files to main is banned", "pushing-big-new-files-banned"),
        ("Secrets must not be logged", "secrets-not-logged"),
        ("The cache won't expire", "cache-wont-expire"),
        ("Do not push to main", "do-not-push-main"),
        ("Please don't push to main", "dont-push-main"),
        ("In production, never run migrations", "production-never-migrations"),
        ("Nobody on the core platform team may push", "nobody-core-platform-team-push"),
        ("Write small pure helpers that never throw", "write-small-pure-helpers-never-throw"),
        ("Never use --no-verify", "never-use-no-verify"),
        ("Force pushes, even to forks, are not allowed", "no-force-pushes"),
        ("Pushing to main when CI is red is not allowed", "no-pushing-main"),
        ("Push to main: never", "no-push-main"),
        ("❌ Use var", "no-use-var"),
        ("Imports: keep them sorted by name. Never alias one", "imports-keep-sorted-name"),
        ("Use pnpm, npm is not allowed", "use-pnpm"),
    ],
)
def test_an_id_keeps_the_negation_wherever_it_stands(statement, slug):
    assert suggest(statement, []).slug == slug


@pytest.mark.parametrize(
    "statement",
    [
        "禁止 git push --force",
        "Не используйте npm",
        "Internationalization configuration documentation is not translated",
    ],
)
def test_an_id_that_cannot_hold_the_negation_is_a_digest(statement):
    slug = suggest(statement, []).slug
    assert f"{int(slug, 16):08x}" == slug


def test_no_imported_id_says_the_opposite_of_its_heading(box):
    box.write("AGENTS.md", "## Never\n\n- Use var\n- Do not use eval\n")
    ids = [record["id"] for record in box.recall("import", "--json").records]
    assert ids == ["pref-do-not-use-eval"]


def test_a_personal_claim_does_not_change_a_projects_id(box):
    box.recall("remember", "--global", "Use tabs")
    assert box.recall("remember", "Use tabs", "--json").records[0]["id"] == "pref-use-tabs"


def test_forgetting_twice_leaves_the_weaker_layers_claim(box):
    box.recall("remember", "--global", "Use tabs")
    box.recall("remember", "Use tabs")
    box.recall("forget", "pref-use-tabs")
    box.recall("forget", "pref-use-tabs")
    assert [claim["layer"] for claim in box.recall("list", "--json").records] == ["global"]
