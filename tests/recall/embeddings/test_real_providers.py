"""A real Ollama, the real in-process model, and the order in which they are tried."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from recall.embeddings import ollama as provider
from recall.embeddings.model import Unavailable
from support import FIRST_ENV, RECALL, need, program


class Ollama:
    """A server in a network namespace that has only loopback. `enter` runs a command in there."""

    def __init__(self, box):
        self.box = box
        unshare = [program("unshare"), "--net", "--map-root-user"]
        need(box.run(*unshare, "true", code=None).code == 0, "network namespaces")
        script = '"$0" link set lo up && echo up && exec cat'
        self.namespace = box.start(*unshare, "sh", "-c", script, program("ip"))
        assert self.namespace.stdout.readline() == b"up\n"
        target = ["--target", str(self.namespace.pid), "--user", "--net", "--preserve-credentials"]
        self.enter = [program("nsenter"), *target]
        del box.env["OLLAMA_HOST"]
        self.server = subprocess.Popen(
            [*self.enter, program("ollama"), "serve"],
            env=box.env | {"OLLAMA_NO_CLOUD": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def load(self, weights, name):
        script = Path(__file__).with_name("load_into_ollama.py")
        self.box.run(*self.enter, sys.executable, script, weights, name)

    def recall(self, *args, **options):
        return self.box.run(*self.enter, RECALL, *args, "--json", **options)

    def stop(self):
        self.server.terminate()
        self.server.wait(30)


@pytest.fixture
def ollama(local):
    program("ollama")
    server = Ollama(local.box)
    yield server
    server.stop()
    local.box.finish(server.namespace)


def test_ollama_comes_first_and_its_vectors_are_never_mixed(local, ollama, models):
    ollama.load(models / "weights", "minilm")
    [built] = ollama.recall("embed").records
    assert (built["provider"], built["model"], built["width"]) == ("ollama", "minilm:latest", 384)
    ollama.recall("embed", "enable", "--force")
    local.box.write("docs/pets.md", "# Animals\n\nPuppies and kittens are welcome on Fridays.\n")
    assert ollama.recall("search", "may I bring a dog").records[0]["path"] == "docs/pets.md"
    assert ollama.recall("search", "vehicle").records[0]["path"] == "docs/cars.md"

    local.configure(provider="ollama", ollama_model="absent")
    assert "has no model absent" in ollama.recall("embed", code=6).err

    local.configure(onnx_model=models / "onnx")
    ollama.stop()
    # The in-process model is as wide, and at hand. It must not answer for the other's vectors.
    assert "keywords alone" in ollama.recall("search", "vehicle", code=1).err
    rebuilt = ollama.recall("embed")
    assert "dropped the vectors of ollama minilm:latest" in rebuilt.err
    assert (rebuilt.records[0]["provider"], rebuilt.records[0]["added"]) == ("onnx", 6)
    assert ollama.recall("search", "vehicle").records[0]["path"] == "docs/cars.md"


@pytest.mark.usefixtures("models")
def test_the_default_model_is_downloaded_by_name_once(site):
    wanted = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "HTTPS_PROXY")
    online = {name: value for name, value in FIRST_ENV.items() if name.upper().startswith(wanted)}
    result = site.box.recall("embed", "--json", env={"HF_HUB_OFFLINE": "0", **online})
    assert (result.records[0]["model"], result.err) == ("Xenova/all-MiniLM-L6-v2", "")
    site.enable()
    assert site.found("something to eat")[0] == "docs/lunch.md"
    [weights] = site.box.home.rglob("*.onnx")
    assert "recall" in weights.parts
    weights.unlink()
    assert "run `recall embed`" in site.fallback(env={"HF_HUB_OFFLINE": "0", **online})
    assert not weights.exists()


def test_meaning_adds_hits_but_exact_matches_stay_first_and_nonsense_finds_nothing(local):
    assert local.found("vehicle") == []
    local.enable()
    assert local.found("vehicle") == ["docs/cars.md"]
    assert local.found("zzqxv") == []
    hits = local.search("E4022", "--sections").records
    assert [hit["heading"] for hit in hits[:2]] == ["Next", "First"]
    assert ">>E4022<<" in hits[0]["snippet"]
    assert local.found("vehicle", "--all-terms") == local.found("vehicle", "--raw") == []


def test_a_broken_model_is_one_line(site):
    need(find_spec("onnxruntime"), "onnxruntime")
    folder = site.box.root / "model"
    for name in ("tokenizer.json", "model.onnx"):
        site.box.write(folder / name, "{}")
    site.configure(onnx_model=folder, provider="onnx")
    [line] = site.box.recall("embed", code=6).err.splitlines()
    assert f"cannot run the model in {folder}" in line


def test_with_no_provider_each_cause_is_named_and_nothing_is_switched(site):
    need(find_spec("onnxruntime"), "onnxruntime")
    [line] = site.box.recall("embed", "enable", "--force", code=6).err.splitlines()
    assert all(cause in line for cause in ("another machine", "cannot download", "no endpoint"))
    assert not site.embed("status")["enabled"]


def test_a_hosted_endpoint_comes_last(site, endpoint, models):
    site.configure(onnx_model=models / "onnx", hosted_url=endpoint.url)
    assert (site.embed()["provider"], endpoint.texts) == ("onnx", [])
    site.configure(onnx_model=os.path.join(site.box.root, "absent"), hosted_url=endpoint.url)
    assert site.embed()["provider"] == "hosted"


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("localhost", "http://localhost:11434"),
        ("http://[::1]:9/", "http://[::1]:9"),
    ],
)
def test_ollama_host_is_read(given, url):
    assert provider.address(given) == url


@pytest.mark.parametrize("given", ["gpu.invalid", "localhost.invalid:1", "localhost:port", "[::1"])
def test_an_ollama_elsewhere_is_not_local(given):
    with pytest.raises(Unavailable, match="OLLAMA_HOST"):
        provider.address(given)
