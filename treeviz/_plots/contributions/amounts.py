"""Puts contributions on an axis and into words, as amounts that add up or as factors."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis

from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.rows import Row, RowChoice
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, ratio_axis
from treeviz._text.labels import Labels
from treeviz.compute import Contributions

DEFAULT_TOP = 12
_MAX_DECIMALS = 6


def amount_axis(axis: Axis, style: Style, result: Contributions) -> None:
    """Sets the scale and the ticks, and draws the line of no contribution."""
    if result.scale == "ratio":
        ratio_axis(axis, style)
        neutral = 1.0
    else:
        number_axis(axis, style, style.labels.change_formatter(result._unit, result._targets))
        neutral = 0.0
    if axis is axis.axes.xaxis:
        reference_line(axis.axes, style, x=neutral)
    else:
        reference_line(axis.axes, style, y=neutral)


def amount_texts(labels: Labels, result: Contributions, amounts: np.ndarray, signed: bool = True) -> list[str]:
    """A column of contributions, such as "+0.21", or "×1.23" for factors."""
    if result.scale != "ratio":
        return labels.amounts(amounts.tolist(), result._unit, result._targets, signed=signed)
    return factor_texts(labels, amounts)


def factor_texts(labels: Labels, amounts: np.ndarray) -> list[str]:
    """The factors whose logs are these amounts."""
    largest = float(np.abs(amounts).max()) or 1.0
    decimals = int(np.clip(1 - math.floor(math.log10(largest)), 2, _MAX_DECIMALS))
    texts = []
    for factor in np.exp(amounts):
        is_moderate = 0.1 <= factor < 10
        digits = labels.numbers.fixed(factor, decimals) if is_moderate else labels.numbers.number(factor)
        texts.append("×" + digits)
    return texts


@dataclass(frozen=True)
class FeatureLabels:
    """The label of each feature's row and, by position, the endings that stay if labels are shortened."""

    texts: list[str]
    tails: dict[int, str]

    def rows(self, choice: RowChoice) -> list[Row]:
        own = [Row(self.texts[position], tail=self.tails.get(position, "")) for position in choice.shown]
        return own + choice.rows[len(own) :]


def label_features(drawing: Drawing, names: Sequence[Hashable], one_rows: Sequence[Contributions]) -> FeatureLabels:
    """`names` come most important first. A label has the feature's value if the results in `one_rows` agree on it."""
    labels = drawing.labels
    texts = [labels.feature(name) for name in names]
    tails = {}
    # A wide table's other features can get no row, and reading their values would be slow.
    candidates = drawing.check_order(names) or range(min(len(names), drawing.top or DEFAULT_TOP + 1))
    for position in candidates:
        name, bare = names[position], texts[position]
        columns = [column for result in one_rows if (column := result._data.of(name)) is not None]
        with_values = {labels.feature_equals(name, column.iloc[0], column.dtype == "category") for column in columns}
        if len(with_values) == 1:
            texts[position] = with_values.pop()
            tail = texts[position].removeprefix(bare)
            # A long category gives way before the feature's name does, but a number never.
            if columns[0].dtype != "category" or len(tail) <= len(bare):
                tails[position] = tail
    return FeatureLabels(texts, tails)
