"""`recall export`."""

import click

from recall import paths
from recall.git import repo as repos
from recall.vault.claim import GLOBAL, PROJECT
from recall_cli import options, output
from recall_cli.views import claims_view


@click.command("export", epilog="Example: recall export --format ssss ../memory-vault")
@click.argument("folder", default="memory-vault")
@click.option(
    "--format",
    type=click.Choice(["ssss"]),
    default="ssss",
    expose_value=False,
    help="SSSS 0.9 memory nodes, as Total Recall reads them.",
)
@options.personal
@options.private
@options.as_json
def command(folder: str, personal: bool, private: bool, as_json: bool) -> None:
    """Write one layer's claims for another tool.

    FOLDER is ./memory-vault by default.
    """
    from recall_workflows.claims.export import export

    repo = repos.find()
    layer = options.layer_name(personal, private) or (PROJECT if repo else GLOBAL)
    nodes, broken = export(repo, layer, folder)
    top = claims_view.top_of(repo)
    if as_json:
        for name, node in nodes.items():
            action = "created" if node.old is None else "updated" if node.differs else "unchanged"
            output.record({"id": name, "path": paths.shown(node.path, top), "action": action})
    else:
        output.say(f"exported {output.counted(len(nodes), layer + ' claim')} to {folder}")
    output.warn_of(broken, top)
