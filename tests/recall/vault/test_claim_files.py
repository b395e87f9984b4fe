"""Claim files as people write them, and as we write them."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from recall.errors import BadFile
from recall.vault import claimfile, frontmatter
from recall.vault.claim import Claim


def parse(head, body="A statement.\n"):
    return read(f"---\n{head}\n---\n{body}".encode())


def read(data):
    return claimfile.parse(data, "/v/x.md", "project", "project")[0]


def warnings(head):
    found = claimfile.parse(f"---\n{head}\n---\nText.".encode(), "/v/x.md", "project", "project")[1]
    return [(finding.code, finding.line) for finding in found]


def test_a_colon_in_a_hand_written_title_is_text():
    assert parse("title: Cache: keep it small").title == "Cache: keep it small"


@pytest.mark.parametrize(
    "title",
    [
        "a: b",
        "issue #12",
        'say "hi"',
        "it's",
        "[x] done",
        "*star",
        "@types",
        "a\\b",
        "é 数据 🐘",
        "-",
    ],
)
def test_titles_that_we_write_read_back_here_and_in_yaml(title):
    text = claimfile.render(Claim("x", "Text.", title=title))
    assert read(text.encode()).title == title
    assert yaml.safe_load(text.split("---\n")[1])["title"] == title


@given(st.text(st.characters(exclude_categories=["Cs"])), st.lists(st.text("a,:[]{}#?* '\"-\\é")))
def test_any_value_reads_back_here_and_in_yaml(text, items):
    fields = {"title": text, "paths": tuple(items)}
    block = frontmatter.render(fields)
    assert frontmatter.parse(block, "x").fields == fields
    assert yaml.safe_load(block[4:-4]) == {"title": text, "paths": items}


@pytest.mark.parametrize("value", ["no", "1.10", "007", "2026-01-02", "12:30", "Yes", "1e3"])
def test_values_stay_text_also_after_a_rewrite(value):
    text = f"---\ntitle: {value}\nsubject: {value}\nrelation: {value}\n---\nText.\n"
    for version in (text, frontmatter.edit(text, "x", {"status": "superseded"})):
        claim = read(version.encode())
        assert (claim.title, claim.subject, claim.relation) == (value, value, value)
    assert yaml.safe_load(frontmatter.render({"title": value})[4:-4]) == {"title": value}


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_bom_crlf_or_tab_changes_nothing(codec, newline):
    text = "---\ntitle:\tPorts\nmodality: must\n---\n\nUse port\n8080.\n\n**Why:** habit\n"
    claim = read(text.replace("\n", newline).encode(codec))
    assert (claim.title, claim.modality, claim.line) == ("Ports", "must", 6)
    assert (claim.statement, claim.why) == ("Use port 8080.", "habit")


def test_lists_folded_text_and_comments_mean_what_yaml_means():
    claim = parse("topics:\n- ci\n- a b\ntitle: >\n  One\n  line\nstatus: superseded # old")
    assert (claim.topics, claim.title, claim.status) == (("ci", "a b"), "One line", "superseded")


def test_a_claim_needs_only_its_statement():
    claim = read(b"---\n---\n# A heading\n\nThe statement.\n**Why:** because\n")
    assert (claim.id, claim.statement, claim.why) == ("x", "The statement.", "because")
    assert (claim.status, claim.by_person, claim.binding) == ("active", True, False)


def test_plain_spellings_are_read_as_meant():
    claim = parse(
        "modality: Must Not\npaths: **/*.ts\nsupersedes: [[pref-old]]\ncreated: 2026-01-02"
    )
    assert (claim.modality, claim.paths) == ("must_not", ("**/*.ts",))
    assert (claim.supersedes, claim.created) == (("pref-old",), "2026-01-02T00:00:00Z")


@pytest.mark.parametrize(
    ("head", "line", "cause"),
    [
        ("id: x\nmodality: shuold", 3, "did you mean `should`"),
        ("status: active\nstatus: superseded", 3, "given twice"),
        ("id: x\ntopics: [a, b", 3, "not valid YAML"),
        ("schema_version: 2", 2, "upgrade recall"),
        ("confidence: high", 2, "number from 0 to 1"),
        ("title:\n  a: b", 2, "one line of text"),
        ("just words", 2, "holds no fields"),
        ("x: " + "[" * 99 + "]" * 99, 2, "nests deeper"),
        ("<<<<<<< HEAD\nid: x\n=======\nid: y\n>>>>>>> b", 2, "conflict lines"),
    ],
)
def test_a_fault_is_named_with_its_line(head, line, cause):
    with pytest.raises(BadFile, match=cause) as raised:
        parse(head)
    assert raised.value.line == line


def test_bare_carriage_returns_are_named():
    with pytest.raises(BadFile, match="CR alone"):
        read(b"---\rid: x\r---\rText.")


def test_aliases_are_never_expanded():
    levels = [f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert parse("\n".join(["k0: &a0 [x]", *levels])).statement == "A statement."


def test_likely_slips_are_warnings():
    assert warnings("title: Fix issue #12\nmodalty: must\nexpires: soon\ntags: [a]") == [
        ("bad-date", 4),
        ("unknown-field", 3),
        ("cut-at-hash", 2),
    ]


def test_broken_files_are_named_and_stop_nothing(box):
    box.claim("pref-good", "Use pnpm for installs.", modality="must")
    box.write(".recall/facts/empty.md", "")
    box.write(".recall/facts/bare.md", "No frontmatter here.\n")
    box.write(".recall/facts/merged.md", "---\n---\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n")
    (box.repo / ".recall/facts/.#pref-good.md").symlink_to("nobody@nowhere.1")
    assert "pref-good.md" in box.recall("search", "pnpm").out
    linted = box.recall("lint", "--json", code=1).records
    assert [item["path"].split("/")[-1] for item in linted] == ["bare.md", "empty.md", "merged.md"]
    written = box.recall("remember", "Keep commits small")
    assert "empty.md" in written.err
    assert "Use pnpm for installs." in box.read("AGENTS.md")


def test_superseding_changes_only_its_own_lines(box):
    before = (
        "---\r\n# mine\r\nid: pref-x\r\nstatus: active # checked\r\nowner:\r\n  team: web\r\n"
        "modified: 2020-01-01T00:00:00Z\r\ntitle: Cache: small\r\n---\r\nText.\r\n---\r\nMore"
    )
    path = box.write(".recall/facts/pref-x.md", before)
    path.chmod(0o600)
    modified = box.recall("forget", "pref-x", "--json").records[0]["modified"]
    expected = before.replace("active", "superseded").replace("2020-01-01T00:00:00Z", modified)
    assert path.read_bytes().decode() == expected
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("verb", [("forget",), ("remember", "New", "--supersedes")])
def test_a_broken_claim_is_never_updated(box, verb):
    text = "---\nid: pref-x\ntopics: [a\n---\nText.\n"
    box.write(".recall/facts/pref-x.md", text)
    assert "pref-x.md:3" in box.recall(*verb, "pref-x", code=65).err
    assert box.read(".recall/facts/pref-x.md") == text


@pytest.mark.parametrize(
    "name", ["x.sync-conflict-20260101-101010-ABCDEFG.md", "x (conflicted copy 2026-01-01).md"]
)
def test_a_conflict_copy_is_reported_and_kept(box, name):
    copy = box.write(f".recall/facts/{name}", box.claim("x", "Text.").read_bytes())
    assert [claim["path"] for claim in box.recall("list", "--json").records] == [
        ".recall/facts/x.md"
    ]
    assert name in box.recall("lint", "--fix").out
    assert copy.exists()


def test_a_copied_file_with_the_same_id_is_not_a_second_claim(box):
    box.write(".recall/facts/x 2.md", box.claim("x", "Text.").read_bytes())
    assert [claim["path"] for claim in box.recall("list", "--json").records] == [
        ".recall/facts/x.md"
    ]
    assert "x 2.md:1: error" in box.recall("lint", code=1).out
