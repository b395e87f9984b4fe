"""A small plugin in a folder, and the command line called in this process."""

import pytest

from recall.errors import RecallError
from recall_cli import app
from support import Result

HEAD = 'id = "demo"\nversion = "1.0.0"\ndescription = "A demo"\n'


@pytest.fixture
def cli(box, capsys):
    def run(*args, code=0):
        try:
            status, message = app.run(list(map(str, args))), ""
        except RecallError as error:
            status, message = error.exit_code, str(error)
        out, err = capsys.readouterr()
        result = Result(status, out, err + message)
        assert code is None or status == code, result
        return result

    return run


@pytest.fixture
def make(box):
    """Write a plugin, and return its folder. `files` maps a host's path to its text."""

    def write(manifest="", files=None, own=None, *, options="", folder=None):
        folder = folder or box.root / "demo"
        entries = ""
        for number, (target, text) in enumerate((files or {}).items()):
            box.write(folder / f"file{number}", text)
            entries += f"\n[[files]]\nfrom = 'file{number}'\nto = '{target}'\n{options}\n"
        for name, text in (own or {}).items():
            box.write(folder / name, text)
        box.write(folder / "plugin.toml", HEAD + manifest + entries)
        return folder

    return write


@pytest.fixture
def install(cli):
    def run(plugin, code=0):
        (plan,) = cli("plugin", "plan", plugin, "--json", code=None).records
        return cli("plugin", "apply", plugin, plan["hash"], code=code)

    return run


@pytest.fixture
def state(box):
    """Every folder, link and file of the work tree, with its mode and content."""

    def read():
        found = {}
        for path in box.repo.rglob("*"):
            name = path.relative_to(box.repo).as_posix()
            if name.partition("/")[0] != ".git":
                found[name] = (path.lstat().st_mode, path.is_file() and path.read_bytes())
        return found

    return read
