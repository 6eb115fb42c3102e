"""The result of `importances`."""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

import pandas as pd

from treeviz import _checks as checks
from treeviz.results.result import Result, Schema, count

METHODS = ("impurity", "permutation", "oob", "conditional", "shap", "prediction_change")
SHUFFLING_METHODS = ("permutation", "oob", "conditional")
GROUP_SEPARATOR = " + "  # between the members in the name of a group that was found automatically

_METRICS = ("squared_error", "brier", "pinball", "expectile", "cox", "aft", "concordance", "ranking", "none", "scorer")


class Importances(Result):
    """One importance per feature and method.

    The measure's quantity is the first method, and its unit is that of the SHAP values. A note with the value
    ``"method"`` is about that method alone. Only the first two tables are needed:

    ``"importances"``
        By feature, the most important first, a column per method. This is ``to_frame()``. A method that shuffles
        adds ``<method>_std``, over the shuffles; ``<method>_se``, the standard error over rows; and
        ``<method>_clear``, whether the rise is above zero by more than chance explains.
    ``"methods"``
        By method. ``chosen`` is False for the impurity that comes with a default, which is drawn only on request.
        ``metric`` is ``"impurity"`` or ``"gain"`` for impurity. For shuffles it is ``"scorer"``, or the loss:
        ``"squared_error"``, ``"brier"``, ``"pinball"``, ``"expectile"``, ``"cox"``, ``"aft"``, ``"ranking"``,
        ``"concordance"`` (for 1 − concordance), or
        ``"none"`` for the squared change in the prediction. ``baseline`` is its value with nothing shuffled.
    ``"margins"``
        By feature, half of the 95% interval of the rise, ``<method>``, and of the rise over the baseline,
        ``<method>_relative``.
    ``"repeats"``
        By feature, the rise in each shuffle, under the column levels ``method`` and ``repeat``.
    ``"raw_impurity"``
        By feature, the column ``raw_impurity``.
    ``"groups"``
        By group, a line for each member, ``feature``.
    ``"correlated"``
        By feature, the number of its ``set``, for those leading features that are strongly correlated.

    Attributes
    ----------
    methods : list of str
        Those that were asked for, or the default.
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

    _QUANTITIES = METHODS
    _SCHEMAS: ClassVar[Mapping[str, Schema]] = {
        "importances": Schema(numbers=None, by_target=False),
        "methods": Schema(["chosen", "baseline"], ["metric"], by_target=False),
        "margins": Schema(numbers=None, by_target=False, is_optional=True),
        "repeats": Schema(numbers=None, by_target=False, is_optional=True),
        "raw_impurity": Schema(["raw_impurity"], by_target=False, is_optional=True),
        "groups": Schema(labels=["feature"], by_target=False, is_optional=True),
        "correlated": Schema(["set"], by_target=False, is_optional=True),
    }

    def _check(self) -> None:
        for name, table in self.tables.items():
            if name != "groups" and not (table.index.is_unique and table.columns.is_unique):
                raise ValueError(f"the table {name!r} repeats a label; give each line and column its own")
        if not self.methods:
            raise ValueError("the table 'methods' has no chosen method; set chosen to True for at least one")
        for method, metric in self.tables["methods"]["metric"].items():
            checks.one_of("method", method, METHODS)
            needed = [("importances", method)]
            if method in SHUFFLING_METHODS:
                checks.one_of("metric", metric, _METRICS)
            if method in self.tables.get("margins", ()):
                needed += [("importances", f"{method}_clear"), ("margins", f"{method}_relative")]
            for name, column in needed:
                if column not in self.tables[name]:
                    raise ValueError(f"the table {name!r} lacks the column {column!r}; add it")

    @property
    def methods(self) -> list[str]:
        return [str(method) for method, is_chosen in self.tables["methods"]["chosen"].items() if is_chosen]

    @property
    def repeats(self) -> dict[str, pd.DataFrame]:
        table = self.tables.get("repeats", pd.DataFrame())
        return {method: table[method] for method in table.columns.unique(0)}

    @property
    def baseline(self) -> float | None:
        return next(iter(self.tables["methods"]["baseline"].dropna()), None)

    @property
    def groups(self) -> dict[Hashable, list[Hashable]]:
        groups: dict[Hashable, list[Hashable]] = {}
        if "groups" in self.tables:
            for group, feature in self.tables["groups"]["feature"].items():
                groups.setdefault(group, []).append(feature)
        return groups

    @property
    def raw_impurity(self) -> pd.Series | None:
        return self.tables["raw_impurity"]["raw_impurity"] if "raw_impurity" in self.tables else None

    @property
    def feature_names(self) -> list[Hashable]:
        return [*self.tables["importances"].index, *(name for members in self.groups.values() for name in members)]

    def agrees_with(self, argument: str, value: Any) -> bool:
        """``method=`` may also choose among the result's methods, and ``groups=`` may list what "auto" found.

        Parameters
        ----------
        argument : str
            The name of a parameter of the compute function.
        value : object
            The value to compare with.
        """
        if argument == "method":
            names = checks.one_or_many(value)
            return bool(names) and all(name in list(self.tables["methods"].index) for name in names)
        if argument == "groups" and isinstance(value, Mapping):
            return {name: checks.one_or_many(members) for name, members in value.items()} == self.groups
        if argument == "target" and len(self.targets) == 1 and self.targets[0].answers_to(value):
            return True
        return super().agrees_with(argument, value)

    def _summary(self) -> str:
        features = self.tables["importances"].index
        facts = {name: value for note in self.notes for name, value in note.values.items()}
        summary = f"{' and '.join(self.methods)} of {count(len(features), 'feature')}"
        if "rows" in facts:
            summary += f", on {facts['rows']}"
        if "count" in facts:
            summary += f", from a sample of {count(facts['count'], 'row')}"
        return f"{summary}; first {', '.join(map(str, features[:3]))}"
