"""Eight-bit linear layers for transformers on x86 processors."""

from functools import cache

import numpy as np
import torch
from timm.layers.activations import QuickGELU
from torch import Tensor, nn

from parrotwatch.runtime.jit import Array, vectorised
from parrotwatch.runtime.onednn import has_onednn

# Without VNNI, two byte products are summed in 16 bits: 2 * 255 * 63 is the most that cannot overflow.
_WEIGHT_LEVELS = 63


@vectorised
def _ordered(bits: np.int32) -> np.int32:
    """Between a float's bits and an integer that sorts as the float does; only integer extremes are vectorised."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@vectorised
def _to_levels(tokens: Array) -> tuple[Array, Array, Array]:
    """tokens = low + step * levels, with a `low` and a `step` per token."""
    n, width = tokens.shape
    levels, lows, steps = np.empty((n, width), np.uint8), np.empty(n, np.float32), np.empty(n, np.float32)
    bits = tokens.view(np.int32)
    for i in range(n):
        least = most = _ordered(bits[i, 0])
        for j in range(width):
            least, most = min(least, _ordered(bits[i, j])), max(most, _ordered(bits[i, j]))
        low, high = np.int32(_ordered(least)).view(np.float32), np.int32(_ordered(most)).view(np.float32)
        lows[i], steps[i] = low, (high - low) / 255 + 1e-14
        per_step = np.float32(1 / steps[i])
        for j in range(width):
            levels[i, j] = np.int32((tokens[i, j] - low) * per_step + np.float32(0.5))
    return levels, lows, steps


@vectorised
def _from_levels(products: Array, lows: Array, steps: Array, sums: Array, bias: Array) -> None:
    for i in range(len(products)):
        low, step = lows[i], steps[i]
        for j in range(len(sums)):
            products[i, j] = products[i, j] * step + low * sums[j] + bias[j]


class Int8Linear(nn.Module):
    """Each token has its own scale, so one token's outliers harm no other, and no image affects another."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / _WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.sums = (levels.sum(1) * self.scales).numpy()
        self.bias = np.zeros(len(weight), np.float32) if linear.bias is None else linear.bias.detach().numpy()

    def forward(self, x: Tensor) -> Tensor:
        levels, lows, steps = _to_levels(x.reshape(-1, x.shape[-1]).contiguous().numpy())
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(levels),
            1.0,
            0,
            self.packed,
            self.scales,
            self.zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        _from_levels(y.numpy(), lows, steps, self.sums, self.bias)
        return y.view(*x.shape[:-1], -1)


class _GeluInPlace(nn.Module):
    """A second buffer of the MLP's width is handed back to the system after each block, and faulted in again."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.as_tensor(torch.ops.aten.gelu_(x))


class _QuickGeluInPlace(nn.Module):
    """CLIP's x * sigmoid(1.702 x), for the same reason."""

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.silu(x.mul_(1.702), inplace=True).mul_(1 / 1.702)


@cache
def works() -> bool:
    """torch has no public eight-bit product that is as fast, so its private one is tried before it is trusted."""
    if not has_onednn():
        return False
    linear = nn.utils.skip_init(nn.Linear, 16, 8, bias=False)  # leaves the caller's random numbers alone
    linear.weight.data = torch.arange(128.0).cos().view(8, 16)
    x = torch.arange(32.0).sin().view(2, 16)
    try:
        return torch.allclose(Int8Linear(linear)(x), linear(x), atol=0.2)
    except AttributeError, RuntimeError, TypeError:  # gone, or its signature has changed
        return False


def quantise(module: nn.Module) -> None:
    """Replaces every linear layer below `module`."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(child))
        elif isinstance(child, nn.GELU) and child.approximate == "none":
            setattr(module, name, _GeluInPlace())
        elif isinstance(child, QuickGELU):
            setattr(module, name, _QuickGeluInPlace())
        else:
            quantise(child)
