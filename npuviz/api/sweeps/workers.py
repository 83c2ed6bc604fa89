"""Running points in other processes, so that one which kills its process costs only itself."""

import re
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from npuviz.api.sweeps.clusters import ClusterWatch, Stranded
from npuviz.api.sweeps.point import Outcome, describe, run_point

Points = Mapping[int, Mapping[str, Any]]
_CHECK_SECONDS = 0.5
# The points are what runs in parallel.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def locally(job: bytes, points: Points, workers: int | None) -> Generator[tuple[int, Outcome], None, None]:
    """Give each worker a pool of its own: a pool that loses a process fails all its work, and cannot say whose fault
    that was. loky's processes, unlike the standard library's, neither fork our threads nor run the user's script."""
    import loky

    def new_pool() -> Any:
        return loky.ProcessPoolExecutor(1, env=_ONE_THREAD)

    left = deque(points)
    pools = [new_pool() for _ in range(min(workers or loky.cpu_count(), len(left)))]
    idle = list(range(len(pools)))
    running: dict[Future[Outcome], tuple[int, int]] = {}
    try:
        while left or running:
            while left and idle:
                number, worker = left.popleft(), idle.pop()
                running[pools[worker].submit(run_point, job, points[number])] = number, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, worker = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    pools[worker].shutdown(kill_workers=True)
                    pools[worker] = new_pool()
                idle.append(worker)
                yield number, _outcome(future)
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=bool(running))


def on_executor(
    executor: Executor, job: bytes, points: Points, workers: int | None, max_wait_seconds: float
) -> Generator[tuple[int, Outcome], None, None]:
    """Run points on the user's executor. Those that it loses get a second chance, away from each other."""
    lost, watch = dict(points), ClusterWatch(executor, max_wait_seconds)
    try:
        for number, future in _submitted(executor, job, points, watch):
            if _error(future) is None or len(points) == 1:
                del lost[number]
                yield number, _outcome(future)
        for number in list(lost):
            for _, future in _submitted(executor, job, {number: points[number]}, watch):
                del lost[number]
                yield number, _outcome(future)
    except Stranded as cause:
        yield from ((number, Outcome(str(cause))) for number in lost)
        return
    if lost:  # the executor is broken, and takes no more
        yield from locally(job, lost, workers)


def _attempt(job: bytes, point: Mapping[str, Any], _unique: str) -> Outcome:
    """Dask takes calls with equal arguments for one task, and would answer a second try with the first's failure."""
    return run_point(job, point)


def _submitted(
    executor: Executor, job: bytes, points: Points, watch: ClusterWatch
) -> Iterator[tuple[int, Future[Outcome]]]:
    futures: dict[Future[Outcome], int] = {}
    done: SimpleQueue[Future[Outcome]] = SimpleQueue()
    try:
        for number, point in points.items():
            try:
                future = executor.submit(_attempt, job, point, uuid4().hex)
            except BrokenExecutor:
                break
            except Exception as error:  # it has been shut down, or has lost its scheduler
                if futures:
                    break
                raise Stranded(f"the executor takes no more work: {describe(error)}") from None
            futures[future] = number
            future.add_done_callback(done.put)
        while futures:
            try:
                future = done.get(timeout=_CHECK_SECONDS)
            except Empty:
                watch.check()
            else:
                yield futures.pop(future), future
    finally:
        for future in futures:
            future.cancel()


def _error(future: Future[Outcome]) -> BaseException | None:
    return CancelledError("the executor cancelled it") if future.cancelled() else future.exception()


def _outcome(future: Future[Outcome]) -> Outcome:
    if (error := _error(future)) is None:
        return future.result()
    if not isinstance(error, BrokenExecutor):
        return Outcome(describe(error))
    status = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
    return Outcome(f"its worker process died{f' with {status[1]}' if status else ''}: it crashed, or ran out of memory")
