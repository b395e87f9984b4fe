"""The manifest's reader."""

import pytest

from recall.errors import BadFile
from recall.plugins import manifest

HEAD = 'id = "demo"\nversion = "1.0.0"\ndescription = "A demo"\n'
API = '[api]\nbase_url = "http://127.0.0.1:1"\n[[api.commands]]\nname = "go"\n'


def parse(text):
    return manifest.parse(text.encode(), "plugin.toml")


def test_an_argument_goes_in_the_path_or_else_where_the_method_suggests():
    args = 'args = [{name = "id"}, {name = "n", type = "integer"}, {name = "k", in = "header"}]\n'
    for method, usual in (("GET", "query"), ("POST", "body")):
        (call,) = parse(f'{HEAD}{API}method = "{method}"\npath = "/a/{{id}}"\n{args}').api.commands
        assert [(arg.place, arg.required) for arg in call.args] == [
            ("path", True),
            (usual, False),
            ("header", False),
        ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "`id` is missing"),
        ("id = ", 1, "not valid TOML"),
        (HEAD.replace("demo", "../x"), 1, "`id` must be"),
        (HEAD.replace("1.0.0", "one"), 2, "`version` must be"),
        (HEAD + "manifest_version = 2", 4, "upgrade recall"),
        (HEAD + 'claim = ["a.md"]', 4, "did you mean `claims`"),
        (HEAD + 'claims = ["a/../../b.md"]', 4, "inside the plugin's folder"),
        (HEAD + 'claims = ["/b.md"]', 4, "inside the plugin's folder"),
        (HEAD + 'secrets = ["KEY=value"]', 4, "no values"),
        (HEAD + "files = 3", 4, "[[files]]"),
        (HEAD + '[[files]]\nfrom = "a"\nto = "b"\nmode = 1', 7, "`files.mode` is not a known"),
        (HEAD + '[[commands]]\nname = "a"\ndescription = "b"\n' * 2, 4, "`a` twice"),
        (HEAD + API + 'path = "/a/{id}"', 8, "add it to `args`"),
        (HEAD + API + 'path = "/"\nargs = [{name = "n", default = 3}]', 9, "type string"),
    ],
)
def test_a_fault_is_named_with_its_line(text, line, cause):
    with pytest.raises(BadFile) as caught:
        parse(text)
    assert (caught.value.line, cause in caught.value.cause) == (line, True), caught.value
