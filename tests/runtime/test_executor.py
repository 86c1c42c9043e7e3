import os
import signal
import socket
from functools import partial

import pyarrow as pa
import pytest
from parrotwatch.tasks.main import run_stage

from parrotwatch.judging.neighbours import read_neighbourhoods
from parrotwatch.runtime import executor
from parrotwatch.runtime.executor import IN_PROCESS, Executor
from parrotwatch.settings.document import to_yaml
from parrotwatch.settings.inputs import BUILTIN, Inputs
from parrotwatch.settings.operation import Sample, Workers
from parrotwatch.settings.params import Params
from parrotwatch.settings.sketches import Vary
from parrotwatch.sketch.study.variants import vary_table
from parrotwatch.storage.files import read_table
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.shards import ShardCache, cut
from tests.driving import environment, start
from tests.sketch import corpora

SHARDS = cut(corpora.synthetic(240), 30)


def results(folder, executor, work=None):
    parts = ShardCache(folder, "test", executor).map(work or partial(vary_table, Vary()), SHARDS)
    return pa.concat_tables(map(read_table, parts))


def test_local_processes_give_what_one_does(tmp_path):
    assert results(tmp_path / "two", Executor(workers=2)) == results(tmp_path / "one", IN_PROCESS)


@pytest.fixture
def cluster(tmp_path):
    """Its address, and the processes of its scheduler and two workers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    address = f"tcp://127.0.0.1:{port}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    commands = [("scheduler", "--port", port), *[("worker", address, "--nthreads", "1", "--no-nanny")] * 2]
    processes = [
        start(tmp_path, "dask", *each, *local, log=tmp_path / f"{n}.log", env=environment())
        for n, each in enumerate(commands)
    ]
    yield address, processes
    for each in processes:
        each.kill()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, cluster):
    (address, processes), fatal_key, marker = cluster, SHARDS[3]["key"][0].as_py(), tmp_path / "killed"

    def work(table):
        if table["key"][0].as_py() == fatal_key and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return vary_table(Vary(), table)

    assert results(tmp_path / "dask", Executor(scheduler=address), work) == results(tmp_path / "local", IN_PROCESS)
    assert [each.poll() for each in processes].count(-signal.SIGKILL) == 1


def test_every_kind_is_indexed_on_a_dask_cluster_as_it_is_locally(tmp_path, cluster, monkeypatch):
    on_cluster, sent, chances = executor._on_cluster, set(), []

    def noting(scheduler, work, jobs):
        sent.add((stage, getattr(work, "func", work).__name__))
        return on_cluster(scheduler, work, jobs)

    monkeypatch.setattr(executor, "_on_cluster", noting)
    for name, workers in (("local", Workers(1)), ("dask", Workers(scheduler=cluster[0]))):
        (layout := Layout(tmp_path / name)).root.mkdir()
        inputs, sample = Inputs(artists=None, negatives=None, solids=BUILTIN), Sample(sketches=30, solids=20, works=4)
        layout.params.write_text(to_yaml(Params(inputs=inputs, sample=sample, executor=workers)))
        for stage in ("scan", "ingest", "index_sketches", "ingest_images", "index_images", "index_solids"):
            run_stage(layout, stage, [])
        chances.append([read_neighbourhoods(each) for each in sorted(layout.outputs.glob("*_index"))])
    assert chances[0] == chances[1] and len(chances[0]) == 3 and all(chances[0])
    assert sent >= {(stage, work) for stage in ("index_images", "index_solids") for work in ("run", "_ask")}
