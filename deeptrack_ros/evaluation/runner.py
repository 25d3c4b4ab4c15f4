"""Runs trials, in parallel if asked, and keeps each result so that a run can be resumed."""

import hashlib
import json
import multiprocessing
import os
import signal
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from deeptrack_ros.errors import DeeptrackError
from deeptrack_ros.evaluation.entrants import Entrant
from deeptrack_ros.evaluation.playing import play_timed
from deeptrack_ros.evaluation.tracks import Track, row_of
from deeptrack_ros.evaluation.trial import Trial

# Read by OpenCV. Decoding threads would count as the tracker's time, and its notes as ours.
QUIET_OPENCV = {"OPENCV_FFMPEG_THREADS": "1", "OPENCV_LOG_LEVEL": "ERROR"}

_loaded = lru_cache(maxsize=16)(Entrant.create)


@dataclass(frozen=True, eq=False)
class Job:
    entrant: Entrant
    trial: Trial
    folder: Path
    most_frames: int | None

    @cached_property
    def path(self) -> Path:
        """Different settings or code never share a folder."""
        recipe = json.dumps([self.entrant.recipe, self.most_frames], sort_keys=True)
        run = f"{self.entrant.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"
        return self.folder / run / self.trial.protocol / f"{self.trial.name}.csv"

    @cached_property
    def origin(self) -> dict[str, Any]:
        return {**self.trial.origin, **self.entrant.recipe}

    def run(self) -> int:
        """Track and save; returns the number of frames."""
        rows = [row_of(*step) for step in play_timed(self.trial, _loaded(self.entrant))]
        Track(np.array(rows)).save(self.path, self.origin)
        return len(rows)

    def track(self) -> Track:
        return Track.load(self.path, self.origin)


def run_jobs(jobs: Iterable[Job], workers: int) -> None:
    """Run those that have no result yet, each in a worker process."""
    waiting = {}
    for job in jobs:
        if job.path.exists():
            job.track()  # Refuses a result from other footage before any time is spent.
        else:
            waiting[job.path] = job
    if not waiting:
        return
    os.environ.update(QUIET_OPENCV)
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    total = sum(len(job.trial.truth) for job in waiting.values())
    with pool, tqdm(total=total, unit="frame", smoothing=0.05) as progress:
        try:
            for finished in as_completed([pool.submit(job.run) for job in waiting.values()]):
                progress.update(finished.result())
        except BrokenProcessPool:
            raise DeeptrackError(
                "a worker was killed, perhaps for want of memory; run again to resume"
            ) from None
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise
