"""Muon (Jordan et al. 2024) for the matrices, and AdamW for the rest."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from parrotwatch.settings.mae import MaeConfig

_BETAS = (0.9, 0.95)
_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def orthogonalised(matrices: Tensor) -> Tensor:
    """(n, rows, columns) with the same singular vectors, and singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x  # type: ignore[no-any-return]


class Muon(torch.optim.Optimizer):
    """Unlike torch's Muon it batches matrices of one shape, and uses bfloat16 only where that is fast."""

    def __init__(self, matrices: list[nn.Parameter], lr: float, weight_decay: float, precision: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": each} for each in by_shape.values()], {"lr": lr, "weight_decay": weight_decay})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 1 - _MOMENTUM)
            updates = orthogonalised(gradients.lerp_(momentum, _MOMENTUM).to(self.precision))
            # This gives an update the size of AdamW's, so that both take one learning rate (Liu et al. 2025).
            rate = group["lr"] * 0.2 * max(matrices[0].shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)


def optimizers(model: nn.Module, config: MaeConfig, precision: torch.dtype) -> list[torch.optim.Optimizer]:
    rate, decay = config.learning_rate, config.weight_decay
    vectors: dict[str, object] = {"params": [each for each in model.parameters() if each.ndim < 2], "weight_decay": 0.0}
    matrices = [each for each in model.parameters() if each.ndim == 2]
    if config.optimizer == "adamw":
        groups: list[dict[str, object]] = [vectors, {"params": matrices}]
        return [torch.optim.AdamW(groups, rate, _BETAS, weight_decay=decay, fused=True)]
    # Muon usually leaves the first and last layers to AdamW, but they are the worst conditioned ones here.
    return [torch.optim.AdamW([vectors], rate, _BETAS, fused=True), Muon(matrices, rate, decay, precision)]


def schedule(progress: float) -> float:
    """The share of the peak learning rate, when `progress` of training (0 to 1) is done."""
    return min(progress / 0.03, 1.0, (1 - progress) / 0.6)
