"""Pictures as the rows of patches that the model sees."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from parrotwatch.errors import ParrotwatchError


@dataclass(frozen=True)
class Grid:
    size: int
    channels: int
    patch: int
    ink: bool  # line art: the paper's loss covers non-white pixels only

    def __post_init__(self) -> None:
        if self.size % self.patch or self.size == self.patch:
            choices = ", ".join(str(side) for side in range(2, self.size) if self.size % side == 0)
            raise ParrotwatchError(
                f"the MAE's patch of {self.patch} px must divide the pictures' {self.size} px into several; "
                f"choose from {choices or 'none: change the size'}"
            )

    @property
    def side(self) -> int:
        return self.size // self.patch

    @property
    def count(self) -> int:
        return self.side**2

    @property
    def values(self) -> int:
        return self.channels * self.patch**2

    def patchify(self, pictures: Tensor) -> Tensor:
        """(n, channels, size, size) to (n, count, values)."""
        cells = pictures.reshape(-1, self.channels, self.side, self.patch, self.side, self.patch)
        return cells.permute(0, 2, 4, 3, 5, 1).reshape(-1, self.count, self.values)

    def unpatchify(self, patches: Tensor) -> Tensor:
        cells = patches.reshape(-1, self.side, self.side, self.patch, self.patch, self.channels)
        return cells.permute(0, 5, 1, 3, 2, 4).reshape(-1, self.channels, self.size, self.size)


def darkness(pixels: Tensor) -> Tensor:
    """uint8 with white at 255, to float with white at 0 and black at 1."""
    return (255 - pixels) / 255


def blurred(pictures: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur, `sigma` pixels wide, that keeps a thin line about as dark as it was."""
    places = torch.arange(pictures.shape[-1], device=pictures.device)
    offsets = (places[:, None] - places) / sigma
    kernel = torch.exp(-(offsets**2) / 2) * (offsets.abs() < 4)  # the far tail would be slow subnormal numbers
    return kernel @ pictures @ kernel / max(sigma * math.sqrt(2 * math.pi), 1)
