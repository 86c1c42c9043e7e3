"""Evidence for people: an output and its source as their files have them, and then one laid over the other."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from parrotwatch.rows import Picture
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.geometry import frame
from parrotwatch.sketch.match.coincide.ink import lying_on
from parrotwatch.sketch.match.drawing import Drawing
from parrotwatch.sketch.match.entries import Entries
from parrotwatch.sketch.match.hits import Coincidence
from parrotwatch.sketch.match.marks import as_curves
from parrotwatch.sketch.match.sheet.cutting import NO_ONES
from parrotwatch.sketch.match.sheet.pieces import RIGHT, box_around, curve_boxes, within
from parrotwatch.sketch.match.sightings import Sighting, turn_in_words
from parrotwatch.sketch.match.views import mapped
from parrotwatch.sketch.record import line
from parrotwatch.sketch.render import render_layers

_SIDE = 480
_SOURCES = 3  # that are drawn
_DARK, _GREY, _RED, _BLUE = np.array([[40, 40, 40], [130, 130, 130], [215, 40, 60], [40, 120, 220]])
_SHADES = 8  # of each of two layers, which makes a small palette
_AROUND = 0.12  # of a part's size: how much of its surroundings a close view shows
_MUCH = 0.25  # of the most that any part has covered
_ON, _OWN_LENGTH = 1e-3, 0.03


def _png(first: Array, second: Array, box: Array, colours: tuple[Array, Array, Array]) -> bytes:
    """What lies in a box, in a colour each for the first's curves, the second's, and where both draw."""
    corners = np.array([line(box[:RIGHT].tolist(), box[RIGHT:].tolist())], float)
    darkness = np.subtract(255, render_layers([first, second], corners, _SIDE), dtype=np.uint16)
    shades = ((darkness * (_SHADES - 1) + 127) // 255).astype(np.uint8)
    a, b = np.mgrid[:_SHADES, :_SHADES].reshape(2, -1, 1) / (_SHADES - 1)
    both = np.minimum(a, b)
    ink = (a - both) * (255 - colours[0]) + (b - both) * (255 - colours[1]) + both * (255 - colours[2])
    image = Image.fromarray(shades[0] * _SHADES + shades[1])
    image.putpalette((255.5 - ink).astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _box_of(curves: Array) -> Array:
    """Of the drawn curves alone, as construction lines and points may lie far off."""
    x, y, width, height = frame(curves, True)
    return np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def _in_file(marked: Array, to_file: Array | None) -> Array:
    """Turned as its file has it. It keeps its own place and size, where float32 is exact enough."""
    turn = np.eye(3)
    if to_file is not None:
        turn[:2, :2] = np.sign(to_file[:2, :2])
    return mapped(marked, turn)


def picture(curves: Array) -> bytes:
    return _png(curves, curves[:0], _box_of(curves), (_DARK, _DARK, _DARK))


def _marked(marked: Array, chosen: Array, colour: Array) -> bytes:
    curves = as_curves(marked)
    return _png(curves[~chosen], curves[chosen], _box_of(curves), (_GREY, colour, colour))


def corpus_picture(entries: Entries, sketch: int) -> bytes:
    return picture(as_curves(_in_file(entries.shapes.shape(entries.entry_of[sketch]), entries.to_file(sketch))))


def _widened(box: Array) -> Array:
    return np.asarray(box + _AROUND * (box[RIGHT:] - box[:RIGHT]).max() * np.array([-1, -1, 1, 1]))


def _close_view(ours: Array, theirs: Array) -> Array:
    """The box that two parts share, when either may lie in a much larger drawing."""
    a, b = _widened(box_around(curve_boxes(ours))), _widened(box_around(curve_boxes(theirs)))
    return np.append(np.maximum(a[:RIGHT], b[:RIGHT]), np.minimum(a[RIGHT:], b[RIGHT:]))


def _on(marked: Array, others: Array) -> Array:
    return lying_on(as_curves(marked), others, _ON, _OWN_LENGTH)


def _whole_parts(part_of: Array, covered: Array) -> Array:
    """Per curve: whether it is covered, or belongs to a part that is much covered."""
    design = part_of != NO_ONES
    counts = np.bincount(part_of[design & covered], minlength=part_of.max() + 2)
    return np.asarray(design & (covered | (counts[part_of] >= _MUCH * counts.max())))


def _matched(drawing: Drawing, source: Array, part_of: Array, seen: Sighting) -> tuple[Array, Array, Array]:
    """Masks of curves: the parts of each that meet at the first placement, and all of the source that matches."""
    placed, ours = [mapped(source, matrix) for matrix in seen.location.matrices], seen.location.ours
    if not isinstance(seen.hit, Coincidence):
        near = within(curve_boxes(placed[0]), _widened(box_around(curve_boxes(drawing.marked[ours]))), 0.0)
        theirs = _whole_parts(part_of, near)
        return ours, theirs, theirs
    covered = [_on(laid, drawing.marked[ours]) for laid in placed]
    ours = _whole_parts(drawing.cut.part, ours & _on(drawing.marked, placed[0]))
    return ours, _whole_parts(part_of, covered[0]), np.any(covered, axis=0)


def _against(entries: Entries, drawing: Drawing, seen: Sighting) -> Iterator[Picture]:
    id, source, part_of = seen.match["id"], entries.shapes.shape(seen.hit.source), entries.parts_in(seen.hit.source)
    ours = _in_file(drawing.marked, drawing.to_file)
    theirs = _in_file(mapped(source, seen.location.matrices[0]), drawing.to_file)
    shown = np.ones(len(source), np.bool_)
    if seen.extent == "part" and (part_of != NO_ONES).any():
        our_parts, their_parts, shown = _matched(drawing, source, part_of, seen)
        ours, theirs = ours[our_parts], theirs[their_parts]
        box = _close_view(ours, theirs)
    else:
        box = box_around(curve_boxes(np.vstack([ours, theirs])))
    if shown.all():
        yield Picture("source", id, corpus_picture(entries, seen.sketch), id)
    else:
        marked = _marked(_in_file(source, entries.to_file(seen.sketch)), shown, _BLUE)
        yield Picture("source", f"{id}; blue: the part that matches", marked, id)
    turn = turn_in_words(seen.match)
    caption = f"red: output, blue: source{', ' + turn if turn else ''}; dark: both"
    yield Picture("overlay", caption, _png(as_curves(ours), as_curves(theirs), box, (_RED, _BLUE, _DARK)), id)


def evidence(entries: Entries, curves: Array, sightings: list[Sighting]) -> list[Picture]:
    drawing = Drawing.of(curves)
    found = np.any([seen.location.ours for seen in sightings], axis=0)
    if sightings and sightings[0].extent == "part" and not found.all():
        marked = _marked(_in_file(drawing.marked, drawing.to_file), found, _RED)
        shown = [Picture("output", "output; red: what matches", marked)]
    else:
        shown = [Picture("output", "output", picture(curves))]
    return shown + [each for seen in sightings[:_SOURCES] for each in _against(entries, drawing, seen)]
