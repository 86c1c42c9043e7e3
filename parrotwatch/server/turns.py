"""Requests take turns at the models, so that a large one does not hold up a small one."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor

_TURN_SECONDS = 0.25


class Abandoned(Exception):
    """Whoever asked has gone."""


def _take_turn[T](work: Generator[T], results: list[T]) -> bool:
    """True when the work is done."""
    end = time.monotonic() + _TURN_SECONDS
    for result in work:
        results.append(result)
        if time.monotonic() > end:
            return False
    return True


class Turns:
    """All judging runs on one thread, first come first served: it uses every core, and not all readers can share."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "judging")

    async def run[T](self, work: Generator[T], is_abandoned: Callable[[], Awaitable[bool]]) -> list[T]:
        results: list[T] = []
        try:
            while not await asyncio.wrap_future(self._thread.submit(_take_turn, work, results)):
                if await is_abandoned():
                    raise Abandoned
        finally:
            self._thread.submit(work.close)
        return results
