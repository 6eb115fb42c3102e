"""What the curves and the category dots of one feature have in common."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treeviz._plots.panel import Panel
from treeviz._text import number_format
from treeviz._text.labels import Labels, capital
from treeviz.compute import PartialDependence

BAND_NAME = "80% of those predictions"
_MOST_TARGETS = 12


@dataclass(frozen=True)
class Options:
    kind: str = "average"
    smooth: bool = False
    top: int | None = None
    line_kws: dict[str, Any] = field(default_factory=dict)


def effect_label(result: PartialDependence, words: Labels) -> str:
    measure = words.measure(result._targets, result._unit)
    if result.method == "ale":
        return f"Local effect (ALE) on {measure}"
    return f"Change in {measure}" if (result._reference is not None) else capital(measure)


def shown_targets(result: PartialDependence, panel: Panel) -> list[int]:
    """All of them, or those that the feature moves most."""
    n_targets = len(result._targets)
    if n_targets > _MOST_TARGETS:
        panel.header.notes.append(f"The {_MOST_TARGETS} of {n_targets} targets that move most")
    return sorted(np.argsort(-np.ptp(result._predictions.average, axis=0), kind="stable")[:_MOST_TARGETS].tolist())


def mean_name(result: PartialDependence) -> str:
    return "Accumulated effect" if result.method == "ale" else "Mean if all rows had this value"


def zero_notes(result: PartialDependence) -> list[str]:
    (grid,) = result._grids
    if result._reference is not None:
        first = grid.index[0]
        value = number_format.label(first) if grid.is_categorical else number_format.cell(first, grid.name)
        return [f"Zero is the prediction at {value}"]
    return ["Zero is the mean effect over the rows"] * (result.method == "ale")
