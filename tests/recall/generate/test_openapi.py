"""From an OpenAPI file to source text."""

import ast
import copy
import json
import sys
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from recall.errors import Refused
from recall.generate import documents
from recall.generate.cli import python
from recall.generate.cli.generate import from_file
from support import BIN, ROOT, examples, need

AWKWARD = ['"""', "'", '"', "\\", "\n", "\r", "\0", "\x1b", "\u2028", "\u202e", "{x}", "%s", "#"]
AWKWARD += ["import", "None", "--", "/", " ", "é", "名", "😀", "\ud800", "# SETTINGS\n", "x" * 120]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=6).map("".join)


def spec(paths, version="3.0.3", **more):
    return {"openapi": version, "info": {"title": "T", "version": "1"}, "paths": paths, **more}


def generated(folder, document):
    (folder / "api.json").write_text(json.dumps(document))
    return from_file(str(folder / "api.json"))


def filled_with(text):
    schema = {"type": "string", "enum": [text, "b"], "default": text}
    operation = {
        "operationId": text,
        "summary": text,
        "description": text,
        "parameters": [{"name": f"q{text}", "in": "query", "description": text, "schema": schema}],
        "requestBody": {
            "content": {"application/json": {"schema": {"properties": {text: schema}}}}
        },
    }
    paths = {"/p": {"post": operation}, f"/{text}": {"get": {"parameters": [{"$ref": text}]}}}
    return spec(paths, info={"title": text, "description": text}, servers=[{"url": text}])


@given(text=texts, indent=st.sampled_from([0, 4, 12]))
def test_a_literal_spells_its_text(text, indent):
    lines = python.lines([text, python.CallCode("dict", key=text)], indent)
    source = "\n".join(lines).strip()
    assert eval(source) == [text, {"key": text}]
    assert source.isascii()
    assert max(map(len, lines)) <= python.WIDTH


@examples(25)
@given(text=texts.map(lambda text: text.replace("\ud800", "")))
@example(text='"""\nraise SystemExit(9)\n"""')
def test_text_from_the_input_arrives_as_text(tmp_path, load, server, text):
    source = generated(tmp_path, filled_with(text)).text
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    assert len(functions[-1].body) == 1
    run = load(source)
    ((name, command),) = run.main.commands.items()
    assert "\x1b" not in run("-h").output + run(name, "-h").output
    run(name, *(word for option in command.params[:2] for word in (option.opts[0], text)))
    seen = server.seen[-1]
    assert parse_qsl(urlsplit(seen.path).query, keep_blank_values=True) == [(f"q{text}", text)]
    assert json.loads(seen.body) == {text: text}


@pytest.mark.slow
def test_programs_pass_ruff_and_strict_mypy(box, pets_text):
    need((BIN / "ruff").exists() and (BIN / "mypy").exists(), "ruff and mypy")
    box.write("pets.py", pets_text)
    box.write("awkward.py", generated(box.root, filled_with("".join(AWKWARD))).text)
    for path in box.repo.glob("*.py"):
        path.chmod(0o755)
    box.run(BIN / "ruff", "check", "--isolated", "--extend-select", "E,W", ".")
    box.run(BIN / "ruff", "check", "--config", ROOT / "pyproject.toml", "--no-cache", ".")
    box.run(BIN / "ruff", "format", "--isolated", "--diff", ".")
    box.run(BIN / "mypy", "--strict", ".")


