"""Each row's largest contributions, as a table."""

import numpy as np
import pandas as pd
import pytest
from contribution_pictures import X, classifier
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute


def test_the_pairs():
    pairs = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    result = compute.contributions(DecisionTreeRegressor().fit(pairs, 10 * pairs["a"] + 4 * pairs["b"]), pairs)
    expected = {"prediction": 4, "feature_1": "a", "value_1": 0, "contribution_1": -5}
    assert result.to_reasons(top=1).loc[1].to_dict() == expected
    with pytest.raises(ValueError, match="sign"):
        result.to_reasons(sign="up")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(arrays(float, (4, 3), elements=st.integers(-3, 3)), st.integers(1, 4), st.sampled_from([None, "+", "-"]))
def test_reasons_are_the_largest_of_their_sign(values, top, sign):
    data = pd.DataFrame({"n": range(4), ("t", 1): list("abcd"), "day": pd.date_range("2024", periods=4)})
    reasons = compute.Contributions.from_values(values, 0, data).to_reasons(top, sign)
    for row, amounts in enumerate(values):
        kept = [k for k in range(3) if {None: amounts[k] != 0, "+": amounts[k] > 0, "-": amounts[k] < 0}[sign]]
        kept = sorted(kept, key=lambda k: -abs(amounts[k]))[:top]
        expected = [cell for k in kept for cell in (data.columns[k], data.iloc[row, k], amounts[k])]
        assert reasons.iloc[row, 1 : 1 + len(expected)].tolist() == expected
        assert reasons.iloc[row, 1 + len(expected) :].isna().all()


def test_factors_classes_and_groups():
    result = compute.contributions(classifier(3), X[:5], versus=0, scale="ratio", groups={"age": ["age", "debt"]})
    frame, reasons = result.to_frame(), result.to_reasons(top=1)
    assert reasons.index.equals(frame.index)
    assert reasons["feature_1"].tolist() == np.log(frame).abs().idxmax(axis=1).tolist()
    np.testing.assert_allclose(np.abs(np.log(reasons["contribution_1"])), np.log(frame).abs().max(axis=1))
    assert reasons["value_1"].isna().tolist() == (reasons["feature_1"] == "age").tolist()
