"""An Ollama on this machine, with a model that the user has already pulled."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from recall.embeddings import web
from recall.embeddings.model import Model, Request, Unavailable

_HOST, _PORT = "127.0.0.1", 11434
_EVERY_INTERFACE = ("", "0.0.0.0", "::")


def load(request: Request) -> Model:
    fix = "start Ollama, with a model such as `ollama pull all-minilm`"
    url = address(os.environ.get("OLLAMA_HOST", ""))
    server = web.JsonClient(url, fix, patient=request.building)

    def encode(texts: Sequence[str]) -> Any:
        answer = server.ask("/api/embed", {"model": name, "input": list(texts)})
        return answer.get("embeddings") if isinstance(answer, dict) else None

    try:
        name, digest = _choose(server, request)
    except Unavailable:
        server.close()
        raise
    return Model(name, digest, encode, server.close)


def address(given: str) -> str:
    """The URL that OLLAMA_HOST stands for. Raises unless it is on this machine."""
    given = given.strip()
    try:
        parts = urlsplit(given if "://" in given else f"//{given}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise Unavailable("OLLAMA_HOST is not a host and port; set it to HOST:PORT") from None
    host = _HOST if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    # Ollama reads it so: with a scheme, the default port is the scheme's.
    ending = f":{port or _PORT}" if port or not parts.scheme else ""
    url = f"{parts.scheme or 'http'}://{host}{ending}"
    if not web.is_local(url):
        raise Unavailable("OLLAMA_HOST is another machine; to use it, set embeddings.hosted_url")
    return url


def _choose(server: web.JsonClient, request: Request) -> tuple[str, str]:
    """The configured model, else the one in use, else the first that embeds; and its digest."""
    try:
        # A model with a remote host runs in Ollama's cloud.
        listed = [m for m in server.ask("/api/tags")["models"] if not m.get("remote_host")]
        digests = {str(model["name"]): str(model["digest"]) for model in listed}
        if wanted := request.setting("embeddings.ollama_model"):
            names = (name for name in (wanted, f"{wanted}:latest") if name in digests)
        elif request.known in digests:
            return request.known, digests[request.known]
        else:
            names = (name for name in sorted(digests) if _embeds(server, name))
        name = next(names, None)
    except (AttributeError, KeyError, TypeError) as error:
        raise server.fault("is not Ollama") from error
    if name is None:
        raise server.fault(f"has no model {wanted}" if wanted else "has no embedding model")
    return name, digests[name]


def _embeds(server: web.JsonClient, name: str) -> bool:
    return "embedding" in server.ask("/api/show", {"model": name}).get("capabilities", ())
