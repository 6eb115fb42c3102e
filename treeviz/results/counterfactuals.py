"""`Counterfactuals`: the smallest changes that take one row to a goal."""

from collections.abc import Hashable
from typing import ClassVar

import pandas as pd

from treeviz.results.result import Result, Schema, count


class Counterfactuals(Result):
    """The smallest changes that take one row's prediction to a goal, from `counterfactuals`.

    Options are numbered from 0, nearest first. There are none if the goal is met already or out of reach.

    ``tables["options"]``, by ``option`` and ``feature``
        The option's ``predicted`` value or probability, its ``distance`` and a classifier's ``decision``. They
        belong to the whole option, so both lines of a pair have the same.
    ``tables["values"]``, by ``option`` and ``feature``, optional
        The feature's ``old`` and ``new`` value, and whether it ``is_category``.
    ``tables["goal"]``, one line
        The row's own ``predicted`` and ``decision``, and whether the goal ``is_met`` by them. ``level`` is the
        number to reach or the model's cut-off, and NaN where no one probability decides. ``wanted`` is the class
        to reach, and None if the goal is a number or any other of several classes.
    ``tables["search"]``, one line
        ``max_changes``, whether ``features=`` ``is_restricted`` what may change, and whether the search
        ``is_exhaustive``.

    The measure's quantity is ``"prediction"``.
    """

    _SCHEMAS: ClassVar = {
        "options": Schema(("predicted", "distance"), ("decision",), by_target=False),
        "values": Schema(labels=("old", "new", "is_category"), by_target=False, is_data=True),
        "goal": Schema(("predicted", "level", "is_met"), ("decision", "wanted"), by_target=False),
        "search": Schema(("max_changes", "is_restricted", "is_exhaustive"), by_target=False),
    }
    _QUANTITIES = ("prediction",)

    def _check(self) -> None:
        index = self.tables["options"].index
        if list(index.names) != ["option", "feature"] or len(self.tables.get("values", index)) != len(index):
            raise ValueError("the tables 'options' and 'values' must have the same index, of option and feature")
        if len(self.tables["goal"]) != 1 or len(self.tables["search"]) != 1 or len(self.targets) != 1:
            raise ValueError("the tables 'goal' and 'search' must have one line each, and the measure one target")

    @property
    def feature_names(self) -> list[Hashable]:
        """The features that some option changes."""
        return list(dict.fromkeys(self.tables["options"].index.get_level_values("feature")))

    def to_frame(self) -> pd.DataFrame:
        """``old``, ``new``, ``predicted`` and ``distance``, by ``option`` and ``feature``."""
        frame = self.tables["options"][["predicted", "distance"]].copy()
        if "values" in self.tables:
            frame.insert(0, "old", self.tables["values"]["old"])
            frame.insert(1, "new", self.tables["values"]["new"])
        return frame

    def _summary(self) -> str:
        if self.tables["goal"]["is_met"].iloc[0]:
            return "the row already meets the goal"
        n_options = self.tables["options"].index.get_level_values("option").nunique()
        return f"{count(n_options, 'way')} to reach the goal" if n_options else "no change found that reaches the goal"
