"""Starting flows from the command line."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.progress import say
from parrotwatch.sketch.match.ahead import compiling_ahead
from parrotwatch.workspace.api import Workspace

from .environment import prepare
from .plan import planned
from .server import prefect_server

_UP_TO_DATE = "Everything is up to date."


def _require_server(url: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise ParrotwatchError(f"PREFECT_API_URL: no Prefect server answers at {url} ({error})")


def run(workspace: Workspace, targets: Sequence[str]) -> None:
    """Scans first, because Prefect takes seconds to start and most runs have nothing to do."""
    layout = workspace.layout
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with planned(layout, targets) as plan:
        if not plan.stale:
            say(_UP_TO_DATE)
            return
        # A failed stage has said why already, and Prefect would add its traceback.
        os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
        is_own_server = not os.environ.get("PREFECT_API_URL")
        indexes_sketches = "index_sketches" in set(plan.stale) - set(plan.stages.without_corpus)
        ahead = compiling_ahead() if indexes_sketches else nullcontext()
        with ahead, prefect_server(layout.prefect / "runs", 0, services=False) as wait:
            if is_own_server:
                plan.start_early()
            from prefect import flow

            from .pipeline import run_stages

            _require_server(wait())

            @flow(name="pipeline")
            def scanned_pipeline() -> Any:
                return run_stages(plan)

            state = scanned_pipeline(return_state=True)
            if state.is_cancelled():
                raise ParrotwatchError("the run was cancelled in Prefect. What was published before still stands.")
            say(f"Ran {', '.join(ran)}." if (ran := state.result()) else _UP_TO_DATE)


def _timing(name: str, when: int | str) -> dict[str, Any]:
    from prefect.client.schemas.schedules import CronSchedule

    if isinstance(when, int):
        return {"interval": timedelta(seconds=when)}
    try:
        return {"cron": CronSchedule(cron=when).cron}
    except ValueError:
        raise ParrotwatchError(
            f"schedule.{name}: {when!r} is neither a number of seconds nor a cron expression"
        ) from None


def schedule(workspace: Workspace) -> None:
    prepare()
    root, settings = workspace.layout.root, workspace.params.schedule
    os.environ.setdefault("PREFECT_RUNNER_POLL_FREQUENCY", "3")
    os.environ.setdefault("PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS", "10")
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "WARNING")  # or each audit's states bury its flags
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with prefect_server(workspace.layout.prefect / "schedule", settings.port, services=True) as wait:
        from prefect import serve
        from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
        from prefect.types.entrypoint import EntrypointType

        from .pipeline import audit, refresh

        flows: list[Any] = [audit, refresh]
        timings = [_timing("audit", settings.audit), _timing("refresh", settings.refresh)]
        _require_server(url := wait())
        one_at_a_time = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
        deployments = [
            each.to_deployment(
                f"{each.name}-{digest(str(root))[:6]}",  # workspaces may share a server
                description=f"{each.name} of {root}",
                parameters={"workspace": str(root)},
                concurrency_limit=one_at_a_time,
                entrypoint_type=EntrypointType.MODULE_PATH,
                **timing,
            )
            for each, timing in zip(flows, timings, strict=True)
        ]
        say(f"Serving audit ({settings.audit}) and refresh ({settings.refresh}) through {url}. Stop with Ctrl-C.")
        serve(*deployments, print_starting_message=False)