def test_a_program_imports_only_click_and_the_standard_library(pets_text):
    modules = set()
    for node in ast.walk(ast.parse(pets_text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules.add(getattr(node, "module", node.names[0].name).partition(".")[0])
    assert modules - sys.stdlib_module_names == {"click"}


def test_what_cannot_be_a_command_is_listed_and_nothing_is_fetched(tmp_path, server):
    (tmp_path / "near.json").write_text('{"name": "q", "in": "query"}')
    parameters = {
        "is not local": {"$ref": f"{server.url}/far.json"},
        "`near.json` is not local": {"$ref": "near.json"},
        "`#/absent` points at nothing": {"$ref": "#/absent"},
        "leads only to itself": {"$ref": "#/x-loop"},
        "the style `matrix`": {"name": "q", "in": "query", "style": "matrix"},
        "cannot be the name of a header": {"name": "a b", "in": "header"},
        "lacks a valid": {"name": "q", "in": "body"},
        "is not a mapping": "q",
    }
    paths = {f"/{n}": {"get": {"parameters": [p]}} for n, p in enumerate(parameters.values())}
    paths |= {"/{id}": {"get": {}}, "/tls": {"get": {"security": [{"tls": []}]}}}
    paths |= {"/fine": {"get": {"parameters": [{"$ref": "#/x-a~1b%20c/0"}]}}}
    more = {"x-loop": {"$ref": "#/x-loop"}, "x-a/b c": [{"name": "q", "in": "query"}]}
    program = generated(tmp_path, spec(paths, "3.1.0", webhooks={"born": {}}, **more))
    reasons = [*parameters, "`id` is not declared", "scheme `tls`", "the server sends"]
    for reason, unsupported in zip(reasons, program.api.unsupported, strict=True):
        assert reason in unsupported.reason
    assert (program.commands, server.seen) == (["get-fine"], [])


def test_a_file_that_bends_the_standard_warns(tmp_path):
    assert generated(tmp_path, spec({"/a": {"get": {}}})).api.warnings == (
        "not valid OpenAPI at /paths//a/get: 'responses' is a required property",
    )


def test_the_default_server_has_its_variables_filled(pets_spec):
    api = from_file(str(pets_spec), "my zoo").api
    assert (api.base_url, api.base_url_variable) == ("http://127.0.0.1:8000/v1", "MY_ZOO_BASE_URL")
    assert api.warnings == ()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.yaml", "", "no `openapi` key"),
        ("a.yaml", "swagger: '2.0'", "OpenAPI 2.0 is not supported"),
        ("a.yaml", "openapi: 3.0.0\npaths: {}", "no operation"),
        ("a.yaml", "openapi: 3.0.0\npaths: [1]", "`paths` is not a mapping"),
        ("a.yaml", "a: 1\nb: [", "a.yaml:3: not valid YAML"),
        ("a.yaml", "a: 1\na: 2", "a.yaml:2: the key `a` is repeated"),
        ("a.yaml", "a: &a [*a]", "names no anchor"),
        ("a.yaml", BOMB, "aliases stand for"),
        ("a.yaml", "[" * 999, "levels deep"),
        ("a.json", '{"a":\n}', "a.json:2: not valid JSON"),
        ("a.json", '{"a":' * 99999, "too deeply"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_by_name(box, name, content, complaint):
    box.write(name, content)
    with pytest.raises(Refused, match=complaint) as caught:
        from_file(name)
    assert str(caught.value).startswith(name)


def test_yaml_merges_and_is_read_as_version_1_2():
    text = "a: &a {x: no, y: 010}\nb: {y: 1e3, <<: *a, 200: ~, z: '1', t: 1:30}"
    expected = {"x": "no", "y": 1000.0, "200": None, "z": "1", "t": "1:30"}
    assert documents.parse(text, "a.yaml")["b"] == expected


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@examples(80)
@given(
    place=st.integers(0, 10_000),
    junk=st.sampled_from([None, True, 0, "", "x", [], [[]], [{}], {}, {"$ref": "#"}, {"x": 1}]),
)
def test_junk_anywhere_gives_a_program_or_a_refusal(tmp_path, monkeypatch, pets_spec, place, junk):
    monkeypatch.setattr("recall.generate.cli.openapi._violations", lambda *_: ())
    document = documents.parse(pets_spec.read_text(encoding="utf-8"), "pets.yaml")
    everywhere = list(places(document))
    parent, key = everywhere[place % len(everywhere)]
    parent[key] = copy.deepcopy(junk)
    try:
        source = generated(tmp_path, document).text
    except Refused:
        return
    assert compile(source, "generated.py", "exec")
