import gzip
import io
import random
import tracemalloc

import ezdxf
import pytest

from parrotwatch.sketch.read import formats
from parrotwatch.sketch.record import Sketch
from parrotwatch.storage import lines
from parrotwatch.storage.files import read_table
from tests.sketch.building import ingested
from tests.sketch.exporting import dxf_bytes, svg_bytes
from tests.sketch.read.reading import read

GOOD = b'{"curves": [{"type": "circle", "center": [0, 0], "radius": 1}]}\n'


def nested_blocks():
    drawing = ezdxf.new()
    drawing.blocks.new("b0").add_line((0, 0), (1, 1))
    for level in range(1, 12):
        block = drawing.blocks.new(f"b{level}")
        for copy in range(10):
            block.add_blockref(f"b{level - 1}", (copy, 0))
    drawing.modelspace().add_blockref("b11", (0, 0))
    return dxf_bytes(drawing)


def array_of_a_long_polyline():
    drawing = ezdxf.new()
    drawing.blocks.new("b").add_lwpolyline([(x, x % 2) for x in range(2000)])
    drawing.modelspace().add_blockref("b", (0, 0)).grid((100, 100), (1, 1))
    return dxf_bytes(drawing)


def uses(first, levels):
    groups = (f'<g id="g{level}">' + f'<use href="#g{level - 1}"/>' * 10 + "</g>" for level in range(1, levels + 1))
    return svg_bytes(f'<path id="g0" d="M0 0{first}"/>{"".join(groups)}')


def nested_masks():
    uses = "".join(f'<g transform="scale(1.{step})" mask="url(#m{{0}})"/>' for step in range(9))
    masks = "".join(f'<mask id="m{level}">{uses.format(level + 1)}</mask>' for level in range(30))
    return svg_bytes(masks + uses.format(0))


REFUSED = {
    "blocks.dxf": (nested_blocks, "expand to more than"),
    "array.dxf": (array_of_a_long_polyline, "expand to more than"),
    "entities.dxf": (lambda: b"\n0\nLINE" * 600_000, "more than 500,000 entities"),
    "newlines.dxf": (lambda: b"\n" * 2**25, "more than 24,000,000 lines"),
    "nested.svg": (lambda: uses("h1", 11), "expand to more than"),
    "long.svg": (lambda: uses("l1 1" * 2000, 4), "expand to more than"),
    "circular.svg": (lambda: svg_bytes('<g id="a"><use href="#a"/></g>'), "refer to themselves"),
    "clip.svg": (
        lambda: svg_bytes('<mask id="a"><g mask="url(#a)"/></mask><g mask="url(#a)"/>'),
        "refer to themselves",
    ),
    "masks.svg": (nested_masks, "masks nest more than"),
    "deep.svg": (lambda: svg_bytes("<g>" * 10**6), "nest more than"),
    "curves.json": (lambda: b'{"curves":[' + b'{"at":[0,0]},' * 3_000_000 + b"]}", "more than 7,000,000 JSON values"),
    "newlines.jsonl": (lambda: b"\r\n" * 2**24, "holds no sketches"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_input_past_a_limit_is_one_row_and_is_never_expanded(name):
    make, reason = REFUSED[name]
    data = make()
    read(name, b"x")  # loads the reader
    tracemalloc.start()
    (refused,) = read(name, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reason in refused.reason and peak < 2**25


def test_a_gzipped_drawing_has_the_limit_of_a_plain_one(monkeypatch):
    monkeypatch.setattr(formats, "MAX_DOCUMENT_BYTES", 2**20)
    assert "larger than the limit" in read("a.svgz", gzip.compress(svg_bytes(" " * 2**21)))[0].reason


@pytest.mark.parametrize(("key", "depth"), [(b"curves", 1000), (b"curves", 100_000), (b"id", 1025), (b"id", 100_000)])
def test_an_over_deep_line_costs_one_row(key, depth):
    deep = b'{"curves": [], "%b": %b}\n' % (key, b"[" * depth + b"]" * depth)
    found = read("a.jsonl", GOOD + deep + GOOD)
    assert [isinstance(each, Sketch) for each in found] == [True, False, True] and found[1].line == 2


def test_endless_junk_lines_end_the_reading():
    found = read("a.jsonl", b"x\n" * 10**6)
    assert len(found) == formats.MAX_BAD_LINES + 1 and "not read from here on" in found[-1].reason


def test_an_overlong_line_in_a_corpus_costs_one_row(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_DOCUMENT_BYTES", 2**20)
    (tmp_path / "a.jsonl").write_bytes(GOOD + b"\n" * 2**24 + b"x" * 2**24 + b"\n" + GOOD.replace(b"1", b"2"))
    out = ingested(tmp_path / "ws", tmp_path / "a.jsonl")
    assert len(read_table(out / "samples.parquet")) == 2
    assert read_table(out / "rejects.parquet")["reason"].to_pylist() == [
        f"line {2**24 + 2}: larger than the limit of 1 MiB"
    ]


def test_lines_are_those_of_splitlines_wherever_blocks_end(monkeypatch):
    rng = random.Random(0)
    monkeypatch.setattr(lines, "_BLOCK", 7)
    for _ in range(500):
        data = b"".join(rng.choices([b"\n", b"\r", b"\r\n", b" ", b"ab", b"\xff"], k=40))
        expected = [(number, line.lstrip()) for number, line in enumerate(data.splitlines(), 1) if line.strip()]
        found = list(lines.filled_lines(io.BytesIO(data), 100))
        assert [(each.number, each.text) for each in found] == expected
        assert all(data[each.start : each.end] == each.text for each in found)
