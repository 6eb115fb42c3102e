"""Results of `intervals` that are made from formulas, with no model."""

import numpy as np
import pandas as pd
from baselines import wave

from treeviz._models.outputs import Outputs
from treeviz.compute import Intervals


def made_intervals(n_rows=300, width=1.0, step=2**0.5, **changes):
    """A regressor's bounds, whose width differs from row to row."""
    predicted = 10 * wave(n_rows, step) ** 1.5
    spread = 0.4 + np.sin(predicted / 3.3) ** 2
    half_width = width * spread * (0.8 + 0.4 * wave(n_rows, 3**0.5))
    true = predicted + spread * np.tan(2.6 * (wave(n_rows, 7**0.5) - 0.5)) / 2.2
    fields = {
        "method": "adaptive",
        "level": 0.9,
        "_predicted": predicted[:, None],
        "_lower": (predicted - half_width)[:, None],
        "_upper": (predicted + half_width)[:, None],
        "_true": true[:, None],
        "_index": pd.RangeIndex(n_rows),
        "_targets": Outputs(output_names=("yield",)).targets,
    }
    return Intervals(**fields | changes)
