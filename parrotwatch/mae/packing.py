"""Transformer blocks on packed tokens, so that a patch left out costs nothing."""

from dataclasses import dataclass

import torch
from timm.layers.attention import Attention
from timm.models.vision_transformer import Block
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


@dataclass(frozen=True)
class Packing:
    """Some patches of each picture, as one list of tokens. Only attention pads them to equal lengths."""

    index: Tensor  # (tokens,) into the flattened (n, patches) grid
    slots: Tensor  # (tokens,) into the flattened (n, length) padding
    filled: Tensor | None  # (n, 1, 1, length), or None when no picture needs padding
    n: int
    length: int

    @classmethod
    def of(cls, chosen: Tensor) -> "Packing":
        counts = chosen.sum(1, keepdim=True)
        n, length = len(chosen), max(int(counts.max()), 1)
        steps = torch.arange(length, device=chosen.device)
        index, slots = (each.flatten().nonzero()[:, 0] for each in (chosen, steps < counts))
        # A picture without tokens attends to one empty slot, since some kernels answer a fully masked row with NaN.
        filled = None if len(index) == n * length else (steps < counts.clamp(min=1))[:, None, None]
        return cls(index, slots, filled, n, length)

    def pad(self, tokens: Tensor) -> Tensor:
        if self.filled is not None:
            tokens = tokens.new_zeros(self.n * self.length, tokens.shape[1]).index_copy_(0, self.slots, tokens)
        return tokens.view(self.n, self.length, -1)


class PackedBlock(Block):
    attn: Attention

    def forward(  # type: ignore[override]
        self, x: Tensor, packing: Packing, keep: Tensor | None = None, rows: Tensor | None = None
    ) -> Tensor:
        """x is (tokens, width). With `keep`, every token is attended to but only those are finished.

        With `rows`, x holds each different token once, and the tokens are `x[rows]`.
        """
        qkv = self.attn.qkv(self.norm1(x))
        if rows is not None:
            x, qkv = x.index_select(0, rows), qkv.index_select(0, rows)
        qkv = packing.pad(qkv).unflatten(2, (3, self.attn.num_heads, -1))
        query, key, value = (part.transpose(1, 2) for part in qkv.unbind(2))  # (n, heads, length, head width)
        mixed = scaled_dot_product_attention(query, key, value, packing.filled).transpose(1, 2).reshape(-1, x.shape[1])
        if keep is not None:
            x, mixed = x.index_select(0, keep), mixed.index_select(0, packing.slots[keep])
        elif packing.filled is not None:
            mixed = mixed.index_select(0, packing.slots)
        x = x + self.attn.proj(mixed)
        return x + self.mlp(self.norm2(x))  # type: ignore[no-any-return]
