"""scikit-learn's trees on missing values."""

from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier

from treeviz import compute, datasets


def test_a_forest_with_few_missing_values_predicts_as_its_own():
    """Version 1.5 stores NaN as the threshold of some of these splits."""
    X, y = datasets.load_penguins()
    X = X.select_dtypes("number")
    model = RandomForestClassifier(50, min_samples_leaf=5, random_state=0).fit(X, y)
    result = compute.contributions(model, X, target="Adelie")
    assert_allclose(result.prediction, model.predict_proba(X)[:, 0], atol=1e-12)
