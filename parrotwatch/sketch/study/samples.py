"""Which sketches the detectors are evaluated on, and the MAE's view of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.judging.calibration import uniform
from parrotwatch.runtime.jit import Array
from parrotwatch.settings.sketches import Render, Select, Vary
from parrotwatch.sketch.batch import curves_in
from parrotwatch.sketch.ragged import Ragged
from parrotwatch.sketch.render import render, render_png
from parrotwatch.sketch.solve.vary import SOLVED, vary
from parrotwatch.sketch.study.edits import separation
from parrotwatch.sketch.study.variants import (
    EDITS,
    MODS,
    ORIGINAL,
    constraints_in,
    curves_of,
    is_evaluated,
    seeds_of,
    steps_of,
)
from parrotwatch.storage.files import read_table
from parrotwatch.storage.shards import shard_paths
from parrotwatch.study.folder import STUDY_SAMPLES, Study

RENDERED = (ORIGINAL, *MODS)
# A training edit that lies within this share of mod1's step of an evaluated edit would leak it.
_TOO_CLOSE = 0.25


def read_columns(folder: Path, columns: list[str]) -> pa.Table:
    return pa.concat_tables([read_table(path, columns) for path in shard_paths(folder)])


def rows_by_key(folder: Path, keys: pa.ChunkedArray, columns: list[str]) -> Iterator[tuple[Array, pa.Table]]:
    """Shard by shard: which of `keys` it answers, and its rows for them. Each key is answered once."""
    distinct = pc.unique(keys)
    codes, done = pc.index_in(keys, distinct).to_numpy(), np.zeros(len(distinct), np.bool_)
    paths = shard_paths(folder)
    held = [read_table(path, ["key"])["key"].combine_chunks() for path in paths]
    found = pc.index_in(pa.chunked_array(held, pa.string()), distinct).fill_null(-1).to_numpy()
    for path, own in zip(paths, np.split(found, np.cumsum([len(each) for each in held])[:-1]), strict=True):
        rows = np.flatnonzero((own >= 0) & ~done[own]) if len(done) else own[:0]
        if len(rows):
            row_of = np.full(len(distinct), -1)
            row_of[own[rows]], done[own[rows]] = rows, True
            places = np.flatnonzero(row_of[codes] >= 0)
            yield places, read_table(path, ["key", *columns]).take(row_of[codes[places]])


def listing(sketches: Path, variants: Path) -> pa.Table:
    """A light row per sketch, with a flag per edit: whether it is evaluated."""
    table = read_columns(sketches, ["key", "id", "split", "complex", "count", "twin"])
    notes = read_columns(variants, ["key", *(f"{mod}_{end}" for mod in MODS for end in ("failure", "rescaled"))])
    notes = notes.take(pc.index_in(table["key"], notes["key"]))
    for subset in EDITS:
        left = table["count"].to_numpy() > (subset == "dropped")
        table = table.append_column(subset, pa.array(is_evaluated(notes, subset) & left))
    return table


def samples_of(listed: pa.Table, extra: Sequence[str] = ()) -> pa.Table:
    """STUDY_SAMPLES and `key`: the sketches themselves, then each edit of the training ones."""
    train = pc.equal(listed["split"], "train")
    duplicate = pc.and_not(pc.is_in(listed["twin"], listed["twin"].filter(train)), train)
    listed = listed.append_column("duplicate", duplicate)
    pieces = [listed.append_column("subset", listed["split"])]
    for subset in EDITS:
        edited = listed.filter(pc.and_(train, listed[subset]))
        pieces.append(edited.append_column("subset", pa.repeat(subset, len(edited))))
    return pa.concat_tables(pieces).select([*STUDY_SAMPLES.names, "key", *extra])


def draws_of(table: pa.Table, seed: int) -> Array:
    ids = (id for chunk in table["id"].chunks for id in chunk.to_pylist())
    return np.fromiter((uniform(seed, f"sample {id}") for id in ids), np.float64, len(table))


def _selected(listed: pa.Table, settings: Select) -> pa.Table:
    """The same share of every split, per stratum."""
    is_complex, train = np.asarray(listed["complex"]), np.asarray(pc.equal(listed["split"], "train"))
    draws, kept = draws_of(listed, settings.seed), np.ones(len(listed), np.bool_)
    for stratum, limit in ((is_complex, settings.complex), (~is_complex, settings.simple)):
        ranked = np.sort(draws[stratum & train])
        if limit is not None and limit < len(ranked):
            kept &= ~stratum | (draws < ranked[limit])
    return listed.filter(kept)


def render_table(settings: Render, variants: pa.Table) -> pa.Table:
    columns = {"key": variants["key"]}
    for name in RENDERED:
        curves = curves_in(variants, name)
        pixels = pa.py_buffer(render(curves, settings))
        columns[name] = pa.Array.from_buffers(pa.binary(settings.size**2), curves.n, [None, pixels])
        if settings.png:
            columns[f"{name}_png"] = pa.array([render_png(curves.item(i)) for i in range(curves.n)], pa.large_binary())
    return pa.table(columns)


def _blank(scratch: Path, n: int, size: int) -> Array:
    """Backed by a file, as the paper's corpus does not fit in memory."""
    return np.memmap(scratch, np.uint8, "w+", shape=(max(n, 1), 1, size, size))[:n]


