"""The result of `importances`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from treeviz._models.outputs import Target
from treeviz._models.quantities import LossKind, Unit
from treeviz._text import number_format
from treeviz.compute._common.result import Result
from treeviz.compute._common.training_rows import SeenRows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Importances(Result):
    """One importance per feature and method.

    Attributes
    ----------
    repeats : dict of DataFrame
        For ``"permutation"`` and ``"oob"``: one row per feature and one column per shuffle.
    raw_impurity : Series or None
        Impurity importance before it is scaled to sum to 1: the mean over a forest's trees, or a
        booster's total gain.
    """

    _frame: pd.DataFrame
    _methods: list[str]
    repeats: dict[str, pd.DataFrame] = field(default_factory=dict)
    raw_impurity: pd.Series | None = None
    # What shuffling raises. NONE is the squared change in the prediction, and None stands for the user's scorer.
    _loss: LossKind | None = LossKind.SQUARED_ERROR
    _scorer: str | None = None  # scikit-learn's name, if the scorer was given by name
    _is_gain: bool = False  # the impurity is a booster's gain
    _seen_rows: SeenRows | None = None  # set if the shuffled rows were seen in fitting
    _targets: Sequence[Target] = ()
    _unit: Unit = Unit.RESPONSE  # of the SHAP values
    _settings: Mapping[str, Any] = field(default_factory=dict)  # the arguments of the call that are plain values

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, the most important first, and one column per method."""
        return self._frame.copy()

    def _summary(self) -> str:
        leaders = ", ".join(map(str, self._frame.index[:3]))
        seen = f", on {self._seen_rows}" if self._seen_rows else ""
        features = number_format.count(len(self._frame), "feature")
        return f"{' and '.join(self._methods)} of {features}{seen}; first {leaders}"
