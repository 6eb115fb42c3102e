"""What all results share."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._models.outputs import ModelTarget
from treeviz.results.measure import find_target


class Result:
    """Results are made by `treeviz.compute`; their constructors and underscored fields are internal."""

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def _summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary()}>"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(max_rows=12, max_cols=20)
        return f"<p><b>{type(self).__name__}</b>: {html.escape(self._summary())}</p>{table}"


def index_with_targets(index: pd.Index, targets: Sequence[ModelTarget]) -> pd.Index:
    """With several targets, the index is repeated under an outermost level, `target`."""
    if len(targets) == 1:
        return index.copy()
    keys = pd.Index([target.key for target in targets], tupleize_cols=False)
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    rows = np.tile(np.arange(len(index)), len(targets))
    return pd.MultiIndex.from_arrays(
        [keys.repeat(len(index)), *(level[rows] for level in levels)], names=["target", *index.names]
    )


def target_positions(targets: Sequence[ModelTarget], key: Any) -> list[int]:
    return list(range(len(targets))) if key is None else [find_target(targets, key)]


def seed_setting(random_state: Any) -> dict[str, Any]:
    """What a result remembers of `random_state=`. A generator has moved on since, and is not kept."""
    return {"random_state": random_state} if checks.is_integer(random_state) else {}
