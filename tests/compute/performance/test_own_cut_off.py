import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, recall_score
from sklearn.model_selection import FixedThresholdClassifier

from treeviz import compute, plot_performance


def test_a_cut_off_around_a_model_without_trees_is_honoured():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(300, 2))
    y = X[:, 0] + generator.normal(size=300) > 1
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.15).fit(X, y)
    result = compute.performance(model, X, y, over=np.arange(300))
    assert result.to_frame().loc["recall", "value"] == pytest.approx(recall_score(y, model.predict(X)))
    assert result.tables["confusion"].to_numpy().tolist() == confusion_matrix(y, model.predict(X)).tolist()
    for kind in ("confusion", "threshold"):
        assert plot_performance(compute.performance(model, X, y), kind=kind).has_data()
