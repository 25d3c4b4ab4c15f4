"""Updates several targets side by side, on shared networks.

Each target's update has a thread, but only one at a time runs Python. On a CPU the others run
their networks meanwhile. On a GPU they wait, and their passes then go as one batch.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from deeptrack_ros.features.runtimes import Runtime
from deeptrack_ros.types import Array

Result = TypeVar("Result")


class _Pass(NamedTuple):
    job: int
    images: Array
    outputs: Future[list[Tensor]]


class Crew:
    def __init__(self, size: int, batched: bool) -> None:
        """At most `size` jobs run at once."""
        self._size, self._batched = size, batched
        self._pool = ThreadPoolExecutor(size, "target")
        self._turn = threading.Condition(threading.Lock())
        self._thread = threading.local()
        self._unfinished = 0
        self._waiting: dict[tuple[Runtime, tuple[int, ...]], list[_Pass]] = defaultdict(list)

    def share(self, runtime: Runtime) -> Runtime:
        return _Shared(self, runtime)

    def run(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        if len(jobs) < 2 or self._size < 2:
            return [job() for job in jobs]
        self._unfinished = len(jobs)
        results = [self._pool.submit(self._work, number, job) for number, job in enumerate(jobs)]
        wait(results)
        return [result.result() for result in results]

    def infer(self, runtime: Runtime, images: Array) -> list[Tensor]:
        if not hasattr(self._thread, "job"):
            return runtime(images)
        if self._batched:
            request = _Pass(self._thread.job, images, Future())
            self._waiting[runtime, images.shape[1:]].append(request)
            self._run_batches_if_all_wait()
            self._turn.wait_for(request.outputs.done)
            return request.outputs.result()
        self._turn.release()
        try:
            return runtime(images)
        finally:
            self._turn.acquire()

    def _work(self, number: int, job: Callable[[], Result]) -> Result:
        self._thread.job = number
        with self._turn:
            try:
                return job()
            finally:
                self._unfinished -= 1
                self._run_batches_if_all_wait()

    def _run_batches_if_all_wait(self) -> None:
        if sum(map(len, self._waiting.values())) < min(self._unfinished, self._size):
            return
        while self._waiting:
            (runtime, _), passes = self._waiting.popitem()
            _run_batch(runtime, sorted(passes, key=lambda request: request.job))
        self._turn.notify_all()


def _run_batch(runtime: Runtime, passes: list[_Pass]) -> None:
    try:
        outputs = runtime(np.concatenate([p.images for p in passes]))
    except Exception as error:  # Each job raises it, or the rest would wait for ever.
        for request in passes:
            request.outputs.set_exception(error)
        return
    shares = [output.split([len(p.images) for p in passes]) for output in outputs]
    for index, request in enumerate(passes):
        request.outputs.set_result([share[index] for share in shares])


class _Shared:
    def __init__(self, crew: Crew, runtime: Runtime) -> None:
        self.device, self._crew, self._runtime = runtime.device, crew, runtime

    def __call__(self, images: Array) -> list[Tensor]:
        return self._crew.infer(self._runtime, images)
