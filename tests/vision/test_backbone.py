from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from huggingface_hub.errors import EntryNotFoundError
from safetensors.torch import load_file, save_file
from timm.layers.activations import QuickGELU

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.onednn import has_onednn
from parrotwatch.settings.images import IndexImages, Reading
from parrotwatch.vision import int8, weights
from parrotwatch.vision.backbone import Backbone
from parrotwatch.vision.network import even, normalise, squeezed, uses_int8
from parrotwatch.vision.pixels import model_input

NAME = "test_vit.r160_in1k"
READING = Reading(64, patch_depths=(0.5,), class_depths=(1.0,), int8=False)


def write_weights(path, seed, name=NAME):
    torch.manual_seed(seed)
    save_file(timm.create_model(name).state_dict(), path)


@pytest.fixture
def backbone(tmp_path):
    write_weights(tmp_path / "vit.safetensors", 0)
    return Backbone.choose(IndexImages(NAME, "vit.safetensors", READING), tmp_path, synthetic=False)


def cosines(first, second):
    return torch.cosine_similarity(torch.tensor(first).float(), torch.tensor(second).float())


def test_features_equal_timms_own_intermediates(backbone, paintings, tmp_path):
    model = weights.pretrained_model(NAME, tmp_path / "vit.safetensors", 64).eval().requires_grad_(False)
    pixels = torch.from_numpy(np.stack([model_input(each, 64) for each in paintings[:3]]))
    x = normalise(pixels, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    layers = model.forward_intermediates(x, return_prefix_tokens=True, output_fmt="NLC", intermediates_only=True)
    expected = torch.cat([even(layers[len(layers) // 2 - 1][0]).mean(1), even(layers[-1][1][:, 0])], 1)
    np.testing.assert_allclose(backbone.embed(paintings[:3]), expected, atol=5e-3)


@pytest.mark.parametrize("faster", [{"int8": True}, {"merge_depths": (0.3,)}])
def test_the_fast_paths_stay_close(backbone, paintings, faster):
    fast = replace(backbone, reading=replace(READING, **faster))
    assert fast.fingerprint != backbone.fingerprint
    assert cosines(fast.embed(paintings[:4]), backbone.embed(paintings[:4])).min() > 0.97


@pytest.mark.parametrize("eight_bits", [False, True])
def test_features_are_the_same_to_the_bit_in_any_batch(backbone, paintings, eight_bits):
    chosen = replace(backbone, reading=replace(READING, int8=eight_bits, merge_depths=(0.5,)), layout_depths=(0.3,))
    together = chosen.in_batches(lambda some: list(zip(*chosen.features(some), strict=True)), paintings[:11])
    alone = chosen.each(lambda one: chosen.features([one]), paintings[:11])
    for ours, theirs in zip(together, alone, strict=True):
        assert [each.tobytes() for each in ours] == [each.tobytes() for each in theirs]


@pytest.mark.skipif(not has_onednn(), reason="needs an x86 processor")
def test_int8_is_accurate_and_one_huge_token_harms_no_other():
    torch.manual_seed(0)
    linear, x = torch.nn.Linear(64, 32).requires_grad_(False), torch.randn(5, 64)
    x[0] *= 1000
    quantised = int8.Int8Linear(linear)
    assert int8.works()
    assert ((quantised(x) - linear(x)).norm(dim=1) / linear(x).norm(dim=1)).max() < 0.02
    assert torch.equal(quantised(x)[1:], quantised(x[1:]))


@pytest.mark.parametrize("failure", [AttributeError, RuntimeError, None])
def test_a_torch_whose_int8_product_is_gone_or_wrong_falls_back_to_floats(backbone, paintings, monkeypatch, failure):
    def broken(self, x):
        if failure:
            raise failure
        return torch.zeros(len(x), len(self.bias))

    fast = replace(backbone, reading=replace(READING, int8=True))
    before, was_int8 = fast.fingerprint, uses_int8(fast.reading)
    monkeypatch.setattr(int8.Int8Linear, "forward", broken)
    monkeypatch.setattr(int8, "works", int8.works.__wrapped__)
    assert np.array_equal(fast.embed(paintings[:1]), backbone.embed(paintings[:1]))
    assert (fast.fingerprint != before) == was_int8


def test_cells_equal_timms_own_patches_and_merging_leaves_them_alone(backbone, paintings, tmp_path):
    reading = replace(READING, size=128, merge_depths=(0.1,))
    model = weights.pretrained_model(NAME, tmp_path / "vit.safetensors", 128).eval().requires_grad_(False)
    pixels = torch.from_numpy(squeezed(paintings[0], 128)[None])
    x = normalise(pixels, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    layers = model.forward_intermediates(x, output_fmt="NLC", intermediates_only=True)
    cells = replace(backbone, reading=reading, layout_depths=(1.0,)).features(paintings[:1]).cells
    np.testing.assert_allclose(cells, even(layers[-1]), atol=5e-3)


def test_a_convolutional_model_works_too(tmp_path, paintings):
    write_weights(tmp_path / "net.safetensors", 0, "test_resnet")
    backbone = Backbone.choose(IndexImages("test_resnet", "net.safetensors"), tmp_path, synthetic=False)
    for first, second in replace(backbone, layout_depths=(0.5,)).features(paintings[:2]):
        assert not np.array_equal(first, second)


def test_changed_weights_are_noticed(backbone, paintings, tmp_path):
    assert Backbone.from_json(backbone.to_json(), tmp_path) == backbone
    write_weights(tmp_path / "vit.safetensors", 1)
    with pytest.raises(ParrotwatchError, match="has changed since the last run"):
        backbone.embed(paintings[:1])
    assert Backbone.choose(IndexImages(NAME, "vit.safetensors", READING), tmp_path, False) != backbone


def test_auto_is_pretrained_except_for_the_sample():
    assert [IndexImages().model(synthetic) for synthetic in (False, True)] == [IndexImages.AUTO, "none"]


def test_errors_say_what_to_do(tmp_path, monkeypatch):
    with pytest.raises(ParrotwatchError, match=r"missing\.pt does not exist"):
        Backbone.choose(IndexImages(weights="missing.pt"), tmp_path, synthetic=False)
    with pytest.raises(ParrotwatchError, match="timm has no model 'nonesuch'"):
        weights.pretrained_model("nonesuch", None, 64)
    with pytest.raises(ParrotwatchError, match="does not hold weights for"):
        weights.pretrained_model(NAME, Path(__file__), 64)

    def offline(*arguments, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(ParrotwatchError, match=r"no route.*`weights` in params\.yaml.*`backbone: none`"):
        weights.pretrained_model(NAME, None, 64)


def test_weights_are_fetched_under_any_of_their_names_and_only_once(monkeypatch, tmp_path):
    file, asked = tmp_path / "open_clip_model.safetensors", []

    def download(repository, name, local_files_only):
        if not local_files_only:
            asked.append(name)
            write_weights(file, 3)
        if name != file.name or not file.exists():
            raise EntryNotFoundError(name)
        return str(file)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for _ in range(2):
        model = weights.pretrained_model(NAME, None, 64)
    assert asked == ["model.safetensors", file.name]
    assert torch.equal(model.cls_token, load_file(file)["cls_token"])


@pytest.mark.parametrize("activation", [torch.nn.GELU(), QuickGELU()])
def test_an_activation_in_place_gives_what_the_models_own_does(activation):
    layers, x = torch.nn.Sequential(activation), torch.linspace(-30, 30, 601)
    int8.quantise(layers)
    assert layers[0] is not activation
    torch.testing.assert_close(layers(x.clone()), activation(x))


@pytest.mark.parametrize("size", [(512, 300), (224, 224), (9, 700), (40, 8), (1, 1)])
def test_a_networks_input_is_pillows_but_for_rounding(paintings, size):
    image = paintings[0].resize(size)
    assert np.abs(squeezed(image, 224).astype(int) - model_input(image, 224)).max() <= 2
