"""What a generated program sends, prints and exits with."""

import json
import shlex
import socket
import sys
import threading

import pytest

from recall.generate.cli.generate import from_file


def test_as_a_user_runs_it(box, server, pets_spec):
    result = box.recall("generate", "cli", pets_spec, "--out", "bin/pets.py")
    assert "unsupported POST /pets/{name}/photo: its body is multipart/form-data" in result.out
    env = {"PETS_BASE_URL": f"{server.url}/v1/", "PETS_TOKEN": "t0ken"}
    command = [sys.executable, "bin/pets.py", "add-pet", "--name", "Rex", "--json"]
    assert box.run(*command, env=env).records == [{"ok": True}]
    (seen,) = server.seen
    assert (seen.method, seen.path, seen.body) == ("POST", "/v1/pets", b'{"name": "Rex"}')
    assert seen.headers["Authorization"] == "Bearer t0ken"
    server.replies.append((503, {}, b""))
    assert "HTTP 503" in box.run(*command, env=env, code=4).err


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ("list-pets", "/pets"),
        ("list-pets --limit 5 --weight 2.5 --no-sold", "/pets?limit=5&weight=2.5&sold=false"),
        ("list-pets --weight 0 --tag ''", "/pets?weight=0&tag="),
        ("list-pets --tag 'a&b=c' --tag é", "/pets?tag=a%26b%3Dc&tag=%C3%A9"),
        ("list-pets --ids 1 --ids 2 --any cat --any dog", "/pets?ids=1,2&any=cat%7Cdog"),
        ("list-pets --country no --size 2", "/pets?country=no&size=2"),
        ("list-pets --country 2026-01-02", "/pets?country=2026-01-02"),
        ("""list-pets --filter '{"a": {"b": 1}}'""", "/pets?filter%5Ba%5D%5Bb%5D=1"),
        ("get-pet --name '../a b?{c}#'", "/pets/..%2Fa%20b%3F%7Bc%7D%23"),
        ("delete-pets-by-name --name x --no-sure", "/pets/x?sure=false"),
        ("class --id 1 --query-id q --query-json j --query-help h", "/class/1?id=q&json=j&help=h"),
        (
            "class --id 1 --from f --no-cache n --no-cache-2",
            "/class/1?from=f&no-cache=n&cache=false",
        ),
        ("class --id 1 --名前 x", "/class/1?%E5%90%8D%E5%89%8D=x"),
        ("class-2 --id 7", "/class/7"),
    ],
)
def test_options_reach_the_path_and_the_query(pets, server, arguments, path):
    pets(*shlex.split(arguments))
    assert [seen.path for seen in server.seen] == [path]


def test_options_reach_headers_and_cookies(pets, server):
    pets("list-pets", "--x-request-id", "r-1", "--session", "a=; admin")
    headers = server.seen[0].headers
    assert (headers["X-Request-ID"], headers["Cookie"]) == ("r-1", "session=a=%3B%20admin")
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("arguments", "body"),
    [
        (
            "add-pet --name 7 --age 0 --no-tame --tags a --tags b --kind cat",
            {"name": "7", "age": 0, "tame": False, "tags": ["a", "b"], "kind": "cat"},
        ),
        ("add-pet --name x --mother null --nest [[]]", {"name": "x", "mother": None, "nest": [[]]}),
        ("add-pet --body @pet.json --age 2", {"name": "File", "age": 2}),
        ("add-pet --body -", {"name": "Stdin"}),
        ("class --id 1 --body-id 1.5 --body-body text", {"id": 1.5, "body": "text"}),
    ],
)
def test_a_json_body_keeps_its_types(box, pets, server, arguments, body):
    box.write("pet.json", '{"name": "File", "age": 1}')
    pets(*shlex.split(arguments), stdin='{"name": "Stdin"}')
    sent = json.loads(server.seen[0].body)
    assert json.dumps(sent, sort_keys=True) == json.dumps(body, sort_keys=True)
    assert server.seen[0].headers["Content-Type"] == "application/json"


