import socket
from dataclasses import replace

import numpy as np
import pytest
import torch

from parrotwatch.mae import scoring, training
from parrotwatch.mae.job import launch
from parrotwatch.settings.mae import ScoreConfig
from parrotwatch.storage.files import read_table

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def losses(job):
    return read_table(job.output / "loss.parquet")["loss"].to_numpy()


@pytest.mark.parametrize("compiled", [False, True])
def test_training_follows_the_cpus(tiny, study, make_job, compiled):
    config = replace(tiny, learning_rate=0.002, flips=True, compile=compiled)
    jobs = [make_job(study, replace(config, device=device), device) for device in ("cuda", "cpu")]
    for job in jobs:
        training.train(job)
    np.testing.assert_allclose(*map(losses, jobs), rtol=0.02)


def test_a_model_trained_on_a_gpu_gives_the_same_scores_on_a_cpu(tiny, study, make_job, monkeypatch):
    training.train(job := make_job(study, tiny))
    on_gpu = scoring.Scorer(job.output, ScoreConfig())
    monkeypatch.setattr(scoring, "choose_device", lambda _: torch.device("cpu"))
    on_cpu = scoring.Scorer(job.output, ScoreConfig())
    assert on_gpu.masks.is_cuda and on_cpu.masks.is_cpu
    np.testing.assert_allclose(on_gpu.score(study.pixels)[0], on_cpu.score(study.pixels)[0], atol=scoring.TOLERANCE)


def test_torchrun_trains_over_nccl(tiny, study, make_job):
    alone, launched = (make_job(study, replace(tiny, learning_rate=0.002), name) for name in "ab")
    training.train(alone)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch(launched, f"--nproc-per-node=gpu --master-addr=127.0.0.1 --master-port={port}")
    np.testing.assert_allclose(losses(launched), losses(alone), rtol=0.02)
