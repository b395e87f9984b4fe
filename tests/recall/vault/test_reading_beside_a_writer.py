"""A reader takes no lock, and still sees exactly one of a claim and its successors."""

import pytest

from recall.git import repo as repos
from recall.index import claim_rows
from recall.vault import layers, standing


@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.parametrize("writes", [(1,), (2,), (1, 1), (2, 2, 1)], ids=str)
def test_a_supersession_after_any_listing_leaves_one_live_claim(box, monkeypatch, cached, writes):
    values, pending, listing = iter(range(9)), iter(writes), layers.claim_files

    def supersede():
        box.recall("remember", f"Use port {next(values)}", "--subject=port", "--relation=number")

    def list_then_write(layer):
        found = listing(layer)
        for _ in range(next(pending, 0)):
            supersede()
        return found

    supersede()
    monkeypatch.setattr(layers, "claim_files", list_then_write)
    repo = repos.require(str(box.repo))
    project = [layers.project_layer(repo)]
    found = claim_rows.load(repo, project, write=cached)
    assert [claim.statement for claim in standing.live(found.claims)] == [f"Use port {sum(writes)}"]
