"""Chooses the kind of picture, and refuses what it cannot show."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from treeviz import _checks as checks
from treeviz._plots.comparison import Comparison
from treeviz._plots.contributions.words import unit_in_english
from treeviz._plots.drawing import one_target
from treeviz._plots.options import refuse_unused
from treeviz.compute import Contributions
from treeviz.compute._contributions.summaries import AGGREGATES
from treeviz.results.measure import Target

_KINDS = ("waterfall", "bar", "beeswarm", "dependence")
_ONE_SERIES = {"waterfall": "a waterfall", "beeswarm": "a beeswarm"}
# Each picture, and what it uses of the arguments that only some do
_USES = {
    "waterfall": ("a waterfall", "top order bar_kws"),
    "row": ("one row's bars", "top order bar_kws"),
    "bar": ("bars", "top order bar_kws aggregate n_rows random_state"),
    "sum": ("bars of sums, which use every row", "top order bar_kws aggregate"),
    "beeswarm": ("a beeswarm", "top order scatter_kws n_rows random_state"),
    "strips": ("a plot of categories", "top order scatter_kws line_kws n_rows random_state"),
    "scatter": ("a plot of a feature that is a number", "trend scatter_kws line_kws n_rows random_state"),
    "dots": ("a plot of a feature that is a number, with no trend", "scatter_kws n_rows random_state"),
}


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments that say which picture to draw. Making one checks them."""

    kind: str | None
    feature: Hashable
    aggregate: str
    trend: Any
    row: int | None
    has_hue: bool

    def __post_init__(self) -> None:
        checks.one_of("kind", self.kind, (None, *_KINDS))
        checks.one_of("aggregate", self.aggregate, AGGREGATES)
        is_degree = checks.is_integer(self.trend) and self.trend >= 1
        is_loess = isinstance(self.trend, str) and self.trend == "loess"
        if not (is_degree or is_loess or self.trend is None):
            raise ValueError(f"trend must be 'loess', a polynomial degree of at least 1, or None, got {self.trend!r}")
        if self.kind is not None and (self.kind == "dependence") != (self.feature is not None):
            raise ValueError("kind='dependence' and feature= go together; pass both or neither")

    def choose_kind(self, n_rows: int, n_sources: int) -> str:
        """The kind for a table of that many rows, which is known before any contribution is computed."""
        if self.row is not None:
            n_rows = 1
        if self.kind is not None:
            kind = self.kind
        elif self.feature is not None:
            kind = "dependence"
        else:
            kind = "waterfall" if n_rows == 1 else "beeswarm"

        if kind in _ONE_SERIES and (self.has_hue or n_sources > 1):
            given = "hue=" if self.has_hue else f"{n_sources} models or results"
            raise ValueError(
                f"{_ONE_SERIES[kind]} holds one series, but got {given}; "
                "to compare, pass kind='bar', or feature= for kind='dependence'"
            )
        if self.has_hue and self.row is not None:
            raise ValueError("hue= divides many rows into groups, but row= picks one; pass only one of them")
        if kind == "waterfall" and n_rows > 1:
            raise ValueError(f"a waterfall explains one row, but there are {n_rows:,}; pass row=")
        return kind

    def check_targets(self, kind: str, targets: Comparison[list[Target]]) -> None:
        if kind != "bar":
            targets.map(lambda each: one_target(each, f"kind={kind!r}"))
        elif self.has_hue or len(targets.results) > 1:
            targets.map(lambda each: one_target(each, "a comparison of contributions"))

    def check_used(self, kind: str, in_strips: bool, **given: Any) -> None:
        """Refuses those of the `given` arguments that the picture would ignore."""
        if kind == "dependence":
            kind = "strips" if in_strips else "dots" if self.trend is None else "scatter"
        elif kind == "bar" and self.row is not None:
            kind = "row"
        elif kind == "bar" and self.aggregate == "sum":
            kind = "sum"
        picture, used = _USES[kind]
        refuse_unused(picture, **{name: value for name, value in given.items() if name not in used.split()})

    def check_results(self, kind: str, comparison: Comparison[Contributions]) -> None:
        comparison.require_same(
            "units", unit_in_english, "pass scale='response' with background=, or draw them in separate Axes"
        )
        has_many_rows = any(len(result._index) > 1 for result in comparison.results)
        is_summed = kind == "bar" and self.aggregate == "sum" and (has_many_rows or self.has_hue)
        if is_summed and comparison.first.scale == "ratio":
            raise ValueError("factors do not add up over rows; pass aggregate='mean', or leave scale='ratio' out")
