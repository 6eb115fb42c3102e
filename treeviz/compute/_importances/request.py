"""What every importance method is given, and what it gives back."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz._models.quantities import LossKind
from treeviz.compute._common.groups import grouped_credit
from treeviz.compute._common.runner import Runner
from treeviz.compute._importances.result import Shuffles


@dataclass(frozen=True, kw_only=True)
class Request:
    """A loaded model with the checked arguments of one call."""

    predictor: Predictor
    data: Dataset | None
    target: ModelTarget | None  # None unless the user chose one
    group_of: dict[Hashable, Hashable]
    scoring: Any
    orders: np.ndarray | None  # (repeats, rows): the shuffles, where a method needs them
    shuffled_rows: slice | np.ndarray
    n_rows: int | None  # the most that SHAP explains
    seed: int  # of that sample
    runner: Runner

    @property
    def targets(self) -> list[ModelTarget]:
        return self.predictor.outputs.choose(None) if self.target is None else [self.target]

    @cached_property
    def members(self) -> dict[Hashable, list[int]]:
        """The features that are shuffled together, by the name of their group or of the one feature."""
        members: dict[Hashable, list[int]] = {}
        for position, name in enumerate(self.predictor.features.names):
            members.setdefault(self.group_of.get(name, name), []).append(position)
        return members

    @cached_property
    def credit(self) -> tuple[pd.Index, np.ndarray]:
        """The features and groups that get credit, and each input column's place among them."""
        names, places = grouped_credit(self.predictor.features, self.group_of)
        return pd.Index(names, tupleize_cols=False), places


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One method's importances, indexed by feature."""

    values: pd.Series
    repeats: pd.DataFrame | None = None
    se: pd.Series | None = None
    is_clear: pd.Series | None = None
    shuffles: Shuffles | None = None
    n_sampled: int | None = None  # set if only a sample of the rows was explained
    unscaled: pd.Series | None = None
    loss: LossKind | None = None
