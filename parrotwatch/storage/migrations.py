"""Bringing what earlier releases stored up to this format, from what it holds. No other module knows old formats.

Stored files are never changed: history is upgraded as it is read, and an index into the cache when it is first opened.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from parrotwatch.rows import item_key
from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.progress import say
from parrotwatch.storage.files import FORMAT_VERSION, json_format, read_json, read_table, write_json
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.locks import exclusive
from parrotwatch.storage.sharing import copy_listing

_INDEX_FORMAT = 4  # the last format that changed what an index holds


def _with_text(table: pa.Table, **columns: list[str | None]) -> pa.Table:
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values, pa.string()))
    return table


def _history_2_to_3(name: str, table: pa.Table) -> pa.Table:
    """Rows gain a key and a kind, and evidence says what each picture shows."""
    if name == "evidence":
        captions = table["caption"].to_pylist()
        fixed = {"output": "output", "red: output, blue: source": "overlay", "the output on its source": "overlay"}
        sources: list[str | None] = []
        for caption in captions:  # an overlay follows its source
            sources.append({"output": None, "overlay": (sources or [None])[-1]}.get(fixed.get(caption, ""), caption))
        return _with_text(table, role=[fixed.get(caption, "source") for caption in captions], source=sources)
    if name not in ("verdicts", "attributions"):
        return table
    ids = table["id" if name == "verdicts" else "path"].to_pylist()
    table = _with_text(table, key=list(map(item_key, ids, table["content"].to_pylist(), strict=True)))
    if name == "attributions":
        return table
    kinds = {"sketches": "sketch", "images": "image"}
    return _with_text(table, kind=[kinds.get(corpus) for corpus in table["corpus"].to_pylist()])


_HISTORY_STEPS = {2: _history_2_to_3}  # by the version that each starts from


def current_history(name: str, table: pa.Table, version: int) -> pa.Table:
    for start in range(version, FORMAT_VERSION):
        if start in _HISTORY_STEPS:
            table = _HISTORY_STEPS[start](name, table)
    return table


def current_index(folder: Path, layout: Layout, rebuild: Callable[[Path, Path], None]) -> Path:
    """`folder`, or else a copy in this format, which `rebuild(folder, copy)` fills through a function below."""
    if json_format(folder / "index.json") >= _INDEX_FORMAT:
        return folder
    if not os.access(layout.root, os.W_OK):
        layout = Layout(Path(tempfile.mkdtemp(prefix="parrotwatch-")))
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())]
    target = layout.upgraded / f"{folder.name}-{digest(FORMAT_VERSION, files)}"
    with exclusive(layout.lock("upgrade"), "an upgrade of the index"):
        if not target.is_dir():
            say(f"Upgrading {folder.name} from an earlier release; this happens once.")
            shutil.rmtree(scratch := target.with_suffix(".incomplete"), ignore_errors=True)
            scratch.mkdir(parents=True)
            rebuild(folder, scratch)
            scratch.rename(target)
    return target


def carry_over_sketches(old: Path, out: Path) -> tuple[pa.Table, NDArray[np.float64] | None]:
    """Copies what still holds, and gives each sketch's `group`, `twin` and `shape`, and from format 3 on its pose."""
    copy_listing(old, out)
    for name in ("hashes.npy", "by_hash.npy", "twins.npy", "six_bit_hashes.npy"):
        shutil.copyfile(old / name, out / name)
    write_json(out / "index.json", read_json(old / "index.json"))
    shapes = np.load(old / "rows.npy")[:, :9].copy()  # the other columns, and the second, were marks for matching
    shapes[:, 1] = 0
    distinct = pa.LargeListArray.from_arrays(np.load(old / "starts.npy") * 9, shapes.ravel())
    if json_format(old / "index.json") < 3:
        entries, poses = np.load(old / "member_entries.npy")[np.argsort(np.load(old / "members.npy"))], None
    else:
        entries, poses = np.load(old / "entry_of.npy"), np.load(old / "poses.npy")
    sketches = read_table(old / "samples.parquet", ["group"]).append_column(
        "twin", pa.array(np.load(old / "twins.npy"))
    )
    return sketches.append_column("shape", distinct.take(entries)), poses


def carry_over_images(old: Path, out: Path) -> tuple[pa.Table, dict[str, Any]]:
    """Copies the listing. Gives the files, in the order of their thumbnails, and the facts; the rest is made again."""
    copy_listing(old, out)
    facts = read_json(old / "index.json")
    facts.pop("calibration", None)  # which format 3 moved to a table
    items = read_table(old / "items.parquet")
    if "paths" in items.column_names:  # format 3 knows all the files that have one picture's bytes
        paths = items["paths"].combine_chunks()
        items = items.drop("path").take(paths.value_parent_indices()).append_column("path", paths.flatten())
    return items, facts
