"""Keeps threads out of each other's way: the pools of NumPy and torch, and ours."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, partial
from typing import Any


class _Shared:
    """A context that changes the whole process: the first thread in enters it, and the last one out leaves it."""

    def __init__(self, context: Callable[[], AbstractContextManager[Any]]) -> None:
        self._context, self._entered, self._lock, self._inside = context, ExitStack(), threading.Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._inside:
                self._entered.enter_context(self._context())
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._entered.close()


@cache
def _blas_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    # A BLAS that runs on OpenMP has no pool of its own: limiting it would limit torch.
    return ThreadpoolController().select(threading_layer="pthreads")


def limit_blas_threads() -> AbstractContextManager[Any]:
    """From now. After each small product, NumPy's idle threads spin on cores that torch needs."""
    limit: AbstractContextManager[Any] = _blas_pools().limit(limits=1)
    return limit


one_blas_thread = _Shared(limit_blas_threads)
without_warnings = _Shared(partial(warnings.catch_warnings, action="ignore"))
