"""Generated components in headless Chromium, and under the TypeScript compiler."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from helpers.clients import no_network
from support import program

HERE = Path(__file__).parent
PAGE = """<!doctype html><meta charset="utf-8">
<script>
  window.submitted = [];
  addEventListener("submit", (event) => {
    event.preventDefault();
    submitted.push([...new FormData(event.target)].map((pair) => pair.join("=")).join(" "));
  });
</script>
"""
WEB = """<link rel="stylesheet" href="ui/tokens.css"><script src="ui/components.js"></script>
<form>
  <ds-card id="card">Card</ds-card><ds-card-title level="3">Order</ds-card-title>
  <ds-input-field id="name" name="name" label="Name"></ds-input-field>
  <ds-input-field id="bad" label="Code" invalid></ds-input-field>
  <ds-textarea id="notes" name="notes" label="Notes"></ds-textarea>
  <ds-select id="size" name="size" label="Size"><option>small<option>large</ds-select>
  <ds-checkbox id="agree" name="agree">Agree</ds-checkbox>
  <ds-radio id="tea" name="drink" value="tea" label="Tea"></ds-radio>
  <ds-radio id="coffee" name="drink" value="coffee" label="Coffee"></ds-radio>
  <ds-switch id="loud" label="Loud" checked></ds-switch>
  <ds-chip id="chip" selected>New</ds-chip>
  <ds-button-primary id="save" type="submit">Save</ds-button-primary>
  <ds-button-primary id="off" type="submit" disabled>Send</ds-button-primary>
  <ds-link id="gone" href="#gone" disabled></ds-link>
  <ds-link id="help" href="#help">Help</ds-link>
  <ds-divider></ds-divider>
</form>
<a id="last" href="#">End</a>
"""
REACT = """import * as React from "react";
import * as ui from "./ui/components";

const save = React.createRef<HTMLButtonElement>();
export const page = (
  <>
    <form>
      <ui.Card id="card">Card</ui.Card><ui.CardTitle level={3}>Order</ui.CardTitle>
      <ui.InputField id="name" name="name" label="Name" />
      <ui.InputField id="bad" label="Code" invalid />
      <ui.Textarea id="notes" name="notes" label="Notes" />
      <ui.Select id="size" name="size" label="Size">
        <option>small</option><option>large</option>
      </ui.Select>
      <ui.Checkbox id="agree" name="agree" label="Agree" />
      <ui.Radio id="tea" name="drink" value="tea" label="Tea" />
      <ui.Radio id="coffee" name="drink" value="coffee" label="Coffee" />
      <ui.Switch id="loud" label="Loud" defaultChecked />
      <ui.Chip id="chip" selected>New</ui.Chip>
      <ui.ButtonPrimary id="save" type="submit" ref={save}>Save</ui.ButtonPrimary>
      <ui.ButtonPrimary id="off" type="submit" disabled>Send</ui.ButtonPrimary>
      <ui.Link id="gone" href="#gone" disabled />
      <ui.Link id="help" href="#help">Help</ui.Link>
      <ui.Divider />
    </form>
    <a id="last" href="#">End</a>
  </>
);

