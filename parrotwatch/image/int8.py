"""Eight-bit linear layers for transformers on x86 processors."""

import platform

import torch
from torch import Tensor, nn

# Without VNNI, two byte products are summed in 16 bits: 2 * 255 * 63 is the most that cannot overflow.
_WEIGHT_LEVELS = 63


def available() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


class Int8Linear(nn.Module):
    """Each token has its own scale, so one token's outliers harm no other, and no image affects another."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / _WEIGHT_LEVELS
        levels = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.sums = levels.sum(1) * self.scales
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.reshape(-1, x.shape[-1])
        low = tokens.amin(1, keepdim=True)
        step = (tokens.amax(1, keepdim=True) - low).clamp_min_(1e-12) / 255
        levels = (tokens - (low - step / 2)).div_(step).to(torch.uint8)  # tokens = low + step * levels
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return y.mul_(step).addcmul_(low, self.sums).add_(self.bias).view(*x.shape[:-1], -1)


def quantise(module: nn.Module) -> None:
    """Replaces every linear layer below `module`."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(child))
        else:
            quantise(child)
