"""The peer: transformers' ViTMAEForPreTraining at the size of one of our models, with a plain AdamW loop."""

import torch
from transformers import ViTMAEConfig, ViTMAEForPreTraining

from parrotwatch.mae.model import position_table
from parrotwatch.mae.patches import blurred, darkness
from parrotwatch.mae.scoring import COPY_HANDICAP, EXACT, FLOOR, turns


def build(config, grid):
    torch.manual_seed(config.seed)
    peer = ViTMAEForPreTraining(
        ViTMAEConfig(
            image_size=grid.size,
            num_channels=grid.channels,
            patch_size=grid.patch,
            hidden_size=config.width,
            num_hidden_layers=config.depth,
            num_attention_heads=config.heads,
            intermediate_size=int(config.width * config.mlp_ratio),
            decoder_hidden_size=config.decoder_width,
            decoder_num_hidden_layers=config.decoder_depth,
            decoder_num_attention_heads=config.decoder_heads,
            decoder_intermediate_size=int(config.decoder_width * config.mlp_ratio),
            mask_ratio=config.p_mask,
            layer_norm_eps=1e-5,
            attn_implementation="sdpa",
        )
    )
    # A new model in transformers 5 has all-zero position tables, and could not tell patches apart.
    with torch.no_grad():
        peer.vit.embeddings.position_embeddings[0, 1:] = position_table(grid.side, config.width)
        peer.decoder.decoder_pos_embed[0, 1:] = position_table(grid.side, config.decoder_width)
    return peer


class PeerTrainer:
    def __init__(self, config, grid, hardware):
        self.hardware = hardware
        self.model = build(config, grid).to(hardware.device)
        self.optimizer = torch.optim.AdamW(
            self.model.parameters(), betas=(0.9, 0.95), weight_decay=config.weight_decay, fused=True
        )

    def step(self, pixels, rate):
        self.optimizer.param_groups[0]["lr"] = rate
        with self.hardware.autocast():
            loss = self.model(darkness(pixels)).loss
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()


def scores(peers, pixels, masks, config, hide_blank=False):
    """As our `Scorer`: both models draw each picture and all its turns, and equal ones once."""
    views, kind = torch.cat([pixels, *turns(pixels, config.flips)]), 0 if config.ink_loss else 1
    keys = [view.tobytes() for view in views.numpy()]
    rows = {key: row for row, key in enumerate(keys)}
    places = {key: place for place, key in enumerate(rows)}
    views, order = views[list(rows.values())], torch.tensor([places[key] for key in keys])
    copy, edit = (
        torch.cat([pooled_losses(peer, some, masks, blur, hide_blank)[kind] for some in views.split(512)])
        for peer, blur in zip(peers, (0, config.edit_blur), strict=True)
    )
    copy, edit = copy[order].view(-1, len(pixels)), edit[order].view(-1, len(pixels))
    copy_ratio = (copy[1:].mean(0) + FLOOR) / (COPY_HANDICAP * (copy[0] + EXACT))
    return copy_ratio.maximum((edit[1:].mean(0) + FLOOR) / (edit[0] + FLOOR)).log().numpy()


def pooled_losses(peer, pixels, masks, blur=0.0, hide_blank=False):
    """(2, n), as our `pooled_losses`: the error over the masked ink, and over the masked patches with ink in them."""
    pictures = darkness(pixels)
    target = peer.patchify(pictures)
    pictures = blurred(pictures, blur * pictures.shape[-1]) if blur else pictures
    occupied = target.amax(2) > 0
    errors = values = 0
    for mask in masks:
        noise = (mask + torch.arange(len(mask)) / (2 * len(mask))).expand(len(pictures), -1)
        if hide_blank:
            predicted = _without_blank(peer, pictures, noise, mask, occupied)
        else:
            predicted = peer(pictures, noise=noise).logits
        hidden = target[:, mask]
        weights = torch.stack([hidden.sign(), occupied[:, mask, None].expand_as(hidden)])
        errors += ((predicted[:, mask] - hidden).square() * weights).sum((2, 3))
        values += weights.sum((2, 3))
    return (errors / values).detach()


def _without_blank(peer, pictures, noise, mask, occupied):
    """The peer's prediction when no token may attend to a blank patch or to the class token."""
    hooks = []
    for layers, keys in ((peer.vit.layers, occupied[:, ~mask]), (peer.decoder.decoder_layers, occupied)):
        bias = torch.where(torch.nn.functional.pad(keys, (1, 0)), 0.0, -1e9)[:, None, None]
        hooks += [layer.register_forward_pre_hook(lambda _, given, bias=bias: (given[0], bias)) for layer in layers]
    predicted = peer(pictures, noise=noise).logits
    for hook in hooks:
        hook.remove()
    return predicted


@torch.no_grad()
def with_weights_of(model):
    """The peer, holding our model's weights."""
    peer, grid = build(model.config, model.grid).eval(), model.grid
    embeddings, decoder = peer.vit.embeddings, peer.decoder
    projection = embeddings.patch_embeddings.projection
    projection.weight.copy_(model.embed.weight.view(-1, grid.patch, grid.patch, grid.channels).permute(0, 3, 1, 2))
    projection.bias.copy_(model.embed.bias)
    decoder.mask_token[0, 0] = model.mask_token
    pairs = [(peer.vit.layernorm, model.encoder.norm), (decoder.decoder_embed, model.bridge)]
    pairs += [(decoder.decoder_norm, model.decoder.norm), (decoder.decoder_pred, model.head)]
    layers, blocks = [*peer.vit.layers, *decoder.decoder_layers], [*model.encoder.blocks, *model.decoder.blocks]
    for layer, block in zip(layers, blocks, strict=True):
        attention, qkv = layer.attention, block.attn.qkv
        pairs += [(layer.layernorm_before, block.norm1), (attention.o_proj, block.attn.proj)]
        pairs += [(layer.layernorm_after, block.norm2), (layer.mlp, block.mlp)]
        for part, linear in enumerate((attention.q_proj, attention.k_proj, attention.v_proj)):
            linear.load_state_dict({name: values.chunk(3)[part] for name, values in qkv.state_dict().items()})
    for theirs, ours in pairs:
        theirs.load_state_dict(ours.state_dict())
        if isinstance(ours, torch.nn.LayerNorm):
            theirs.eps = ours.eps
    return peer
