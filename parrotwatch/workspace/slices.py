"""Cutting a stream of items into slices that are judged together."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

_FEWEST, _MOST, _SECONDS = 8, 256, 1.0


def in_slices[Thing](things: Iterable[Thing]) -> Iterator[list[Thing]]:
    """They grow while judging one is quick, so slow items still give their first answers soon."""
    remaining, size, start = iter(things), _FEWEST, time.monotonic()
    while taken := list(islice(remaining, size)):
        yield taken
        is_quick, start = time.monotonic() - start < _SECONDS, time.monotonic()
        size = min(2 * size, _MOST) if is_quick else size
