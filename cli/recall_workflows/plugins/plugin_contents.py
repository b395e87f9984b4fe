"""What a plugin wants in a host, and what it asks to be allowed. None of its code is run."""

import os
import posixpath
import re
import shlex
from typing import NamedTuple

from recall import backups, extras, files, locations, paths
from recall.errors import BadFile, Refused
from recall.plugins import conformance, installed, protected, verbs
from recall.plugins import manifest as manifests
from recall.plugins.installed import Grant
from recall.plugins.manifest import Manifest, TaskSpec
from recall.tasks import capabilities
from recall.vault import frontmatter
from recall.vault.claim import Claim

_LITTER = ("__pycache__", ".DS_Store", "Thumbs.db")


class WantedFile(NamedTuple):
    target: str
    kind: str
    data: bytes
    executable: bool = False
    replace: bool = False


class PluginContents:
    """`inputs` has the digest of each file of the plugin that was read."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.files: list[WantedFile] = []
        self.claims: dict[str, Claim] = {}
        self.grants: list[Grant] = []
        self.inputs: dict[str, str] = {}
        self.warnings: list[str] = []
        self._add_code()
        for name in manifest.claims:
            self._add_claims(name)
        for name in manifest.skills:
            self._add_skill(name)
        for source, target, executable, replace in manifest.files:
            for name, data in self._below(source).items():
                place = target.rstrip("/") + name.removeprefix(source)
                self.files.append(WantedFile(place, installed.FILE, data, executable, replace))
        self._add_generated()
        self.grants += [self._task(task) for task in manifest.tasks]
        self.grants += [Grant("secret", name) for name in manifest.secrets]
        self.grants += [Grant("network", manifest.api.base_url)] if manifest.api else []

    def _add_code(self) -> None:
        manifest = self.manifest
        verbs.of_plugin(manifest)
        if manifests.parse(self._read(manifests.FILE_NAME), manifest.path) != manifest:
            raise files.ChangedMeanwhile(manifest.path)
        named = [manifests.FILE_NAME, manifest.module, *(c.script for c in manifest.commands)]
        named += [task.prompt for task in manifest.tasks]
        code = {name: self._read(name) for name in named if name}
        for name in manifest.code:
            code |= self._below(name)
        folder = installed.code_folder(manifest.id)
        self.files += [
            WantedFile(f"{folder}/{n}", installed.CODE, data) for n, data in code.items()
        ]
        self.grants += [Grant("verb", c.name, c.description) for c in manifest.commands]
        self.grants += [Grant("python", seam, "runs inside recall") for seam in manifest.adds]

    def _add_claims(self, source: str) -> None:
        for name, data in self._below(source).items():
            claim, faults = conformance.check(data, self._path(name))
            if not name.endswith(".md"):
                raise BadFile(self._path(name), 1, "a claim's file is named <id>.md; rename it")
            if claim is None or faults:
                raise BadFile(faults[0].path, faults[0].line, faults[0].message)
            target = f"{locations.PROJECT_FACTS}/{claim.id}.md"
            self.claims[target] = claim
            self.files.append(WantedFile(target, installed.CLAIM, data))
            if claim.binding:
                self.grants.append(Grant("rule", claim.id, f"{claim.modality}: {claim.statement}"))
            parts = {
                "denies": (*claim.deny_commands, *claim.deny_paths, *claim.deny_text),
                "requires": (*claim.require_commands, *claim.require_paths),
            }
            if said := [f"{verb} {', '.join(items)}" for verb, items in parts.items() if items]:
                self.grants.append(Grant("guard", claim.id, "; ".join(said)))

    def _add_skill(self, source: str) -> None:
        path, name = self._path(f"{source}/SKILL.md"), posixpath.basename(source)
        text = files.decode(self._read(f"{source}/SKILL.md"), path)
        page = frontmatter.parse(text, path)
        description = page.fields.get("description")
        if page.fields.get("name") != name or not description or not isinstance(description, str):
            raise BadFile(path, 1, f"a skill needs `name: {name}` and a `description`; add them")
        # Claude Code takes these as settings, and runs !`command` as it loads a skill.
        for key in page.fields:
            if key.lower() in ("hooks", "allowed-tools"):
                raise BadFile(path, page.line_of(key), f"`{key}` is an agent's setting; remove it")
        if re.search(r"(?m)(?:^|\s)!`|^[^\S\n]*```!", page.body):
            raise BadFile(path, page.body_line, "a command after `!` runs as a hook; remove it")
        for file, data in self._below(source).items():
            for folder in protected.SKILL_FOLDERS:
                target = f"{folder}/{name}{file.removeprefix(source)}"
                self.files.append(WantedFile(target, installed.SKILL, data))
        self.grants.append(Grant("skill", name, description))

    def _add_generated(self) -> None:
        """recall's own generators write these, from the manifest's data."""
        api, design = self.manifest.api, self.manifest.design
        if api and api.cli:
            from recall.generate.cli.generate import from_manifest

            if api.openapi:
                self._read(api.openapi)
            program = from_manifest(self.manifest)
            self.files.append(WantedFile(api.cli, installed.FILE, program.text.encode()))
            self.warnings += program.api.warnings
            self.warnings += [
                f"{api.cli} lacks {each.method} {each.path}: {each.reason}"
                for each in program.api.unsupported
            ]
        if design and design.web:
            self._add_components(design.tokens, design.web, for_react=False)
        if design and design.react:
            self._add_components(design.tokens, design.react, for_react=True)

    def _add_components(self, source: str, folder: str, *, for_react: bool) -> None:
        extras.require("generate", "coloraide", "tinycss2")
        from recall.generate.ui.generate import generate

        path = self._path(source)
        text = files.decode(self._read(source), path)
        library = generate(text, path, for_react=for_react)
        for name, content in library.files.items():
            self.files.append(
                WantedFile(f"{folder.rstrip('/')}/{name}", installed.FILE, content.encode())
            )
        lines = (f"{source}:{each.line}: {each.message}" for each in library.warnings)
        self.warnings += [line for line in lines if line not in self.warnings]

    def _task(self, task: TaskSpec) -> Grant:
        """The grant shows all that the task could do, and the command that queues it."""
        kinds = [name for name in task.capabilities if name in capabilities.KINDS]
        asked = [name for name in task.capabilities if name not in kinds]
        try:
            capabilities.require_known(task.capabilities)
            if len(kinds) != 1:
                raise Refused(f"give it one of {', '.join(capabilities.KINDS)}")
            needed = capabilities.needed(kinds[0], asked)
        except Refused as error:
            raise BadFile(self.manifest.path, 1, f"the task {task.name}: {error}") from None
        line = " ".join(["recall task add", kinds[0], *(f"--allow {name}" for name in asked)])
        if task.prompt:
            line += f" < {shlex.quote(f'{installed.code_folder(self.manifest.id)}/{task.prompt}')}"
        return Grant("task", task.name, f"needs {', '.join(needed)}: {line}")

    def _path(self, name: str) -> str:
        folder = os.path.realpath(self.manifest.folder)
        path = os.path.join(folder, *name.split("/"))
        if not paths.inside(os.path.realpath(path), folder):
            raise Refused(f"{path} leads out of the plugin by a link; use a plain file")
        return path

    def _read(self, name: str) -> bytes:
        if (data := files.read(self._path(name))) is None:
            cause = f"it names {name}, which does not exist; plan from the plugin's whole folder"
            raise BadFile(self.manifest.path, 1, cause)
        self.inputs[name] = backups.digest(data)
        return data

    def _below(self, name: str) -> dict[str, bytes]:
        """A file, or every file of a folder."""
        path = self._path(name)
        if not os.path.isdir(path) or os.path.islink(path):
            return {name: self._read(name)}
        found: dict[str, bytes] = {}
        for child in sorted(os.listdir(path)):
            found |= {} if child in _LITTER else self._below(f"{name}/{child}")
        return found
