"""A frozen timm model as a function from pixels to features."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor
from torch.nn import functional

from parrotwatch.image import int8
from parrotwatch.image.weights import pretrained_model


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Network:
    """`depths` are the shares of a vision transformer's blocks after which it is read; later blocks are dropped."""

    def __init__(
        self, name: str, weights: Path | None, size: int, depths: tuple[float, ...], class_token: bool, quantised: bool
    ) -> None:
        self.device, self.class_token = best_device(), class_token
        self.model = pretrained_model(name, weights, size).eval().requires_grad_(False).to(self.device)
        config = self.model.pretrained_cfg
        assert isinstance(config, dict)
        self.mean, self.std = (
            255 * torch.tensor(config[k], device=self.device)[:, None, None] for k in ("mean", "std")
        )
        if isinstance(self.model, VisionTransformer):
            self.layers = sorted({max(1, round(depth * len(self.model.blocks))) - 1 for depth in depths})
            self.model.blocks = self.model.blocks[: self.layers[-1] + 1]
            if quantised and self.device.type == "cpu" and int8.available():
                int8.quantise(self.model.blocks)

    @torch.inference_mode()
    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(n, 3, size, size) to (n, features)."""
        x = (torch.from_numpy(pixels).to(self.device) - self.mean) / self.std
        features = self._read_layers(self.model, x) if isinstance(self.model, VisionTransformer) else self.model(x)
        return np.asarray(features.cpu(), dtype=np.float32)

    def _read_layers(self, model: VisionTransformer, x: Tensor) -> Tensor:
        """The class token holds a picture's gist; the mean of its patches holds the texture, and survives a crop."""
        tokens = model.norm_pre(model._pos_embed(model.patch_embed(x)))
        parts = []
        for layer, block in enumerate(model.blocks):
            tokens = block(tokens)
            if layer in self.layers:
                even = functional.layer_norm(tokens, tokens.shape[-1:])  # a few tokens are huge
                parts += [even[:, 0]] * self.class_token + [even[:, model.num_prefix_tokens :].mean(1)]
        return torch.cat(parts, dim=1)
