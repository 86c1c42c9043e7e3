"""The SQL tables. A stage writes its share of one as `<table>.parquet` in its output folder."""

import pyarrow as pa

_TEXT, _REAL, _COUNT, _FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
_MATCHES = pa.list_(pa.struct({"id": _TEXT, "path": _TEXT, "score": _REAL}))
_RECORDED = {"time": pa.timestamp("us"), "batch": _TEXT, "index_version": _TEXT, "false_alarm_rate": _REAL}
_DETECTOR = {"corpus": _TEXT, "detector": _TEXT, "setting": _TEXT}

SAMPLES = pa.schema(
    {"corpus": _TEXT, "id": _TEXT, "path": _TEXT, "group": _TEXT, "split": _TEXT, "complex": _FLAG}
    | {"curves": _COUNT, "synthetic": _FLAG}
)
REJECTS = pa.schema({"corpus": _TEXT, "stage": _TEXT, "id": _TEXT, "path": _TEXT, "reason": _TEXT})

# `duplicate` marks a calibration or novel sample with an exact twin among the training samples.
# `score` is higher for a likelier copy: 1 or 0 for an exact rule, and -inf or null for "never flag".
SCORES = pa.schema(
    _DETECTOR
    | {"corpus_size": _COUNT, "id": _TEXT, "subset": _TEXT, "complex": _FLAG, "duplicate": _FLAG}
    | {"score": _REAL, "loss": _REAL}
)
THRESHOLDS = pa.schema(
    _DETECTOR
    | {"rule": _TEXT, "corpus_size": _COUNT, "threshold": _REAL, "false_alarm_rate": _REAL, "n": _COUNT, "note": _TEXT}
)
RESULTS = pa.schema(
    _DETECTOR
    | {"rule": _TEXT, "subset": _TEXT, "stratum": _TEXT, "corpus_size": _COUNT, "n": _COUNT}
    | {"flagged_pct": _REAL, "low_pct": _REAL, "high_pct": _REAL, "parameters": _COUNT, "epochs": _COUNT}
    | {"synthetic": _FLAG}
)

# `measure` is `accuracy` (a classifier on `dataset`) or `P(n)` (retrieval, with `threshold` T and `rank` n).
ARTIST_RESULTS = pa.schema(
    {"model": _TEXT, "dataset": _TEXT, "measure": _TEXT, "threshold": _REAL, "rank": _COUNT, "n": _COUNT}
    | {"pct": _REAL, "low_pct": _REAL, "high_pct": _REAL, "synthetic": _FLAG}
)

VERDICTS = pa.schema(
    _RECORDED
    | {"corpus": _TEXT, "detector": _TEXT, "content": _TEXT, "id": _TEXT, "path": _TEXT, "verdict": _TEXT}
    | {"flagged": _FLAG, "score": _REAL, "p_value": _REAL, "matches": _MATCHES, "reason": _TEXT}
)
ATTRIBUTIONS = pa.schema(
    _RECORDED
    | {"content": _TEXT, "path": _TEXT, "verdict": _TEXT, "artist": _TEXT, "p_value": _REAL}
    | {"candidates": pa.list_(pa.struct({"artist": _TEXT, "probability": _REAL}))}
    | {"matches": _MATCHES, "reason": _TEXT}
)

PUBLISHED = {
    "samples": SAMPLES,
    "rejects": REJECTS,
    "scores": SCORES,
    "thresholds": THRESHOLDS,
    "results": RESULTS,
    "artist_results": ARTIST_RESULTS,
}
HISTORY = {"verdicts": VERDICTS, "attributions": ATTRIBUTIONS}
