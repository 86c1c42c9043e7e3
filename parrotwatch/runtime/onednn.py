"""Float32 linear layers for inference. On AMD, oneDNN is twice as fast as MKL with AVX-512, and slower without it."""

import platform

import torch
from torch import Tensor, nn


def has_onednn() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


def _has_linear() -> bool:
    """The operator is private to torch, which may change or drop it."""
    try:
        return bool(_Linear(nn.Linear(1, 1, device="meta").to_empty(device="cpu"))(torch.zeros(1, 1)).shape == (1, 1))
    except AttributeError, RuntimeError, TypeError:
        return False


class _Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return y


def frozen[Model: nn.Module](module: Model) -> Model:
    """Stops all gradients below `module`, and readies its linear layers for the CPU that holds them."""
    module.eval().requires_grad_(False)
    wide = has_onednn() and torch.backends.cpu.get_cpu_capability() == "AVX512" and _has_linear()
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if not isinstance(child, nn.Linear) or not child.weight.is_cpu:
                continue
            if wide:
                setattr(parent, name, _Linear(child))
            else:  # MKL multiplies faster by weights stored column by column
                child.weight.data = child.weight.T.contiguous().T
    return module
