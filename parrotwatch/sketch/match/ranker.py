"""Weighs the evidence into one score: the log-odds that a candidate is the query's source.

The weights are fixed, not learned from the user's corpus. `python -m benchmarks.fit_ranker` fits them.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.match.evidence import FEATURES

WEIGHTS = Path(__file__).with_name("ranker.json")


class Ranker(NamedTuple):
    """One hidden layer beside a linear term."""

    columns: Array  # where in FEATURES each feature is that the weights were fitted on
    hidden: Array
    bias: Array
    out: Array
    linear: Array
    offset: Array

    @classmethod
    def load(cls, path: Path) -> Ranker:
        stored = json.loads(path.read_bytes())
        if unknown := [name for name in stored["features"] if name not in FEATURES]:
            raise ParrotwatchError(f"{path} weighs features that this release lacks ({', '.join(unknown)}); run again")
        columns = np.array([FEATURES.index(name) for name in stored["features"]])
        return cls(columns, **{name: np.array(values) for name, values in stored["layers"].items()})

    def log_odds(self, features: Array) -> Array:
        """(n, FEATURES) to (n,)."""
        x = features[:, self.columns]
        return np.asarray(np.tanh(x @ self.hidden + self.bias) @ self.out + x @ self.linear + self.offset)
