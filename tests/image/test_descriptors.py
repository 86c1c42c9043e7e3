import cv2
import numpy as np

from parrotwatch.image.match.descriptors import describe
from parrotwatch.vision.pixels import fit


def test_descriptors_are_opencvs_but_for_the_sense_of_their_directions(paintings):
    for picture in paintings[:4]:
        grey = np.asarray(fit(picture.convert("L"), 160))
        points, theirs = cv2.SIFT.create(200).detectAndCompute(grey, None)
        x, y, size, degrees = np.array([(*each.pt, each.size, each.angle) for each in points]).T
        ours = describe(grey, x + 1j * y - (0.25 + 0.25j), size * np.exp(1j * np.radians(degrees)))
        ours = ours.reshape(-1, 16, 8)[..., -np.arange(8) % 8].reshape(-1, 128)
        assert (ours * np.sqrt(theirs / theirs.sum(1, keepdims=True))).sum(1).mean() > 0.98


def test_points_at_or_beyond_the_edge_of_a_tiny_picture_are_finite():
    grey = np.random.default_rng(0).integers(256, size=(3, 160), dtype=np.uint8)
    found = describe(grey, np.array([0j, 159 + 2j, -50 - 50j]), np.array([2, 300j, -0.1]))
    assert np.isfinite(found).all() and not found[2].any()
