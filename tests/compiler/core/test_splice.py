"""Splicing changes no byte outside the markers, and removal undoes insertion."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recall.errors import BadFile
from recall.instructions import markers
from recall.instructions.markers import BEGIN, END
from recall.vault.claim import MODALITIES, Claim
from recall_compiler.core import block, render
from recall_compiler.core.splice import splice
from support import examples

PIECES = [
    "\n", "\n", "\n\n", "\r\n", "\r", " ", "text", "# Title", "===", "---", "+++", "```", "~~~",
    "- ", "\f", "\u2028", "数据", "<!--", "-->", f"see {BEGIN}", f"see {END}", "@x", "`",
]  # fmt: skip
prose = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
texts = st.builds(str.__add__, st.sampled_from(["", "\ufeff"]), prose)
hostile = st.lists(st.sampled_from([*PIECES, BEGIN, END]) | st.text(max_size=4), max_size=8)
words = hostile.map("".join).filter(str.strip)
claims = st.lists(
    st.builds(
        lambda **fields: Claim(**fields),  # Given the class, every other field is drawn too.
        id=st.text("abc", min_size=1, max_size=4),
        statement=words,
        why=words,
        subject=words,
        paths=st.lists(words, max_size=1).map(tuple),
        modality=st.sampled_from(MODALITIES),
    ),
    max_size=5,
    unique_by=lambda claim: claim.id,
)
BODY = ["", "rule", ""]


def spliced(text, body):
    return splice(text, markers.find(text or "", "f"), body)


def compiled(text, rules, limit):
    layout = block.lay_out(rules, {"must": limit, "should": limit}, render.PROJECT_INTRO)
    return block.rewrite(text, markers.find(text or "", "f"), layout)


@examples(300)
@given(before=texts, after=prose)
def test_splicing_changes_no_byte_outside_the_markers(before, after):
    text = f"{before}\n{BEGIN}\nold\n{END}\n{after}"
    assume(markers.find(text, "f"))
    result = spliced(text, BODY)
    assert result.startswith(f"{before}\n{BEGIN}")
    assert result.endswith(f"{END}\n{after}")
    assert "old" not in result


@examples(1000)
@given(text=texts)
def test_removing_a_block_gives_back_the_text_it_was_added_to(text):
    assert spliced(spliced(text, BODY), []) == text


@examples(150)
@given(text=st.none() | texts, rules=claims, limit=st.integers(0, 300))
def test_compiling_twice_equals_compiling_once(text, rules, limit):
    once = compiled(text, rules, limit)
    assert (once != text) == bool(rules)
    assert compiled(once, rules[::-1], limit) == once
    assert compiled(once, [], limit) == text


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", "Text\n"),
        ("", "## Not a title\n"),
        ("# Title\n\n", "Text\n"),
        ("Title\n=====\n\n", "Text\n"),
        ("---\npaths: [a]\n---\n\n", "Text\n"),
        ("---\npaths: [a]\n---\n\n# Title\n\n", "Text\n"),
        ("", "<!-- other:begin -->\n# Theirs\n<!-- other:end -->\n"),
    ],
)
def test_a_new_block_goes_below_frontmatter_and_title(above, below):
    assert spliced(above + below, BODY) == f"{above}{BEGIN}\n\nrule\n\n{END}\n\n{below}"


@pytest.mark.parametrize(
    "example",
    [
        f"````md\n```\n{BEGIN}\n{END}\n```\n````\n",
        f"~~~\n```\n{BEGIN}\n~~~\n",
        f"- ```\n  {BEGIN}\n  {END}\n  ```\n",
        f"    {BEGIN}\n",
        f"{BEGIN} opens the block.\n",
    ],
)
def test_a_quoted_marker_is_no_marker(example):
    assert markers.find(example, "f") is None
    assert markers.without_block(example) == example


def test_a_fence_left_open_above_the_block_does_not_hide_it():
    assert markers.find(f"```\ncode\n\n{BEGIN}\n{END}\n", "f") == (3, 4, 1)


def test_a_fenced_end_marker_does_not_close_a_damaged_block():
    with pytest.raises(BadFile, match="no end"):
        markers.find(f"{BEGIN}\nmine\n```\n{END}\n```\n", "f")


@given(text=hostile.map("\n".join))
def test_blanking_the_block_keeps_the_line_count(text):
    assert markers.without_block(text).count("\n") == text.count("\n")


def test_blanking_takes_the_block_and_nothing_else():
    assert markers.without_block(f"a\n{BEGIN}\nrule\n{END}\nb") == "a\n\n\n\nb"
    assert markers.without_block(f"a\n{BEGIN}\nmine\n") == f"a\n{BEGIN}\nmine\n"
