"""Runs a kernel over the rows in chunks, through joblib, with a progress bar."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import joblib
import numpy as np
from joblib.parallel import ThreadingBackend, get_active_backend

from treeviz._checks import is_integer
from treeviz._data.dataset import Dataset
from treeviz._kernels import walk
from treeviz._models.predictor import Predictor, TreePredictor

# A step is about one row passing one node.
_MIN_STEPS = 1_000_000  # below this, a thread costs more than it saves
_MAX_STEPS = 150_000_000  # keeps a chunk short enough for Ctrl-C and the progress bar
_CHUNK_BYTES = 2**24
_WAVE_BYTES = 2**27
_MAX_ROUNDS_PER_WAVE = 4
_OWN_PREDICT_ROWS = 20_000
_PATIENCE_SECONDS = 2.0
FIXED_PARTS = 8  # sums are split so, whatever the number of workers

Task = Callable[[], Any]


class Runner:
    """Shares out the work of one call, on the backend that joblib is set to. By default that is threads."""

    def __init__(self, n_jobs: int | None = None, progress: bool | None = None) -> None:
        if n_jobs is not None and (not is_integer(n_jobs) or n_jobs == 0):
            raise ValueError(f"n_jobs must be a nonzero integer or None, got {n_jobs!r}; -1 means all cores")
        if progress not in (None, True, False):
            raise ValueError(f"progress={progress!r} is not known; pass True, False, or None for a bar in long work")
        self._n_jobs = n_jobs or get_active_backend()[1] or -1
        backend = get_active_backend(prefer="threads")[0]
        is_dask = "Dask" in type(backend).__name__
        self._is_local = bool(getattr(backend, "uses_threads", False)) and not is_dask
        self._uses_own_threads = type(backend) is ThreadingBackend
        self.n_workers = max(1, backend.effective_n_jobs(self._n_jobs))
        self.n_threads = self.n_workers if self._is_local else 1
        self._shipper = None
        if is_dask and self.n_workers > 1:  # for one, joblib stays in this process
            from treeviz.compute._common.cluster import Shipper  # needs Dask

            self._shipper = Shipper(backend.client)
        self._progress = progress
        self._started = time.monotonic()
        self._advance: Callable[[float], None] | None = None

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        if self._is_local and (len(tasks) == 1 or self.n_workers == 1):
            return [task() for task in tasks]
        if self._uses_own_threads:  # joblib looks for results only every 10 ms, which is much of a small call
            return _run_on_threads(tasks, self.n_workers)
        parallel = joblib.Parallel(n_jobs=self._n_jobs, prefer="threads", batch_size=1, pre_dispatch="all")
        with self.tracking(len(tasks)):
            shipped = tasks if self._shipper is None else list(map(self._shipper.ship, tasks))
            return list(parallel(joblib.delayed(task)() for task in shipped))

    def map_rows(
        self,
        n_rows: int,
        make_task: Callable[[slice], Task],
        *,
        row_cost: int,
        row_numbers: int,
        multiple: int = 1,
        summed: bool = False,
    ) -> Iterator[tuple[slice, Any]]:
        """Each chunk of rows with its task's result, in order.

        Tasks are made in the calling thread, where the user's steps expect to run. Results that
        will be `summed` get chunks that do not depend on the workers, so that the sum does not either.
        """
        size = self._chunk_size(n_rows, row_cost, row_numbers, summed)
        size = max(1, math.ceil(size / multiple)) * multiple
        chunks = slices(n_rows, size)
        # Tasks hold their rows' matrices, so only a wave of them is made at a time.
        rounds_in_memory = _WAVE_BYTES // (8 * row_numbers * size * self.n_workers)
        per_wave = self.n_workers * min(max(rounds_in_memory, 1), _MAX_ROUNDS_PER_WAVE)
        with self.tracking(n_rows) as advance:
            for start in range(0, len(chunks), per_wave):
                wave = chunks[start : start + per_wave]
                yield from zip(wave, self.run([make_task(rows) for rows in wave]), strict=True)
                advance(wave[-1].stop - wave[0].start)

    def _chunk_size(self, n_rows: int, row_cost: int, row_numbers: int, summed: bool) -> int:
        even_share = math.ceil(n_rows / (FIXED_PARTS if summed else self.n_workers))
        worth_a_thread = max(even_share, _MIN_STEPS // row_cost)
        size = min(worth_a_thread, _MAX_STEPS // row_cost, _CHUNK_BYTES // (8 * row_numbers))
        if not summed and 0 < size < even_share:  # no worker should sit out the last round
            n_rounds = math.ceil(even_share / size)
            return math.ceil(even_share / n_rounds)
        return size

    @contextmanager
    def tracking(self, total: int) -> Iterator[Callable[[float], None]]:
        """Gives a function that reports work done. Only the outermost loop gets a bar, and frees a cluster's copies."""
        if self._advance is not None:
            yield lambda amount: None
            return
        bars: list[Any] = []
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            if bars:
                bars[0].update(amount)
            elif self._progress or (self._progress is None and done < total and self._is_overdue()):
                from tqdm import tqdm

                layout = "treeviz {percentage:3.0f}%|{bar}| {remaining} left"
                bars.append(tqdm(total=total, initial=done, leave=False, bar_format=layout))

        self._advance = advance
        try:
            yield advance
        finally:
            self._advance = None
            for bar in bars:
                bar.close()
            if self._shipper is not None:
                self._shipper.release()

    def _is_overdue(self) -> bool:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        return is_watched and time.monotonic() - self._started > _PATIENCE_SECONDS

    def predict(self, predictor: Predictor, data: Dataset, *, counted: np.ndarray = walk.ALL_TREES) -> np.ndarray:
        """(rows, targets), offsets included: from the kernels, or else from the model's own predict."""
        if isinstance(predictor, TreePredictor):
            return predictor.outputs.to_response(self.margins(predictor, data, counted=counted))
        parts = []
        with self.tracking(len(data)) as advance:
            for rows in slices(len(data), min(_OWN_PREDICT_ROWS, rows_per_chunk(predictor.row_size))):
                parts.append(predictor.own_predictions(data.take(rows)))
                advance(rows.stop - rows.start)
        return np.concatenate(parts)

    def margins(self, predictor: TreePredictor, data: Dataset, *, counted: np.ndarray = walk.ALL_TREES) -> np.ndarray:
        """(rows, margins), offsets included. `counted`, (trees, rows), averages a forest over some trees only."""
        ensemble, matrix_of = predictor.ensemble, predictor.matrix_by_rows(data.table)

        def make_task(rows: slice) -> Task:
            return partial(walk.predict, ensemble, matrix_of(rows), mask_for(counted, rows))

        chunks = self.map_rows(len(data), make_task, row_cost=ensemble.row_cost, row_numbers=predictor.row_size)
        sums = np.concatenate([part for _, part in chunks])
        shift = predictor.margin_shift(data)
        return sums if shift is None else sums + shift


def _run_on_threads(tasks: Sequence[Task], n_threads: int) -> list[Any]:
    """The calling thread is one of them. If it slept, the system would often start two others on its core."""
    pool = ThreadPoolExecutor(n_threads - 1)
    is_interrupted = False
    try:
        futures = {position: pool.submit(task) for position, task in enumerate(tasks) if position > 0}
        results = {}
        for position, task in enumerate(tasks):
            if position == 0 or futures[position].cancel():  # no other thread has begun it
                results[position] = task()
        return [results[k] if k in results else futures[k].result() for k in range(len(tasks))]
    except KeyboardInterrupt:
        is_interrupted = True  # the user need not wait for the tasks that have begun
        raise
    finally:
        pool.shutdown(wait=not is_interrupted, cancel_futures=True)


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def rows_per_chunk(row_numbers: int) -> int:
    return max(1, _CHUNK_BYTES // (8 * row_numbers))


def mask_for(counted: np.ndarray, rows: slice) -> np.ndarray:
    return np.ascontiguousarray(counted[:, rows])
