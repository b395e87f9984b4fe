import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.errors import BadEvalInput
from recall_eval import golden

GOOD = {"q": "job queue", "expect": ["docs/a.md"], "added": "2026-01-05"}


def line(**changes):
    fields = {key: value for key, value in (GOOD | changes).items() if value is not None}
    return json.dumps(fields).encode()


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b'{"q": "caf\xe9"}', "not UTF-8"),
        *((line(q=q), "`q`") for q in (None, " ", 3, "\ud800")),
        *((line(expect=expect), "`expect`") for expect in (None, [], "docs/a.md", [1], [""])),
        *((line(note=note), "`note`") for note in ("typo", [], {}, "")),
        *((line(added=day), "`added`") for day in (None, "20260105", "2026-02-30", "2026-1-5", 1)),
        (line(q="first"), "duplicate `q` of line 1"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_fault_names_its_line_and_cause(raw, cause):
    with pytest.raises(BadEvalInput, match=f"^eval: line 3: {cause}"):
        golden.parse(line(q="first") + b"\n\n" + raw)


def test_a_bom_crlf_blank_lines_and_unknown_keys_are_accepted():
    (entry,) = golden.parse(b"\xef\xbb\xbf\r\n \r\n" + line(owner="docs team") + b"\r\n")
    assert entry == golden.GoldenQuery("job queue", ("docs/a.md",), "hit", date(2026, 1, 5), line=3)


@given(
    q=st.text().filter(golden.is_text),
    bom=st.sampled_from([b"", b"\xef\xbb\xbf"]),
    rest=st.sampled_from([b"", line(), line() + b"\n", line() + b"\r\n\r\n"]),
)
def test_appending_keeps_the_old_bytes_and_the_query_verbatim(q, bom, rest):
    new = golden.appended(bom + rest, golden.GoldenQuery(q, ("a.md",), "hit", date(2026, 1, 5)))
    assert new.startswith(bom + rest)
    assert new.endswith(b"\r\n") == (b"\r" in rest)
    assert golden.parse(new)[-1].q == q


def test_removing_a_line_keeps_every_other_byte():
    assert golden.without(b"\xef\xbb\xbfa\r\n\nb \rx\nc", {1}) == b"\xef\xbb\xbf\nb \rx\nc"
    assert golden.without(b"a\nb\nc", {2, 3}) == b"a\n"
