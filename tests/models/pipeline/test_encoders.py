"""Conditions through encoders, for labels that they never saw."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from treeviz._models.pipeline.derived import lookups_of

X = pd.DataFrame({"c": list("aaaaabbbbcd") * 3, "e": list("xyz") * 11}, dtype=object)
ENCODERS = [
    OneHotEncoder(handle_unknown="ignore"),
    OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3, sparse_output=False),
    OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=5, drop="first"),
    OneHotEncoder(handle_unknown="ignore", min_frequency=5),
    OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan),
    TargetEncoder(),
]


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("y", [np.linspace(0, 1, 33), np.arange(33) // 12])
@pytest.mark.parametrize("encoder", ENCODERS, ids=repr)
def test_lookups_equal_the_encoder_for_known_unseen_and_missing_labels(encoder, y):
    rows = pd.DataFrame(
        {"c": ["a", "b", "c", "d", "new", np.nan], "e": ["x", "new", np.nan, "y", "z", "x"]}, dtype=object
    )
    expected = encoder.fit(X, y).transform(rows)
    ours = [lookup(rows[name].to_numpy()) for name, own in zip(X, lookups_of(encoder), strict=True) for lookup in own]
    assert_allclose(np.transpose(ours), expected.toarray() if hasattr(expected, "toarray") else expected)
