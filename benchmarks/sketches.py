"""The sketch stages against their peers, each side on one core."""

import io
import math
import pickle
from collections import namedtuple
from dataclasses import dataclass
from enum import IntEnum

import lz4.frame
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFilter

from benchmarks import corpora, solvespace
from benchmarks.measure import Row, timed
from parrotwatch.settings.sketches import Render, Vary
from parrotwatch.sketch.batch import curves_in
from parrotwatch.sketch.geometry import frame, normalised, span
from parrotwatch.sketch.graph_hash import graph_hashes
from parrotwatch.sketch.ragged import Ragged
from parrotwatch.sketch.read.sketchgraphs import SequenceFile
from parrotwatch.sketch.record import ARC, CIRCLE, CURVE_WIDTH, KIND, LINE
from parrotwatch.sketch.render import render, render_png
from parrotwatch.sketch.solve.vary import SOLVED, vary
from parrotwatch.sketch.study.variants import constraints_in, steps_of
from tests.sketch.reference_hash import graph_of, networkx_hash, same_classes

BINS = (63, 31, 9, 7, 3)
ARC_STEPS = np.linspace(0, 1, 33)
CLASSES = {
    "NodeOp": namedtuple("NodeOp", "label parameters"),
    "EdgeOp": namedtuple("EdgeOp", "label references parameters"),
    **{
        name: IntEnum(name, {f"v{n}": n for n in range(104)})
        for name in ("EntityType", "SubnodeType", "ConstraintType")
    },
}


class PlainUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        return CLASSES[name]


@dataclass
class Thing:
    label: int
    parameters: dict
    references: tuple = ()


def plain_read(frames):
    sketches = []
    for frame_bytes in frames:
        entities, constraints = [], []
        for op in PlainUnpickler(io.BytesIO(lz4.frame.decompress(frame_bytes))).load():
            if len(op) == 2:
                entities.append(Thing(op.label, op.parameters))
            else:
                constraints.append(Thing(op.label, op.parameters, tuple(entities[i] for i in op.references)))
        sketches.append((entities, constraints))
    return sketches


def reading(path):
    file = SequenceFile(np.load(path, mmap_mode="r"))
    frames = [file.content(number, number + 1)[0] for number in range(file.count)]
    repeats = 3 if file.count > 100 else 50
    ours, sketches = timed(lambda: list(file.read(0, file.count)), repeats)
    peer, objects = timed(lambda: plain_read(frames), repeats)
    same = [len(each.curves) for each in sketches] == [
        sum(e.label in (0, 1, 2, 6) for e in each[0]) for each in objects
    ]
    inputs, note = f"{file.count:,} real", "same curves per sketch"
    return Row("Read .npy", inputs, "LZ4, pickle, objects", ours, peer, 2, note, same, file.count)


def varying(name, table):
    def ours(table):
        return vary(curves_in(table), constraints_in(table), np.arange(len(table)), steps_of(Vary()))[0]

    def peer(table, variations, numbers):
        curves, constraints = curves_in(table), constraints_in(table)
        return [
            solvespace.solve(curves.item(i), constraints.item(i), v.dimensions.item(i))
            for i in numbers
            for v in variations
        ]

    def comparable(number):
        try:
            return len(constraints_in(table[number : number + 1]).rows) and peer(
                table[number : number + 1], ours(table[number : number + 1]), [0]
            )
        except solvespace.InexpressibleError:
            return False

    table = table.take([number for number in range(len(table)) if comparable(number)])
    seconds, variations = timed(lambda: ours(table), 3)
    peer_seconds, solutions = timed(lambda: peer(table, variations, range(len(table))), 2)
    solved = np.mean([each.status == SOLVED for each in variations])
    peer_solved = np.mean([each is not None for each in solutions])
    note = f"targets met: ours {solved:.0%}, peer {peer_solved:.0%}"
    agrees = solved > peer_solved - 0.05
    return Row("Vary", f"{len(table):,} {name}", "SolveSpace", seconds, peer_seconds, 3, note, agrees, len(table))


