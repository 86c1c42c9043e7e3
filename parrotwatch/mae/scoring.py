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
from parrotwatch.mae.masks import fixed_masks
from parrotwatch.mae.meter import Meter
from parrotwatch.mae.model import MaskedAutoencoder
from parrotwatch.settings.mae import ScoreConfig
from parrotwatch.storage.files import read_json, write_json

Floats = NDArray[np.float64]

TOLERANCE = 1e-4  # between batches: relative for a loss, absolute for a score
_PATCHES_PER_PASS = {"cpu": 4096, "cuda": 131072}


@torch.inference_mode()
def pooled_losses(
    model: MaskedAutoencoder, pixels: NDArray[np.uint8], masks: Tensor, meter: Meter | None = None
) -> Floats:
    """(n, 2): the mean squared error over ink, and over whole patches, pooled over `masks`. inf for a blank page."""
    batch = max(_PATCHES_PER_PASS[masks.device.type] // model.grid.count, 1)
    # Pictures with about as much ink go together, which spares attention most of its padding.
    ink = np.array([np.count_nonzero(picture < 255) for picture in pixels])
    order = np.argsort(ink, kind="stable")
    losses = np.empty((len(pixels), 2))
    for start in range(0, len(pixels), batch):
        rows = order[start : start + batch]
        patches, inked = model.patchify(torch.from_numpy(np.array(pixels[rows])).to(masks.device))
        sums = torch.zeros(2, len(rows), 2, device=masks.device)
        for mask in masks:
            result = model(patches, inked, mask.expand(len(rows), -1))
            sums += torch.stack([error_sums(result, len(rows), len(mask), ink_only) for ink_only in (True, False)])
        error, values = sums.unbind(2)
        losses[rows] = (error / values).T.cpu().numpy()
        if meter:
            meter.update(start + len(rows))
    losses[ink == 0] = np.inf
    return losses


def save_score_config(folder: Path, config: ScoreConfig) -> None:
    write_json(folder / "scoring.json", asdict(config))


class Scorer:
    """`folder` holds a trained model; unless `config` is given, it also holds scoring.json."""

    def __init__(self, folder: Path, config: ScoreConfig | None = None, setting: str | None = None) -> None:
        card = ModelCard.load(folder)
        config = config or ScoreConfig(**read_json(folder / "scoring.json"))
        self.size, self.channels = card.grid.size, card.grid.channels
        self.setting = setting or list(card.settings)[-1]
        device = best_hardware().device
        self.model = card.model(weights_path(folder, card.settings[self.setting])).to(device)
        masks = fixed_masks(config.masks, card.grid.count, card.config.p_mask, config.seed)
        self.masks = torch.from_numpy(masks).to(device)

    def score(self, pixels: NDArray[np.uint8], meter: Meter | None = None) -> tuple[Floats, Floats]:
        """The score, higher for a likelier copy, and the paper's loss. A blank page gets -inf and inf."""
        shape = (self.channels, self.size, self.size)
        if pixels.dtype != np.uint8 or pixels.shape[1:] != shape:
            raise ParrotwatchError(f"this MAE scores uint8 pictures of {shape}, not {pixels.dtype} {pixels.shape[1:]}")
        loss, whole = pooled_losses(self.model, pixels, self.masks, meter).T
        return -np.log(loss if self.model.config.ink_loss else whole), loss