def test_forms_raw_bodies_and_no_body(pets, server):
    pets("send-form", "--note", "a b&c", "--n", "1", "--n", "2")
    pets("put-photo", "--name", "x", "--body", "-", stdin=b"\x89PNG\r\n")
    pets("class", "--id", "1")
    assert [seen.body for seen in server.seen] == [b"note=a%20b%26c&n=1&n=2", b"\x89PNG\r\n", b""]
    assert server.seen[1].headers["Content-Type"] == "image/png"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("list-pets --limit x", "not a valid integer"),
        ("list-pets --limit 51", "not in the range"),
        ("list-pets --any cow", "'cat', 'dog'"),
        ("list-pets --weight nan", "nan is not a number"),
        ("list-pets --x-request-id 'a\r\nX-Other: b'", "control character"),
        ("list-pets --timeout nan", "give a number"),
        ("list-pets --base-url file:///tmp", "must start with http"),
        ("get-pet", "--name"),
        ("get-pet --name ..", "another path"),
        ("get-pet --name ''", "another path"),
        ("delete-pets-by-name --name x", "--sure"),
        ("add-pet --age 1", "--name"),
        ("add-pet --name x --id 1", "No such option"),
        ("add-pet --body '{'", "not JSON"),
        ("add-pet --body @absent.json", "absent.json"),
        ("add-pet --body [] --age 1", "must be an object"),
        ("put-photo --name x", "--body"),
    ],
)
def test_wrong_usage_exits_2_and_sends_nothing(pets, server, arguments, complaint):
    assert complaint in pets(*shlex.split(arguments), code=2).stderr
    assert server.seen == []


def test_the_first_complete_set_of_credentials_is_used(pets, server):
    get = ("get-pet", "--name", "x")
    pets(*get, PETS_KEY="k", PETS_QUERY_KEY="q&")
    pets(*get, PETS_KEY="k")
    pets(*get, PETS_TOKEN=None, PETS_LOGIN="me:pw")
    assert [(s.path, s.headers["X-Key"], s.headers["Authorization"]) for s in server.seen] == [
        ("/pets/x?key=q%26", "k", None),
        ("/pets/x", None, "Bearer t0ken"),
        ("/pets/x", None, "Basic bWU6cHc="),
    ]
    assert "PETS_KEY and PETS_QUERY_KEY, or PETS_TOKEN" in pets(*get, code=3, PETS_TOKEN="").stderr
    assert "s3cret" not in pets(*get, code=2, PETS_TOKEN="s3cret\nX: y").output
    assert len(server.seen) == 3


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize("keys", [{}, {"PETS_KEY": "s3cret", "PETS_QUERY_KEY": "s3cret+"}])
def test_another_origin_gets_no_credential(pets, server, serve, status, keys):
    other = serve()
    server.replies += [
        (status, {"Location": "/moved"}, b""),
        (status, {"Location": f"{other.url}/far?key=s3cret%2B&page=2" if keys else other.url}, b""),
    ]
    pets("get-pet", "--name", "x", "--x-trace", "s3cret", PETS_TOKEN="s3cret", **keys)
    assert "s3cret" in server.seen[1].headers["X-Key" if keys else "Authorization"]
    (seen,) = other.seen
    assert "s3cret" not in str(seen.headers)
    assert seen.path == ("/far?page=2" if keys else "/")


def test_a_write_is_never_passed_off_as_a_read_nor_sent_elsewhere(pets, server, serve):
    other, add = serve(), ("add-pet", "--name", "x")
    for status, location in [(302, "/moved"), (307, other.url), (303, "file:///absent")]:
        server.replies.append((status, {"Location": location}, b""))
        assert "was not followed" in pets(*add, code=1).stderr
    assert (len(server.seen), other.seen) == (3, [])
    server.replies += [(308, {"Location": "/moved"}, b""), (303, {"Location": "/made"}, b"")]
    pets(*add)
    assert [(s.method, bool(s.body)) for s in server.seen[-2:]] == [("POST", True), ("GET", False)]


def test_a_redirect_loop_ends(pets, server):
    server.replies += [(302, {"Location": "/pets"}, b"")] * 20
    pets("list-pets", code=1)
    assert len(server.seen) == 11


@pytest.mark.parametrize(("status", "code"), [(304, 1), (404, 1), (401, 3), (403, 3), (500, 4)])
def test_a_failure_has_its_exit_code_and_leaves_stdout_empty(pets, server, status, code):
    body = b"" if status == 304 else b'{"why": "no"}'
    server.replies += [(status, {}, body)] * 2
    assert f"HTTP {status}" in pets("list-pets", code=code).stderr
    result = pets("--json", "list-pets", code=code)
    error = json.loads(result.stderr)
    assert (result.stdout, error["status"]) == ("", status)
    assert error["body"] == ({"why": "no"} if body else "")