class AggCanvas:
    """matplotlib as someone in a hurry would use it: one figure, and one collection of polylines that is refilled."""

    def __init__(self, size):
        figure = Figure(figsize=(1, 1), dpi=size)
        self.canvas, self.axes = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
        self.lines = LineCollection([], linewidths=Render().line_width * 72 / size, capstyle="projecting", snap=False)
        self.axes.add_collection(self.lines)
        self.axes.set_axis_off()

    def draw(self, curves):
        polylines, greys = [], []
        for row in curves:
            if row[KIND] in (ARC, CIRCLE):
                start, sweep = span(row)
                angles = start + sweep * ARC_STEPS
                polylines.append(row[6:8] + row[8] * np.stack([np.cos(angles), np.sin(angles)], axis=1))
            else:
                polylines.append(row[2:6].reshape(2, 2))
            greys.append("0.6" if row[1] or not row[KIND] else "black")
        self.lines.set_segments(polylines)
        self.lines.set_color(greys)
        x, y, width, height = frame(curves, False)
        half = max(width, height) / 1.8
        self.axes.set_xlim(x - half, x + half)
        self.axes.set_ylim(y - half, y + half)
        self.canvas.draw()
        return np.asarray(self.canvas.buffer_rgba())[..., 0].copy()


def by_pillow(curves):
    image, (x, y, width, height) = Image.new("L", (640, 480), 255), frame(curves, False)
    draw, scale = ImageDraw.Draw(image), 0.9 / max(width / 640, height / 480)
    for row in curves:
        kind, construction, x0, y0, x1, y1, cx, cy, r = row.tolist()
        if kind in (ARC, CIRCLE):
            (start, sweep), cx, cy, r = span(row), 320 + (cx - x) * scale, 240 - (cy - y) * scale, r * scale
            box = (cx - r, cy - r, cx + r, cy + r)
            draw.arc(box, -math.degrees(start + sweep), -math.degrees(start), int(153 * construction), 2)
        elif kind >= LINE:
            ends = (320 + (x0 - x) * scale, 240 - (y0 - y) * scale, 320 + (x1 - x) * scale, 240 - (y1 - y) * scale)
            draw.line(ends, int(153 * construction), 2)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def likeness(ours, theirs):
    value = np.median([np.corrcoef(np.ravel(a), np.ravel(b))[0, 1] for a, b in zip(ours, theirs, strict=True)])
    return f"median pixel correlation {value:.2f}", value > 0.9


def rendering(name, curves):
    settings, inputs = Render(), f"{curves.n:,} {name}"
    canvas = AggCanvas(settings.size)
    ours, pages = timed(lambda: render(curves, settings), 5)
    peer, drawn = timed(lambda: [canvas.draw(curves.item(i)) for i in range(curves.n)], 3)
    yield Row("Render to model input", inputs, "matplotlib", ours, peer, 2, *likeness(pages, drawn), curves.n)
    ours, files = timed(lambda: [render_png(curves.item(i)) for i in range(curves.n)], 3)
    peer, saved = timed(lambda: [by_pillow(curves.item(i)) for i in range(curves.n)], 3)
    blurred = (
        [Image.open(io.BytesIO(f)).convert("L").filter(ImageFilter.BoxBlur(4)) for f in each[:50]]
        for each in (files, saved)
    )
    yield Row("Render 640x480 PNG", inputs, "Pillow", ours, peer, 2, *likeness(*blurred), curves.n)


def hashing(name, curves):
    def reference():
        graphs = (graph_of(normalised(curves.item(i), True)) for i in range(curves.n))
        return [[networkx_hash(graph, bins) for bins in BINS] for graph in graphs]

    ours, hashes = timed(lambda: graph_hashes(curves, BINS), 5)
    peer, texts = timed(reference)
    same = all(map(same_classes, hashes.T.tolist(), zip(*texts, strict=True), strict=True))
    inputs, note = f"{curves.n:,} {name}", "same equality classes"
    return Row("Graph hash, five bin counts", inputs, "networkx", ours, peer, 20, note, same, curves.n)


def rows():
    tables = {"synthetic": corpora.synthetic(2000, 77)}
    if corpora.SKETCHGRAPHS.exists():
        tables["real"] = corpora.real(corpora.SKETCHGRAPHS)
        yield from map(reading, (corpora.SKETCHGRAPHS.with_name("sg_t16_mini_11.npy"), corpora.SKETCHGRAPHS))
    for name, table in tables.items():
        for size in (30, len(table)):
            curves = Ragged.of([curves_in(table[:size]).item(i) for i in range(min(size, 300))], CURVE_WIDTH)
            yield varying(name, table[:size])
            yield from rendering(name, curves)
            yield hashing(name, curves_in(table[:size]))
