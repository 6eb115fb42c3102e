"""Chooses the kind of picture, and refuses what it cannot show before any contribution is computed."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from treeviz import _checks as checks
from treeviz._data.times import time_of
from treeviz._plots.call import Call
from treeviz._plots.contributions.one_feature import categories_of
from treeviz._plots.drawing import Drawing, one_target
from treeviz.results.comparison import Comparison
from treeviz.results.measure import Target

_KINDS = (None, "waterfall", "bar", "beeswarm", "heatmap", "dependence")
_OPTIONAL = ("top", "order", "aggregate", "trend", "n_rows", "random_state", "bar_kws", "line_kws", "scatter_kws")
# Each picture, and what it uses of those arguments
_USES = {
    "waterfall": ("a waterfall", "top order bar_kws"),
    "bridge": ("a waterfall of many rows", "top order bar_kws n_rows random_state"),
    "over": ("contributions over time", "top order bar_kws line_kws n_rows random_state"),
    "heatmap": ("a heat map", "top order line_kws n_rows random_state"),
    "row": ("one row's bars", "top order bar_kws"),
    "bar": ("bars", "top order bar_kws aggregate n_rows random_state"),
    "sum": ("bars of sums, which use every row", "top order bar_kws aggregate"),
    "beeswarm": ("a beeswarm", "top order scatter_kws n_rows random_state"),
    "strips": ("a plot of categories", "top order scatter_kws line_kws n_rows random_state"),
    "scatter": ("a plot of a feature that is a number", "trend scatter_kws line_kws n_rows random_state"),
    "dots": ("a plot of a feature that is a number, with no trend", "scatter_kws n_rows random_state"),
}


def choose_kind(call: Call[Any]) -> str:
    """Checks the arguments that say which picture to draw. It may also be a "bridge" of many rows, or "over"."""
    kind, trend = call.passed.get("kind"), call.passed.get("trend")
    has_feature, has_row, has_hue = (name in call.passed for name in ("feature", "row", "hue"))
    checks.one_of("kind", kind, _KINDS)
    checks.one_of("aggregate", call.passed.get("aggregate", "mean_abs"), ("mean_abs", "mean", "sum"))
    if not (trend is None or (checks.is_integer(trend) and trend >= 1)):
        raise ValueError(f"trend must be 'loess', a polynomial degree of at least 1, or None, got {trend!r}")
    if kind is not None and (kind == "dependence") != has_feature:
        raise ValueError("kind='dependence' and feature= go together; pass both or neither")

    lengths = [len(result.index) for result in call.results] + [len(study.data) for study in call.studies]
    n_rows = 1 if has_row else max(lengths)
    if "over" in call.passed:
        call.refuse_unused("contributions over time", "kind", "feature", "row")
        kind = "over"
    elif "freq" in call.passed:
        raise ValueError("freq= sets the length of a period; pass the rows' dates as over=, or leave it out")
    if kind is None:
        kind = "dependence" if has_feature else "waterfall" if n_rows == 1 else "beeswarm"
    if kind not in ("bar", "dependence"):
        picture = "a plot over time" if kind == "over" else _USES[kind][0]
        call.members.require_single(picture, "pass kind='bar', or feature= for kind='dependence'", has_hue)
    if has_hue and has_row:
        raise ValueError("hue= divides many rows into groups, but row= picks one; pass only one of them")
    if kind in ("heatmap", "over") and n_rows == 1:
        raise ValueError(f"{picture} needs several rows; pass more, or kind='waterfall' for one")
    return "bridge" if kind == "waterfall" and n_rows > 1 else kind


def check_used(call: Call[Any], kind: str, in_strips: bool) -> None:
    """Refuses the arguments that the picture would ignore."""
    if kind == "dependence":
        kind = "strips" if in_strips else "dots" if call.passed.get("trend", "loess") is None else "scatter"
    elif kind == "bar" and "row" in call.passed:
        kind = "row"
    elif kind == "bar" and call.passed.get("aggregate") == "sum":
        kind = "sum"
    picture, used = _USES[kind]
    given = [name for name in _OPTIONAL if call.passed.get(name) is not None]
    call.refuse_unused(picture, *(name for name in given if name not in used.split()))
    if not call.studies and (sampling := [name for name in given if name in ("n_rows", "random_state")]):
        raise TypeError(f"{sampling[0]}= would need computing again, but a result was given; pass the model here")


def check_targets(kind: str, targets: Comparison[Sequence[Target]], has_hue: bool) -> None:
    if kind != "bar":
        targets.map(lambda each: one_target(each, f"kind={kind!r}" if kind in _KINDS else "this plot"))
    elif has_hue or len(targets.results) > 1:
        targets.map(lambda each: one_target(each, "a comparison of contributions"))


@dataclass(frozen=True)
class Outline:
    """What is known of a series before its contributions are computed."""

    features: list[Hashable]
    group_of: Mapping[Hashable, Hashable]
    targets: Sequence[Target]  # those that are asked for
    read: Callable[[Hashable], pd.Series | None]  # a feature's values

    def refuse_grouped(self, name: Hashable) -> None:
        if isinstance(name, Hashable) and name in self.group_of and name not in self.features:
            group = self.group_of[name]
            raise ValueError(f"{name!r} is summed into the group {group!r}; take it out of groups= to draw it")

    def values_of(self, feature: Hashable) -> pd.Series:
        """The feature's values, under its name. Refuses a feature that has none."""
        self.refuse_grouped(feature)
        name = self.features[checks.find_feature(self.features, feature)]
        if name in self.group_of.values():
            raise ValueError(f"{name!r} is a group, which has no values to draw against; pass a column outside them")
        if (values := self.read(name)) is None:
            raise ValueError(
                f"the values of {feature!r} are vectors, or exist only inside the Pipeline; choose another feature"
            )
        return values.rename(name)


def read_feature(outlines: Comparison[Outline], feature: Hashable) -> list[pd.Series]:
    """The feature's values in each series. Refuses a feature that is not the same in all."""
    columns = outlines.map(lambda outline: outline.values_of(feature))
    columns.require_same("features", lambda values: repr(values.name), "pass the feature by its name")
    columns.require_same("kinds of feature", _kind_of)
    return columns.results


def _kind_of(values: pd.Series) -> str:
    if time := time_of(values):
        return f"{time.name.lower()}s"
    return "categories" if values.dtype == "category" else "numbers"


def check_names(drawing: Drawing, outlines: Sequence[Outline], categories: Sequence[pd.Series]) -> None:
    """Refuses a misspelt name in `order` or in a dict of labels. `order` lists the `categories`, if there are any."""
    features = list(dict.fromkeys(name for outline in outlines for name in outline.features))
    drawing.labels.check_keys(features + [name for outline in outlines for name in outline.group_of])
    if categories:
        drawing.check_order(categories_of(categories))
        return
    for name in drawing.order or ():
        if name not in features:
            outlines[0].refuse_grouped(name)
    drawing.check_order(features)
