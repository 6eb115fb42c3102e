"""Reading a table's matrix a chunk at a time."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from treeviz._models import predictor as predictors
from treeviz.compute._common.loading import load


@pytest.mark.parametrize(("most_numbers", "expected_sizes"), [(120, [60]), (119, [10, 3])])
def test_only_a_small_table_goes_through_the_steps_whole(monkeypatch, most_numbers, expected_sizes):
    sizes = []

    def double(rows):
        sizes.append(len(rows))
        return 2 * rows

    X = np.random.default_rng(0).integers(0, 50, (60, 2)).astype(float)
    model = make_pipeline(FunctionTransformer(double), DecisionTreeRegressor(random_state=0)).fit(X, X.sum(axis=1))
    predictor, data = load(model, X)
    monkeypatch.setattr(predictors, "NUMBERS_AT_ONCE", most_numbers)
    sizes.clear()
    matrix_of = predictor.matrix_by_rows(data.table)
    for rows in (slice(20, 30), np.array([7, 7, 2])):
        assert_array_equal(matrix_of(rows), 2 * X[rows])
    assert sizes == expected_sizes
