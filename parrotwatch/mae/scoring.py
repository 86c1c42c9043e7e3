"""Scores from a trained model. Every picture meets the same fixed masks, so its batch does not matter."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from parrotwatch.errors import ParrotwatchError
from parrotwatch.mae.folder import ModelCard, weights_path
from parrotwatch.mae.hardware import best_hardware
from parrotwatch.mae.losses import error_sums
from parrotwatch.mae.masks import fixed_masks, training_masks
from parrotwatch.mae.meter import Meter
from parrotwatch.mae.model import MaskedAutoencoder
from parrotwatch.settings.mae import ScoreConfig
from parrotwatch.storage.files import read_json, write_json

Floats = NDArray[np.float64]

TOLERANCE = 1e-4  # between batches: relative for a loss, absolute for a score
_PATCHES_PER_PASS = {"cpu": 2048, "cuda": 131072}
# Added to losses, so that a shape which is easy every way round gets no large ratio by accident.
FLOOR = 0.004
# The ratio of a copy is far larger than that of an edit. Dividing it by this lets the two share a threshold.
_COPY_HANDICAP = 12.0
_FLIPS = ((2,), (3,), (2, 3))
_EXACT = 1e-6  # below this, a loss is rounding error


def pooled_losses(model: MaskedAutoencoder, pixels: Tensor, masks: Tensor, blur: float = 0.0) -> Tensor:
    """(2, n): the mean squared error over ink, and over whole patches, pooled over `masks`."""
    patches, n = model.patchify(pixels, blur), len(pixels)
    sums = torch.zeros(2, n, 2, device=masks.device)
    for mask in masks:
        result = model(patches, mask.expand(n, -1))
        sums += torch.stack([error_sums(result, n, model.grid, ink_only) for ink_only in (True, False)])
    return sums[..., 0] / sums[..., 1]


def turns(pixels: Tensor, flips: bool) -> list[Tensor]:
    """The quarter turns and mirror images that training never showed: as hard to draw, but not memorised."""
    across = [pixels.mT, *(pixels.mT.flip(axes) for axes in _FLIPS)]
    return across if flips else [*across, *(pixels.flip(axes) for axes in _FLIPS)]


def save_score_config(folder: Path, config: ScoreConfig) -> None:
    write_json(folder / "scoring.json", asdict(config))


class Scorer:
    """`folder` holds a trained model; unless `config` is given, it also holds scoring.json."""

    def __init__(self, folder: Path, config: ScoreConfig | None = None, setting: str | None = None) -> None:
        card = ModelCard.load(folder)
        config = config or ScoreConfig(**read_json(folder / "scoring.json"))
        self.size, self.channels = card.grid.size, card.grid.channels
        self.setting = setting or list(card.settings)[-1]
        self.config, epochs, device = card.config, card.settings[self.setting], best_hardware().device
        self.model, self.edit_model = card.model(weights_path(folder, epochs)).to(device), None
        if card.config.edit_epochs and epochs == card.config.epochs:
            self.edit_model = card.model(weights_path(folder, card.config.total_epochs)).to(device)
        masks = training_masks(card.config, card.grid.count)
        if masks is None:
            masks = fixed_masks(config.masks, card.grid.count, card.config.p_mask, config.seed)
        self.masks = torch.from_numpy(masks).to(device)

    def score(self, pixels: NDArray[np.uint8], meter: Meter | None = None) -> tuple[Floats, Floats]:
        """The score, higher for a likelier copy, and the paper's loss. A blank page gets -inf and inf."""
        shape = (self.channels, self.size, self.size)
        if pixels.dtype != np.uint8 or pixels.shape[1:] != shape:
            raise ParrotwatchError(f"this MAE scores uint8 pictures of {shape}, not {pixels.dtype} {pixels.shape[1:]}")
        batch = max(_PATCHES_PER_PASS[self.masks.device.type] // self.model.grid.count, 1)
        ink = np.array([np.count_nonzero(picture < 255) for picture in pixels])
        order = np.argsort(ink, kind="stable")  # pictures with about as much ink need little padding
        answers = np.empty((2, len(pixels)))
        for start in range(0, len(pixels), batch):
            rows = order[start : start + batch]
            answers[:, rows] = self._judge(torch.from_numpy(np.array(pixels[rows])).to(self.masks.device)).cpu().numpy()
            if meter:
                meter.update(start + len(rows))
        return np.where(ink, answers[0], -np.inf), np.where(ink, answers[1], np.inf)

    @torch.inference_mode()
    def _judge(self, pixels: Tensor) -> Tensor:
        """(2, n): scores and losses."""
        kind = 0 if self.config.ink_loss else 1

        def reference(model: MaskedAutoencoder, blur: float) -> Tensor:
            losses = [pooled_losses(model, turn, self.masks, blur)[kind] for turn in turns(pixels, self.config.flips)]
            return torch.stack(losses).mean(0) + FLOOR

        losses = pooled_losses(self.model, pixels, self.masks)
        ratio = 1 / (losses[kind] + _EXACT)
        if self.config.reference:
            ratio *= reference(self.model, 0.0) / _COPY_HANDICAP
        if self.edit_model:
            own = pooled_losses(self.edit_model, pixels, self.masks, self.config.edit_blur)[kind] + FLOOR
            ratio = ratio.maximum(reference(self.edit_model, self.config.edit_blur) / own)
        return torch.stack([ratio.log(), losses[0]])
