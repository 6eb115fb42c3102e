"""The pair kernels on trees made by hand, against the definition of partial dependence."""

from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from random_trees import N_COLUMNS, ODD_VALUES, packed, random_tree

from treeviz._kernels import walk
from treeviz._kernels.effects.pair_terms import count_terms, find_terms
from treeviz._kernels.effects.pair_values import pair_values
from treeviz._kernels.layouts import Columns


@given(
    seed=st.integers(0, 10_000),
    sizes=st.lists(st.integers(0, 40), min_size=1, max_size=3),
    n_rows=st.sampled_from([1, 7, 64, 130]),
    owners=st.sampled_from([(0, 1, 2, 3), (2, 0, 2, 1), (1, 1, 1, 0)]),
    is_weighted=st.booleans(),
)
def test_terms_add_up_to_the_partial_dependences(seed, sizes, n_rows, owners, is_weighted):
    rng = np.random.default_rng(seed)
    ensemble = packed([random_tree(rng, size) for size in sizes])
    matrix = rng.choice(ODD_VALUES, (n_rows, len(ensemble.columns)))
    weights = rng.integers(0, 3, n_rows) + np.eye(n_rows)[0] if is_weighted else None
    features = np.array(owners, np.uint32)[ensemble.columns]

    def dependence(*chosen):
        rows = np.where(np.isin(features, chosen), matrix[:, None], matrix[None, :]).reshape(n_rows**2, -1)
        return np.average(walk.predict(ensemble, rows).reshape(n_rows, n_rows), axis=1, weights=weights)

    background = Columns.of(matrix)
    terms = find_terms(ensemble, count_terms(ensemble, features), features, N_COLUMNS, background, weights)
    pairs = list(combinations(range(N_COLUMNS), 2))
    places = pd.Index([j * N_COLUMNS + k for j, k in pairs]).get_indexer(terms.pairs)
    mains, pure = pair_values(ensemble, [terms], [places], len(pairs), features, N_COLUMNS, matrix)

    for feature in range(N_COLUMNS):
        assert_allclose(np.ptp(mains[feature] - dependence(feature)), 0, atol=1e-10)
    for values, (j, k) in zip(pure, pairs, strict=True):
        assert_allclose(np.ptp(values - dependence(j, k) + dependence(j) + dependence(k)), 0, atol=1e-10)