def test_a_broken_answer_is_no_success(pets, server):
    server.replies += [(200, {"Content-Length": 99}, b"[]"), (200, {}, b"<html>\x1b[2J")]
    assert "broken answer" in pets("list-pets", code=4).stderr
    assert "<html>\\u001b[2J" in pets("list-pets", code=4).stderr


def test_a_port_where_nothing_listens_exits_5(pets):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        assert "cannot reach" in pets("list-pets", "--base-url", url, code=5).stderr


def test_the_time_out_covers_an_answer_that_trickles_for_ever(pets, server):
    done = threading.Event()

    def trickle(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while not done.wait(0.01):
            handler.wfile.write(b" ")

    server.replies.append(trickle)
    try:
        assert "in 0.2 s" in pets("list-pets", "--timeout", "0.2", code=6).stderr
    finally:
        done.set()


def test_a_proxy_is_not_used_for_this_machine(pets, server, serve):
    proxy = serve()
    pets("list-pets", http_proxy=proxy.url)
    assert (len(server.seen), proxy.seen) == (1, [])


@pytest.mark.parametrize(
    ("kind", "content", "plain", "as_json"),
    [
        (
            "application/json",
            b'{"a":[0.10000000000000000001,{ }],\n"b":"x, \\"y\\": [\xc3\xa9"}',
            b'{\n  "a": [\n    0.10000000000000000001,\n    {}\n  ],\n'
            b'  "b": "x, \\"y\\": [\xc3\xa9"\n}\n',
            '{"a": [0.10000000000000000001, {}], "b": "x, \\"y\\": [é"}\n',
        ),
        ("text/plain", b"a\nb", b"a\nb", '"a\\nb"\n'),
        ("image/png", b"\x89\x00", b"\x89\x00", '{"base64": "iQA="}\n'),
        ("application/json", b"", b"", "null\n"),
    ],
)
def test_an_answer_is_printed_without_loss(pets, server, kind, content, plain, as_json):
    server.replies += [(200, {"Content-Type": kind}, content)] * 2
    assert pets("list-pets").stdout_bytes == plain
    assert pets("list-pets", "--json").stdout == as_json


def test_help_tells_what_a_user_needs_and_each_example_runs(box, pets):
    top = pets("--help").stdout
    for words in (
        "List the pets.",
        "PETS_TOKEN",
        "Exit codes",
        "POST /pets/{name}/photo: its body",
    ):
        assert words in top
    own = " ".join(pets("list-pets", "-h").stdout.split())
    for words in ("GET /pets", "How many. (The server's default: 20)", "[cat|dog]"):
        assert words in own
    box.write("FILE", "x")
    for name in pets.main.commands:
        example = pets(name, "--help").stdout.partition("Example: ")[2]
        pets(*shlex.split(example)[1:])


MANIFEST = """\
manifest_version = 1
id = "notes"
version = "1.0.0"
description = "Notes."

[api]
base_url = "http://127.0.0.1:8000"
token_env = "NOTES_KEY"
key_header = "X-Key"
"""


def test_a_manifests_command_list(box, load, server):
    commands = """
[[api.commands]]
name = "add"
method = "POST"
path = "/books/{book}/notes"
args = [
  {name = "book", type = "integer", positional = true},
  {name = "words", array = true, positional = true},
  {name = "status", choices = ["open", "done"], default = "open"},
  {name = "pinned", type = "boolean", default = true},
  {name = "labels", array = true, default = "new"},
  {name = "more", type = "object"},
  {name = "dry", type = "boolean", in = "query"},
]
"""
    run = load(from_file(str(box.write("plugin.toml", MANIFEST + commands))).text)
    run("add", "3", "a", "b", "--more", '{"x": 1}', "--dry", NOTES_KEY="k")
    (seen,) = server.seen
    assert (seen.path, seen.headers["X-Key"]) == ("/books/3/notes?dry=true", "k")
    defaults = {"status": "open", "pinned": True, "labels": ["new"]}
    assert json.loads(seen.body) == {"words": ["a", "b"], "more": {"x": 1}, **defaults}


def test_a_manifest_that_names_an_openapi_file_chooses_the_key(box, load, server, pets_spec):
    box.write("api.yaml", pets_spec.read_bytes())
    box.write("plugin.toml", MANIFEST + 'openapi = "api.yaml"\n')
    run = load(from_file(str(box.repo)).text)
    run("list-pets")
    assert "NOTES_KEY" in run("get-pet", "--name", "x", code=3).stderr
    run("get-pet", "--name", "x", NOTES_KEY="k")
    assert [seen.headers["X-Key"] for seen in server.seen] == [None, "k"]
