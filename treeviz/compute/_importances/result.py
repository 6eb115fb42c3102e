"""The result of `importances`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from treeviz._models.outputs import ModelTarget
from treeviz._models.quantities import LossKind
from treeviz._text import number_format
from treeviz.compute._common.result import Result
from treeviz.compute._common.training_rows import SeenRows
from treeviz.results.measure import Unit


@dataclass(frozen=True, eq=False, kw_only=True)
class Shuffles:
    """What a method that shuffles adds to the frame's numbers. A margin is half of a 95% interval."""

    baseline: float
    margin: pd.Series
    relative_margin: pd.Series  # of the rise over the baseline


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Importances(Result):
    """One importance per feature and method.

    Attributes
    ----------
    repeats : dict of DataFrame
        For each method that shuffles: one row per feature and one column per shuffle.
    baseline : float or None
        The loss with nothing shuffled, or with `scoring` the score, for the first method that shuffles.
    groups : dict
        The members of each group, as given or as ``groups="auto"`` found them.
    raw_impurity : Series or None
        Impurity importance before it is scaled to sum to 1: the mean over a forest's trees, or a
        booster's total gain.
    """

    _frame: pd.DataFrame
    _methods: list[str]  # those that were asked for, or the default
    _is_default: bool = False
    _shuffles: Mapping[str, Shuffles] = field(default_factory=dict)
    groups: dict[Hashable, list[Hashable]] = field(default_factory=dict)
    repeats: dict[str, pd.DataFrame] = field(default_factory=dict)
    raw_impurity: pd.Series | None = None
    # What shuffling raises. NONE is the squared change in the prediction, and None stands for the user's scorer.
    _loss: LossKind | None = LossKind.SQUARED_ERROR
    _scorer: str | None = None  # scikit-learn's name, if the scorer was given by name
    _is_gain: bool = False  # the impurity is a booster's gain
    _seen_rows: SeenRows | None = None  # set if the rows to shuffle were seen in fitting
    _n_sampled: int | None = None  # set if SHAP explained a sample of the rows
    _correlated: Sequence[Sequence[Hashable]] = ()  # sets among the leading features
    _targets: Sequence[ModelTarget] = ()
    _unit: Unit = Unit.RESPONSE  # of the SHAP values
    _settings: Mapping[str, Any] = field(default_factory=dict)  # the arguments of the call that are plain values

    @property
    def baseline(self) -> float | None:
        return next((each.baseline for each in self._shuffles.values()), None)

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, the most important first, and one column per method.

        A method that shuffles adds ``<method>_std``, over the shuffles; ``<method>_se``, the standard error over
        rows; and ``<method>_clear``, whether the rise is above zero by more than chance explains.
        """
        return self._frame.copy()

    def _summary(self) -> str:
        leaders = ", ".join(map(str, self._frame.index[:3]))
        seen = f", on {self._seen_rows}" if self._seen_rows else ""
        if self._n_sampled:
            seen += f", from a sample of {number_format.count(self._n_sampled, 'row')}"
        features = number_format.count(len(self._frame), "feature")
        return f"{' and '.join(self._methods)} of {features}{seen}; first {leaders}"
