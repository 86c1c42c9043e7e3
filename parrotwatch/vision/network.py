"""A frozen timm model as a function from pixels to features."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from timm.layers.attention import Attention
from timm.layers.patch_embed import PatchEmbed
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.devices import choose_device
from parrotwatch.runtime.onednn import frozen
from parrotwatch.settings.images import GRID, Reading
from parrotwatch.vision import int8
from parrotwatch.vision.weights import pretrained_model


def normalise(pixels: Tensor, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    """From uint8 (n, 3, size, size)."""
    centre, spread = 255 * torch.tensor([mean, std], device=pixels.device)[:, :, None, None]
    return pixels.sub(centre).div(spread)


def squeezed(image: Image.Image, size: int) -> NDArray[np.uint8]:
    """`model_input` but for rounding. torch filters bytes several times as fast as Pillow."""
    pixels = torch.from_numpy(np.array(image if image.mode == "RGB" else image.convert("RGB")))[None].permute(
        0, 3, 1, 2
    )
    return functional.interpolate(pixels, (size, size), mode="bicubic", antialias=True)[0].contiguous().numpy()


def layers_at(depths: Sequence[float], blocks: int) -> list[int]:
    return sorted({max(1, round(depth * blocks)) - 1 for depth in depths})


def even(tokens: Tensor) -> Tensor:
    """A few tokens are huge, and would drown the others in a mean."""
    return functional.layer_norm(tokens, tokens.shape[-1:])


def _pooled(maps: Tensor) -> Tensor:
    return maps if maps.shape[-2:] == (GRID, GRID) else functional.adaptive_avg_pool2d(maps, GRID)


class _Patches(nn.Module):
    """A convolution whose stride is its size, as a linear layer: torch would rearrange its weights at every call."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.side, weight = convolution.kernel_size[0], convolution.weight.flatten(1)
        self.linear = nn.Linear(weight.shape[1], len(weight), device="meta")
        self.linear.weight, self.linear.bias = nn.Parameter(weight), cast(nn.Parameter, convolution.bias)

    def forward(self, x: Tensor) -> Tensor:
        patches = x.unfold(2, self.side, self.side).unfold(3, self.side, self.side)  # (n, 3, rows, columns, side, side)
        pictures = patches.permute(0, 2, 3, 1, 4, 5).flatten(3)
        return torch.stack(list(map(self.linear, pictures))).permute(0, 3, 1, 2)  # apart, so that each rounds alike


def uses_int8(reading: Reading) -> bool:
    return reading.int8 and choose_device().type == "cpu" and int8.works()


class Network:
    """A vision transformer is read part of the way up, and its later blocks are dropped. Other models run whole."""

    def __init__(self, name: str, weights: Path | None, reading: Reading, layout_depths: Sequence[float] = ()) -> None:
        self.device = choose_device()
        self.model = pretrained_model(name, weights, reading.size).eval().requires_grad_(False).to(self.device)
        self.config = dict(vars(self.model)["pretrained_cfg"])
        self.wants_layout = bool(layout_depths)
        # Integer products round nothing, and the rest of a transformer works on one picture at a time.
        self.is_exact_in_batches = isinstance(self.model, VisionTransformer) and uses_int8(reading)
        if isinstance(self.model, VisionTransformer):
            depths = reading.patch_depths, reading.class_depths, reading.merge_depths, layout_depths
            self.patches, self.gist, merges, self.layout = (layers_at(each, len(self.model.blocks)) for each in depths)
            self.blocks = self.model.blocks[: max(self.patches + self.gist + self.layout) + 1]
            # Merged patches have no place in the grid.
            self.merges = [layer for layer in merges if max(self.layout, default=0) <= layer < len(self.blocks) - 1]
            # Without these, `forward_features` gives the tokens that enter the first block.
            self.model.blocks, self.model.norm = nn.Sequential(), nn.Identity()
            if type(embedding := self.model.patch_embed) is PatchEmbed:
                embedding.add_module("proj", frozen(_Patches(embedding.proj)))
            if uses_int8(reading):
                int8.quantise(self.blocks)

    @torch.inference_mode()
    def __call__(self, pixels: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """(n, 3, size, size) to embeddings (n, features) and cells (n, GRID * GRID, features of the layout depths)."""
        x = normalise(torch.from_numpy(pixels).to(self.device), self.config["mean"], self.config["std"])
        if isinstance(self.model, VisionTransformer):
            embeddings, maps = self._read_layers(self.model, x)
        else:
            embeddings, maps = self.model(x), self._middle_stage(x) if self.wants_layout else []
        cells = [even(_pooled(each).flatten(2).mT) for each in maps]
        joined = torch.cat(cells, dim=-1) if cells else torch.zeros(len(x), GRID * GRID, 0)
        return np.asarray(embeddings.cpu(), dtype=np.float32), np.asarray(joined.cpu(), dtype=np.float32)

    def _middle_stage(self, x: Tensor) -> list[Tensor]:
        """The last feature map that is still as fine as the grid, or nearly."""
        if not callable(stages := getattr(self.model, "forward_intermediates", None)):
            raise ParrotwatchError(f"timm gives no feature maps of {self.config['architecture']}: choose another model")
        maps = stages(x, intermediates_only=True)
        return [each for each in maps if each.shape[-1] >= GRID - 1][-1:] or maps[:1]

    def _read_layers(self, model: VisionTransformer, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        tokens = model.forward_features(x)
        prefix, parts, maps = model.num_prefix_tokens, [], []
        areas = torch.ones_like(tokens[:, prefix:, :1])  # how many patches each token stands for
        for layer, block in enumerate(self.blocks):
            patches_needed = layer in self.patches + self.layout or layer < len(self.blocks) - 1
            tokens = block(tokens) if patches_needed else _first_token(block, tokens)
            if layer in self.patches:
                parts.append((even(tokens[:, prefix:]) * areas).sum(1) / areas.sum(1))
            if layer in self.gist:
                parts.append(even(tokens[:, 0]))
            if layer in self.layout:
                maps.append(tokens[:, prefix:].mT.unflatten(2, (math.isqrt(areas.shape[1]), -1)))
            if layer in self.merges and areas.shape[1] > 1:
                patches, areas = _merge(tokens[:, prefix:], areas)
                tokens = torch.cat([tokens[:, :prefix], patches], dim=1)
        return torch.cat(parts, dim=1), maps


def _merge(patches: Tensor, areas: Tensor) -> tuple[Tensor, Tensor]:
    """Halves the tokens: every second one joins the most alike of the others, as in Token Merging (Bolya et al.)."""
    unit = functional.normalize(patches, dim=-1)
    partners = (unit[:, 1::2] @ unit[:, ::2].mT).argmax(-1)  # (n, leaving)
    joins = partners[:, None] == torch.arange(unit[:, ::2].shape[1], device=unit.device)[:, None]
    sums = torch.cat([patches * areas, areas], dim=-1)
    merged = sums[:, ::2] + joins.float() @ sums[:, 1::2]  # a GPU would scatter them in another order each time
    return merged[..., :-1] / merged[..., -1:], merged[..., -1:]


def _first_token(block: nn.Module, tokens: Tensor) -> Tensor:
    """`block(tokens)[:, :1]`, without running the MLP on the other tokens."""
    if type(block) is not Block or type(block.attn) is not Attention:
        return torch.as_tensor(block(tokens))
    first = tokens[:, :1] + block.ls1(block.attn(block.norm1(tokens))[:, :1])
    return torch.as_tensor(first + block.ls2(block.mlp(block.norm2(first))))
