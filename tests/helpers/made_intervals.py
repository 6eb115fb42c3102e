"""Results of `intervals` that are made from formulas, with no model."""

import numpy as np
import pandas as pd
from baselines import wave

from treeviz.compute import Intervals, Measure, Note, Target


def made_intervals(
    n_rows=300, width=1.0, step=2**0.5, *, index=None, notes=None, columns=None, tables=None, **settings
):
    """A regressor's bounds, whose width differs from row to row. `notes` maps codes to values."""
    predicted = 10 * wave(n_rows, step) ** 1.5
    spread = 0.4 + np.sin(predicted / 3.3) ** 2
    half_width = width * spread * (0.8 + 0.4 * wave(n_rows, 3**0.5))
    true = predicted + spread * np.tan(2.6 * (wave(n_rows, 7**0.5) - 0.5)) / 2.2
    bounds = {"predicted": predicted, "lower": predicted - half_width, "upper": predicted + half_width}
    return Intervals(
        {"predictions": pd.DataFrame(bounds | (columns or {}), index), "truth": pd.DataFrame({"true": true}, index)}
        | (tables or {}),
        Measure("bounds", [Target(output_name="yield")]),
        [Note(f"intervals.note_{code}", values) for code, values in (notes or {}).items()],
        {"method": "adaptive", "level": 0.9} | settings,
    )
