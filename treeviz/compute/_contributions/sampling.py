"""The sample of rows that a picture of many rows explains."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from treeviz.compute._common.weighting import weighted_sample


def stratified_sample(
    weights: np.ndarray, strata: Sequence[pd.Series], n_rows: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """At most `n_rows` rows, in order, and the weights with which they stand for their stratum.

    A picture measures each group and each category by itself, so none may vanish from it. Half of the sample is
    shared equally among the combinations of `strata`, and the rest in proportion to their rows.
    """
    codes = np.zeros(len(weights), np.int64)
    for column in strata:
        own, labels = pd.factorize(column, use_na_sentinel=False)
        combined = pd.factorize(codes * len(labels) + own)[0]
        if combined.max() < n_rows:  # else there are too many to give each a row
            codes = combined
    counts = np.bincount(codes)
    sizes = np.minimum(counts, max(n_rows // (2 * len(counts)), 1))
    spare = np.cumsum(counts - sizes)
    sizes += np.diff(spare * (n_rows - sizes.sum()) // max(spare[-1], 1), prepend=0)

    sample_weights = np.zeros(len(weights))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts)[:-1])
    for stratum, (rows, size) in enumerate(zip(members, sizes, strict=True)):
        chosen, chosen_weights = weighted_sample(weights[rows], size, seed + stratum)
        sample_weights[rows[chosen]] = chosen_weights
    sample = np.flatnonzero(sample_weights)
    return sample, sample_weights[sample]
