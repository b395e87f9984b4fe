"""The targets for noticing a change of mind, on the public data."""

from eval.bench import changes


def test_changes_and_corrections_are_noticed(shared):
    assert [share[:3] for share in changes.measure(shared / "data") if not share.met] == []
