"""Where shard work runs: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.meter import Meter
from parrotwatch.runtime.startup import postpone_garbage_collection
from parrotwatch.runtime.threads import limit_blas_threads
from parrotwatch.settings.operation import Workers

_MOST_THREADS = 3


def cores() -> int:
    return os.process_cpu_count() or 1


def in_threads[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """On every core, for work that mostly lets go of the GIL."""
    return list(Threads(cores())._results(work, jobs))


def _start_worker() -> None:
    """One thread each, as there is a worker per core. Workers would also outlive a stage that was killed."""
    os.environ.update(OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    limit_blas_threads()  # NumPy may have read the environment already
    postpone_garbage_collection()

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@dataclass(frozen=True)
class Executor(Workers):
    def map[Job, Result](
        self, work: Callable[[Job], Result], jobs: Sequence[Job], title: str = "Working"
    ) -> list[Result]:
        meter, results = Meter(title, len(jobs)), []
        for result in self._results(work, jobs):
            results.append(result)
            meter.update(len(results))
        return results

    def capped(self, most: int) -> Executor:
        """For work that takes much memory. A number of workers that the user has set stands."""
        return replace(self, workers=self.workers or min(cores(), most))

    def preferring_threads(self) -> Executor:
        workers = self.workers or cores()
        return Threads(workers) if workers <= _MOST_THREADS and not self.scheduler else self

    def _results[Job, Result](self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        workers = min(self.workers or cores(), len(jobs))
        if self.scheduler and jobs:
            yield from _on_cluster(self.scheduler, work, jobs)
        elif workers <= 1:
            yield from map(work, jobs)
        else:
            with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
                yield from pool.map(work, jobs)


class Threads(Executor):
    """On a few cores, threads do as well as processes with work that lets go of the GIL, and take no time to start."""

    def _results[Job, Result](self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        with ThreadPoolExecutor(self.workers) as pool:
            yield from pool.map(work, jobs)


IN_PROCESS = Executor(workers=1)


def _on_cluster[Job, Result](scheduler: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    try:
        from distributed import Client

        client = Client(scheduler, timeout=15)
    except ImportError as error:
        raise ParrotwatchError("executor.scheduler is set: install parrotwatch with its `dask` extra") from error
    except (OSError, ValueError) as error:
        raise ParrotwatchError(f"executor.scheduler: no Dask scheduler answers at {scheduler} ({error})") from error
    with client:
        for future in [client.submit(work, job, pure=False) for job in jobs]:
            yield future.result()
