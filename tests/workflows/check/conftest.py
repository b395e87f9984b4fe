"""A project whose rules are compiled and committed."""

import pytest


@pytest.fixture
def ruled(box):
    box.claim("pref-tabs", "Indent with tabs.", modality="must")
    box.recall("compile")
    box.commit()
    return box
