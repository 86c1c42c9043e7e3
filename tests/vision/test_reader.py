import io
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw

from parrotwatch.errors import InputError
from parrotwatch.vision.phash import phash
from parrotwatch.vision.pixels import is_flat, is_line_art, model_input
from parrotwatch.vision.reader import read_image
from parrotwatch.vision.suffixes import SUFFIXES, is_image
from tests.image.stages import encode

FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "TIFF", "GIF", "BMP")


def difference(first, second):
    return np.abs(model_input(first, 32).astype(int) - model_input(second, 32)).mean()


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_known_by_content_and_gives_the_picture(paintings, format):
    data = encode(paintings[0], format)
    assert is_image(data[:12])
    assert difference(read_image(data), paintings[0]) < 4


@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_an_input_error(paintings, format):
    data = encode(paintings[0], format)
    with pytest.raises(InputError, match=r"truncated or damaged|not a readable"):
        read_image(data[: len(data) // 2])


def test_other_files_are_no_images():
    assert not any(
        is_image(head) for head in (b"", b"BMW parts list", b'{"curves": []}', b"RIFF1234WAVE", b"\0\0\0 ftypisom")
    )
    with pytest.raises(InputError, match="empty"):
        read_image(b"")
    with pytest.raises(InputError, match="not a readable PNG"):
        read_image(b"<svg/>")


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_an_oversized_image_is_refused_from_its_header(side):
    data = bytearray(encode(Image.new("L", (8, 8))))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="80 million pixels"):
        read_image(bytes(data))


def test_transparency_lies_over_white():
    assert read_image(encode(Image.new("RGBA", (4, 4), (255, 0, 0, 128)))).getpixel((0, 0)) == (255, 127, 127)
    assert read_image(encode(Image.new("LA", (4, 4), (0, 0)))).getpixel((0, 0)) == (255, 255, 255)
    assert read_image(encode(Image.new("P", (4, 4)), "GIF", transparency=0)).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(("ink", "backdrop"), [("white", 0), ("#f8f8f0", 0), ("black", 255), ("red", 255)])
def test_strokes_on_transparency_lie_over_what_shows_them(ink, backdrop):
    logo = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(logo).ellipse((8, 8, 56, 40), outline=ink, width=3)
    picture = read_image(encode(logo))
    assert picture.getpixel((0, 0)) == (backdrop,) * 3
    assert not is_flat(picture)


@pytest.mark.parametrize(("scale", "peak"), [(1, 1.002), (1, 40), (1.05, 1.05), (255, 256.5)])
def test_floats_that_overshoot_white_keep_their_picture(paintings, scale, peak):
    grey = paintings[0].convert("L")
    values = np.asarray(grey, np.float32) * np.float32(scale / 255)
    values[0, 0] = peak
    assert difference(read_image(encode(Image.fromarray(values), "TIFF")), grey) < 9


def test_heic_is_read_upright_or_names_the_extra_that_reads_it(paintings, monkeypatch):
    heif, file, exif = pytest.importorskip("pillow_heif"), io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    heif.from_bytes("RGB", (160, 192), paintings[0].rotate(90, expand=True).tobytes()).save(file, exif=exif.tobytes())
    assert is_image(file.getvalue()[:12])
    assert difference(read_image(file.getvalue()), paintings[0]) < 4
    with pytest.raises(InputError, match="truncated or damaged"):
        read_image(file.getvalue()[:600])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="`heic` extra"):
        read_image(file.getvalue())


@pytest.mark.parametrize(("value", "format"), [(np.uint16(16448), "PNG"), (np.float32(0.25), "TIFF")])
def test_deep_greys_are_scaled_rather_than_clipped(value, format):
    assert read_image(encode(Image.fromarray(np.full((4, 4), value)), format)).getpixel((0, 0)) == (64, 64, 64)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied(paintings, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encode(paintings[0].transpose(Image.Transpose.ROTATE_90), format, exif=exif)
    assert difference(read_image(data), paintings[0]) < 4


def test_a_large_image_is_shrunk_on_request(paintings):
    assert read_image(encode(paintings[0].resize((1920, 1600)), "JPEG"), side=480).size == (480, 400)


def test_blank_pictures_and_plain_gradients_are_flat(paintings):
    assert is_flat(Image.new("RGB", (64, 64), "teal"))
    assert is_flat(Image.linear_gradient("L").convert("RGB"))
    assert not any(is_flat(each) or is_line_art(each) for each in paintings)


def test_the_hash_equals_the_imagehash_library(paintings):
    imagehash = pytest.importorskip("imagehash")
    assert [f"{phash(each) % 2**64:016x}" for each in paintings] == [str(imagehash.phash(each)) for each in paintings]


def test_every_real_file_is_read(data):
    files = [file for file in (data / "images").rglob("*") if file.suffix in SUFFIXES]
    assert len(files) > 30
    assert {read_image(file.read_bytes()).mode for file in files} == {"RGB"}


def test_the_eight_real_orientations_come_out_upright(data):
    first, *others = (read_image(file.read_bytes()) for file in sorted((data / "images" / "exif").glob("*.jpg")))
    assert len(others) == 7
    assert all(each.size == first.size and difference(each, first) < 2 for each in others)


@pytest.mark.parametrize("name", ["tbbn0g04", "tbbn3p08", "tbrn2c08"])
def test_a_real_transparent_colour_is_white(data, name):
    assert read_image((data / "images" / "pngsuite" / f"{name}.png").read_bytes()).getpixel((0, 0)) == (255, 255, 255)


def test_a_real_cmyk_file_looks_like_its_rgb_twin(data):
    cmyk, rgb = (read_image((data / "images" / "jpeg" / f"tree-{kind}.jpg").read_bytes()) for kind in ("cmyk", "rgb"))
    assert difference(cmyk, rgb) < 12


@pytest.mark.parametrize("size", [(20, 12), (300, 200), (512, 511)])
def test_a_gradient_is_flat_until_anything_is_drawn_on_it(size):
    image = Image.linear_gradient("L").resize(size).convert("RGB") if min(size) > 100 else Image.new("RGB", size)
    assert is_flat(image)
    for place in ((1, 1), (size[0] // 2, size[1] // 2)):
        marked = image.copy()
        marked.paste("red", (*place, place[0] + 6, place[1] + 6))
        assert not is_flat(marked)