// @ts-expect-error: a field needs its label.
export const unlabelled = <ui.InputField />;
// @ts-expect-error: a button has no such attribute.
export const mistyped = <ui.ButtonPrimary href="/" />;
"""
WHITE, PRIMARY = "rgb(255, 255, 255)", "rgb(11, 79, 108)"
EXPECTED = {
    "button": [
        *(WHITE, PRIMARY, "8px", "8px 16px", "40px"),
        *('"Public Sans", sans-serif', "14px", "600", "0.5px", '"tnum"'),
    ],
    "card": ["rgba(11, 79, 108, 0.1)", "16px"],
    "invalid": ["rgb(179, 38, 30)", WHITE],
    "selected": [WHITE, PRIMARY],
    "checked": [WHITE, PRIMARY],
    "focus": ["rgb(227, 242, 247)", "auto"],
    "hover": [WHITE, "rgb(2, 31, 43)"],
    "active": [WHITE, "rgb(0, 0, 0)"],
    "disabled": ["rgb(119, 119, 119)", "rgb(221, 221, 221)"],
    "themed": ["rgb(1, 2, 3)"],
    "tabs": "name bad notes size agree tea loud chip save help last".split(),
    "submitted": ["name=Ada notes=none size=large agree=on drink=coffee"] * 2,
    "errors": [],
}
ROLES = [
    *('heading "Order" [level=3]', 'textbox "Name"', 'textbox "Notes"', 'combobox "Size"'),
    *('checkbox "Agree"', 'radio "Tea"', 'switch "Loud" [checked]', 'button "New" [pressed]'),
    *('button "Save"', 'button "Send" [disabled]', 'link "Help"', "separator", "link [disabled]"),
]
LATER = """(async () => {
  const $ = (id) => document.getElementById(id);
  $("name").value = "Grace";
  $("off").disabled = false;
  $("save").textContent = "Keep";
  $("save").click();
  const group = document.body.appendChild(document.createElement("fieldset"));
  group.innerHTML = "<ds-chip>Held</ds-chip>";
  group.disabled = true;
  const copy = document.body.appendChild($("size").cloneNode(true));
  await new Promise((done) => setTimeout(done));
  return [
    submitted.at(-1).split(" ")[0], $("off").control.disabled, group.firstChild.control.disabled,
    copy.querySelectorAll("select").length, copy.control.length,
  ];
})()"""


@pytest.fixture
def node(box):
    """Runs a command that can load the pinned Node packages, and reach only its own loopback."""
    modules = Path(program("pinned-tsc")).resolve().parents[2]
    (box.repo / "node_modules").symlink_to(modules)
    path = os.pathsep.join([str(Path(program("node")).parent), box.env["PATH"]])
    # Chromium puts a socket in TMPDIR, and a socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        env = {"PATH": path, "NODE_PATH": str(modules), "TMPDIR": short}
        yield lambda *command: box.run(*no_network(box), *command, env=env)


def observed(box, node, body, *script):
    page = box.write("page.html", PAGE + body).as_uri()
    seen = json.loads(node("node", HERE / "browser.cjs", program("chromium"), page, *script).out)
    assert {key: seen[key] for key in EXPECTED} == EXPECTED
    assert [role for role in ROLES if f"- {role}" not in seen["tree"]] == [], seen["tree"]
    return seen


def test_web_components_take_the_tokens_and_behave_as_native_elements(box, node):
    box.recall("generate", "ui", HERE / "DESIGN.md", "--web", "--out", "ui")
    assert observed(box, node, WEB, LATER)["more"] == ["name=Grace", False, True, 1, 2]


def test_react_elements_pass_tsc_and_render_alike(box, node):
    box.recall("generate", "ui", HERE / "DESIGN.md", "--react", "--out", "ui")
    names = ["React", "class", "3d", "名", "Object", "a-1", "a1", "card", "card-props", "*/`${x}"]
    box.write("odd.md", f"---\ncomponents: {json.dumps({name: {} for name in names})}\n---\n")
    box.recall("generate", "ui", "odd.md", "--react", "--out", "odd")
    box.write("page.tsx", REACT)
    strict = "--strict --noUnusedLocals --exactOptionalPropertyTypes --skipLibCheck --noEmit"
    node(
        program("pinned-tsc"),
        *strict.split(),
        "--jsx",
        "react-jsx",
        "page.tsx",
        "odd/components.tsx",
    )
    box.write(
        "main.js",
        'import "./ui/components.css"; import {page} from "./page";'
        'import {createRoot} from "react-dom/client"; createRoot(root).render(page);',
    )
    node("node_modules/.bin/esbuild", "main.js", "--bundle", "--outdir=built")
    body = '<link rel="stylesheet" href="built/main.css"><div id="root"></div>'
    observed(box, node, body + '<script src="built/main.js"></script>')
