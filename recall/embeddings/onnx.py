"""A sentence-transformers model, run in this process. It is downloaded once, by name."""

import hashlib
import json
import os
import sys
from collections.abc import Sequence
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recall import extras
from recall.embeddings.model import Model, Request, Unavailable
from recall.errors import UsageError

Vectors = NDArray[np.float32]

_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256


def load(request: Request) -> Model:
    if sys.version_info >= (3, 15) and not find_spec("onnxruntime"):
        raise Unavailable("the extra has no onnxruntime for this Python; use 3.14, or Ollama")
    try:
        extras.require("embeddings", "huggingface_hub", "onnxruntime", "tokenizers")
    except UsageError as error:
        raise Unavailable(str(error)) from error
    name = request.setting("embeddings.onnx_model")
    own = os.path.isabs(os.path.expanduser(name))
    folder = Path(os.path.expanduser(name)) if own else folder_of(name)
    if not own and request.building and not _weights(folder):
        download(name, folder)
    weights = _weights(folder)
    if not weights:
        other = "set embeddings.onnx_model to a model that has both"
        fix = other if own or request.building else "run `recall embed`"
        raise Unavailable(f"{folder} holds no {_TOKENIZER} and ONNX model; {fix}")
    encoder = _Encoder(folder, weights)
    return Model(name, encoder.revision, encoder.encode)


def folder_of(name: str) -> Path:
    """Where the model of this name is kept."""
    from platformdirs import user_cache_dir

    return Path(user_cache_dir("recall", appauthor=False), "models", name.replace("/", "--"))


def download(name: str, folder: Path) -> None:
    """Fetch the smallest form of a model. The weights come last, and so mark it complete."""
    from huggingface_hub import errors, hf_hub_download

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(name, file, local_dir=folder)
        except errors.EntryNotFoundError as error:
            # A mirror's plain 404 comes wrapped, like a network fault.
            response = getattr(error, "response", getattr(error.__cause__, "response", None))
            if response is None or response.status_code != HTTPStatus.NOT_FOUND:
                raise
            return False
        return True

    try:
        if fetch(_TOKENIZER):
            fetch(_POOLING)
            any(map(fetch, _WEIGHTS))
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        raise Unavailable(
            f"cannot download {name} ({_first_line(error)}); check the network,"
            " or set embeddings.onnx_model to a folder"
        ) from error


def _weights(folder: Path) -> Path | None:
    found = (folder / name for name in _WEIGHTS if os.path.isfile(folder / name))
    return next(found, None) if os.path.isfile(folder / _TOKENIZER) else None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0][:200] or type(error).__name__


class _Encoder:
    """Both libraries raise plain Exceptions, so that is what is caught."""

    def __init__(self, folder: Path, weights: Path) -> None:
        self._folder = folder
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 4
            options.intra_op_num_threads = _threads()
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            graph, vocabulary = weights.read_bytes(), (folder / _TOKENIZER).read_bytes()
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_str(vocabulary.decode())
            tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            pooling = folder / _POOLING
            stated = json.loads(pooling.read_bytes()) if pooling.exists() else {}
            self._first_token = bool(stated.get("pooling_mode_cls_token"))
        except Exception as error:
            raise self._broken(error) from error
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        digest = hashlib.sha256(graph)
        digest.update(vocabulary)
        self.revision = digest.hexdigest()

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        """Each text runs alone: a quantized model's answer depends on the rest of its batch."""
        try:
            return [self._one(text) for text in texts]
        except Exception as error:
            raise self._broken(error) from error

    def _one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        tokens: Vectors = self._session.run(None, feed)[0][0]
        pooled: Vectors = tokens[0] if self._first_token else tokens.mean(axis=0)
        return pooled

    def _broken(self, error: Exception) -> Unavailable:
        return Unavailable(
            f"cannot run the model in {self._folder} ({_first_line(error)});"
            " replace or remove that folder, and run `recall embed`"
        )


def _threads() -> int:
    """OMP_NUM_THREADS, the usual limit for numeric libraries; 0 lets the runtime choose."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() and len(given) < 4 else 0
