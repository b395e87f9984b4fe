"""Agents' memory, written as each agent writes it."""

import json
import re

TOKEN = "ghp_" + "q7Xk2Lm9Pz4Rt8Vw1Bn5Cd3Fg6Hj0Ks2Ya4U"


def claude_folder(box, repo=None, account=".claude"):
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo or box.repo))
    return box.home / account / "projects" / slug / "memory"


def claude(box, name, body, *, kind="project", **where):
    head = f"---\nname: {name}\ndescription: a note\nmetadata:\n  type: {kind}\n---\n\n"
    return box.write(claude_folder(box, **where) / f"{name}.md", f"{head}{body}\n")


def codex(box, text):
    return box.write(box.home / ".codex/memories/MEMORY.md", text)


def gemini(box, text):
    box.write(box.home / ".gemini/projects.json", json.dumps({"projects": {str(box.repo): "r"}}))
    return box.write(box.home / ".gemini/tmp/r/memory/MEMORY.md", text)


def gather(box, **options):
    box.recall("harvest", **options)
    return box.recall("normalize", "--json", **options).records


def listed(box, *flags, **options):
    return {c["statement"]: c for c in box.recall("list", "--json", *flags, **options).records}


def waiting(box, **options):
    return {c["statement"]: c for c in box.recall("review", "--json", **options).records}


def configure(box, text):
    box.write(box.home / ".recall/config.toml", text)
