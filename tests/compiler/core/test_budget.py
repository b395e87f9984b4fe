"""Condensing: what goes first, and what never goes."""

from hypothesis import given
from hypothesis import strategies as st

from recall.vault.claim import MODALITIES, PRIORITIES, Claim
from recall_compiler.core import block, budget, render

sentences = st.lists(st.sampled_from(["Use", "pnpm", "never", "*all*", "it.", "Go"]), min_size=1)
claims = st.lists(
    st.builds(
        lambda **fields: Claim(**fields),  # Given the class, every other field is drawn too.
        id=st.text("abcdef", min_size=1, max_size=4),
        statement=sentences.map(" ".join),
        why=st.text("ab ", max_size=30),
        title=st.text("ab ", max_size=10),
        subject=st.text("abc*", max_size=30),
        modality=st.sampled_from(MODALITIES),
        priority=st.sampled_from(PRIORITIES),
    ),
    max_size=25,
    unique_by=lambda claim: claim.id,
)


def laid_out(rules, limit):
    return block.lay_out(rules, {"must": limit, "should": limit}, "intro")


@given(rules=claims, limit=st.integers(0, 600))
def test_budgeting_never_loses_a_must(rules, limit):
    lines = (block.rewrite(None, None, laid_out(rules, limit)) or "").split("\n")
    for rule in rules:
        if rule.modality.startswith("must"):
            assert set(render.forms(rule)) & set(lines)


@given(rules=claims, limit=st.integers(80, 400))
def test_a_should_is_written_or_counted_within_the_budget(rules, limit):
    should = laid_out(rules, limit).sections[1]
    assert {entry.claim for entry in should.entries} == {r for r in rules if "should" in r.modality}
    assert should.used <= limit
    if counted := [entry.claim for entry in should.entries if not entry.line]:
        assert should.lines[-1].startswith(f"- {len(counted)} more")
        for claim in counted:
            fuller = render.section("should", [*should.lines, render.forms(claim)[-1]])
            assert render.size(fuller) > limit


def test_the_lowest_priority_condenses_first_and_counting_comes_last():
    statement = "Do the first thing well, and then check it twice over. Then rest."
    title = "Do the first thing and check it twice over"
    rules = [
        Claim(priority, statement, "reasons", title, modality="should", priority=priority)
        for priority in ("high", "low")
    ]
    steps = [
        tuple(entry.level for entry in budget.fit("should", rules, limit).entries)
        for limit in range(200, 0, -1)
    ]
    assert list(dict.fromkeys(steps)) == [
        ("full", "full"),
        ("full", "statement"),
        ("full", "sentence"),
        ("full", "title"),
        ("statement", "title"),
        ("sentence", "title"),
        ("title", "title"),
        ("title", "counted"),
        ("counted", "counted"),
    ]


def test_one_huge_rule_costs_the_others_nothing():
    rules = [Claim("a", "x" * 5000, modality="should"), Claim("b", "Do", "why", modality="should")]
    assert budget.fit("should", rules, 3000).lines == [
        "- Do (why: why)",
        "- 1 more, on a: see `recall list`.",
    ]
