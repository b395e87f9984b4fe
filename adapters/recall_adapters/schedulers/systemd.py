"""systemd's user timers and services."""

import os
from collections.abc import Sequence

from recall import paths
from recall_adapters.schedulers.job import (
    CYCLE_MINUTE,
    MARK,
    MINUTES,
    NAMES,
    Job,
    JobEdit,
    call,
    file_edits,
    require,
)

_SYSTEMCTL = ("systemctl", "--user")


def is_running() -> bool:
    return call(*_SYSTEMCTL, "show-environment").returncode == 0


def plan(jobs: Sequence[Job]) -> list[JobEdit]:
    wanted = {unit: text.encode() for job in jobs for unit, text in _units(job).items()}
    return [
        edit
        for name in NAMES
        for unit in dict.fromkeys((f"recall-{name}.service", _starter(name)))
        for edit in file_edits(name, _path(unit), wanted.get(unit))
    ]


def apply(edits: Sequence[JobEdit], jobs: Sequence[Job]) -> None:
    """With no user session, as over some ssh logins, jobs can still be removed."""
    for name in dict.fromkeys(edit.job for edit in edits if edit.change.new is None):
        call(*_SYSTEMCTL, "disable", "--now", _starter(name))
    for edit in edits:
        edit.write()
    reloaded = call(*_SYSTEMCTL, "daemon-reload")
    if jobs:
        require(reloaded)
        units = [_starter(job.name) for job in jobs]
        require(call(*_SYSTEMCTL, "enable", *units))
        require(call(*_SYSTEMCTL, "restart", *units))


def states() -> dict[str, bool]:
    found = {edit.job for edit in plan([]) if edit.change.path == _path(_starter(edit.job))}
    return {n: not call(*_SYSTEMCTL, "is-active", "--quiet", _starter(n)).returncode for n in found}


def _starter(name: str) -> str:
    return f"recall-{name}.{'timer' if MINUTES[name] else 'service'}"


def _path(unit: str) -> str:
    chosen = os.environ.get("XDG_CONFIG_HOME", "")
    config = chosen if os.path.isabs(chosen) else os.path.join(paths.home(), ".config")
    return os.path.join(config, "systemd", "user", unit)


def _units(job: Job) -> dict[str, str]:
    head = [f"# {MARK}", "[Unit]", f"Description=recall {job.name}", ""]
    service = [
        "[Service]",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in job.env.items()),
        f"ExecStart={_command(job.command)}",
        f"StandardOutput=append:{job.log.replace('%', '%%')}",
        "StandardError=inherit",
    ]
    if not job.minutes:
        service += ["Restart=on-failure", "RestartSec=30"]
        units = {"service": [*service, "", "[Install]", "WantedBy=default.target"]}
    else:
        minute = f"00/{job.minutes}" if job.minutes < 60 else f"{CYCLE_MINUTE:02}"
        timer = ["[Timer]", f"OnCalendar=*-*-* *:{minute}:00", "Persistent=true"]
        units = {
            "service": [*service, "Type=oneshot", "Nice=10"],
            "timer": [*timer, "", "[Install]", "WantedBy=timers.target"],
        }
    return {
        f"recall-{job.name}.{kind}": "\n".join([*head, *own, ""]) for kind, own in units.items()
    }


def _command(words: Sequence[str]) -> str:
    """systemd refuses a quote or backslash in a program's path, and takes them in an argument."""
    if set(words[0]) & set("\"'\\$"):
        words = ("/bin/sh", "-c", 'exec "$0" "$@"', *words)
    return " ".join(_quoted(word.replace("$", "$$")) for word in words)


def _quoted(text: str) -> str:
    if text.replace("/", "").replace("-", "").replace(".", "").isalnum() and text.isascii():
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
