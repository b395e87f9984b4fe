"""A vault's `config.toml`: every setting, its default and its meaning."""

from __future__ import annotations

from recall import files, limits, paths
from recall.errors import BadFile, did_you_mean
from recall.finding import Finding
from recall.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

FILE_NAME = "config.toml"
PROJECT, PERSONAL = "project", "personal"
_REGESTO_KEYS = ("agents",)


class Setting(Record):
    """The default's type is the setting's type. A project cannot set a personal setting."""

    default: object
    vaults: tuple[str, ...]
    meaning: str


SETTINGS = {
    "targets": Setting(
        ["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
        (PROJECT,),
        'What gets the rules: files, agents such as "cursor", and folders as { path = "web" }.',
    ),
    "synonyms": Setting(
        [], (PROJECT,), 'Words that search treats alike, such as [["k8s", "kubernetes"]].'
    ),
    "budget.must": Setting(6000, (PROJECT, PERSONAL), "Characters for the must rules."),
    "budget.should": Setting(3000, (PROJECT, PERSONAL), "Characters for the should rules."),
    "deliver.instructions": Setting(
        True, (PROJECT, PERSONAL), "Whether hooks bring an agent the instructions that it lacks."
    ),
    "deliver.exclude": Setting(
        [], (PROJECT, PERSONAL), 'Instruction files that hooks leave out, such as ["GEMINI.md"].'
    ),
    "accounts.personal_tree": Setting(
        "~/Git/personal", (PERSONAL,), "Repos under this folder always use ~/.claude."
    ),
    "accounts.work_tree": Setting(
        "~/Git/work", (PERSONAL,), "Repos under this folder use the work account."
    ),
    "accounts.work_config_dir": Setting(
        "~/.claude-work", (PERSONAL,), "The work account's Claude config folder."
    ),
    "projects": Setting({}, (PERSONAL,), 'Other names for projects, such as { "api-v2" = "api" }.'),
    "embeddings.provider": Setting(
        "", (PERSONAL,), "Only this embedder: ollama, onnx or hosted. Empty tries each in turn."
    ),
    "embeddings.ollama_model": Setting(
        "", (PERSONAL,), "Ollama's embedding model. Empty takes the first one installed."
    ),
    "embeddings.onnx_model": Setting(
        "Xenova/all-MiniLM-L6-v2",
        (PERSONAL,),
        "The in-process model: a Hugging Face name, or a folder.",
    ),
    "embeddings.hosted_url": Setting(
        "", (PERSONAL,), "An OpenAI-compatible endpoint. It is sent your text."
    ),
    "embeddings.hosted_model": Setting(
        "text-embedding-3-small", (PERSONAL,), "The model to ask that endpoint for."
    ),
    "embeddings.hosted_key_variable": Setting(
        "RECALL_EMBEDDINGS_KEY", (PERSONAL,), "The variable that holds the endpoint's key."
    ),
    "normalize.agent": Setting(
        "",
        (PERSONAL,),
        "Who turns captures into claims: claude, codex, gemini or ollama. Empty uses rules.",
    ),
    "normalize.model": Setting("", (PERSONAL,), "The model that it is to use. Ollama needs one."),
    "normalize.timeout": Setting(120, (PERSONAL,), "Seconds that it may take for one request."),
    "harvest.quarantine": Setting(
        ["hermes*"],
        (PERSONAL,),
        'Sources that stay invisible until you accept them, such as "codex" or "*@server".',
    ),
    "trusted_sources": Setting(
        {},
        (PERSONAL,),
        'Sources exempt from quarantine, as in Regesto: { "hermes@studio" = "why" }.',
    ),
    "ssh.options": Setting(
        [], (PERSONAL,), 'More arguments for ssh, such as ["-F", "/path/to/config"].'
    ),
    "tasks.allow": Setting(
        ["cycle", "harvest", "embed"], (PERSONAL,), "The capabilities that a task may have here."
    ),
    "tasks.folders": Setting([], (PERSONAL,), "The folders in which an agent's task may run."),
    "tasks.database": Setting(
        "", (PERSONAL,), "A PostgreSQL URL for the queue. Empty keeps it in SQLite."
    ),
    "mesh.hosts": Setting([], (PERSONAL,), "Machines that ssh reaches, beside Tailscale's peers."),
    "roles.cycle": Setting(
        "", (PERSONAL,), "The one machine that runs the cycle on this vault. Empty lets any."
    ),
    "roles.lint": Setting("", (PERSONAL,), "Regesto's name for roles.cycle, which wins."),
}

_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    str: "text in quotes",
    list: "a list in [brackets]",
    dict: "a table",
}


