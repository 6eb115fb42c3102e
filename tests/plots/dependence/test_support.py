"""A curve is pale where the other features make a value implausible, and only there."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

NOTE = "Faded: values unlikely given the other features."


def strobl(seed, n_noise=8):
    """Strobl et al. (2008): the first four columns correlate at 0.9, and the fourth has no effect."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 4 + n_noise))
    X[:, :4] = np.sqrt(0.9) * rng.normal(size=(500, 1)) + np.sqrt(0.1) * X[:, :4]
    X = X[:, ::-1] if n_noise > 100 else X
    return X, X[:, [-1, -2, -3] if n_noise > 100 else [0, 1, 2]] @ [5, 5, 2] - 2 * X[:, 6]


def is_marked(model, X, feature):
    return compute.pdp(model, X, feature, n_curves=0).tables["average"]["implausible"].max() > 0.5


def pale_places(ax):
    veils = [line.get_xydata() for line in ax.lines if line.get_alpha() and np.isnan(line.get_ydata()).any()]
    return [vertices[~np.isnan(vertices[:, 1]), 0] for vertices in veils]


def note(ax):
    return " ".join(" ".join(text.get_text() for text in ax.texts).split())


def test_the_bystander_is_marked_and_an_independent_feature_is_not():
    marked = []
    for seed in range(10):
        X, y = strobl(seed)
        model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
        marked.append([is_marked(model, X, feature) for feature in (3, 6)])
    bystander, independent = np.mean(marked, axis=0)
    assert bystander >= 0.9
    assert independent <= 0.1


@pytest.mark.parametrize("holder", [np.asarray, sparse.csr_matrix])
def test_a_wide_table_neither_hides_dependence_nor_makes_it_up(holder):
    X, y = strobl(0, n_noise=600)
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    assert [is_marked(model, holder(X), feature) for feature in (600, 6)] == [True, False]


def test_curved_and_categorical_dependence_is_found_but_rarity_alone_is_not():
    rng = np.random.default_rng(0)
    a, town = rng.normal(size=600), rng.integers(6, size=600)
    X = pd.DataFrame({"a": a, "town": np.array(list("uqtprs"))[town], "id": [f"r{k}" for k in range(600)]})
    X["square"], X["rent"] = a**2 + rng.normal(0, 0.1, 600), town + rng.normal(0, 0.3, 600)
    X["rare"], X["skewed"] = (rng.random(600) < 0.03).astype(int), rng.lognormal(0, 2, 600)
    X.loc[::9, ["rent", "skewed"]] = np.nan
    steps = make_column_transformer((OrdinalEncoder(), ["town", "id"]), remainder="passthrough")
    model = compute.prepare(make_pipeline(steps, DecisionTreeRegressor(max_depth=2)).fit(X, a))
    assert [is_marked(model, X, name) for name in ("square", "rent", "rare", "skewed")] == [True, True, False, False]


def test_the_tails_are_pale_in_every_layer_and_the_note_says_why():
    X, y = strobl(0)
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    ax = tv.plot_pdp(model, X, 0, kind="both", band=True, n_curves=5, rug=False, ax=Figure().subplots())
    figure = tv.plot_effects(model, X, top=1, fig=Figure())
    for (places,) in (pale_places(ax), pale_places(figure.axes[0])):
        assert places.min() < -2 < 2 < places.max()
        assert np.abs(places).min() > 0.5
    solid_lines, pale_lines, solid_band, pale_band = (each.get_alpha() for each in ax.collections)
    assert pale_lines / solid_lines == pytest.approx(pale_band / solid_band) == 0.35
    assert NOTE in note(ax)
    assert "Faded" in figure.get_supxlabel()
    for feature, method in ((6, "pdp"), (0, "ale"), (0, "marginal")):
        ax = tv.plot_pdp(model, X, feature, method=method, ax=Figure().subplots())
        assert not pale_places(ax)
        assert "Faded" not in note(ax)


def test_a_group_is_pale_beyond_its_own_rows():
    X, y = strobl(0)
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    of_low, of_high = pale_places(tv.plot_pdp(model, X, 6, hue=X[:, 6] > 0, ax=Figure().subplots()))
    assert of_low.min() == pytest.approx(0, abs=0.1)
    assert of_high.max() == pytest.approx(0, abs=0.1)
    assert of_high.min() < -2 < 2 < of_low.max()
