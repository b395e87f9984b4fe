import pytest

from support import snapshot

HINT = "recall remember"


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_lasting_correction_brings_the_hint_and_none_of_it_is_kept(box, client, agent):
    assert HINT in client.of(agent).prompt("From now on, name every fixture after a zebra.")
    assert client.of(agent).prompt("Name this fixture after a zebra.") == ""
    assert not any(b"zebra" in (data or b"") for data in snapshot(box.root).values())


def test_a_claim_that_says_it_already_is_quoted_instead(box, client):
    box.recall("remember", "Never use lodash")
    said = client.prompt("I told you before: never use lodash!")
    assert ("- Never use lodash" in said, HINT in said) == (True, False)


def test_a_claim_that_is_only_near_comes_beside_the_hint(box, client):
    box.recall("remember", "Use lodash for deep copies")
    said = client.prompt("From now on never use lodash.")
    assert ("- Use lodash for deep copies" in said, HINT in said) == (True, True)


@pytest.mark.parametrize(
    ("rule", "prompt", "is_new"),
    [
        ("Use pnpm, never npm", "From now on never use pnpm, use npm", True),
        ("Use TypeScript", "From now on always use tabs in TypeScript files", True),
        ("Use pnpm, never npm", "I keep telling you to use pnpm, never npm.", False),
        ("Never use lodash", "Don't ever use lodash again in this repo.", False),
    ],
)
def test_a_claims_words_in_another_rule_are_not_on_record(box, client, rule, prompt, is_new):
    box.recall("remember", rule)
    said = client.prompt(prompt)
    assert (f"- {rule}" in said, HINT in said, "just said" in said) == (True, is_new, not is_new)
