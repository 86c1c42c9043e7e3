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
    sources: Tensor  # (n * length,) the token in each slot; a spare slot repeats any token
    filled: Tensor | None  # (n, 1, 1, length), or None when no picture needs padding
    n: int
    length: int

    @classmethod
    def of(cls, chosen: Tensor) -> Packing:
        counts = chosen.sum(1, keepdim=True)
        n, length = len(chosen), int(counts.max())
        steps = torch.arange(length, device=chosen.device)
        taken = steps < counts
        index, slots = (each.flatten().nonzero()[:, 0] for each in (chosen, taken))
        # A picture without tokens attends to one spare slot, since some kernels answer a fully masked row with NaN.
        filled = None if len(index) == n * length else (steps < counts.clamp(min=1))[:, None, None]
        return cls(index, slots, (taken.flatten().cumsum(0) - 1).clamp(min=0), filled, n, length)

    def pad(self, values: Tensor, rows: Tensor | None) -> Tensor:
        """(n, length, width), of the tokens `values[rows]`."""
        if rows is not None or self.filled is not None:
            values = values.index_select(0, self.sources if rows is None else rows.index_select(0, self.sources))
        return torch.unflatten(values, 0, (self.n, self.length))

    def unpad(self, padded: Tensor) -> Tensor:
        tokens = padded.flatten(0, 1)
        return tokens if self.filled is None else tokens.index_select(0, self.slots)

    def places_of(self, index: Tensor) -> Tensor:
        """Which tokens these patches are."""
        return torch.searchsorted(self.index, index)


def attention(query: Tensor, key: Tensor, value: Tensor, allowed: Tensor | None) -> Tensor:
    """(n, heads, tokens, width). On a CPU, torch's fused kernel trains several times slower in bfloat16 than this."""
    if not (query.is_cpu and query.dtype == torch.bfloat16):
        return scaled_dot_product_attention(query, key, value, allowed)
    scores: Tensor = (query * query.shape[-1] ** -0.5) @ key.mT
    if allowed is not None:
        scores = scores.masked_fill(~allowed, -torch.inf)
    return scores.softmax(-1) @ value


class PackedBlock(Block):
    attn: Attention

    def forward(  # type: ignore[override]
        self, x: Tensor, packing: Packing, keep: Packing | None = None, rows: Tensor | None = None
    ) -> Tensor:
        """x is (tokens, width). With `keep`, every token is attended to but only those are finished.

        With `rows`, x holds each different token once, and the tokens are `x[rows]`.
        """
        asking, kept = keep or packing, rows
        if keep is not None:
            kept = packing.places_of(keep.index)
            kept = kept if rows is None else rows.index_select(0, kept)
        query, key_value = self.attn.qkv(self.norm1(x)).split([x.shape[1], 2 * x.shape[1]], 1)
        padded = (asking.pad(query, kept), *packing.pad(key_value, rows).chunk(2, 2))
        query, key, value = (part.unflatten(2, (self.attn.num_heads, -1)).transpose(1, 2) for part in padded)
        mixed = attention(query, key, value, packing.filled).transpose(1, 2).flatten(2)
        x = (x if kept is None else x.index_select(0, kept)) + self.attn.proj(asking.unpad(mixed))
        return x + self.mlp(self.norm2(x))  # type: ignore[no-any-return]
