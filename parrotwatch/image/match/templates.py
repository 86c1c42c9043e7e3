"""What two pictures share that is not content: a surround, or marks laid over both. The rest is judged alone."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.image.match.frames import Box
from parrotwatch.image.match.overlay import Mask, Overlay, Plane, blurred, correlation, grown, shrunk
from parrotwatch.image.match.panels import find_panels, is_one_colour

# Lengths are in the overlay's pixels.
_STROKE = np.ones((9, 9), np.uint8)  # a mark is thinner than this
_NARROWEST = 14  # thinner things have no inside to judge
_SMOOTH = 0.8  # grey levels between a pixel and its neighbours
_LEAST_OF_MARKS = 0.17  # agreement in detail; marks that give less are too faint to move a layout
_ALIKE_BENEATH = 0.22  # unrelated pictures under one watermark correlate less between its strokes


class Template(NamedTuple):
    name: str
    detail: float  # the agreement of what is left
    pictures: list[Image.Image]  # the query and the source without it


def find_template(overlay: Overlay) -> Template | None:
    if min(overlay.inside.shape) < 2 * _NARROWEST or not overlay.inside.any():
        return None
    return _surround(overlay) or _marks(overlay)


def _surround(overlay: Overlay) -> Template | None:
    """A backdrop, or the same pixels, all round something that differs.

    The same pixels must be plain, or frame a panel in both pictures. Otherwise they are content, and this is a copy
    with a part painted over.
    """
    textures = [blurred(np.abs(grey - blurred(grey, 1.5)), 1.5) for grey in overlay.greys]
    shared_texture = np.minimum(*textures)
    difference = blurred(np.asarray(cv2.absdiff(overlay.query, overlay.source), np.float32).max(2), 1.0)
    differs = grown(shrunk(difference > 7 + 1.5 * shared_texture, 1), 1) & overlay.inside
    content = _hull(differs & ~_backdrop(np.maximum(*textures) < _SMOOTH, overlay.inside))
    away = overlay.inside & ~grown(content, 3)
    if content.sum() < 0.04 * overlay.inside.sum() or away.sum() < 0.05 * overlay.inside.sum():
        return None
    is_smooth = shared_texture[away] < _SMOOTH
    holds_little = (~is_smooth).sum() < 0.6 * content.sum()  # or it may be a product, and what differs a sticker on it
    is_plain = holds_little and (is_smooth.mean() > 0.6 or is_one_colour(overlay.query[away]))
    if not is_plain and not (_is_panel(overlay.query, content) and _is_panel(overlay.source, content)):
        return None
    inner = shrunk(content, 2)
    if (box := _inscribed(inner)) is None:
        return None
    pictures = [Image.fromarray(each).crop(box) for each in (overlay.query, overlay.source)]
    return Template("a surround", overlay.agreement_in(shrunk(inner, 2)), pictures)


def _backdrop(is_smooth: Mask, inside: Mask) -> Mask:
    """Smooth ground along most of the rim, whatever its colour in each picture."""
    rim = inside & ~shrunk(inside, 2)
    if is_smooth[rim].mean() < 0.7:
        return np.zeros_like(inside)
    _, labels = cv2.connectedComponents(is_smooth.view(np.uint8))
    return grown(np.isin(labels, labels[rim & is_smooth]), 3)


def _hull(differs: Mask) -> Mask:
    """Around the largest patches, since two unrelated pictures are alike here and there. Empty if they are sparse."""
    solid = grown(shrunk(differs, 2), 2)
    count, labels, patches, _ = cv2.connectedComponentsWithStats(grown(solid, 2).view(np.uint8))
    hull = np.zeros(differs.shape, np.uint8)
    if count > 1:
        areas = patches[:, cv2.CC_STAT_AREA]
        large = (areas >= 0.15 * areas[1:].max())[np.asarray(labels, np.int32)] & solid
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(large.view(np.uint8))), [1])
    return np.asarray((hull > 0) & (differs[hull > 0].sum() > 0.55 * hull.sum()))


def _inscribed(region: Mask) -> tuple[int, int, int, int] | None:
    """The largest box inside a convex region that has the region's own proportions. It leaves the outline out."""
    _, _, width, height = cv2.boundingRect(region.view(np.uint8))
    for share in np.arange(0.95, 0.4, -0.05):
        across, down = int(share * width / 2), int(share * height / 2)
        if 2 * min(across, down) < _NARROWEST:
            break
        block = np.ones((2 * down + 1, 2 * across + 1), np.uint8)
        centres = np.argwhere(cv2.erode(region.view(np.uint8), block, borderValue=[0]))
        if len(centres):
            y, x = centres.mean(0).round().astype(int).tolist()
            return x - across, y - down, x + across + 1, y + down + 1
    return None


def _is_panel(pixels: NDArray[np.uint8], region: Mask) -> bool:
    (x, y, width, height), (rows, columns) = cv2.boundingRect(region.view(np.uint8)), region.shape
    box = Box(x / columns, y / rows, (x + width) / columns, (y + height) / rows)
    return any(box.common(each).area > 0.7 * max(box.area, each.area) for each in find_panels(Image.fromarray(pixels)))


def _marks(overlay: Overlay) -> Template | None:
    """Thin strokes, all light or all dark, at the same places in two pictures that differ beneath them."""
    mostly_equal = (cv2.absdiff(overlay.greys[0], overlay.greys[1])[overlay.inside] < 5).mean() > 0.5
    if overlay.agreement < _LEAST_OF_MARKS or mostly_equal:
        return None
    found = []
    for hat, removal in ((cv2.MORPH_TOPHAT, cv2.MORPH_OPEN), (cv2.MORPH_BLACKHAT, cv2.MORPH_CLOSE)):
        ours, theirs = (np.asarray(cv2.morphologyEx(grey, hat, _STROKE), np.float32) for grey in overlay.greys)
        marks = grown(np.minimum(ours, theirs) > 10, 1)
        clear = ~marks & ~grown(np.abs(ours - theirs) > 25, 1)  # a mark on one picture alone hides a likeness
        between = overlay.inside & clear
        # With blank paper between them, the strokes are the picture.
        if between.any() and min(grey[between].std() for grey in overlay.greys) > 4:
            beneath = correlation(*(_band_between(grey, clear)[between] for grey in overlay.greys))
            found.append((beneath, removal, marks))
    beneath, removal, marks = min(found, key=lambda each: each[0], default=(1.0, removal, marks))
    if beneath > _ALIKE_BENEATH:
        return None
    # Only the query is cleaned, as cleaning both would leave the same traces in each.
    cleaned = np.where(marks[..., None], cv2.morphologyEx(overlay.query, removal, _STROKE), overlay.query)
    return Template("a watermark", max(beneath, 0) / 2, [Image.fromarray(cleaned), Image.fromarray(overlay.source)])


def _band_between(grey: Plane, clear: Mask) -> Plane:
    """An evened band-pass in which only the clear pixels take part."""
    fine, coarse = (blurred(grey * clear, sigma) / (blurred(clear, sigma) + 1e-3) for sigma in (1.2, 5.0))
    return np.asarray((fine - coarse) / np.sqrt(blurred((fine - coarse) ** 2 * clear, 6.0) + 1), np.float32)
