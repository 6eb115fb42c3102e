"""The result of `performance`."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from treeviz.results.result import Result, Schema, count

SCORE_COLUMNS = ["value", "lower", "upper", "baseline"]


class Performance(Result):
    """How good a model is on some rows.

    The measure's quantity is ``"performance"``. No table grows with the rows. Only the first two are needed:

    ``"scores"``
        By score, under scikit-learn's names: ``value``, its 95% interval from ``lower`` to ``upper``, and
        ``baseline``, the score of guessing. One that the rows leave undefined is NaN. This is ``to_frame()``.
    ``"summary"``
        One line: the ``count`` of rows, their total ``weight`` if they have any, and the ``threshold`` from which a
        row is flagged, if one decides.
    ``"calibration"``
        By bin of the prediction: ``count``, ``weight``, the means ``predicted`` and ``observed``, and the latter's
        95% interval from ``lower`` to ``upper``. For a quantile model, ``observed`` is that quantile.
    ``"confusion"``
        The rows, or their weight, by observed class and with a column per predicted class. Where one of several
        classes is judged, the label of all the others is missing.
    ``"thresholds"``
        By cut-off, from which on a row is flagged: ``selection_rate``, ``precision``, ``recall``,
        ``false_positive_rate``, and perhaps the total ``payoff``. Of many cut-offs it keeps about a thousand, and
        always the best. The last, infinity, flags no row.
    ``"gain"``
        By the share taken, highest predictions first: the share of the outcome that is ``caught``, and that a
        ``perfect`` order would catch. The index is named ``"rows"``, ``"weight"`` or ``"exposure"``.
    ``"rows"``
        For a regressor, ``predicted`` and ``observed`` of at most 3,000 rows.
    ``"periods"``
        With `over`, by the start of the period and by score: the columns of ``"scores"``, and the ``count`` of rows.

    With several classes or quantiles, the calibration, thresholds, gain and rows have the outer index level ``target``.

    Attributes
    ----------
    best_threshold : float or None
        With `payoff`, the cut-off that gains most on these rows. It lies halfway between the last row that is
        flagged and the first that is not.
    """

    _QUANTITIES = ("performance",)
    _SCHEMAS: ClassVar[Mapping[str, Schema]] = {
        "scores": Schema(SCORE_COLUMNS, by_target=False),
        "summary": Schema(["count", "weight", "threshold"], by_target=False),
        "calibration": Schema(["count", "predicted", "observed", "lower", "upper"], is_optional=True),
        "confusion": Schema(numbers=None, by_target=False, is_optional=True),
        "thresholds": Schema(["selection_rate", "precision", "recall"], is_optional=True),
        "gain": Schema(["caught", "perfect"], is_optional=True),
        "rows": Schema(["predicted", "observed"], is_data=True),
        "periods": Schema([*SCORE_COLUMNS, "count"], by_target=False, is_optional=True),
    }

    def _check(self) -> None:
        if not len(self.tables["scores"]) or not self.tables["scores"].index.is_unique:
            raise ValueError("the table 'scores' must have one line for each score, and at least one")
        if len(self.tables["summary"]) != 1:
            raise ValueError("the table 'summary' must have one line")
        if "confusion" in self.tables and len(set(self.tables["confusion"].shape)) > 1:
            raise ValueError("the table 'confusion' must have a line and a column for each class")
        if "periods" in self.tables and self.tables["periods"].index.nlevels != 2:
            raise ValueError("the table 'periods' must be indexed by period and score")

    @property
    def best_threshold(self) -> float | None:
        if "payoff" not in self.tables.get("thresholds", ()):
            return None
        table = self.tables["thresholds"]
        best = best_line(table["payoff"].to_numpy())
        if best == 0:
            return 0.0
        below, above = table.index[best - 1 : best + 1]
        return float(above if below == 1 else (below + min(above, 1)) / 2)

    def agrees_with(self, argument: str, value: Any) -> bool:
        """``scoring=`` may also choose among the result's scores.

        Parameters
        ----------
        argument : str
            The name of a parameter of the compute function.
        value : object
            The value to compare with.
        """
        if argument == "scoring" and set(score_names(value)) <= set(self.tables["scores"].index):
            return True
        if argument == "target" and len(self.targets) == 1:
            return self.targets[0].answers_to(value)
        if argument == "over" and "periods" in self.tables:
            return isinstance(value, str) and value == self.tables["periods"].index.names[0]
        return super().agrees_with(argument, value)

    def select(self, *, target: Any = None, rows: Any = None) -> Self:
        """A Performance pools its rows and targets, so a part of it must be computed again.

        Parameters
        ----------
        target : class label, int or tuple, optional
            Accepted only if it is the one target of the result.
        rows : None
            Refused, as every number depends on all the rows.
        """
        if rows is not None or (target is not None and len(self.targets) > 1):
            raise TypeError("this Performance pools its rows and targets; compute it again with those rows or target=")
        return super().select(target=target)

    def _summary(self) -> str:
        scores = self.tables["scores"]["value"].head(3)
        listed = ", ".join(f"{name} {value:.3g}" for name, value in scores.items())
        return f"{listed} on {count(self.tables['summary']['count'].iloc[0], 'row')}"


def by_target(result: Performance, name: str) -> list[pd.DataFrame]:
    """Each target's part of a table."""
    return [Result.select(result, target=target.key).tables[name] for target in result.targets]


def best_line(payoffs: np.ndarray) -> int:
    """The position of the highest payoff. Of equal ones it is the last, which flags the fewest rows."""
    return int(np.flatnonzero(payoffs >= payoffs.max() - 1e-12 * np.abs(payoffs).max())[-1])


def score_names(scoring: Any) -> list[Any]:
    """The lines of the table of scores that `scoring` names. A scorer stays as it is."""
    listed = scoring if isinstance(scoring, list | tuple) else [] if scoring is None else [scoring]
    return [each.removeprefix("neg_") if isinstance(each, str) else each for each in listed]