def _pixels(samples: pa.Table, variants: Path, renders: Path, settings: Render, scratch: Path) -> Array:
    pixels, subsets = _blank(scratch, len(samples), settings.size), samples["subset"].to_numpy()
    for name in (ORIGINAL, *EDITS):
        rows = np.flatnonzero(~np.isin(subsets, EDITS) if name == ORIGINAL else subsets == name)
        keys = samples["key"].take(rows)
        if name in RENDERED:
            for places, table in rows_by_key(renders, keys, [name]):
                flat = np.frombuffer(table[name].combine_chunks().buffers()[1], np.uint8, len(table) * settings.size**2)
                pixels[rows[places]] = flat.reshape(-1, *pixels.shape[1:])
        else:
            for places, table in rows_by_key(variants, keys, ["seed", ORIGINAL, "mod1"]):
                pixels[rows[places]] = render(curves_of(table, name), settings)
    return pixels


def _training_edits(
    keys: pa.ChunkedArray, sketches: Path, select: Select, settings: Vary
) -> Iterator[tuple[Array, Ragged]]:
    """Solver edits with continuous steps, and which of `keys` each came from."""
    evaluated_steps = steps_of(settings)
    steps = [evaluated_steps[0]._replace(continuous=True)] * select.edits
    for places, table in rows_by_key(sketches, keys, [ORIGINAL, "constraints"]):
        curves, constraints = curves_in(table), constraints_in(table)
        evaluated, _ = vary(curves, constraints, seeds_of(table, settings.seed), evaluated_steps)
        for edit in vary(curves, constraints, seeds_of(table, -1 - select.seed), steps)[0]:
            nearest = np.min([separation(edit.curves, each.curves) for each in evaluated], axis=0)
            kept = np.flatnonzero((edit.status == SOLVED) & (nearest > _TOO_CLOSE * settings.mod1_length))
            yield places[kept], edit.curves.take(kept)


def make_study(
    sketches: Path, variants: Path, renders: Path, select: Select, drawing: Render, varying: Vary, out: Path
) -> Study:
    samples = samples_of(_selected(listing(sketches, variants), select))
    train = np.flatnonzero(samples["subset"].to_numpy() == "train")
    with TemporaryDirectory(dir=out) as scratch:
        pixels = _pixels(samples, variants, renders, drawing, Path(scratch, "pixels"))
        edits, sources = _blank(Path(scratch, "edits"), len(train) * select.edits, drawing.size), list[int]()
        for places, curves in _training_edits(samples["key"].take(train), sketches, select, varying):
            edits[len(sources) : len(sources) + curves.n] = render(curves, drawing)
            sources += train[places].tolist()
        study = Study(samples.drop("key"), pixels, edits[: len(sources)], np.array(sources, np.int64), ink=True)
        study.save(out)
    return study
