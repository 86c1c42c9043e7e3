"""The published sketch index: all that `check` needs, without the corpus's files."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.errors import ParrotwatchError
from parrotwatch.judging.items import ExactHash, Finding, Item, Picture
from parrotwatch.judging.neighbours import Neighbourhood
from parrotwatch.judging.protocols import Detector
from parrotwatch.sketch import pictures
from parrotwatch.sketch.hashes import Hashes
from parrotwatch.sketch.items import Query
from parrotwatch.sketch.match.detector import Matcher
from parrotwatch.sketch.match.entries import Entries
from parrotwatch.sketch.match.strata import read_calibrations
from parrotwatch.storage.files import read_json, read_table


class SketchIndex:
    def __init__(self, folder: Path) -> None:
        facts = read_json(folder / "index.json")
        self.synthetic: bool = facts["synthetic"]
        self._names = read_table(folder / "samples.parquet", ["id", "path"])
        self.matcher = Matcher(Entries.load(folder), self._names, read_calibrations(folder))
        self._hashes = Hashes(folder, facts["hash_bins"], self._names)

    def detector(self, name: str) -> Detector[Query]:
        return self._hashes if name == "hash" else self.matcher

    def exact_hashes(self, items: Sequence[Item[Query]]) -> list[ExactHash]:
        return self._hashes.exact(items)

    def neighbourhoods(self, ids: Sequence[str]) -> list[Neighbourhood]:
        return self.matcher.neighbourhoods(self._rows(ids))

    def picture(self, id: str) -> bytes:
        return pictures.corpus_picture(self.matcher.entries, self._row(id))

    def evidence(self, item: Item[Query], finding: Finding) -> list[Picture]:
        curves, sightings = item.value.curves, finding.detail
        if not isinstance(sightings, list):  # the hash names a source, but does not say where it lies
            sightings = [self.matcher.compare(curves, self._row(match["id"])) for match in finding.matches[:1]]
        return pictures.evidence(self.matcher.entries, curves, sightings)

    def _row(self, id: str) -> int:
        if (row := pc.index(self._names["id"], id).as_py()) < 0:
            raise ParrotwatchError(f"the index holds no sketch {id!r}")
        return int(row)

    def _rows(self, ids: Sequence[str]) -> list[int]:
        """With no table of all ids, which would take more memory than the rest of an open index."""
        rows = pc.indices_nonzero(pc.is_in(self._names["id"], pa.array(ids, pa.string()))).to_pylist()
        found = {self._names["id"][row].as_py(): row for row in rows}
        return [found[id] for id in ids]
