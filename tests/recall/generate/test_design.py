"""From a DESIGN.md to source text."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
import tinycss2
from hypothesis import example, given
from hypothesis import strategies as st

from recall.errors import Refused, UsageError
from recall.generate.ui.generate import generate

HARBOUR = Path(__file__).with_name("DESIGN.md").read_text(encoding="utf-8")
AWKWARD = [
    '"',
    "'",
    "\\",
    "\n",
    "}",
    ";",
    "*/",
    "/*",
    "/",
    "*",
    "`",
    "${x}",
    "</style>",
    "<b>",
    "(",
]
AWKWARD += ["url(x)", "!important", "@import", "red", " ", "1px", "\u2028", "名", ",", "\\75 rl(x)"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join)


def library(yaml, for_react=True):
    return generate(f"---\n{yaml}\n---\n", "DESIGN.md", for_react=for_react)


def declared(sheet):
    """The declarations of a style sheet that must be one rule."""
    (rule,) = tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
    found = tinycss2.parse_blocks_contents(rule.content, skip_whitespace=True)
    return {each.name: tinycss2.serialize(each.value).strip() for each in found}


def test_tokens_become_custom_properties():
    tokens = declared(generate(HARBOUR, "D", for_react=True).files["tokens.css"])
    expected = {
        "--color-primary": "#0b4f6c",
        "--color-accent": "var(--color-primary)",
        "--color-deep-900": "rgb(2 31 43)",
        "--font-family-display": '"Source Serif 4", serif',
        "--font-weight-label": "600",
        "--line-height-body-md": "1.5",
        "--radius-md": "8px",
        "--spacing-sm": "8",
        "--card-background-color": "rgba(11, 79, 108, 0.1)",
    }
    assert {name: tokens[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("for_react", "name"), [(True, "components.css"), (False, "components.js")]
)
def test_components_use_tokens_and_no_literal_colour(for_react, name):
    files = generate(HARBOUR, "D", for_react=for_react).files
    assert re.findall(r"#[0-9a-f]{3}|rgb|\bwhite\b|transparent", files[name]) == []
    used = set(re.findall(r"var\((--[-\w]+)\)", files[name]))
    assert "--card-background-color" in used
    assert used <= declared(files["tokens.css"]).keys()


def test_names_in_any_script_keep_their_letters():
    tokens = declared(library("colors: {主色: red, é: '{colors.主色}'}").files["tokens.css"])
    assert tokens == {"--color-主色": "red", "--color-é": "var(--color-主色)"}


def test_fenced_blocks_other_groups_and_unquoted_references():
    text = (
        "# T\r\n```yaml\r\ncolors:\r\n  a: red\r\n  b: {colors.a}\r\n```\r\n"
        "```yaml\r\n- x\r\n```\r\n"
        "~~~yml\r\nmotion:\r\n  fast: 100ms ease\r\n  note: 'use it; sparingly'\r\n~~~\r\n"
    )
    made = generate(text, "D", for_react=True)
    assert declared(made.files["tokens.css"]) == {
        "--color-a": "red",
        "--color-b": "var(--color-a)",
        "--motion-fast": "100ms ease",
    }
    assert [(each.line, each.code) for each in made.warnings] == [(13, "unknown-token")]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("button button-hover button-pressed", {"button": ("button", "hover", "active")}),
        ("button-link icon-button", {"button-link": ("button",), "icon-button": ("button",)}),
        ("button-group input-label", {"button-group": ("div",), "input-label": ("span",)}),
        ("input input-error", {"input": ("input", "invalid")}),
        ("alert alert-error", {"alert": ("div",), "alert-error": ("div",)}),
        ("badge badge-active", {"badge": ("span",), "badge-active": ("span",)}),
        ("tab tab-active tab-selected-hover", {"tab": ("button", "selected", "selected-hover")}),
        ("list-item-hover", {"list-item": ("div", "hover")}),
        ("selectField radio_button", {"select-field": ("select",), "radio-button": ("input",)}),
        ("Card card hover", {"card": ("div",), "card-2": ("div",), "hover": ("div",)}),
    ],
)
def test_a_name_gives_the_element_and_the_states(entries, expected):
    made = library(f"components: {json.dumps({name: {} for name in entries.split()})}")
    assert {
        each.name: (each.kind.element, *("-".join(states) for states in each.styles if states))
        for each in made.components
    } == expected


def test_a_state_without_its_base_lends_it_its_shape_but_not_its_colours():
    (row,) = library("components: {row-hover: {padding: 8px, textColor: red}}").components
    assert list(row.styles[()]) == ["padding"]


@pytest.mark.parametrize(
    ("yaml", "complaint"),
    [
        (
            "colors: {primary: red}\ncomponents:\n  b: {textColor: '{colors.primry}'}",
            "DESIGN.md:4: `components.b.textColor` refers to `{colors.primry}`, which is not"
            " defined (did you mean `colors.primary`?)",
        ),
        ("components: {b: {glow: '{colors.x}'}}", "`{colors.x}`, which is not defined"),
        ("components: {b: {typography: '{typography.x}'}}", "`{typography.x}`"),
        ("colors: {a: '{colors.b}', b: '{colors.a}'}", "colors.a -> colors.b -> colors.a"),
        ("colors: {a: '{colors}'}", "`{colors}`, a group"),
        ("colors:\n  a: #fff", "DESIGN.md:3: `colors.a` has no value; a colour that starts with #"),
        ("colors: {a: reddish}", "`colors.a` (`reddish`) is not a CSS colour"),
        ("colors: {a: 'red; } body { color: blue'}", "is not a plain CSS value"),
        ("spacing: {a: 'url(x.png)'}", "is not a plain CSS value"),
        ("rounded: {a: 4px}\ncolors: {a: '{rounded.a}'}", "is not a CSS colour"),
        ("colors: {a: lab(1e300 1e300 0)}", "has a number that is too large"),
        ("rounded: {a: big}", "is not a length"),
        ("colors: {a.b: red, a: {b: blue}}", "`colors.a.b` is defined twice"),
        ("colors: [red]", "`colors` must map names to values"),
        ("components: {b: 1}", "`b` must map names to values"),
        ("colors: {a: red}\n---\n```yaml\ncolors: {}\n```", "DESIGN.md:5: `colors` is already"),
        ("colors: {a: red}\n---\n## Colors\n## Colors", "DESIGN.md:5: a second section"),
        ("name: x", "DESIGN.md has no design tokens"),
    ],
)
def test_a_fault_is_an_error_that_names_it(yaml, complaint):
    with pytest.raises(Refused, match=re.escape(complaint)):
        library(yaml)


def test_every_broken_reference_is_named_at_once():
    with pytest.raises(Refused, match=r"(?s)\{x\.1\}.*\{x\.2\}"):
        library("components:\n  b:\n    textColor: '{x.1}'\n    padding: '{x.2}'")


@pytest.mark.parametrize("prefix", ["", "Ds", "a b", "1a", "font"])
def test_a_prefix_must_make_valid_element_names(prefix):
    with pytest.raises(UsageError, match="element"):
        generate(HARBOUR, "D", for_react=False, prefix=prefix)


@pytest.mark.parametrize(
    ("text", "background", "ratio"),
    [
        ("#777777", "white", "4.47"),
        ("#767676", "white", None),
        ("white", "rgba(0, 0, 0, 0.1)", "1.25"),
        ("oklch(1 0 0)", "hsl(0 100% 50%)", "3.99"),
        ("white", "color-mix(in srgb, white 10%, black)", None),
        ("white", "color-mix(in srgb, white, black 10%)", "1.25"),
        ("white", "currentColor", None),
    ],
)
def test_low_contrast_is_a_warning(text, background, ratio):
    entry = json.dumps({"textColor": text, "backgroundColor": background})
    made = library(f"colors: {{background: white}}\ncomponents:\n  b: {entry}")
    message = f"`b` has a text contrast of {ratio}:1; WCAG AA asks for 4.5:1"
    assert [(each.line, each.message) for each in made.warnings] == [(4, message)] * bool(ratio)


def test_a_state_is_judged_with_what_it_inherits_unless_it_is_disabled():
    made = library(
        "components:\n  b: {textColor: white, backgroundColor: black, borderColor: red}\n"
        "  b-hover: {backgroundColor: yellow}\n  b-disabled: {backgroundColor: white}"
    )
    assert [(w.line, w.code) for w in made.warnings] == [
        (3, "unknown-property"),
        (4, "low-contrast"),
    ]


@given(text=texts)
@example(text="1px /* ")
@example(text="1px / * 2")
def test_a_value_stays_one_declaration_or_is_refused(text):
    try:
        made = library(json.dumps({"spacing": {"a": text, "b": "1px"}}))
    except Refused:
        return
    sheet = made.files["tokens.css"]
    assert list(declared(sheet)) == ["--spacing-a", "--spacing-b"]
    assert not re.search(r"<|url\(|!|@", re.sub('"[^"<]*"', "", sheet))


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.names.append(re.sub("^ds-.*", "ds", tag))


def named(text, for_react):
    design = {
        "name": text,
        "typography": {text: {"fontFamily": f"x{text}x"}},
        "components": {f"x{text}": {"padding": "1px"}},
    }
    return library(json.dumps(design), for_react).files


def skeleton(source):
    """Source text with each name blanked, so that only its structure is left."""
    return re.sub(r"(?:\\u|[-\w])+", "N", source)


@given(text=texts)
def test_names_and_prose_stay_text_in_every_language(text):
    web, react = named(text, False), named(text, True)
    assert skeleton(web["components.js"]) == skeleton(named("a", False)["components.js"])
    for name in ("components.tsx", "components.css"):
        assert skeleton(react[name]) == skeleton(named("a", True)[name])
    assert Tags(web["preview.html"]).names == Tags(named("a", False)["preview.html"]).names
    family, _ = declared(web["tokens.css"]).values()
    spelt = [t.value for t in tinycss2.parse_component_value_list(family) if t.type == "string"]
    assert "," in text or spelt == [f"x{text}x"]
