"""What every benchmark shares. A speed module has `rows()`, which yields a Row per comparison."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("PARROTWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Row:
    work: str
    inputs: str
    peer: str
    ours_seconds: float
    peer_seconds: float
    target: float
    agreement: str  # what was compared, and how it came out
    agrees: bool
    items: int | None = None  # that each side handled

    @property
    def ratio(self):
        return self.peer_seconds / self.ours_seconds


def timed(call, repeats=1):
    """The best wall time of `repeats` calls, and the last result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        best = min(best, time.perf_counter() - start)
    return best, result


def in_turns(ours, theirs, rounds):
    """Each side's best wall time, and our last result. They alternate, as a shared host's speed drifts."""
    runs = [(*timed(ours), timed(theirs)[0]) for _ in range(rounds)]
    our_seconds, results, their_seconds = zip(*runs, strict=True)
    return min(our_seconds), min(their_seconds), results[-1]
