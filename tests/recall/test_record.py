"""A Record behaves as the NamedTuple that the type checker takes it for."""

from __future__ import annotations

import copy
import pickle

import pytest

from recall.finding import Finding

FINDING = Finding("a.md", 1, "code", "message")


def test_fields_come_by_place_name_or_default():
    assert Finding("a.md", 1, message="message", code="code") == (
        "a.md",
        1,
        "code",
        "message",
        False,
    )
    assert (FINDING.line, FINDING._replace(line=2).line) == (1, 2)
    assert Finding(**FINDING._asdict()) == Finding._make(FINDING) == FINDING
    assert repr(FINDING).startswith("Finding(path='a.md', line=1, ")


def test_a_record_can_be_copied_but_not_changed():
    for twin in (copy.deepcopy(FINDING), pickle.loads(pickle.dumps(FINDING))):
        assert (type(twin), twin) == (Finding, FINDING)
    for name in ("line", "other"):
        with pytest.raises(AttributeError):
            setattr(FINDING, name, 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Finding("a.md"),
        lambda: Finding(*FINDING, "more"),
        lambda: Finding(*FINDING, line=2),
        lambda: Finding(*FINDING[:4], other=2),
        lambda: Finding._make(FINDING[:4]),
        lambda: FINDING._replace(other=2),
    ],
)
def test_wrong_fields_are_refused(call):
    with pytest.raises((TypeError, ValueError), match="Finding"):
        call()
