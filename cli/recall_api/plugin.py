"""What a Python plugin imports. It needs the `plugins` extra; docs/plugins.md has examples."""

from recall.embeddings.model import Model, Request, Unavailable
from recall.instructions.agent import Agent, Reading, Server
from recall.plugins.hooks import hookimpl

__all__ = ["Agent", "Model", "Reading", "Request", "Server", "Unavailable", "hookimpl"]
