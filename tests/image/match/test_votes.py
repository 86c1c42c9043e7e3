import numpy as np
import pytest
from PIL import Image

from parrotwatch.image.match import votes
from parrotwatch.image.match.keypoints import Keypoints, detect
from parrotwatch.image.match.segment import write_segment
from parrotwatch.image.study import edits
from parrotwatch.settings.images import GRID


def keypoints(picture):
    return Keypoints.unpack(detect(picture))


def stored(folder, pictures):
    """In two segments, of which the last is too small to train on."""
    blank = {
        "cells": bytes(GRID * GRID),
        "embedding": bytes(2),
        "box": [0, 0, 1, 1],
        "is_page": False,
        "thumbnail": b"",
    }
    folders = [folder / "large", folder / "small"]
    for each, some in zip(folders, (pictures[:-1], pictures[-1:]), strict=True):
        each.mkdir()
        write_segment(each, (blank | {"keypoints": detect(picture)} for picture in some), len(some), 1)
        votes.write_votes(each, folders)
    return votes.Votes(folders, [0, len(pictures) - 1])


@pytest.fixture(scope="module")
def ballot(tmp_path_factory, paintings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(votes, "_FEWEST_POINTS", 1000)
        return stored(tmp_path_factory.mktemp("votes"), paintings)


def test_heavy_edits_vote_for_their_source(ballot, paintings):
    rng = np.random.default_rng(0)
    leaders = [ballot.leaders(keypoints(edits.heavy(picture, rng)), 1) for picture in paintings]
    assert sum(list(each) == [row] for row, each in enumerate(leaders)) >= 0.8 * len(paintings)


def test_pictures_left_out_get_no_votes(ballot, paintings):
    assert ballot.leaders(keypoints(paintings[4]), 1).keys() == {4}
    assert ballot.leaders(keypoints(paintings[-1]), 1).keys() == {len(paintings) - 1}
    assert 4 not in ballot.leaders(keypoints(paintings[4]), 6, np.array([4]))
    assert ballot.leaders(keypoints(paintings[4]), 6, np.arange(len(paintings))) == {}


def test_a_query_without_keypoints_and_a_small_corpus_name_nothing(ballot, tmp_path, paintings):
    assert ballot.leaders(keypoints(Image.new("RGB", (64, 64))), 6) == {}
    assert stored(tmp_path, paintings[:2]).leaders(keypoints(paintings[0]), 6) == {}
