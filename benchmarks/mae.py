"""Our MAE against transformers' ViTMAEForPreTraining, at the same size, on the same pictures, in float32."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import corpora, mae_peer
from benchmarks.mae_accuracy import flags, real_study
from benchmarks.mae_device import preset
from benchmarks.mae_doodles import doodle_study
from benchmarks.measure import Row, timed
from parrotwatch.mae.hardware import Hardware
from parrotwatch.mae.masks import fixed_masks, training_masks
from parrotwatch.mae.model import MaskedAutoencoder
from parrotwatch.mae.optimizers import schedule
from parrotwatch.mae.patches import Grid
from parrotwatch.mae.pictures import TrainingSet
from parrotwatch.mae.scoring import FLOOR, TOLERANCE, pooled_losses, turns
from parrotwatch.mae.trainer import Trainer
from parrotwatch.settings.mae import MaeConfig
from parrotwatch.settings.sketches import Render, Select

PEER = "transformers ViTMAEForPreTraining"
CPU = Hardware(torch.device("cpu"))
# The peer's best AdamW rate and batch on the real pictures; docs/mae.md lists those tried.
PEER_RATE, PEER_BATCH = 0.001, 32
FEWEST_EPOCHS, MOST_EPOCHS = 25, 400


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
    peer, random = mae_peer.PeerTrainer(config, grid, CPU), np.random.default_rng(0)
    pixels = data.fetch(np.arange(len(data)), CPU.device)
    batches = [
        items for _ in range(config.epochs) for items in np.array_split(data.epoch(random), -(-len(data) // batch))
    ]
    for number, items in enumerate(batches):
        peer.step(pixels[items], rate * schedule((number + 0.5) / len(batches)))
    masks = fixed_masks(4, grid.count, config.p_mask, 0)
    return partial(mae_peer.pooled_losses, peer.model.eval(), masks=torch.from_numpy(masks))


def time_to_flag(train, study):
    """The seconds, epochs and outcome of the first of ever longer runs that flags 95%, or else of the longest one."""
    epochs = FEWEST_EPOCHS
    while True:
        config = MaeConfig(epochs=epochs, edit_length=0)
        start = time.perf_counter()
        losses = train(config, TrainingSet(study, config))
        seconds, share = time.perf_counter() - start, share_flagged(study, losses)
        if share >= 0.95 or epochs == MOST_EPOCHS:
            return seconds, epochs, share
        epochs = min(round(epochs * (2 if share < 0.8 else 1.4)), MOST_EPOCHS)


def training_row(name, study):
    rows = np.concatenate([study.rows("train"), study.rows("calibration")])
    study = replace(study, samples=study.samples.take(rows), pixels=study.pixels[rows])
    ours, epochs, share = time_to_flag(train_ours, study)
    theirs, peer_epochs, peer_share = time_to_flag(train_peer, study)
    agreement = f"we flag {share:.0%} after {epochs} epochs, the peer {peer_share:.0%} after {peer_epochs}"
    agreement += "" if peer_share >= 0.95 else ", where it was stopped: the ratio is a lower bound"
    inputs = f"{len(study.rows('train'))} {name}, `quick` model"
    return Row("MAE: time to flag 95% at 5% false alarms", inputs, PEER, ours, theirs, 3, agreement, share >= 0.95)


@torch.inference_mode()
def scoring_row(name, pictures, preset_name):
    """The pooled losses under the preset's masks. Every score is a few such passes."""
    config, size = preset(preset_name)
    torch.manual_seed(0)
    model = MaskedAutoencoder(config, Grid(size, 1, config.patch, ink=True)).eval()
    model.head.weight *= 10  # or an untrained model predicts nearly nothing, whatever its layers do
    peer, masks = mae_peer.with_weights_of(model), torch.from_numpy(training_masks(config, model.grid.count))
    pixels = torch.from_numpy(np.array(pictures))
    batches = pixels[(pixels < 255).sum((1, 2, 3)).argsort()].split(2048 // model.grid.count)
    ours, losses = timed(lambda: [pooled_losses(model, batch, masks) for batch in batches], repeats=2)
    theirs, _ = timed(lambda: [mae_peer.pooled_losses(peer, batch, masks) for batch in batches], repeats=2)
    apart = float((losses[-1] / mae_peer.pooled_losses(peer, batches[-1], masks, hide_blank=True) - 1).abs().max())
    agreement = f"losses {apart:.0e} apart, with the same weights and blank patches masked out of the peer's attention"
    inputs = f"{len(pixels):,} {name}, {size} px, `{preset_name}` model"
    return Row("MAE scoring", inputs, PEER, ours, theirs, 3, agreement, apart < TOLERANCE)


def rows():
    yield training_row("drawings", doodle_study(32, train=128, calibration=100))
    yield scoring_row("drawings", doodle_study(128, train=16).pixels, "full")
    if corpora.SKETCHGRAPHS.exists():
        with tempfile.TemporaryDirectory() as scratch:
            small = real_study(Path(scratch, "small"), 0, Render(), Select(complex=192, simple=0, edits=0))
            yield training_row("real sketches", small)
            yield scoring_row("real sketches", small.pixels, "quick")
            large = real_study(Path(scratch, "large"), 0, Render(size=128), Select(complex=24, simple=0, edits=0))
            yield scoring_row("real sketches", large.pixels[large.rows("train")], "full")
