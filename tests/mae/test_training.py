import socket
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from parrotwatch.errors import ParrotwatchError
from parrotwatch.mae import training
from parrotwatch.mae.hardware import Hardware
from parrotwatch.mae.job import Job, launch
from parrotwatch.mae.pictures import TrainingSet
from parrotwatch.mae.trainer import Trainer
from parrotwatch.runtime import checkpoints
from parrotwatch.storage.files import read_table


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def interrupt(monkeypatch):
    """Trains a job, with a checkpoint per epoch, until Ctrl-C arrives in the given epoch."""

    def run(job, at=3):
        steps = Trainer.steps

        def until(trainer, epoch):
            for total in steps(trainer, epoch):
                if epoch == at:
                    raise KeyboardInterrupt
                yield total

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(checkpoints, "SECONDS", 0)
            patch.setattr(Trainer, "steps", until)
            training.train(job)

    return run


@pytest.mark.parametrize(("optimizer", "at"), [("muon", 3), ("muon", 6), ("adamw", 3)])
def test_a_resumed_run_gives_the_bytes_of_an_undisturbed_one(tiny, study, make_job, interrupt, capsys, optimizer, at):
    config = replace(tiny, optimizer=optimizer, score_epochs=(1,), flips=True, weight_decay=0.05, device="cpu")
    undisturbed, resumed = make_job(study, config, "a"), make_job(study, config, "b")
    training.train(undisturbed)
    interrupt(resumed, at)
    training.train(resumed)
    assert f"epochs {at} to 6 (resumed)" in capsys.readouterr().err
    assert contents(resumed.output) == contents(undisturbed.output)
    assert not list(resumed.cache.rglob("*.pt"))


@pytest.mark.parametrize("change", ["data", "config", "code", "damage"])
def test_training_starts_again_after_a_change(tiny, study, make_job, interrupt, capsys, change):
    job = make_job(study, tiny)
    interrupt(job)
    (checkpoint,) = job.cache.rglob("*.pt")
    if change == "damage":
        checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    data = replace(study, pixels=study.pixels[::-1]) if change == "data" else study
    config = replace(tiny, p_mask=0.6) if change == "config" else tiny
    capsys.readouterr()
    training.train(make_job(data, config, stamp="new" if change == "code" else job.stamp))
    assert "epochs 1 to 6" in capsys.readouterr().err
    assert not checkpoint.exists()


def test_mixed_precision_follows_float32(tiny, study):
    def losses(precision):
        trainer = Trainer(tiny, TrainingSet(study, tiny), Hardware(torch.device("cpu"), precision))
        return [trainer.mean_loss(list(trainer.steps(epoch))) for epoch in (1, 2)]

    np.testing.assert_allclose(losses(torch.bfloat16), losses(torch.float32), rtol=0.02)


def test_training_never_leaves_attention_to_cudnn(tiny, study):
    torch.backends.cuda.enable_cudnn_sdp(True)
    Trainer(tiny, TrainingSet(study, tiny), Hardware(torch.device("cpu")))
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_compiled_blocks_are_not_compiled_again_for_other_batches(tiny, study):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph.forward

    trainer = Trainer(tiny, TrainingSet(study, tiny), Hardware(torch.device("cpu")))
    trainer.model.compile_blocks(backend)
    counts = []
    for size in (13, 12, 11, 17):
        trainer.step(np.arange(size), np.random.default_rng(size), 0.001)
        counts.append(len(graphs))
    torch.compiler.reset()
    assert counts == [2, 2, 2, 2]  # one for the encoder's block and one for the decoder's


def test_a_diverging_run_names_the_remedy(tiny, study, make_job):
    with pytest.raises(ParrotwatchError, match="lower its learning_rate"):
        training.train(make_job(study, replace(tiny, learning_rate=1e30)))


def test_a_job_survives_its_file(tiny, study, make_job):
    job = make_job(study, replace(tiny, score_epochs=(2,)))
    assert Job.load(job.save()) == job


def test_two_processes_over_gloo_train_the_model_of_one(tiny, study, make_job, capfd, monkeypatch):
    config = replace(tiny, batch=2, epochs=2, learning_rate=0.001)  # of 17 pictures, so one process is idle in one step
    alone, together = make_job(study, config, "a"), make_job(study, config, "b")
    training.train(alone)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # loopback
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    launch(together, f"--nproc-per-node=2 --master-addr=127.0.0.1 --master-port={port}")
    assert "2 processes" in capfd.readouterr().err
    losses = [read_table(job.output / "loss.parquet")["loss"].to_numpy() for job in (alone, together)]
    np.testing.assert_allclose(*losses, rtol=0.02)
    heads = [load_file(job.output / "epoch-2.safetensors")["head.weight"] for job in (alone, together)]
    np.testing.assert_allclose(*heads, atol=1e-3)


def test_wrong_torchrun_options_give_one_error(tiny, study, make_job):
    with pytest.raises(ParrotwatchError, match="torchrun options"):
        launch(make_job(study, tiny), "--nnodes='2")
