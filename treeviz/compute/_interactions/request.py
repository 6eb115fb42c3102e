"""The rows, targets and limits of one call."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._checks import find_feature
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.runner import Runner

DEFAULT_ROWS = 1000
KEPT_PAIRS = 200  # only the strongest keep their values at every row


@dataclass(frozen=True)
class Request:
    """A model and the rows that are used of X, without their offsets."""

    predictor: Predictor
    data: Dataset
    n_given_rows: int
    targets: list[ModelTarget]
    seed: int
    max_memory: int
    runner: Runner

    @cached_property
    def shares(self) -> np.ndarray:
        """The rows' weights, scaled to add up to 1."""
        weights = self.data.row_weights
        return np.asarray(weights / weights.sum())

    def sampled(self, n_rows: int) -> "Request":
        """The same with at most that many rows. Rows without weight are the first to go."""
        if len(self.data) <= n_rows:
            return self
        return replace(self, data=self.data.take(sample_weighted_rows(self.data.row_weights, n_rows, self.seed)))

    def centered(self, values: np.ndarray) -> np.ndarray:
        """The values less their weighted mean over the rows, which are on the last axis."""
        return np.asarray(values - weighted_sum(values, self.shares)[..., None])

    def check_memory(self, n_features: int, n_working_numbers: int = 0) -> None:
        """Refuse the call if the kept values of that many features and their pairs would not fit."""
        n_kept = n_features + min(n_features * (n_features - 1) // 2, KEPT_PAIRS)
        n_numbers = len(self.targets) * len(self.data) * n_kept + n_working_numbers
        checks.memory(n_numbers, self.max_memory, "lower n_rows, pass one target= or use fewer features")


def make_request(
    predictor: Predictor,
    data: Dataset,
    *,
    n_rows: int | None,
    target: Hashable,
    random_state: Any,
    max_memory: int,
    runner: Runner,
) -> Request:
    request = Request(
        predictor=predictor,
        data=replace(data, offset=None),
        n_given_rows=len(data),
        targets=predictor.outputs.choose(target),
        seed=checks.seed(random_state),
        max_memory=max_memory,
        runner=runner,
    )
    return request if n_rows is None else request.sampled(checks.at_least("n_rows", n_rows, 1))


def find_features(names: Sequence[Hashable], features: list[Any] | None) -> list[int] | None:
    """The sorted positions of `features=` among the names, or None if it was not given."""
    if features is None:
        return None
    positions = sorted({find_feature(names, each, "features") for each in features})
    if len(positions) < 2:
        raise ValueError(f"features must name at least two columns to make a pair, got {features!r}; None uses all")
    return positions


def weighted_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the last axis. Unlike a matrix product, its rounding does not depend on the number of threads."""
    return np.asarray(np.einsum("...r,r->...", values, weights))
