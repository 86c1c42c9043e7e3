"""Float32 linear layers through oneDNN, for inference. The default, MKL, is half as fast on AMD with AVX-512."""

import platform
from typing import TypeVar

import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)


def has_onednn() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


class _Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return y


def frozen(module: Model) -> Model:
    """Stops all gradients below `module`, and replaces the linear layers that oneDNN can run."""
    module.eval().requires_grad_(False)
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.weight.is_cpu and has_onednn():
                setattr(parent, name, _Linear(child))
    return module
