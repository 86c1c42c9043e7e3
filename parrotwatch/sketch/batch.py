"""Sketches as an Arrow table, with their shapes: the form in which they are stored and checked."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from parrotwatch.runtime.digests import digest
from parrotwatch.sketch.geometry import count_curves
from parrotwatch.sketch.ragged import Ragged
from parrotwatch.sketch.record import CONSTRAINT_WIDTH, CURVE_WIDTH, Reject, Sketch, make_sketch
from parrotwatch.sketch.shape import shapes_of

NO_GEOMETRY = "no geometry: it has no lines, arcs, circles or free-form curves other than construction"
_NOTHING = make_sketch(None, None, [])


def tabulate(items: Sequence[Sketch | Reject]) -> pa.Table:
    """A row per item. `reason` is null for a usable sketch; `content` covers its curves and constraints."""
    sketches = [item if isinstance(item, Sketch) else _NOTHING for item in items]
    curves = Ragged.of([each.curves for each in sketches], CURVE_WIDTH)
    shapes, twins = shapes_of(curves)
    contents = [digest(each.curves.tobytes(), each.constraints.tobytes()) for each in sketches]
    ids = [item.id or (None if isinstance(item, Reject) else key) for item, key in zip(items, contents, strict=True)]
    reasons = [
        item.reason if isinstance(item, Reject) else None if size else _no_geometry(item)
        for item, size in zip(items, np.diff(shapes.starts), strict=True)
    ]
    return pa.table(
        {
            "id": pa.array(ids, pa.string()),
            "content": pa.array(contents, pa.string()),
            "group": pa.array([each.group for each in sketches], pa.string()),
            "reason": pa.array(reasons, pa.string()),
            "line": pa.array([item.line for item in items], pa.int64()),
            "count": count_curves(*curves),
            "twin": twins,
            "curves": curves.to_arrow(),
            "constraints": Ragged.of([each.constraints for each in sketches], CONSTRAINT_WIDTH, np.int32).to_arrow(),
            "unsupported": pa.array([each.unsupported for each in sketches], pa.list_(pa.string())),
            "shape": shapes.to_arrow(),
        }
    )


def _no_geometry(sketch: Sketch) -> str:
    return f"{NO_GEOMETRY}; {sketch.skipped}" if sketch.skipped else NO_GEOMETRY


def curves_in(table: pa.Table, column: str = "curves") -> Ragged:
    return Ragged.from_arrow(table[column], CURVE_WIDTH)
