"""Sends a model's trees to each worker of a Dask cluster once for a loop, and not with each of its tasks."""

import io
import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import cloudpickle
import distributed
import numpy as np

from treeviz._kernels.ensemble import Ensemble


@dataclass
class _Holder(distributed.WorkerPlugin):
    """Dask gives a plugin to every worker, even one that joins later. Scattered copies it would drop between waves."""

    array: np.ndarray
    name: str


class Shipper:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: dict[int, _Holder] = {}  # by the array's id, which cannot be reused while it is held here

    def ship(self, task: Callable[[], Any]) -> Callable[[], Any]:
        """The same task without the trees, which it will find on its worker."""

        class Pickler(cloudpickle.Pickler):
            persistent_id = self._name_of

        Pickler(file := io.BytesIO()).dump(task)
        return partial(_run, file.getvalue())

    def _name_of(self, part: Any) -> str | None:
        # An ensemble of some of the trees has the arrays of the whole, so those are sent, and not the ensemble.
        for array in (part.nodes, part.values, part.shares, part.sets) if isinstance(part, Ensemble) else ():
            if id(array) not in self._sent:
                self._sent[id(array)] = holder = _Holder(array, f"treeviz-{uuid.uuid4().hex}")
                with ThreadPoolExecutor(1) as pool:  # Ctrl-C then waits, so that no copy arrives after `release`
                    pool.submit(self._client.register_plugin, holder).result()
        return self._sent[id(part)].name if id(part) in self._sent else None

    def release(self) -> None:
        while self._sent:
            with suppress(KeyError, ValueError):  # it failed to arrive, and that is the error to show
                self._client.unregister_worker_plugin(self._sent.popitem()[1].name)


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return cast(_Holder, distributed.get_worker().plugins[name]).array


def _run(pickled: bytes) -> Any:
    return _Unpickler(io.BytesIO(pickled)).load()()
