import numpy as np
import pytest
from PIL import Image

from parrotwatch.image.match.frames import Box, corners, covered_shares, cut_out, extent
from parrotwatch.image.match.layout import flipped, interpolation, place, unit
from parrotwatch.image.match.panels import content_box, find_panels
from parrotwatch.image.match.sliding import slide


def noise(rng, width, height):
    return Image.fromarray(rng.integers(256, size=(5, 5, 3), dtype=np.uint8)).resize((width, height))


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_out_maps_back_onto_its_box(seed):
    rng = np.random.default_rng(seed)
    image, box = noise(rng, *rng.integers(100, 400, 2)), Box(*rng.uniform(0, 0.4, 2), *rng.uniform(0.6, 1, 2))
    part, from_whole = cut_out(image, box)
    outline = corners(part, np.linalg.inv(from_whole)) / extent(image)
    assert (*outline[0], *outline[2]) == pytest.approx(box, abs=0.006)
    assert covered_shares(part, image, np.linalg.inv(from_whole)) == pytest.approx((1, box.area), abs=0.015)
    assert covered_shares(image, part, from_whole) == pytest.approx((box.area, 1), abs=0.015)


@pytest.mark.parametrize("seed", range(10))
def test_a_layouts_crop_and_mirror_are_recovered(seed):
    rng = np.random.default_rng(seed)
    source, (left, top), mirrored = unit(rng.normal(size=(64, 32))), rng.uniform(0, 0.25, 2), bool(seed % 2)
    cropped = unit(np.kron(interpolation(top, 0.72), interpolation(left, 0.72)) @ source)
    (placement,) = place(cropped[None], source[None], np.array([mirrored]))
    (unrelated,) = place(flipped(cropped)[None, ::-1], source[None], np.array([False]))
    centre = placement.shares @ [0.5, 0.5, 1]
    assert centre[:2] == pytest.approx((left + 0.36, top + 0.36), abs=0.05)
    assert (placement.shares[0, 0] < 0) == mirrored
    assert placement.agreement > 0.6 > 2 * unrelated.agreement


@pytest.mark.parametrize("seed", range(10))
def test_each_tile_of_a_grid_is_a_panel(paintings, seed):
    rng = np.random.default_rng(seed)
    columns, rows, gutter = rng.integers(2, 5), rng.integers(2, 4), rng.choice([0, 6])
    grid = Image.new("RGB", (columns * (120 + gutter) - gutter, rows * (120 + gutter) - gutter), "white")
    places = [(x * (120 + gutter), y * (120 + gutter)) for x in range(columns) for y in range(rows)]
    for corner, number in zip(places, rng.permutation(len(paintings)), strict=False):
        grid.paste(paintings[number].resize((120, 120)), corner)
    found = np.array([box.pixels(*grid.size) for box in find_panels(grid)])
    assert all(np.abs(found - (x, y, x + 120, y + 120)).max(1).min() <= 8 for x, y in places)


def test_the_content_lies_between_the_bars_and_a_plain_picture_is_all_content(paintings):
    barred = Image.new("RGB", (256, 160))
    barred.paste(paintings[0], (32, 0))
    assert content_box(barred).pixels(*barred.size) == (32, 0, 224, 160)
    assert {content_box(each).area for each in paintings} == {1}


@pytest.mark.parametrize("seed", range(5))
def test_sliding_finds_where_a_small_crop_lies(paintings, seed):
    left, top = np.random.default_rng(seed).integers(100, size=2).tolist()
    crop = paintings[seed].crop((left, top, left + 64, top + 52))
    outline = 192 * corners(crop, slide(crop, paintings[seed]))
    assert (*outline[0], *outline[2]) == pytest.approx((left, top, left + 64, top + 52), abs=3)
