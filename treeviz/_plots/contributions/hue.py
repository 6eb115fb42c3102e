"""Reads `hue`, which for contributions can also come with a result, or be "auto"."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from treeviz._checks import find_feature, listing, suggestion
from treeviz._data.dataset import Dataset, read_labels
from treeviz._data.groups import is_continuous
from treeviz._models.missing_numbers import feature_values
from treeviz._models.predictor import Predictor
from treeviz._text.labels import Labels
from treeviz.compute import Contributions
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.study import Study
from treeviz.compute._interactions.interactions import strongest_partner

AUTO = "auto"
_MAX_PARTNER_GROUPS = 5


def is_auto(hue: Any, table: Any) -> bool:
    """Whether `hue` asks for the strongest partner. A column that is really named "auto" wins."""
    return isinstance(hue, str) and hue == AUTO and AUTO not in list(getattr(table, "columns", ()))


def hue_of_result(result: Contributions, hue: Any) -> pd.Series:
    """One value per row of a result, which knows the columns that its model reads."""
    data = result._data
    if not isinstance(hue, str):
        return read_labels(hue, data.table)
    if hue in data.position_of:
        return data.table.column(data.position_of[hue]).rename(hue)
    if hue == AUTO:
        raise TypeError("hue='auto' needs the model, to find the strongest partner; pass the model and X, or a column")
    names = list(data.position_of)
    raise ValueError(
        f"hue={hue!r} is not a feature of this result{suggestion(hue, names)}; "
        f"pass one value per row, or one of {listing(names)}"
    )


def partner_hue(
    predictor: Predictor, data: Dataset, result: Contributions, feature: Hashable, runner: Runner, labels: Labels
) -> pd.Series | None:
    """The values of the feature that interacts most with `feature`, or None if none does."""
    names = predictor.features.names
    if AUTO in names:  # named so by feature_names
        return hue_of_result(result, AUTO)
    if feature not in names:
        raise ValueError(f"hue='auto' needs a column of X, but a Pipeline's step makes {feature!r}; pass hue a column")
    position = find_feature(names, feature)
    partner = strongest_partner(Study(predictor, data, runner), position, result._targets[0].key)
    if partner is None:
        return None
    values = feature_values(predictor, data.table, partner).rename(names[partner])
    if is_continuous(values) or values.nunique(dropna=False) <= _MAX_PARTNER_GROUPS:
        return values
    return _commonest_groups(values, labels)


def _commonest_groups(values: pd.Series, labels: Labels) -> pd.Series:
    """The user did not choose this column, so its rarer values share a group where a chosen one would be refused."""
    counts = values.value_counts()
    kept = sorted(counts.index[: _MAX_PARTNER_GROUPS - 1], key=lambda value: (isinstance(value, str), value))
    if len(counts) <= len(kept) + 1:
        return values
    others = labels.say("contributions.legend_others", count=len(counts) - len(kept))
    merged = values.astype(object).where(values.isin(kept) | values.isna(), others)
    return merged.astype(pd.CategoricalDtype([*kept, others]))
