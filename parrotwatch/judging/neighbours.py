"""A corpus against itself. One search gives an index its calibration, and `duplicates` its pairs."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from parrotwatch.judging.calibration import Calibration
from parrotwatch.rows import Relation
from parrotwatch.storage.files import read_table, write_table

FILE = "neighbours.parquet"
_RELATIVE = pa.struct({"id": pa.string(), "score": pa.float64(), "relation": pa.string()})
_SCHEMA = pa.schema(
    {"id": pa.string(), "stratum": pa.string(), "chance": pa.float64(), "relatives": pa.list_(_RELATIVE)}
    | {"commonplace": pa.bool_(), "reach": pa.float64()}
)


@dataclass(frozen=True)
class Relative:
    """A corpus item that is, as a whole, a copy or near-copy of another, beyond any chance."""

    id: str
    score: float
    relation: Relation


@dataclass(frozen=True)
class Neighbourhood:
    id: str
    stratum: str  # items are calibrated against those of their own stratum only
    # Its score with its group and relatives left out. None where that leaves nothing to match: such an item
    # says nothing about chance.
    chance: float | None
    relatives: list[Relative] = field(default_factory=list)  # of identical items, the first stands for all
    commonplace: bool = False
    reach: float = 1.0  # the share of the corpus's other distinct items that were not left out


def write_neighbourhoods(folder: Path, found: Iterable[Neighbourhood]) -> None:
    write_table(folder / FILE, pa.Table.from_pylist([asdict(each) for each in found], _SCHEMA))


def carry_over(source: Path, target: Path, reach: float) -> None:
    """To a corpus of which the earlier is this share. The scores stay, but not their ids, whose relatives may grow."""
    rows = read_table(source / FILE, ["stratum", "chance", "reach"]).to_pylist()
    write_table(target / FILE, pa.Table.from_pylist([row | {"reach": reach * row["reach"]} for row in rows], _SCHEMA))


def read_neighbourhoods(folder: Path) -> list[Neighbourhood]:
    rows = [row for row in read_table(folder / FILE).to_pylist() if row["id"] is not None]
    return [Neighbourhood(**row | {"relatives": [Relative(**each) for each in row["relatives"]]}) for row in rows]


def read_calibration(folder: Path, stratum: str) -> Calibration:
    table = read_table(folder / FILE, ["stratum", "chance", "reach"])
    chance, reach = table["chance"].to_numpy(), table["reach"].to_numpy()
    own = (table["stratum"].to_numpy() == stratum) & ~np.isnan(chance) & (reach > 0)
    return Calibration(chance[own], float(reach[own].mean()) if own.any() else 1.0)
