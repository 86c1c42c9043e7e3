from dataclasses import replace

import numpy as np
import torch

from parrotwatch.mae.pictures import TrainingSet, flipped

CPU = torch.device("cpu")


def test_twins_train_once_and_blank_pages_never(tiny, study):
    pixels = study.pixels.copy()
    pixels[1], pixels[2] = pixels[0], 255
    assert len(TrainingSet(replace(study, pixels=pixels), tiny)) == 15
    assert len(TrainingSet(replace(study, pixels=pixels), replace(tiny, deduplicate=False))) == 16


def test_an_edit_stands_in_for_its_own_source_at_the_chosen_share(tiny, study):
    sources = np.array([5, 2, 5, 30])  # the last is a calibration row, whose edits are never trained on
    edits = np.broadcast_to(sources.astype(np.uint8)[:, None, None, None], (4, 1, 32, 32))
    data = TrainingSet(replace(study, edits=edits, edit_sources=sources), tiny)
    random, used = np.random.default_rng(0), []
    for _ in range(200):
        items = data.epoch(random, 0.75)
        stand_ins = data.fetch(items[items >= 17], CPU)[:, 0, 0, 0].tolist()
        assert sorted([*items[items < 17], *stand_ins]) == list(range(17))
        used += stand_ins
    assert 0.68 < len(used) / 400 < 0.82


def test_only_training_rows_make_the_fingerprint(tiny, study):
    def fingerprint(row):
        pixels = study.pixels.copy()
        pixels[row] //= 2
        return TrainingSet(replace(study, pixels=pixels), tiny).fingerprint

    assert fingerprint(20) == TrainingSet(study, tiny).fingerprint != fingerprint(3)


def test_flips_are_per_picture():
    pixels = torch.arange(4).view(1, 1, 2, 2).expand(3, -1, -1, -1)
    choices = torch.tensor([[False, False], [True, False], [True, True]])
    assert flipped(pixels, choices).flatten(1).tolist() == [[0, 1, 2, 3], [2, 3, 0, 1], [3, 2, 1, 0]]
