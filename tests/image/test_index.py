import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from parrotwatch.errors import ParrotwatchError
from parrotwatch.image import build as building
from parrotwatch.image.study import edits
from parrotwatch.storage.files import read_table
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.published import publish
from parrotwatch.storage.segments import Sizes, segments_in
from parrotwatch.vision.reader import read_image
from tests.image.indexing import ask, build, items
from tests.image.stages import contents, encode


@pytest.fixture(scope="module")
def index(tmp_path_factory, paintings):
    root = tmp_path_factory.mktemp("index")
    index = build(root, paintings[:24])
    shutil.rmtree(root / "corpus")  # an index answers without it
    return index


def redrawn(picture, other):
    """Its shapes, with none of its strokes: they are another picture's."""
    shapes, strokes = (np.asarray(each, float) for each in (picture.filter(ImageFilter.MedianFilter(11)), other))
    grain = strokes - np.asarray(other.filter(ImageFilter.MedianFilter(7)))
    return Image.fromarray((shapes + grain).clip(0, 255).astype(np.uint8))


def is_veiled(picture):
    red, green, blue = np.asarray(picture, int).transpose(2, 0, 1)
    return (np.abs(green - red - 22) < 16) & (np.abs(blue - green - 34) < 22)


@pytest.mark.parametrize("detector", ["match", "hash"])
def test_a_corpus_image_is_a_copy(index, paintings, detector):
    assert ask(index, paintings[3], detector)[:2] == ("copy", "03.png")


def test_saving_again_keeps_a_copy_and_a_mirror_makes_an_edit(index, paintings):
    assert ask(index, read_image(encode(paintings[3], "JPEG", quality=90))).verdict == "copy"
    answer = ask(index, ImageOps.mirror(paintings[3]))
    assert (answer.verdict, answer.finding.extent) == ("edit", "whole")
    assert "the same detail as 03.png (mirrored)" in answer.reason


@pytest.mark.parametrize("edit", edits.EDITS)
def test_an_edit_is_traced_to_its_source(index, paintings, edit):
    for number in range(3):
        edited = edits.EDITS[edit](paintings[number], 1, np.random.default_rng(number))
        assert ask(index, edited).source == f"{number:02d}.png"


@pytest.mark.parametrize(
    "change",
    [ImageOps.mirror, lambda each: each.crop((24, 0, 192, 140)), lambda each: each.resize((300, 160))],
    ids=["mirrored", "cropped", "stretched"],
)
def test_the_same_composition_redrawn_is_an_edit(index, paintings, change):
    answers = [ask(index, change(redrawn(each, paintings[30])), rate=0.2) for each in paintings[:6]]
    caught = [each for number, each in enumerate(answers) if each[:2] == ("edit", f"{number:02d}.png")]
    assert sum("the same composition" in each.reason for each in caught) >= 4


def test_a_picture_squeezed_into_a_square_is_caught(index, paintings):
    assert ask(index, paintings[5].resize((700, 700))).verdict == "edit"


def test_unseen_pictures_are_novel(index, paintings):
    assert [ask(index, each).verdict for each in paintings[24:]].count("novel") >= 11


def test_a_crop_is_a_part_whose_alignment_says_where_it_lies(index, paintings):
    answer = ask(index, paintings[2].crop((96, 80, 176, 140)))
    match = answer.finding.matches[0]
    assert (answer.source, answer.finding.extent) == ("02.png", "part")
    assert (match["source_share"], match["query_share"]) == pytest.approx((80 * 60 / 192 / 160, 1), abs=0.02)
    np.testing.assert_allclose(match["alignment"], [[192 / 80, 0, -96 / 80], [0, 192 / 80, -80 / 80]], atol=0.05)


def test_a_picture_pasted_into_a_larger_one_is_a_part(index, paintings):
    larger = paintings[30].resize((576, 480))
    larger.paste(paintings[4], (300, 70))
    answer = ask(index, larger)
    assert (answer.source, answer.finding.extent) == ("04.png", "part")
    assert answer.finding.matches[0]["query_share"] == pytest.approx(1 / 9, abs=0.01)


