"""One call of a plot function: sorts its arguments, and turns its models or results into series."""

import inspect
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from treeviz._data.dataset import read_labels
from treeviz._data.groups import MAX_GROUPS, group_rows
from treeviz._data.table import read_table
from treeviz._plots.drawing import Drawing
from treeviz._text.labels import Labels
from treeviz.compute._common.study import STUDY_ARGUMENTS, Study, load_study
from treeviz.results.comparison import Comparison, naming_series
from treeviz.results.result import Result, a_result

R = TypeVar("R", bound=Result)
T = TypeVar("T")

_WITHOUT_EFFECT = ("n_jobs", "progress", "max_memory")


class Call(Generic[R]):
    """Making one checks the arguments for drawing, loads each model once, and checks each result that was given.

    `arguments` are the plot function's `locals()`. They are sorted by name: those that `Labels`, `Drawing` and
    `load_study` take go there, and `options` holds those for the compute function, `analysis`. An argument counts as
    passed if it is not the plot's default, so only `analysis` needs to know its own defaults.

    `selects` are the options that choose a part of a result. All others must agree with it.
    """

    def __init__(
        self,
        plot: Callable[..., Any],
        arguments: Mapping[str, Any],
        analysis: Callable[..., R],
        kind: type[R],
        *,
        selects: tuple[str, ...] = ("target",),
        takes_folds: bool = True,
        load: Callable[[Mapping[str, Any]], Study] = load_study,
    ) -> None:
        self.analysis = analysis
        parameters = inspect.signature(plot).parameters
        self.passed = {
            name: arguments[name] for name, each in parameters.items() if not _is_default(arguments[name], each.default)
        }
        self.labels = Labels(**_taken_by(Labels, self.passed))
        self.drawing = Drawing(self.labels, **_taken_by(Drawing, self.passed))
        for_analysis = _taken_by(analysis, self.passed)
        self.options = {name: value for name, value in for_analysis.items() if name not in STUDY_ARGUMENTS}

        given = self._read_members(kind, takes_folds)
        table = self.passed.get("data", self.passed.get("X"))
        models = {id(member): member for member in given.results if not isinstance(member, Result)}
        studies: dict[int, Study] = {}

        def load_once(member: Any) -> Any:
            if id(member) in models and id(member) not in studies:
                studies[id(member)] = load(self.passed | {"model": member, "X": table})
            return studies.get(id(member), member)

        self.members: Comparison[Study | R] = given.map(load_once)
        self._check_results(selects)
        for study in self.studies:
            self.labels.check_keys(study.feature_names, study.outputs.targets)
        for result in self.results:
            self.labels.check_keys(result.feature_names, result.targets)

    def _read_members(self, kind: type[R], takes_folds: bool) -> Comparison[Any]:
        model = _with_folds(self.passed["model"])
        if "X" in self.passed and "data" in self.passed:
            raise TypeError("X and data are two names for the same table; pass only one of them")
        given = Comparison.of(model)
        if len(given.keys) > MAX_GROUPS:
            raise ValueError(
                f"the dict has {len(given.keys)} series, and more than {MAX_GROUPS} cannot be told apart; "
                "pass fewer, or a list for their mean and range"
            )
        for key in given.keys:
            self.labels.user_text(key)  # refuses bad mathtext
        if not takes_folds and (isinstance(model, list) or given.has_folds):
            raise TypeError(
                "a list or a CVBooster stands for folds, but this plot's results are per row and have no mean; "
                "pass one of them, or a dict {label: model or result, ...}"
            )
        if "hue" in self.passed and isinstance(model, Mapping | list | Comparison):
            raise ValueError(
                "hue= cannot be combined with a dict or list of models, as both make series; "
                "pass one model, or give each group a panel of a seaborn FacetGrid"
            )
        for member in given.results:
            if isinstance(member, Result) and not isinstance(member, kind):
                raise TypeError(f"this plot takes a model or {a_result(kind)}, got {a_result(type(member))}")
        return given

    def _check_results(self, selects: tuple[str, ...]) -> None:
        """Refuses what was passed and would need a result to be computed again."""
        # With a model among the series, the rows are for that.
        for_rows = () if self.studies else ("data", *STUDY_ARGUMENTS)
        for name, value in self.passed.items():
            if name in ("model", *selects, *_WITHOUT_EFFECT) or not (name in self.options or name in for_rows):
                continue
            for result in self.results:
                if not result.agrees_with(name, value):
                    raise TypeError(
                        f"{name}= would need computing again, but {a_result(type(result))} was given; "
                        "pass it to the compute function, or pass the model here"
                    )

    @property
    def studies(self) -> list[Study]:
        return [member for member in self.members.results if isinstance(member, Study)]

    @property
    def results(self) -> list[R]:
        """Those that were given."""
        return [member for member in self.members.results if not isinstance(member, Study)]

    @property
    def has_y(self) -> bool:
        """Whether y was passed, or came inside a booster's own table."""
        return any(study.rows is not None and study.rows.y is not None for study in self.studies)

    @cached_property
    def hue(self) -> pd.Series | None:
        """A value for each row of X or, if `selects` has "hue", of the result."""
        if self.studies or (hue := self.passed.get("hue")) is None:
            return self.studies[0].data.hue if "hue" in self.passed else None
        if isinstance(hue, str):
            raise TypeError(f"hue={hue!r} names a column, but a result keeps no table; pass one value per row")
        index = self.results[0].index
        return read_labels(hue, read_table(pd.DataFrame(np.zeros(len(index)), index)), "hue")

    def refuse_unused(self, picture: str, *names: str) -> None:
        """Refuses any of these arguments that was passed, as `picture`, such as "a beeswarm", makes no use of it."""
        for name in names:
            if name in self.passed:
                raise ValueError(f"{name}= has no effect on {picture}; leave it out")

    def analyse(self, member: Study | R, **overrides: Any) -> R:
        """The analysis of a study. A result stays as it is."""
        return self.analysis(member, None, **(self.options | overrides)) if isinstance(member, Study) else member

    def compute(self, min_rows: int = 1, **overrides: Any) -> Comparison[R]:
        """A series for each model or result, or from its own rows for each group of `hue`."""
        if self.hue is None:
            return self.members.map(lambda member: self.analyse(member, **overrides))
        (study,) = self.studies
        weights = study.data.weights
        return by_groups(self.hue, lambda rows: self.analyse(study.take(rows), **overrides), min_rows, weights)


def by_groups(
    hue: pd.Series, part: Callable[[np.ndarray], T | None], min_rows: int = 1, weights: np.ndarray | None = None
) -> Comparison[T]:
    """A series per group, from its rows' positions. One with too few rows, or whose `part` is None, is left out."""
    series: dict[Hashable, list[T]] = {}
    left_out = []
    for group in group_rows(hue):
        n_rows = len(group.rows) if weights is None else np.count_nonzero(weights[group.rows])
        with naming_series(group.key):
            result = part(group.rows) if n_rows >= min_rows else None
        if result is None:
            left_out.append(group.key)
        else:
            series[group.key] = [result]
    if not series:
        raise ValueError("every group of hue has too few rows for this plot; pass more rows, or fewer groups")
    return Comparison(series, is_grouped=True, hue_name=hue.name, left_out=left_out)


def _with_folds(model: Any) -> Any:
    """LightGBM's CVBooster stands for the list of its boosters."""
    if isinstance(model, Mapping):
        return {key: _with_folds(each) for key, each in model.items()}
    return list(model.boosters) if type(model).__name__ == "CVBooster" else model


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) is type(default) and value == default)


def _taken_by(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    names = inspect.signature(function).parameters
    return {name: value for name, value in arguments.items() if name in names}
