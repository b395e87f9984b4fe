"""Real HTTP servers on loopback, and generated programs run in this process."""

import os
import sys
import threading
import types
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from recall.generate.cli.generate import from_file


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.seen.append(
            types.SimpleNamespace(
                method=self.command, path=self.path, headers=self.headers, body=body
            )
        )
        reply = self.server.replies.pop(0) if self.server.replies else (200, {}, b'{"ok":true}')
        if callable(reply):
            reply(self)
            return
        status, headers, content = reply
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Starts a server that gives its `replies` in turn, then 200, and keeps what it has `seen`."""
    servers = []

    def start():
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.seen, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def load(monkeypatch, server):
    """Turns a program's text into a function that runs it, against `server` and no other."""

    def loaded(text):
        module = types.ModuleType("generated")
        monkeypatch.setitem(sys.modules, "generated", module)
        exec(compile(text, "generated.py", "exec"), vars(module))
        module.BASE_URL = ""

        def run(*args, code=0, stdin=None, **env):
            env = {module.BASE_URL_VARIABLE: server.url, **env}
            arguments = [os.fspath(each) for each in args]
            result = CliRunner().invoke(module.main, arguments, stdin, env, catch_exceptions=False)
            assert result.exit_code == code, result.output
            return result

        run.main = module.main
        return run

    return loaded


@pytest.fixture(scope="session")
def pets_spec():
    return Path(__file__).with_name("pets.yaml")


@pytest.fixture(scope="session")
def pets_text(pets_spec):
    return from_file(str(pets_spec)).text


@pytest.fixture
def pets(load, pets_text, monkeypatch):
    monkeypatch.setenv("PETS_TOKEN", "t0ken")
    return load(pets_text)