def test_a_collage_lists_and_shows_all_its_sources(index, paintings):
    collage, numbers = Image.new("RGB", (576, 480)), [0, 25, 7, 26, 9, 27, 28, 11, 13]
    for place, number in enumerate(numbers):
        collage.paste(paintings[number], (place % 3 * 192, place // 3 * 160))
    *_, finding, item = ask(index, collage)
    sources = {f"{number:02d}.png" for number in numbers if number < 24}
    assert {match["id"] for match in finding.matches[: finding.sources]} == sources
    assert {each.source for each in index.evidence(item, finding) if each.role == "overlay"} == sources


def test_inverted_line_art_is_an_edit_even_without_a_calibration(tmp_path):
    drawing = Image.new("RGB", (256, 256), "white")
    ImageDraw.Draw(drawing).line(np.random.default_rng(0).integers(256, size=24).tolist(), "black", 3)
    answer = ask(build(tmp_path, [drawing]), ImageOps.invert(drawing))
    assert answer.verdict == "edit"
    assert "inverted" in answer.reason


def test_an_identical_query_lists_its_other_matches_too(tmp_path, paintings):
    index = build(tmp_path, [paintings[0], paintings[0], paintings[0].resize((120, 100)), *paintings[1:4]])
    assert [match["id"] for match in ask(index, paintings[0]).finding.matches[:3]] == ["00.png", "01.png", "02.png"]


def test_the_source_of_the_whole_comes_before_a_detail_of_it(tmp_path, paintings):
    query = edits.compress(paintings[0], 1, None)
    index = build(tmp_path, [query.crop((0, 50, 120, 160)), paintings[0].filter(ImageFilter.BoxBlur(2))])
    assert [match["id"] for match in ask(index, query).finding.matches] == ["01.png", "00.png"]


def test_blank_pictures_are_commonplace_and_no_answer_depends_on_its_batch(index, paintings):
    blank, sliver = (Image.new("RGB", size, "white") for size in ((64, 64), (900, 1)))
    batch = items(blank, sliver, edits.tilt(paintings[1], 1, np.random.default_rng(0)), *paintings[24:28])
    findings = index.detector("match").find(batch, 3)
    assert [each.basis for each in findings[:2]] == ["commonplace"] * 2
    assert [each.matches for each in findings] == [index.detector("match").find([one], 3)[0].matches for one in batch]


@pytest.mark.parametrize("size", [(500, 8), (8, 500), (16, 16), (30, 500)])
def test_a_tiny_or_thin_picture_is_answered(index, paintings, size):
    assert ask(index, paintings[30].resize(size)).verdict == "novel"


def test_a_corpus_too_small_to_calibrate_finds_only_what_is_certain(tmp_path, paintings):
    index = build(tmp_path, paintings[:1])
    assert [ask(index, each).verdict for each in (paintings[0], ImageOps.mirror(paintings[0]))] == ["copy", "edit"]
    answer = ask(index, paintings[1])
    assert answer.verdict == "unknown"
    assert "needs 19 calibration items" in answer.reason


def test_evidence_is_veiled_where_the_two_differ(index, paintings):
    assert read_image(index.picture("02.png")).size == paintings[2].size
    query = paintings[2].copy()
    query.paste(paintings[31].crop((0, 0, 60, 160)))
    *_, finding, item = ask(index, query)
    output, source, overlay = index.evidence(item, finding)
    assert [output.role, source.role, overlay.role] == ["output", "source", "overlay"]
    veiled = is_veiled(read_image(overlay.data))[8:-8]
    assert veiled[:, 170:390].mean() < 0.2 < 0.7 < veiled[:, 8:100].mean()
    with pytest.raises(ParrotwatchError, match="no image 'nowhere'"):
        index.picture("nowhere")


def test_adding_an_image_embeds_one_and_equals_a_fresh_index(tmp_path, paintings, capsys):
    build(tmp_path / "grown", paintings[:5])
    capsys.readouterr()
    build(tmp_path / "grown", paintings[:6])
    assert "embeddings_of_images: computed 1, reused 5" in capsys.readouterr().err
    build(tmp_path / "fresh", paintings[:6])
    assert contents(tmp_path / "grown" / "outputs") == contents(tmp_path / "fresh" / "outputs")


def test_a_published_index_lends_its_segments_and_the_addition_is_found(tmp_path, paintings, capsys, monkeypatch):
    monkeypatch.setattr(building, "SIZES", Sizes(small=4, most=12))
    for count in (20, 21, 22):
        kept = list(map(contents, segments_in(tmp_path / "outputs" / "image_index")))[:2]
        index = build(tmp_path, paintings[:count])
        publish(Layout(tmp_path), "index")
    assert capsys.readouterr().err.count("embeddings_of_images: computed 1, reused 0") == 2
    assert list(map(contents, segments_in(tmp_path / "outputs" / "image_index")))[:-1] == kept
    assert not Layout(tmp_path).unpublished.exists()
    for number in (3, 15, 20, 21):
        assert ask(index, ImageOps.mirror(paintings[number]))[:2] == ("edit", f"{number:02d}.png")


def test_new_code_for_what_is_cached_embeds_again(tmp_path, paintings, capsys, monkeypatch):
    build(tmp_path, paintings[:2])
    capsys.readouterr()
    stamp = building.source_stamp
    monkeypatch.setattr(building, "source_stamp", lambda path: "new" if path.name == "views.py" else stamp(path))
    build(tmp_path, paintings[:2])
    assert "embeddings_of_images: computed 2, reused 0" in capsys.readouterr().err


def test_unusable_files_are_rejected_with_reasons(tmp_path, paintings):
    (tmp_path / "corpus").mkdir()
    files = {
        "empty.png": b"",
        "cut.JPG": encode(paintings[0], "JPEG")[:900],
        "blank.png": encode(Image.new("L", (9, 9))),
    }
    for name, data in files.items():
        (tmp_path / "corpus" / name).write_bytes(data)
    with pytest.raises(ParrotwatchError, match=r"no usable image; the first file is blank\.png"):
        build(tmp_path, [])
    build(tmp_path, paintings[:1])
    rejects = read_table(tmp_path / "outputs" / "image_index" / "rejects.parquet").to_pydict()
    assert rejects["path"] == ["blank.png", "cut.JPG", "empty.png"]
    assert all(word in reason for word, reason in zip(("blank", "truncated", "empty"), rejects["reason"], strict=True))


def test_the_eight_real_orientations_match_each_other(tmp_path, data):
    first, *others = (read_image(file.read_bytes()) for file in sorted((data / "images" / "exif").glob("*.jpg")))
    index = build(tmp_path, [first])
    answers = [ask(index, each) for each in others]
    assert all(each.finding.score > 0.9 and "mirrored" not in each.reason for each in answers)
