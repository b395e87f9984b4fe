"""`compile`, for the command and the API. Without a repo it covers the user-level files only."""

import os

from recall.finding import Finding
from recall.git.repo import Repo
from recall_compiler.plan import Plan
from recall_workflows import follow_lines, leaks
from recall_workflows.compile import project_files, user_files


def run(repo: Repo | None) -> tuple[Plan, list[Finding]]:
    """Write the project's files, and then the user-level files."""
    if repo is None:
        retired = follow_lines.in_personal_layers(None)
        plan, findings = user_files.run()
        return plan, retired + findings
    plan, findings = run_project(repo)
    findings += follow_lines.in_personal_layers(repo)
    beside, warnings = user_files.run_beside_project()
    return plan._replace(targets=plan.targets + beside), list(dict.fromkeys(findings + warnings))


def run_project(repo: Repo) -> tuple[Plan, list[Finding]]:
    """Write the project's files, and then retire the claims that they left out with their lines."""
    plan, findings = project_files.run(repo)
    return plan, findings + (follow_lines.in_project(repo) if plan.lapses else [])


def preview(repo: Repo | None) -> tuple[Plan, list[Finding]]:
    """Plan the project's files, and write nothing."""
    plan = project_files.preview(repo) if repo else user_files.preview()
    message = "text was typed inside the block; `recall compile` will move it to the inbox"
    typed = [
        Finding(os.path.join(plan.top, target.name), target.typed_line, "typed-text", message)
        for target in plan.changes
        if target.typed
    ]
    return plan, plan.findings + typed + leaks.before_compile(repo, plan)
