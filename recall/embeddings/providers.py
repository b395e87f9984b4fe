"""The providers, in the order in which they are tried."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from recall import locations
from recall.embeddings import hosted, ollama, onnx
from recall.embeddings.model import Model, Request, Unavailable
from recall.errors import did_you_mean
from recall.git import repo as repos
from recall.plugins import seams

Provider = Callable[[Request], Model]

PROVIDERS: dict[str, Provider] = {
    "ollama": ollama.load,
    "onnx": onnx.load,
    "hosted": hosted.load,
}
"""Each loads its model or raises Unavailable. Its settings are the personal config's alone."""

_SETTING = "embeddings.provider"
_In = TypeVar("_In")
_Out = TypeVar("_Out")


def allowed() -> list[str]:
    """The one provider that the personal config names, else all of the built-in ones.

    A plugin's is used only when it is named, since it is given all of the user's text.
    """
    settings = locations.personal_config()
    chosen = settings.text(_SETTING)
    if chosen and chosen not in PROVIDERS and chosen not in (known := PROVIDERS | _of_plugins()):
        hint = did_you_mean(chosen, known)
        raise settings.fault(_SETTING, f"no provider `{chosen}`{hint}; use {', '.join(known)}")
    return [chosen] if chosen else list(PROVIDERS)


def load(provider: str, *, building: bool, known: str = "") -> Model:
    if provider not in allowed():
        raise Unavailable(f"the provider is no longer {provider}; run `recall embed` to rebuild")
    request = Request(locations.personal_config().text, building, known)
    if provider in PROVIDERS:
        return PROVIDERS[provider](request)
    model = _guarded(provider, _of_plugins()[provider], request)
    if not isinstance(model, Model):
        raise Unavailable(f"the plugin's provider {provider} gave no Model; tell its author")
    return replace(model, encode=partial(_guarded, provider, model.encode))


def _guarded(provider: str, function: Callable[[_In], _Out], argument: _In) -> _Out:
    """Turn any error of a plugin's provider into Unavailable, so search falls back to keywords."""
    try:
        return function(argument)
    except Unavailable:
        raise
    except Exception as error:
        cause = f"the plugin's provider {provider} failed ({seams.cause_of(error)})"
        raise Unavailable(f"{cause}; tell its author") from error


def _of_plugins() -> dict[str, Provider]:
    answers = seams.gather(seams.active(repos.find()), "embedders", _accepted)
    return {name: provider for answer in reversed(answers) for name, provider in answer.items()}


def _accepted(answer: Mapping[str, Provider]) -> dict[str, Provider]:
    for name, provider in answer.items():
        if not isinstance(name, str) or name in PROVIDERS or not callable(provider):
            raise ValueError(f"the embedder `{name}` needs a name of its own, and a function")
    return dict(answer)
