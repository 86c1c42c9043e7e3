"""The squared error of each picture. Error and pixels are kept apart so that several masks can be pooled."""

import torch
from torch import Tensor

from parrotwatch.mae.model import Reconstruction
from parrotwatch.mae.patches import Grid


def error_sums(result: Reconstruction, n: int, grid: Grid, ink_only: bool) -> Tensor:
    """(n, 2): the summed squared error, and how many values it covers."""
    error = (result.predicted - result.target).square()
    if ink_only and grid.ink:
        inked = result.target.sign()
        sums = torch.stack([(error * inked).sum(1), inked.sum(1)], 1)
    else:
        sums = torch.stack([error.sum(1), error.new_full((len(error),), error.shape[1])], 1)
    return sums.new_zeros(n * grid.count, 2).index_copy(0, result.index, sums).view(n, grid.count, 2).sum(1)
