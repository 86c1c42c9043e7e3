"""The flows: the pipeline with a task per DVC stage, and the two that are scheduled."""

from pathlib import Path

import networkx as nx
from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event

from parrotwatch.study.table import blocks, markdown
from parrotwatch.workspace.api import Workspace

from .stages import Plan, planned

FLAGGED_EVENT = "parrotwatch.flagged"


def run_stages(plan: Plan) -> list[str]:
    """A task per stage, inside a flow, after the scan. Gives the stages that ran."""
    stages, names, stale = plan
    ran: list[str] = []

    def reproduce(name: str) -> bool:
        affected = name in stale or any(earlier in ran for earlier in nx.ancestors(stages.graph, name))
        return affected and stages.reproduce(name)

    for name in names:
        if task(name=name, cache_policy=NO_CACHE)(reproduce)(name):
            ran.append(name)
    summary = f"Ran {', '.join(f'`{name}`' for name in ran)}." if ran else "Everything was up to date."
    create_markdown_artifact(summary, key="parrotwatch-stages", description="The stages that ran")
    if "publish" in names:
        workspace = Workspace(stages.root)
        table = markdown(blocks(workspace.sql("FROM results"), workspace.sql("FROM artist_results")))
        create_markdown_artifact(table, key="parrotwatch-results", description="The results beside the paper's")
    return ran


@flow(name="pipeline")
def pipeline(workspace: str = ".", targets: list[str] | None = None) -> list[str]:
    with planned(Workspace(workspace).layout, targets or []) as plan:
        return run_stages(plan)


@flow(name="audit")
def audit(workspace: str = ".") -> int:
    """Judges the inbox against what is published. It takes no DVC lock, so a long training never holds it up."""
    opened = Workspace(workspace)
    result = opened.audit()
    create_markdown_artifact(str(result), key="parrotwatch-audit", description="What was judged")
    if result.flagged:
        resource = {"prefect.resource.id": f"parrotwatch.workspace.{opened.layout.root}"}
        payload = {
            "flagged": result.flagged,
            "verdicts": result.verdicts,
            "expected_by_chance": result.expected_by_chance,
        }
        emit_event(FLAGGED_EVENT, resource, payload=payload)
    return result.flagged


@flow(name="refresh")
def refresh(workspace: str = ".") -> list[str]:
    """Brings `index` and `artists` up to date, or everything where params.yaml asks."""
    everything = Workspace(workspace).params.schedule.refresh_all
    return pipeline.fn(str(Path(workspace).resolve()), [] if everything else ["index", "artists"])
