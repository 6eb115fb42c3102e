"""The manual says what the code does."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from zoo import KINDS, make_table, make_target

import treeviz
from treeviz import compute

ROOT = Path(__file__).parent.parent
EXAMPLES = {
    "DecisionTree, ExtraTree": ["tree", "extra-tree"],
    "RandomForest": ["forest", "forest-binary", "one-hot"],
    "ExtraTrees, without `bootstrap`": ["extra-trees"],
    "Bagging of trees": ["bagging"],
    "GradientBoosting, HistGradientBoosting, AdaBoostClassifier": ["gradient", "histogram-binary", "ada-labels"],
    "IsolationForest": ["isolation"],
    "XGBoost, LightGBM": ["xgb-binary", "lgb"],
    "XGBoost and LightGBM as random forests": ["xgb-forest", "lgb-forest"],
    "CatBoost, on numbers and one-hot categories": ["cat", "cat-labels"],
    "CatBoost, on text columns by default": ["cat-statistics"],
    "Any other estimator": ["logistic", "ada-regressor", "lgb-linear"],
}
ANALYSES = {
    "Tree": lambda model, X, y, train: compute.tree_graph(model, X),
    "Impurity": lambda model, X, y, train: compute.importances(model, method="impurity"),
    "Permutation": lambda model, X, y, train: compute.importances(model, X, y, method="permutation"),
    "Dependence": lambda model, X, y, train: compute.pdp(model, X, "b"),
    "Path": lambda model, X, y, train: compute.contributions(model, X),
    "SHAP": lambda model, X, y, train: compute.contributions(model, X, method="shap"),
    "Spread": lambda model, X, y, train: compute.intervals(model, X, method="trees"),
    "Out of bag": lambda model, X, y, train: compute.intervals(model, X, train=train),
    "Calibrated": lambda model, X, y, train: compute.intervals(model, X, calibration=(X, y)),
}


def documented():
    lines = (ROOT / "docs" / "models.md").read_text("utf-8").split("\n\n")[2].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    assert header[1:] == list(ANALYSES)
    return {model: [name for name, mark in zip(ANALYSES, marks, strict=True) if mark] for model, *marks in rows}


@pytest.mark.slow
@pytest.mark.parametrize("row", documented())
def test_the_table_of_models_is_true(row):
    for kind in (KINDS[name] for name in EXAMPLES[row]):
        model, X, y = kind.fit(0)
        table, signal = make_table(0, 160, gaps=kind.gaps, text=kind.text)
        train, working = (table[:120], make_target(signal, kind.task)[:120]), []
        for name, analysis in ANALYSES.items():
            try:
                analysis(model, X, y, train)
                working.append(name)
            except ValueError as error:
                assert re.search("[Pp]ass|work", str(error)), "a refusal says what would work"
        assert working == documented()[row]


def test_the_api_reference_lists_the_public_names():
    listed = set(re.findall(r":: treeviz\.([\w.]+)", (ROOT / "docs" / "api.rst").read_text("utf-8")))
    assert listed == {*treeviz.__all__, *(f"compute.{name}" for name in compute.__all__)} - {"compute"}


@pytest.mark.slow
def test_the_readme_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert plt.imread("report.png").size
