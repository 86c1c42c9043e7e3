import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from parrotwatch.tasks import score_mae, train_mae
from PIL import Image

from parrotwatch.errors import ParrotwatchError
from parrotwatch.judging.calibration import Calibration
from parrotwatch.mae.scoring import COPY_HANDICAP, EXACT, FLOOR, TOLERANCE, Scorer, pooled_losses, turns
from parrotwatch.storage.files import read_json, read_table
from tests.mae.doodles import doodle_study


@pytest.fixture
def publish(make_stage, tmp_path):
    """Runs both stages, and merges their outputs into one folder."""

    def run(study, config):
        stage, folder = make_stage(study, config), tmp_path / "published"
        train_mae.run(stage)
        score_mae.run(stage)
        folder.mkdir()
        for path in [*stage.input("mae/sketches/main").iterdir(), *stage.input("scores/sketches/mae/main").iterdir()]:
            assert not (folder / path.name).exists()
            shutil.copy(path, folder)
        return folder

    return run


def test_an_overfitted_model_flags_its_training_pictures(tiny, study, publish):
    folder = publish(study, replace(tiny, epochs=150, batch=32, learning_rate=0.02, score_epochs=(1,)))
    scores, settings = read_table(folder / "scores.parquet"), read_json(folder / "model.json")["settings"]
    assert settings == {"main, mask 50%, 1 epochs": 1, "main, mask 50%, 150 epochs": 150}
    assert scores["setting"].to_pylist() == [label for label in settings for _ in study.pixels]
    early, late = (
        np.mean(score[study.rows("train")] > Calibration(score[study.rows("calibration")]).threshold(0.05))
        for score in scores["score"].to_numpy().reshape(2, -1)
    )
    assert early < 0.5 and late > 0.9
    assert read_table(folder / "loss.parquet")["epoch"].to_pylist() == list(range(1, 151))
    assert np.asarray(Image.open(folder / "reconstructions.png")).std() > 20


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"blank_patches": True, "ink_loss": True, "reference": False, "edit_length": 0, "fixed_masks": False},
        {"loss_on": "visible"},
        {"p_mask": 0.95},
    ],
)
def test_the_published_scorer_repeats_the_stage_alone_and_in_any_batch(tiny, study, publish, changes):
    pixels = study.pixels.copy()
    pixels[-2:], pixels[-2, 0, 0, 0] = 255, 254  # a blank page, after a page with one faint pixel
    folder = publish(replace(study, pixels=pixels), replace(tiny, **changes))
    scorer, staged = Scorer(folder), read_table(folder / "scores.parquet")
    assert (scorer.size, scorer.channels, scorer.setting) == (32, 1, staged["setting"][0].as_py())
    for rows in ([0], [39], [40], [40, 7, 39, 22], []):
        score, loss = scorer.score(pixels[rows])
        np.testing.assert_allclose(score, staged["score"].to_numpy()[rows], atol=TOLERANCE)
        np.testing.assert_allclose(loss, staged["loss"].to_numpy()[rows], rtol=TOLERANCE)
    assert np.isfinite(staged["score"].to_numpy()[:-1]).all()
    assert (staged["score"][-1].as_py(), staged["loss"][-1].as_py()) == (-np.inf, np.inf)


def test_the_edit_model_raises_the_scores_of_unseen_edits_above_those_of_novel_pictures(tiny, study, publish):
    config = replace(tiny, epochs=40, edit_length=4, batch=32, learning_rate=0.02)
    scorer = Scorer(publish(study, config))
    unseen = np.roll(study.pixels[:17], 1, axis=3)  # the training edits move down, and these to the right

    def flagged():
        innocent = Calibration(scorer.score(study.pixels[study.rows("calibration")])[0])
        return np.mean(scorer.score(unseen)[0] > innocent.threshold(0.05))

    with_edit_model = flagged()
    scorer.edit_model = None
    assert with_edit_model > flagged() + 0.15


def test_what_scoring_skips_changes_no_score(tiny, study, publish):
    config = replace(tiny, patch=16, width=64, decoder_width=64, epochs=400, edit_length=0.05, batch=32, device="cpu")
    scorer = Scorer(publish(study, config))
    symmetric = np.minimum(study.pixels[:4], study.pixels[:4, :, ::-1])
    pixels = torch.from_numpy(np.concatenate([study.pixels, study.edits, symmetric, symmetric]))

    def own_and_turned(model, blur):
        own, *turned = (pooled_losses(model, each, scorer.masks, blur)[1] for each in (pixels, *turns(pixels, False)))
        return own.detach(), torch.stack(turned).mean(0).detach() + FLOOR

    own, turned = own_and_turned(scorer.model, 0.0)
    edit_own, edit_turned = own_and_turned(scorer.edit_model, tiny.edit_blur)
    as_copy, as_edit = turned / (COPY_HANDICAP * (own + EXACT)), edit_turned / (edit_own + FLOOR)
    assert (as_copy > as_edit).any() and (as_copy < as_edit).any()
    np.testing.assert_allclose(scorer.score(pixels.numpy())[0], as_copy.maximum(as_edit).log(), atol=TOLERANCE)


@pytest.mark.parametrize(("flips", "count"), [(False, 7), (True, 4)])
def test_the_reference_holds_only_turns_that_training_never_showed(flips, count):
    picture = torch.arange(4).view(1, 1, 2, 2)
    shown = [picture, picture.flip(2), picture.flip(3), picture.flip(2, 3)] if flips else [picture]
    assert len(turns(picture, flips)) == count
    assert len(torch.cat([*shown, *turns(picture, flips)]).unique(dim=0)) == 8


def test_colour_pictures_are_scored_on_every_pixel_but_a_blank_one_is_never_flagged(tiny, study, publish):
    pixels = np.random.default_rng(0).integers(0, 256, (41, 3, 16, 16), np.uint8)
    pixels[-1] = 255
    scorer = Scorer(publish(replace(study, pixels=pixels, edits=pixels[:17], ink=False), tiny))
    score, _ = scorer.score(pixels)
    assert scorer.channels == 3 and np.isfinite(score[:-1]).all() and score[-1] == -np.inf
    with pytest.raises(ParrotwatchError, match=r"\(3, 16, 16\)"):
        scorer.score(study.pixels)


def test_one_training_picture_is_enough(tiny, publish):
    assert np.isfinite(read_table(publish(doodle_study(32, train=1), tiny) / "scores.parquet")["score"]).all()


@pytest.mark.parametrize("novel", [0, 2])
def test_no_training_picture_skips_with_a_message(tiny, publish, capsys, novel):
    assert not list(publish(doodle_study(32, novel=novel), tiny).iterdir())
    assert "no training picture" in capsys.readouterr().err


def test_damaged_weights_give_one_message(tiny, study, publish):
    folder = publish(study, tiny)
    (folder / "epoch-4.safetensors").write_bytes(b"cut short")
    with pytest.raises(ParrotwatchError, match=r"epoch-4\.safetensors is damaged"):
        Scorer(folder)


def test_without_a_study_the_stages_make_empty_folders_and_never_import_torch(tmp_path):
    (tmp_path / "params.yaml").touch()
    code = """
import sys
from parrotwatch.tasks.main import main
for name in ("train_mae", "score_mae"):
    sys.argv = ["parrotwatch-stage", name, "images", "main"]
    main()
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    for folder in ("mae/images/main", "scores/images/mae/main"):
        assert not list((tmp_path / "outputs" / folder).iterdir())
