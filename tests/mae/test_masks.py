import numpy as np
import pytest

from parrotwatch.mae.masks import fixed_masks, hidden_count, random_masks


@pytest.mark.parametrize(("patches", "p_mask"), [(4, 0.5), (16, 0.01), (16, 0.99), (256, 0.75), (256, 0.85), (49, 0.3)])
def test_fixed_masks_hide_and_show_every_patch_evenly(patches, p_mask):
    masks = fixed_masks(1, patches, p_mask, seed=0)
    assert masks.any(0).all() and not masks.all(0).any()
    assert np.ptp(masks.sum(0)) <= 1
    assert (masks.sum(1) == hidden_count(patches, p_mask)).all()


def test_random_masks_hide_the_asked_share_and_differ():
    masks = random_masks(np.random.default_rng(0), 10, 256, 0.75)
    assert (masks.sum(1) == 192).all()
    assert len(np.unique(masks, axis=0)) == 10
