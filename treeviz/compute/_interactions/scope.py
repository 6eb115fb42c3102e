"""What a result covers, and how it was computed."""

from dataclasses import dataclass
from enum import Enum, auto

import pandas as pd

from treeviz._models.outputs import ModelTarget
from treeviz._text.number_format import count
from treeviz.compute._interactions.request import Request
from treeviz.results.measure import Unit


class Route(Enum):
    TREES = auto()
    PREDICT = auto()  # the model is not a sum of trees, or its steps mix columns


@dataclass(frozen=True)
class Scope:
    targets: list[ModelTarget]
    unit: Unit
    route: Route
    index: pd.Index  # of the rows that were used
    n_given_rows: int
    n_top_features: int | None  # where only the most important features were used

    @property
    def is_sampled(self) -> bool:
        return len(self.index) < self.n_given_rows

    def summary(self) -> str:
        parts = [count(len(self.index), "row")]
        if self.is_sampled:
            parts = [f"a sample of {len(self.index):,} of {self.n_given_rows:,} rows"]
        if len(self.targets) > 1:
            parts.append(f"{len(self.targets)} targets")
        if self.n_top_features is not None:
            parts.append(f"the top {self.n_top_features} features only")
        if self.route is Route.PREDICT:
            parts.append("through predict")
        parts.append(f"on the {self.unit or 'response'} scale")
        return ", ".join(parts)

    def stacked(self, indexes: list[pd.Index]) -> pd.Index:
        """One index for each target, joined under an outermost level if there are several."""
        if len(self.targets) == 1:
            return indexes[0]
        keys = pd.Index([target.key for target in self.targets], tupleize_cols=False)
        levels = [keys.repeat([len(index) for index in indexes])]
        for level in range(indexes[0].nlevels):
            values = [value for index in indexes for value in index.get_level_values(level)]
            levels.append(pd.Index(values, tupleize_cols=False))
        return pd.MultiIndex.from_arrays(levels, names=["target", *indexes[0].names])


def scope_of(request: Request, unit: Unit, route: Route, n_top_features: int | None = None) -> Scope:
    return Scope(
        targets=request.targets,
        unit=unit,
        route=route,
        index=request.data.index,
        n_given_rows=request.n_given_rows,
        n_top_features=n_top_features,
    )
