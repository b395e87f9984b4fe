"""Search reads the encodings, line ends and letter widths that people's editors write."""

import pytest


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-8"])
def test_a_file_with_a_byte_order_mark_is_searched(box, codec):
    box.write("CLAUDE.md", "\ufeff# Déploiement\r\n\r\nNever deploy on Friday.\r\n".encode(codec))
    found = box.recall("search", "friday", "--json")
    assert [(hit["path"], hit["heading"]) for hit in found.records] == [
        ("CLAUDE.md", "Déploiement")
    ]
    assert "skipping" not in found.err


@pytest.mark.parametrize("codec", ["cp1252", "utf-16-le", "utf-32", "shift_jis"])
def test_any_other_encoding_is_skipped_with_a_warning(box, codec):
    box.write("docs/odd.md", "# Friday ° ±\n\nNever deploy on Friday.\n".encode(codec))
    box.write("docs/plain.md", "Friday is fine.\n")
    found = box.recall("search", "friday", "--json")
    assert [hit["path"] for hit in found.records] == ["docs/plain.md"]
    assert "skipping docs/odd.md: not UTF-8" in found.err


@pytest.mark.parametrize("last", ["", "\r", "\n"])
def test_lines_that_end_in_cr_alone_keep_their_sections(box, last):
    box.write("docs/a.md", f"# Guide\r\rIntro.\r\r## Rollback\r\rRevert the tag.{last}")
    [hit] = box.recall("search", "revert", "--json").records
    assert (hit["heading"], hit["line"]) == ("Rollback", 5)


@pytest.mark.parametrize(
    "forms",
    [("ＤＮＳ", "DNS"), ("ｶﾀｶﾅ", "カタカナ"), ("ｶﾞｲﾄﾞ", "ガイド"), ("ｋ８ｓ", "k8s")],
    ids=str,
)
def test_full_and_half_width_forms_match_the_usual_ones(box, find, forms):
    for number, form in enumerate(forms):
        box.write(f"docs/{number}.md", f"# Page\n\nAll about {form} here.\n")
    box.write("docs/other.md", "# Page\n\nNothing here.\n")
    for form in forms:
        assert sorted(find(form)) == ["docs/0.md", "docs/1.md"]


def test_a_sign_is_not_glued_to_the_word_before_it(box, find):
    box.write("docs/a.md", "We run Kubernetes™ and ＤＮＳ.\n")
    assert find("kubernetes", all_terms=True) == ["docs/a.md"]