class Config:
    """One config file, read when first asked. `data` stands in for the file, as when staged."""

    def __init__(
        self, path: str, vault: str, *, top: str | None = None, data: bytes | None = None
    ) -> None:
        self.path, self.vault = path, vault
        self._top, self._data = top, data
        self._lines: list[str] | None = None
        self._table: dict[str, Any] | None = None

    def get(self, key: str) -> Any:
        """The value of a setting, checked against its type, or its default."""
        setting, value = SETTINGS[key], self._stored(key)
        if value is None:
            return setting.default
        kind = type(setting.default)
        if type(value) is not kind or (isinstance(value, int) and value < 0):
            quoted = kind is int and isinstance(value, str) and value.isdigit()
            hint = ", unquoted" if quoted else ""
            raise self.fault(key, f"`{key}` must be {_TYPE_NAMES[kind]}{hint}")
        return value

    def text(self, key: str) -> str:
        return str(self.get(key))

    def is_set(self, key: str) -> bool:
        return self._stored(key) is not None

    def fault(self, key: str, cause: str) -> BadFile:
        """The error for a bad value of `key`, pointing at its line."""
        return BadFile(self.path, self._line_of(key), cause)

    def check(self) -> list[Finding]:
        """Raise for the first bad value in the file, and otherwise return `unknown_keys`."""
        for key in SETTINGS:
            self.get(key)
        return self.unknown_keys()

    def unknown_keys(self) -> list[Finding]:
        """Warnings for keys that look like misspelt settings, or that this vault cannot set.

        Other keys pass: they may be Regesto's, or a later release's.
        """
        found = []
        for key in _dotted(self._parsed()):
            if key in SETTINGS and self.vault not in SETTINGS[key].vaults:
                message = f"`{key}` has no effect in a {self.vault} config; remove it"
            elif key not in (*SETTINGS, *_REGESTO_KEYS) and (hint := _meant(key)):
                message = f"unknown setting `{key}`{hint}"
            else:
                continue
            found.append(Finding(self.path, self._line_of(key), "unknown-setting", message))
        return found

    def _stored(self, key: str) -> Any:
        parts = key.split(".")
        if self.vault not in SETTINGS[key].vaults:
            return None
        # The TOML parser takes 10 ms to load, and most configs leave most settings out.
        if not any(parts[0] in line for line in self._live_lines()):
            return None
        value: Any = self._parsed()
        for part in parts:
            if not isinstance(value, dict):
                raise self.fault(parts[0], f"`{parts[0]}` must be a table, as in [{parts[0]}]")
            if (value := value.get(part)) is None:
                return None
        return value

    def _all_lines(self) -> list[str]:
        if self._lines is None:
            data = self._data
            if data is None:
                if self._top and not paths.stays_in_tree(self.path, self._top):
                    raise BadFile(self.path, 1, "a link leads out of the repo; use a plain file")
                data = files.read(self.path, limit=limits.SETTINGS_BYTES) or b""
            text = files.decode(data, self.path)
            if "\0" in text or text.count("\r") != text.count("\r\n"):
                parse_toml(text, self.path)  # It says why: no setting would be seen in such lines.
            self._lines = text.split("\n")
        return self._lines

    def _live_lines(self) -> list[str]:
        return [s for line in self._all_lines() if (s := line.strip()) and not s.startswith("#")]

    def _parsed(self) -> dict[str, Any]:
        if self._table is None:
            self._table = (
                parse_toml("\n".join(self._all_lines()), self.path) if self._live_lines() else {}
            )
        return self._table

    def _line_of(self, key: str) -> int:
        last = key.rpartition(".")[2]
        for number, line in enumerate(self._all_lines(), 1):
            if last in line.partition("=")[0] and not line.lstrip().startswith("#"):
                return number
        return 1


def parse_toml(text: str, path: str) -> dict[str, Any]:
    import re
    import tomllib

    from recall import slips

    # The parser's memory grows with the square of a key's length.
    part = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
    if text.count(".") >= limits.DEPTH and (
        deep := re.search(rf"(?m)(?:^|[{{,])[ \t\[]*+(?:{part}){{{limits.DEPTH}}}", text)
    ):
        line = text.count("\n", 0, deep.end()) + 1
        raise BadFile(path, line, f"a key nests deeper than {limits.DEPTH} levels; flatten it")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"line (\d+)", str(error))
        line = int(place[1]) if place else text.count("\n") + 1
        cause = str(error).partition(" (at ")[0]
        raise slips.fault(slips.TOML, text, path, line, f"{cause}; correct that line") from None


def _meant(key: str) -> str:
    """A suggestion for a key that is misspelt, or that stands under the wrong [table] or none."""
    table, _, last = key.rpartition(".")
    if last in SETTINGS:
        return f" (did you mean `{last}`? move it above the line [{table}])"
    ours = not table or any(name.startswith(f"{table}.") for name in SETTINGS)
    alike = [name for name in SETTINGS if ours and name.endswith(f".{last}")]
    return did_you_mean(key, SETTINGS) or (f" (did you mean `{alike[0]}`?)" if alike else "")


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict) and not prefix and name not in SETTINGS:
            yield from _dotted(value, f"{name}.")
        else:
            yield prefix + name


def template(vault: str) -> str:
    """A new config file: every setting, explained and commented out."""
    import json

    lines = [f"# recall's {vault} settings. The values shown are the defaults."]
    for key, setting in SETTINGS.items():
        if vault in setting.vaults:
            lines += ["", f"## {setting.meaning}", f"# {key} = {json.dumps(setting.default)}"]
    return "\n".join(lines) + "\n"
