"""Calibrating an index, or carrying the published calibration over to a corpus that has hardly grown."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.judging.neighbours import Neighbourhood, carry_over, write_neighbourhoods
from parrotwatch.storage.files import read_json, read_table
from parrotwatch.storage.segments import Earlier, Planned

_GROWTH = 0.01  # of any stratum, since it was calibrated


def _strata(samples: pa.Table) -> list[int]:
    complex_items = pc.sum(samples["complex"]).as_py()
    return [len(samples) - complex_items, complex_items]


def _only_added(before: pa.Table, now: pa.Table) -> bool:
    rows = pc.index_in(before["id"], now["id"])
    return not rows.null_count and now["group"].take(rows).equals(before["group"])


def calibrate(
    folder: Path,
    earlier: Earlier,
    planned: Sequence[Planned],
    fingerprint: str,
    search: Callable[[], list[Neighbourhood]],
) -> dict[str, Any]:
    """Of an index that has its samples.parquet. Gives what index.json must hold for the next one."""
    columns = ["id", "group", "complex"]
    samples = read_table(folder / "samples.parquet", columns)
    if earlier.folder and any(each.is_kept for each in planned):
        last = read_json(earlier.folder / "index.json")["calibrated"]
        counts = zip(_strata(samples), last["items"], strict=True)
        if last["fingerprint"] == fingerprint and all(now <= (1 + _GROWTH) * then for now, then in counts):
            before = read_table(earlier.folder / "samples.parquet", columns)
            if _only_added(before, samples):
                carry_over(earlier.folder, folder, len(before) / len(samples))
                return {"calibrated": last}
    write_neighbourhoods(folder, search())
    return {"calibrated": {"fingerprint": fingerprint, "items": _strata(samples)}}
