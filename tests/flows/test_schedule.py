import re
import sys

import httpx
import pytest

from parrotwatch import Workspace
from parrotwatch.sketch.sample import sample_sketches
from tests.driving import call, environment, set_params, sql, start, wait_for, write_sketches


class Retrying(httpx.HTTPTransport):
    """Prefect answers 503 while its database is busy, and expects to be asked again."""

    def handle_request(self, request):
        send = super().handle_request

        def answered():
            (response := send(request)).read()
            return response.status_code != 503 and response

        response = wait_for(answered, pause=0.5)
        assert response.is_success, f"{request.url}: {response.status_code} {response.text}"
        return response


@pytest.fixture
def scheduled(workspace, tmp_path):
    """A client of the server that `parrotwatch schedule` starts."""
    set_params(workspace, schedule={"audit": 15, "refresh": "0 0 1 1 *", "port": 0})
    log = tmp_path / "schedule.log"
    process = start(workspace, "parrotwatch", "schedule", log=log)
    try:
        url = wait_for(lambda: re.search(r"through (http\S+api)", log.read_text())).group(1)
        with httpx.Client(base_url=url, timeout=60, transport=Retrying()) as client:
            yield client
    finally:
        process.terminate()
        process.wait(90)
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{url}/health")


def test_a_dropped_file_is_audited_and_a_grown_corpus_refreshed(workspace, scheduled):
    write_sketches(workspace / "inbox" / "dropped.jsonl", sample_sketches(1, 0))
    wait_for(lambda: Workspace(workspace).sql("FROM verdicts"), pause=1)
    assert sql(workspace, "SELECT path, verdict FROM verdicts") == [{"path": "dropped.jsonl", "verdict": "copy"}]
    flagged = {"filter": {"event": {"name": ["parrotwatch.flagged"]}}}
    events = wait_for(lambda: scheduled.post("/events/filter", json=flagged).json()["events"], pause=1)
    assert events[0]["payload"]["flagged"] == 1
    wait_for(lambda: re.search(r"^\S+Z .*dropped\.jsonl", (workspace.parent / "schedule.log").read_text(), re.M))
    wait_for(
        lambda: any("1 copy" in each["data"] for each in scheduled.post("/artifacts/filter", json={}).json()), pause=1
    )

    deployments = {
        each["name"].partition("-")[0]: each["id"] for each in scheduled.post("/deployments/filter", json={}).json()
    }
    scheduled.post(f"/deployments/{deployments['audit']}/pause_deployment")
    set_params(workspace, sample={"sketches": 152})
    run = scheduled.post(f"/deployments/{deployments['refresh']}/create_flow_run", json={}).json()["id"]
    state = wait_for(
        lambda: {scheduled.get(f"/flow_runs/{run}").json()["state_type"]} - {"SCHEDULED", "PENDING", "RUNNING"}, pause=1
    )
    assert state == {"COMPLETED"}
    assert sql(workspace, "SELECT count(*) AS n FROM samples WHERE corpus = 'sketches'") == [{"n": 152}]

    # The same server takes prefect.yaml, and a worker runs its audit.
    env = environment(PREFECT_API_URL=str(scheduled.base_url).rstrip("/"), PREFECT_HOME=str(workspace.parent / "home"))
    env |= {"PARROTWATCH_WORKSPACE": str(workspace), "DO_NOT_TRACK": "1"}
    write_sketches(workspace / "inbox" / "pooled.jsonl", sample_sketches(2, 5))
    call(workspace, sys.executable, "-m", "prefect", "work-pool", "create", "parrotwatch", "--type", "process", env=env)
    call(workspace, "prefect", "--no-prompt", "deploy", "--all", env=env)
    pooled = scheduled.get("/deployments/name/audit/audit").json()["id"]
    scheduled.post(f"/deployments/{pooled}/create_flow_run", json={})
    call(workspace.parent, "prefect", "worker", "start", "--pool", "parrotwatch", "--run-once", env=env)
    assert len(sql(workspace, "FROM verdicts WHERE path = 'pooled.jsonl'")) == 2
