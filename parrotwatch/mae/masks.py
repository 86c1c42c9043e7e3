"""Which patches are hidden. A mask is a row of booleans, true where hidden."""

import math

import numpy as np
from numpy.typing import NDArray

from parrotwatch.settings.mae import MaeConfig


def hidden_count(patches: int, p_mask: float) -> int:
    """Rounded as in the original MAE, but with at least one patch hidden and one shown."""
    return min(max(patches - int(patches * (1 - p_mask) + 1e-9), 1), patches - 1)


def random_masks(random: np.random.Generator, n: int, patches: int, p_mask: float) -> NDArray[np.bool_]:
    return random.permuted(np.tile(np.arange(patches) < hidden_count(patches, p_mask), (n, 1)), axis=1)


def fixed_masks(at_least: int, patches: int, p_mask: float, seed: int) -> NDArray[np.bool_]:
    """Masks that between them hide every patch and show every patch, as evenly as their number allows."""
    hidden = hidden_count(patches, p_mask)
    count = max(at_least, math.ceil(patches / min(hidden, patches - hidden)))
    random = np.random.default_rng(seed)
    masks = np.zeros((count, patches), np.bool_)
    for mask in masks:
        least_hidden = np.argsort(masks.sum(0) + random.random(patches))
        mask[least_hidden[:hidden]] = True
    return masks


def training_masks(config: MaeConfig, patches: int) -> NDArray[np.bool_] | None:
    """The fewest masks that hide and show every patch, or None for a model that trains on random ones."""
    return fixed_masks(1, patches, config.p_mask, config.seed) if config.fixed_masks else None
