"""`Neighbors`: the known cases that a model treats as most like one row."""

from collections.abc import Hashable
from typing import Any, ClassVar

import pandas as pd

from treeviz.results.result import Result, Schema, count


class Neighbors(Result):
    """The known cases that a model treats as most like one row, from `neighbors`.

    The measure's quantity says what ``weight`` is: ``"weight"`` for a forest's own weights, or ``"similarity"``.
    ``to_frame()`` has ``weight``, ``true`` and ``predicted``.

    ``tables["neighbors"]``, by the index of ``train``, the heaviest first
        ``weight``, and the model's prediction for that case, ``predicted``.
    ``tables["row"]``, one line
        The row's own prediction, ``predicted``. ``n`` cases have any weight, and ``weight`` is their total.
    ``tables["truth"]``, by the index of ``train``, optional
        ``true`` is y, or for a classifier 1 in the target's class and 0 in others. ``label`` is y as it was given.
        For a survival model, ``true`` is the time, negative if censored, and ``label`` is whether the event was seen.
    ``tables["data"]``, by the index of ``train``, optional
        The cases' values of up to 100 features, first those that matter most to the row's prediction.
    ``tables["row_data"]``, one line under the row's label, optional
        The row's values of the same features.
    """

    _SCHEMAS: ClassVar = {
        "neighbors": Schema(("weight", "predicted"), by_target=False, by_row=True),
        "row": Schema(("predicted", "n", "weight"), by_target=False),
        "truth": Schema(("true",), ("label",), by_target=False, by_row=True, is_data=True),
        "data": Schema(by_target=False, by_row=True, is_data=True),
        "row_data": Schema(by_target=False, is_data=True),
    }
    _QUANTITIES = ("weight", "similarity")

    def _check(self) -> None:
        if len(self.targets) != 1 or any(len(self.tables.get(name, [0])) != 1 for name in ("row", "row_data")):
            raise ValueError("Neighbors are about one target of one row; give 'row' and 'row_data' one line each")
        if list(self.tables.get("row_data", ())) != self.feature_names:
            raise ValueError("the tables 'data' and 'row_data' must have the same columns")

    def to_frame(self) -> pd.DataFrame:
        """``weight``, ``true`` and ``predicted`` for each case, the heaviest first."""
        frame = self.tables["neighbors"].copy()
        if "truth" in self.tables:
            frame.insert(1, "true", self.tables["truth"]["true"].to_numpy())
        return frame

    @property
    def feature_names(self) -> list[Hashable]:
        """The features, first those that matter most to the row's prediction."""
        return list(self.tables.get("data", ()))

    def agrees_with(self, argument: str, value: Any) -> bool:
        return self.targets[0].answers_to(value) if argument == "target" else super().agrees_with(argument, value)

    def _summary(self) -> str:
        basis = "the forest's own weights" if self.measure.quantity == "weight" else "similarity"
        return f"{len(self.index):,} of {count(self.tables['row']['n'].iloc[0], 'case')}, by {basis}"
