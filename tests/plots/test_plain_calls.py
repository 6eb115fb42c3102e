"""Calls with no options, on the models that a new user brings."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from matplotlib.text import Text
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import treeviz

X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["a", "b"])
OLD, NEW = X[:200], X[200:]
FEW = {"n_estimators": 10, "max_depth": 3, "n_jobs": 1, "random_state": 0}


def words(ax):
    return " ".join(" ".join(text.get_text() for text in ax.figure.findobj(Text)).split())


@pytest.mark.parametrize("model", [RandomForestRegressor(**FEW), LGBMRegressor(verbose=-1, **FEW)])
@pytest.mark.parametrize(
    ("plot", "options"),
    [(treeviz.plot_pdp, {"feature": "a"}), (treeviz.plot_importances, {}), (treeviz.plot_intervals, {})],
)
def test_a_picture_states_a_drift_of_y(model, plot, options):
    model.fit(OLD, OLD["a"])
    said = words(plot(model, NEW, y=NEW["a"] - NEW["a"].mean() + 3, **options))
    assert "and observed at 3" in said
    assert "no error" not in said


def test_a_forest_has_a_gap_only_if_its_classes_were_weighted():
    y = X.sum(axis=1) + np.random.default_rng(1).normal(size=400) * 3 > 4
    for weights, codes in [(None, []), ("balanced", ["common.note_mean_gap"])]:
        model = RandomForestClassifier(class_weight=weights, **FEW).fit(OLD, y[:200])
        notes = treeviz.compute.importances(model, NEW, y[200:]).notes
        assert [note.code for note in notes if "gap" in note.code] == codes


def test_contributions_to_several_classes_are_bars():
    model = RandomForestClassifier(**FEW).fit(OLD, pd.cut(OLD["a"], 3, labels=["low", "mid", "high"]))
    ax = treeviz.plot_contributions(model, NEW)
    assert {text.get_text() for text in ax.get_legend().get_texts()} == {"low", "mid", "high"}
    assert len(ax.patches) == 6
    with pytest.raises(ValueError, match="pass target="):
        treeviz.plot_contributions(model, NEW, kind="beeswarm")
