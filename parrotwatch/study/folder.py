"""The samples on which every detector is compared, with the pixels that the MAE sees."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from parrotwatch.judging.items import Basis, Finding
from parrotwatch.storage.files import read_table, write_table
from parrotwatch.storage.schemas import SCORES

# `subset` is train, calibration, novel, or an edit of the training sample `id`: mod1, mod2, dropped, quantised.
STUDY_SAMPLES = pa.schema({"id": pa.string(), "subset": pa.string(), "complex": pa.bool_(), "duplicate": pa.bool_()})


@dataclass(frozen=True)
class Study:
    """Pixels are uint8 (n, channels, size, size) with white at 255, as .npy so that they can be memory-mapped."""

    samples: pa.Table  # STUDY_SAMPLES
    pixels: NDArray[np.uint8]  # one picture per row of `samples`
    edits: NDArray[np.uint8]  # further edits of training samples, for training only; may be empty
    edit_sources: NDArray[np.int64]  # the row of `samples` that each edit came from
    ink: bool  # line art: the loss covers non-white pixels only

    def rows(self, subset: str) -> NDArray[np.int64]:
        return np.flatnonzero(self.samples["subset"].to_numpy() == subset)

    def save(self, folder: Path) -> None:
        write_table(folder / "study.parquet", self.samples)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name))
        (folder / "study.json").write_text(json.dumps({"ink": self.ink}))

    @classmethod
    def load(cls, folder: Path) -> Study | None:
        """None where the workspace has no such corpus."""
        if not (folder / "study.json").exists():
            return None
        fields: dict[str, Any] = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in _ARRAYS}
        return cls(read_table(folder / "study.parquet"), **fields, **json.loads((folder / "study.json").read_text()))


_ARRAYS = ("pixels", "edits", "edit_sources")


def score_table(
    samples: pa.Table,
    corpus: str,
    detector: str,
    setting: str,
    score: ArrayLike,
    loss: ArrayLike | None = None,
    corpus_size: int | None = None,
    bases: Sequence[Basis] | None = None,
) -> pa.Table:
    """Rows of the `scores` table for STUDY_SAMPLES rows. Give `corpus_size` where they hold only some of `train`."""
    n, size = len(samples), corpus_size or int((samples["subset"].to_numpy() == "train").sum())
    constants = {"corpus": corpus, "detector": detector, "setting": setting, "corpus_size": size}
    columns = {name: pa.repeat(value, n) for name, value in constants.items()}
    columns |= {name: samples[name] for name in STUDY_SAMPLES.names}
    columns["score"] = pa.array(np.asarray(score, np.float64), from_pandas=True)  # NaN becomes null
    columns["loss"] = pa.nulls(n) if loss is None else np.asarray(loss)
    columns["basis"] = pa.nulls(n) if bases is None else pa.array(bases, pa.string())
    return pa.table(columns).cast(SCORES)


def finding_table(
    samples: pa.Table, corpus: str, detector: str, setting: str, findings: Sequence[Finding], size: int | None = None
) -> pa.Table:
    """The same from a detector's findings, which the study then judges as `check` would."""
    scores = [np.nan if each.score is None else each.score for each in findings]
    return score_table(samples, corpus, detector, setting, scores, None, size, [each.basis for each in findings])
