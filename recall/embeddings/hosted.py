"""An OpenAI-compatible endpoint. Only the personal config can name one."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from recall import credentials
from recall.embeddings import web
from recall.embeddings.model import Model, Request, Unavailable


def load(request: Request) -> Model:
    url = _checked(request.setting("embeddings.hosted_url").rstrip("/"))
    name = request.setting("embeddings.hosted_model")
    variable = request.setting("embeddings.hosted_key_variable")
    if not variable.isidentifier() or credentials.kind_in(variable):
        raise Unavailable("embeddings.hosted_key_variable must be a variable's name, not the key")
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Unavailable(f"{variable} holds characters that no key has; set it again")
    fix = f"check embeddings.hosted_url, embeddings.hosted_model and the key in {variable}"
    server = web.JsonClient(url, fix, patient=request.building, key=key)

    def encode(texts: Sequence[str]) -> list[Any]:
        answer = server.ask("/embeddings", {"model": name, "input": list(texts)})
        try:
            by_index = {row["index"]: row["embedding"] for row in answer["data"]}
            return [by_index[at] for at in range(len(texts))]
        except (KeyError, TypeError) as error:
            raise server.fault("did not give a vector for each text") from error

    return Model(name, url, encode, server.close)


def _checked(url: str) -> str:
    if not url:
        raise Unavailable("no endpoint; set embeddings.hosted_url in the personal config")
    try:
        parts = urlsplit(url)
        plain = bool(parts.hostname) and not (parts.username or parts.password or parts.query)
    except ValueError:
        plain = False
    if not plain:
        raise Unavailable("embeddings.hosted_url must be a URL with no password or query in it")
    if parts.scheme != "https" and not (parts.scheme == "http" and web.is_local(url)):
        raise Unavailable("embeddings.hosted_url must start with https://, unless on this machine")
    return url
