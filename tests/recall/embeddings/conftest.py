"""Models and servers for the tests. No test reaches an Ollama but one that it started."""

import json
from pathlib import Path

import pytest

from helpers import hosted_mock
from recall import extras
from support import ROOT, need

NOTES = {
    "docs/cars.md": "# Parking\n\nLeave your automobile in the garage behind the office.\n",
    "docs/queue.md": "# Jobs\n\nBackground jobs go through Postgres, so that they commit.\n",
    "docs/lunch.md": "# Canteen\n\nSoup and sandwiches are served from noon.\n",
    "docs/errors.md": "# Codes\n\n## First\n\nE4021 is a timeout.\n\n## Next\n\nE4022 is a ban.\n",
}


class Site:
    """A repo of NOTES, in which no word of "vehicle" or "something to eat" occurs."""

    def __init__(self, box):
        self.box = box
        for name, text in NOTES.items():
            box.write(name, text)

    def configure(self, vault=".recall", **settings):
        lines = [
            f"embeddings.{key} = {json.dumps(str(value))}\n" for key, value in settings.items()
        ]
        self.box.write(self.box.home / vault / "config.toml", "".join(lines))

    def embed(self, *args, **options):
        return self.box.recall("embed", *args, "--json", **options).records[0]

    def enable(self):
        assert self.embed("enable", "--force")["enabled"]

    def search(self, *args, **options):
        return self.box.recall("search", *args, "--json", **{"code": None, **options})

    def found(self, *args, **options):
        """The paths of a search that did not fall back."""
        result = self.search(*args, **options)
        assert "keywords alone" not in result.err
        assert result.code == (0 if result.out else 1)
        return [hit["path"] for hit in result.records]

    def fallback(self, **options):
        """The warning of a search that did fall back, and still found its keyword."""
        result = self.search("postgres vehicle", code=0, **options)
        assert [hit["path"] for hit in result.records] == ["docs/queue.md"]
        [line] = [line for line in result.err.splitlines() if "keywords alone" in line]
        return line

    @property
    def vectors(self):
        [path] = Path(self.box.home).glob(".claude/recall/*/vectors.db")
        return path


@pytest.fixture(scope="session")
def models():
    folder = ROOT / ".venv/tools/embedding-models"
    need((folder / "weights/model.safetensors").exists(), "the models: .ci/tools/embedding-models")
    need(not extras.missing("onnxruntime"), "onnxruntime, which the newest Python may lack")
    return folder


@pytest.fixture
def site(box):
    # recall refuses an Ollama on another machine without looking it up.
    box.env.update(OLLAMA_HOST="ollama.invalid", HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
    return Site(box)


@pytest.fixture
def local(site, models):
    """A site that uses the real in-process model."""
    site.configure(onnx_model=models / "onnx")
    return site


@pytest.fixture
def endpoint():
    with hosted_mock.serving() as server:
        yield server


@pytest.fixture
def hosted(site, endpoint):
    site.configure(provider="hosted", hosted_url=endpoint.url)
    return site
