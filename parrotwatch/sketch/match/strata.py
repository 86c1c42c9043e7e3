"""Which corpus sketches calibrate a query.

Shapes of few free numbers match each other by chance more often than intricate ones do. Where they are rare in a corpus
they have no say in its threshold, and so they are sampled and calibrated apart.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from parrotwatch.judging.calibration import Calibration
from parrotwatch.judging.neighbours import read_calibration
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.match.drawing import Drawing
from parrotwatch.sketch.match.simplicity import free_numbers

_BY_CURVES = ("simple", "complex")
_BANDS = {"complex, 1 to 3 free numbers": range(1, 4), "complex, 4 or 5 free numbers": range(4, 6)}
_RARE = 0.2  # of the complex shapes
_FEWEST = 100  # scores, which support a rate of 1%


def rare_bands(numbers: Array) -> dict[str, Array]:
    """Given each complex shape's free numbers, which of them are in each band that is calibrated apart."""
    bands = {name: np.isin(numbers, band) for name, band in _BANDS.items()}
    return {name: within for name, within in bands.items() if _FEWEST <= within.sum() < _RARE * len(numbers)}


def read_calibrations(folder: Path) -> dict[str, Calibration]:
    found = {name: read_calibration(folder, name) for name in (*_BY_CURVES, *_BANDS)}
    return {name: each for name, each in found.items() if name in _BY_CURVES or len(each) >= _FEWEST}


def calibration_of(drawing: Drawing, calibrations: Mapping[str, Calibration]) -> Calibration | None:
    if drawing.stratum == "complex":
        for name, band in _BANDS.items():
            if name in calibrations and free_numbers(drawing.design.view.marked) in band:
                return calibrations[name]
    return calibrations.get(drawing.stratum)
