"""One id in two layers."""


def test_a_personal_claim_does_not_change_a_projects_id(box):
    box.recall("remember", "--global", "Use tabs")
    assert box.recall("remember", "Use tabs", "--json").records[0]["id"] == "pref-use-tabs"


def test_forgetting_twice_leaves_the_weaker_layers_claim(box):
    box.recall("remember", "--global", "Use tabs")
    box.recall("remember", "Use tabs")
    box.recall("forget", "pref-use-tabs")
    box.recall("forget", "pref-use-tabs")
    assert [claim["layer"] for claim in box.recall("list", "--json").records] == ["global"]
