"""Our MAE against transformers' ViTMAEForPreTraining, at the same size, on the same pictures, in float32."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import corpora
from benchmarks.mae_accuracy import flags, real_study
from benchmarks.mae_device import preset
from benchmarks.measure import Row, timed
from parrotwatch.mae.hardware import Hardware
from parrotwatch.mae.job import Job
from parrotwatch.mae.masks import fixed_masks, training_masks
from parrotwatch.mae.model import MaskedAutoencoder
from parrotwatch.mae.optimizers import schedule
from parrotwatch.mae.patches import Grid
from parrotwatch.mae.pictures import TrainingSet
from parrotwatch.mae.scoring import FLOOR, TOLERANCE, Scorer, pooled_losses, turns
from parrotwatch.mae.trainer import Trainer
from parrotwatch.mae.training import train
from parrotwatch.runtime.onednn import frozen
from parrotwatch.settings.mae import MaeConfig, ScoreConfig
from parrotwatch.settings.sketches import Render, Select
from tests.mae import peer as mae_peer
from tests.mae.doodles import doodle_study

PEER = "transformers ViTMAEForPreTraining"
CPU = Hardware(torch.device("cpu"))
# The peer's best AdamW rate and batch on the real pictures; docs/mae.md lists those tried.
PEER_RATE, PEER_BATCH = 0.001, 32
FEWEST_EPOCHS, MOST_EPOCHS, SEEDS = 25, 400, (0, 1, 2)


@torch.inference_mode()
def share_flagged(study, losses):
    """The share of complex training pictures flagged by whichever score suits the model best."""
    pixels = torch.from_numpy(np.array(study.pixels))
    own, turned = losses(pixels), torch.stack([losses(turn) for turn in turns(pixels, flips=False)]).mean(0)
    return max(float(flags(study, score.numpy())["train"].mean()) for score in (*-own, *(turned + FLOOR) / own))


def train_ours(config, data):
    trainer = Trainer(config, data, CPU)
    for epoch in range(1, config.epochs + 1):
        trainer.mean_loss(list(trainer.steps(epoch)))
    return partial(pooled_losses, trainer.model, masks=torch.from_numpy(trainer.masks))


def train_peer(config, data, rate=PEER_RATE, batch=PEER_BATCH):
    grid = Grid(data.study.pixels.shape[-1], 1, config.patch, ink=True)
    peer, random = mae_peer.PeerTrainer(config, grid, CPU), np.random.default_rng(config.seed)
    pixels = data.fetch(np.arange(len(data)), CPU.device)
    batches = [
        items for _ in range(config.epochs) for items in np.array_split(data.epoch(random), -(-len(data) // batch))
    ]
    for number, items in enumerate(batches):
        peer.step(pixels[items], rate * schedule((number + 0.5) / len(batches)))
    masks = fixed_masks(4, grid.count, config.p_mask, 0)
    return partial(mae_peer.pooled_losses, peer.model.eval(), masks=torch.from_numpy(masks))


def time_to_flag(fit, study, seed, epochs):
    """The seconds, epochs and outcome of the first of ever longer runs that flags 95%, or else of the longest one."""
    while True:
        config = MaeConfig(epochs=epochs, edit_length=0, seed=seed)
        start = time.perf_counter()
        losses = fit(config, TrainingSet(study, config))
        seconds, share = time.perf_counter() - start, share_flagged(study, losses)
        if share >= 0.95 or epochs == MOST_EPOCHS:
            return seconds, epochs, share
        epochs = min(round(epochs * (2 if share < 0.8 else 1.4)), MOST_EPOCHS)


def over_seeds(fit, study):
    """The median run by its seconds. A later seed starts one step short of the length that the last one needed."""
    runs = []
    for seed in SEEDS:
        runs.append(time_to_flag(fit, study, seed, round(runs[-1][1] / 1.4) if runs else FEWEST_EPOCHS))
    return sorted(runs)[len(runs) // 2]


def training_row(name, study):
    rows = np.concatenate([study.rows("train"), study.rows("calibration")])
    study = replace(study, samples=study.samples.take(rows), pixels=study.pixels[rows])
    ours, epochs, share = over_seeds(train_ours, study)
    theirs, peer_epochs, peer_share = over_seeds(train_peer, study)
    agreement = f"we flag {share:.0%} after {epochs} epochs, the peer {peer_share:.0%} after {peer_epochs}"
    agreement += "" if peer_share >= 0.95 else ", where it was stopped: the ratio is a lower bound"
    inputs = f"{len(study.rows('train'))} {name}, `quick` model"
    return Row(
        "MAE recipes: time to flag 95%, over three seeds", inputs, PEER, ours, theirs, 3, agreement, share >= 0.95
    )


@torch.inference_mode()
def one_pass(model, pictures):
    """Our seconds and the peer's for the pooled losses of every picture, and how far apart those lie."""
    peer, masks = mae_peer.with_weights_of(model), torch.from_numpy(training_masks(model.config, model.grid.count))
    pixels = torch.from_numpy(np.array(pictures))
    batches = pixels[(pixels < 255).sum((1, 2, 3)).argsort()].split(2048 // model.grid.count)
    ours, losses = timed(lambda: [pooled_losses(model, batch, masks) for batch in batches], repeats=2)
    theirs, _ = timed(lambda: [mae_peer.pooled_losses(peer, batch, masks) for batch in batches], repeats=2)
    expected = mae_peer.pooled_losses(peer, batches[-1], masks, hide_blank=True)
    return ours, theirs, float((losses[-1] / expected - 1).abs().max())


def full_scoring_row(name, pictures):
    """One pass only, as `full` is slow to train on a CPU, and what a score skips depends on the weights."""
    config, size = preset("full")
    torch.manual_seed(0)
    model = frozen(MaskedAutoencoder(config, Grid(size, 1, config.patch, ink=True)))
    model.head.weight.data *= 10  # or an untrained model predicts nearly nothing, whatever its layers do
    ours, theirs, apart = one_pass(model, pictures)
    inputs = f"{len(pictures):,} {name}, `full` model, one pass"
    return Row(
        "MAE scoring", inputs, PEER, ours, theirs, 3, f"losses {apart:.0e} apart", apart < TOLERANCE, len(pictures)
    )


def trained(study):
    with tempfile.TemporaryDirectory() as scratch:
        study.save(folder := Path(scratch))
        train(Job("main", MaeConfig(), folder, folder, folder / "checkpoints", "benchmark"))
        return Scorer(folder, ScoreConfig())


@torch.inference_mode()
def quick_scoring_row(name, scorer, pictures):
    peers = [mae_peer.with_weights_of(model) for model in (scorer.model, scorer.edit_model)]
    by_peer = partial(mae_peer.scores, peers, torch.from_numpy(pictures), scorer.masks, scorer.config)
    repeats = 3 + 300 // len(pictures)
    (ours, (scores, _)), (theirs, _) = timed(lambda: scorer.score(pictures), repeats), timed(by_peer, repeats)
    apart, (our_pass, their_pass, _) = np.abs(scores - by_peer(hide_blank=True)).max(), one_pass(scorer.model, pictures)
    agreement = f"scores {apart:.0e} apart; one pass alone is {their_pass / our_pass:.1f}x"
    inputs = f"{len(pictures):,} {name}, `quick` model"
    return Row("MAE scoring", inputs, PEER, ours, theirs, 2, agreement, apart < TOLERANCE, len(pictures))


def rows_for(name, study, large_pictures):
    yield training_row(name, study)
    scorer, shuffled = trained(study), np.random.default_rng(0).permutation(np.array(study.pixels))
    yield from (quick_scoring_row(name, scorer, pictures) for pictures in (shuffled[:30], shuffled))
    yield full_scoring_row(name, large_pictures)


def rows():
    yield from rows_for("drawings", doodle_study(32, train=128, calibration=100), doodle_study(128, train=16).pixels)
    if corpora.SKETCHGRAPHS.exists():
        with tempfile.TemporaryDirectory() as scratch:
            small = real_study(Path(scratch, "small"), 0, Render(), Select(complex=192, simple=0))
            large = real_study(Path(scratch, "large"), 0, Render(size=128), Select(complex=24, simple=0, edits=0))
            yield from rows_for("real sketches", small, large.pixels[large.rows("train")])
