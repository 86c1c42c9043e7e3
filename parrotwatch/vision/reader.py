"""File bytes to the picture that a viewer shows."""

import io
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from parrotwatch.errors import InputError
from parrotwatch.runtime.threads import without_warnings
from parrotwatch.vision.suffixes import is_heif

MAX_BYTES = 256 * 2**20
MAX_PIXELS = 80_000_000
WORKING_SIDE = 512  # no detector looks at more
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "TIFF", "GIF", "BMP")
_OVERSHOOT = 4  # resampling and highlights carry floats past white, but not this many times
_VANISHED = 0.2  # of its contrast over black: with less left over white, a transparent picture is made for black
_TOO_MANY_PIXELS = f"the image has more than {MAX_PIXELS // 10**6} million pixels"


def require_size(size: int) -> None:
    if size == 0:
        raise InputError("the file is empty")
    if size > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES // 2**20} MB")


def read_image(data: bytes, side: int | None = None) -> Image.Image:
    """The first frame as upright, opaque sRGB, shrunk to a longer side of at most `side` if that is given."""
    require_size(len(data))
    try:
        with without_warnings():
            image = _decode(data, side)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise InputError("not a readable PNG, JPEG, WebP, AVIF, HEIC, TIFF, GIF or BMP image") from None
    except Exception as error:  # Pillow's decoders raise a dozen types on damaged bytes
        raise InputError(f"the image is truncated or damaged: {error}") from error
    if side:
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return image


def _open(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError:
        if not is_heif(data):
            raise
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise InputError("to read HEIC, install parrotwatch with its `heic` extra") from None
    return HeifImageFile(io.BytesIO(data))


def _decode(data: bytes, side: int | None) -> Image.Image:
    file = _open(data)
    if file.width * file.height > MAX_PIXELS:
        raise InputError(_TOO_MANY_PIXELS)
    if side:  # a JPEG can be decoded at a half, a quarter or an eighth of its size
        scale = side / max(file.size)
        file.draft(None, (math.ceil(scale * file.width), math.ceil(scale * file.height)))
    file.load()
    if file.format == "PNG" and "transparency" in file.info:
        _rescale_transparency(file, depth=data[24])
    ImageOps.exif_transpose(file, in_place=True)
    image = _to_eight_bits(file)
    colours = _to_srgb(image, file.info.get("icc_profile"))
    if not image.has_transparency_data:
        colours.info = {}
        return colours
    alpha = image.convert("RGBA").getchannel("A")
    picture = Image.new("RGB", image.size, _backdrop(colours, alpha))
    picture.paste(colours, mask=alpha)
    return picture


def _backdrop(colours: Image.Image, alpha: Image.Image) -> str:
    """White, unless what is drawn would vanish on it."""
    if alpha.getextrema() == (255, 255):
        return "white"
    grey, contrast = colours.convert("L"), {}
    for name in ("white", "black"):
        laid = Image.composite(grey, Image.new("L", grey.size, name), alpha)
        values = np.asarray(laid.reduce(math.ceil(max(laid.size) / WORKING_SIDE)), dtype=np.int32)
        contrast[name] = sum(np.abs(np.diff(values, axis=axis)).sum() for axis in (0, 1))
    return "black" if contrast["white"] < _VANISHED * contrast["black"] else "white"


def _rescale_transparency(file: Image.Image, depth: int) -> None:
    """Pillow brings a PNG's samples to eight bits, but may leave its transparent colour at the file's depth."""
    colour = file.info["transparency"]
    if file.mode == "L" and depth < 8 and colour < 2**depth:
        file.info["transparency"] = colour * 255 // (2**depth - 1)
    elif file.mode == "RGB" and depth == 16:
        file.info["transparency"] = tuple(value >> 8 for value in colour)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys at 255, which turns them white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    white = 65535 if image.mode.startswith("I;16") else _white(values, _OVERSHOOT if image.mode == "F" else 1)
    grey = np.clip(values * (255 / white) + 0.5, 0, 255).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _white(values: NDArray[np.float32], overshoot: float) -> float:
    """The usual scale that holds the values. A few of them may lie far beyond it, as the sun does in a photograph."""
    bright = float(np.quantile(values[values > 0], 0.99)) if values.max() > 0 else 0.0
    for scale in (1, 255, 65535):
        if bright <= scale * overshoot:
            return max(scale, bright)
    return bright


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    plain = (image.convert("RGBA") if image.has_transparency_data else image).convert("RGB")
    if not profile:
        return plain
    try:
        source = image if image.mode in ("CMYK", "L") else plain
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode="RGB") or plain
    except ImageCms.PyCMSError:  # viewers ignore a broken profile too
        return plain
