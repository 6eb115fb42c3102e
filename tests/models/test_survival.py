"""scikit-survival's models, against their own predictions, their library's estimators and brute force."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from languages import drawn_lines, untranslated
from numpy.testing import assert_allclose
from shapley_games import shapley_values, values_by_pair
from sklearn.model_selection import GridSearchCV
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import as_concordance_index_ipcw_scorer, concordance_index_censored
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.tree import SurvivalTree
from zoo import make_table, make_target, shared_fit
from zoo_survival import SURVIVAL_KINDS

import treeviz
from treeviz import compute
from treeviz.compute._common.losses import discordance, has_comparable_pair

TIME = 12.5  # between two of the models' times
WITHOUT_CURVES = ("survival-small", "survival-times")
OUTPUTS = [
    (name, target) for name in SURVIVAL_KINDS for target in (None, TIME) if not (target and name in WITHOUT_CURVES)
]


def fitted(name):
    return shared_fit(SURVIVAL_KINDS[f"survival-{name.removeprefix('survival-')}"], 0)


def own(model, X, time):
    return model.predict(X) if time is None else np.array([f(time) for f in model.predict_survival_function(X)])


def training_rows(gaps=True):
    X, signal = make_table(0, 160, gaps=gaps)
    return X[:120], make_target(signal, "events")[:120]


def values_of(result):
    return result.to_frame().to_numpy()


@pytest.mark.parametrize(("name", "target"), OUTPUTS)
def test_shap_values_are_those_of_brute_force(name, target):
    model, X, _ = fitted(name)
    rows, background = X[:2], X[5:8]

    def margins(table):
        predicted = own(model, table, target)
        if name == "survival-times":
            return np.log(predicted)[:, None]
        is_booster = name in ("survival-booster", "survival-dropout")
        return (-np.log(-np.log(predicted)) if is_booster and target else predicted)[:, None]

    result = compute.contributions(model, rows, background=background, target=target)
    expected = values_by_pair(margins, rows, background)[0].mean(axis=1)
    assert_allclose(result.to_frame()[X.columns], expected, atol=1e-9)


def test_shap_values_without_a_background_follow_the_covers():
    model, X, _ = fitted("tree")
    nodes, row = model.tree_, X.dropna()[:1]
    step = np.flatnonzero(model.unique_times_ <= TIME)[-1]

    def worth(known, node=0):
        left, right, feature = nodes.children_left[node], nodes.children_right[node], nodes.feature[node]
        if left < 0:
            return nodes.value[node, step, 1]
        if feature in known:
            return worth(known, left if np.float32(row.iloc[0, feature]) <= nodes.threshold[node] else right)
        return np.average(
            [worth(known, left), worth(known, right)], weights=nodes.weighted_n_node_samples[[left, right]]
        )

    result = compute.contributions(model, row, target=TIME)
    assert_allclose(result.to_frame()[X.columns].iloc[0], shapley_values(worth, 3), atol=1e-12)


@pytest.mark.parametrize(("name", "target"), OUTPUTS)
def test_the_score_is_the_librarys_concordance(name, target):
    model, X, y = fitted(name)
    expected = model.score(X, y)
    if target:
        expected = concordance_index_censored(y["seen"], y["days"], -own(model, X, target))[0]
    score = compute.performance(model, X, y, target=target).to_frame().loc["concordance"]
    assert score["value"] == pytest.approx(expected) and score["baseline"] == 0.5
    assert 0 <= score["lower"] < score["value"] < score["upper"] <= 1


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*(st.integers(0, top) for top in (1, 4, 3, 2))), min_size=2, max_size=12))
def test_discordance_counts_weighted_pairs_with_ties(rows):
    event, time, score, weight = np.array(rows, float).T
    is_first = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    pairs = is_first * np.outer(event * weight, weight)
    assert has_comparable_pair(np.c_[event, time][weight > 0]) == pairs.any()
    assume(pairs.any())
    wrong = (1 + np.sign(score[:, None] - score)) / 2
    assert discordance(score, np.c_[event, time], weight) == pytest.approx(np.average(wrong, weights=pairs))


def test_permutation_agrees_with_the_models_own_score():
    model, X, y = fitted("forest")
    default = compute.importances(model, X, pd.DataFrame(y))
    scored = compute.importances(model, X, y, scoring=lambda model, X, y: model.score(X, y))
    assert_allclose(default.to_frame()["permutation"].sort_index(), scored.to_frame()["permutation"].sort_index())
    assert default.tables["methods"].at["permutation", "baseline"] == pytest.approx(1 - model.score(X, y))


def test_out_of_bag_concordance_is_the_forests_own():
    X, y = training_rows()
    model = SURVIVAL_KINDS["survival-forest"].make(0).set_params(n_estimators=25, oob_score=True).fit(X, y)
    assert compute.importances(model, X, y).tables["methods"].at["oob", "baseline"] == pytest.approx(
        1 - model.oob_score_
    )


def test_one_event_among_few_rows_can_be_shuffled_and_scored():
    model, X, y = fitted("forest")
    y = np.rec.fromarrays([np.arange(len(y)) == y["days"].argmin(), y["days"]])
    assert np.isfinite(compute.importances(model, X, y).to_frame()["permutation"]).all()
    assert np.isfinite(compute.performance(model, X, y).to_frame().at["concordance", "value"])


@pytest.mark.parametrize("target", [None, 12])
def test_other_models_and_wrappers_give_their_own_predictions(target):
    X, y = training_rows(gaps=False)
    cox = CoxPHSurvivalAnalysis(alpha=1).fit(X, y)
    wrapped = as_concordance_index_ipcw_scorer(SurvivalTree(random_state=0), tau=20)
    search = GridSearchCV(wrapped, {"estimator__max_depth": [2]}, cv=2).fit(X, y)
    tree = search.best_estimator_.estimator_
    for model, inner in ((cox, cox), (search, tree), (compute.prepare(tree), tree)):
        curve = compute.pdp(model, X[:9], "b", grid=[1, 4], target=target).to_frame()
        assert_allclose(curve.iloc[:, 0], [own(inner, X[:9].assign(b=b), target).mean() for b in (1, 4)])


def test_each_leaf_has_the_librarys_kaplan_meier_curve(tmp_path):
    model, X, y = fitted("tree")
    weights = np.arange(len(X)) % 3
    compute.tree_graph(model, X, y, target=TIME, sample_weight=weights).save(tmp_path / "tree.zip")
    result = treeviz.load(tmp_path / "tree.zip")
    leaves, y = model.apply(X.to_numpy(np.float32), check_input=False).repeat(weights), y.repeat(weights)
    assert set(result.tables["survival"].index.get_level_values("node")) == set(leaves)
    for leaf in set(leaves):
        times, survival = kaplan_meier_estimator(y["seen"][leaves == leaf], y["days"][leaves == leaf])
        assert_allclose(result.tables["survival"].loc[leaf, "survival"].reset_index(), np.c_[times, survival])


def test_a_cut_tree_draws_the_curve_of_all_rows_under_a_node():
    model, X, y = fitted("tree")
    ax = treeviz.plot_tree_graph(model, X, y, kind="rules", max_depth=0, target=TIME)
    times, survival = kaplan_meier_estimator(y["seen"], y["days"])
    (curve,) = (line for line in ax.findobj(plt.Line2D) if line.get_drawstyle() == "steps-post")
    drawn = curve.get_xydata() - curve.get_xydata()[0]
    assert_allclose(drawn[1:] / drawn[-1], np.c_[times / times[-1], (1 - survival) / (1 - survival[-1])], atol=1e-9)
    assert f"{survival[times <= TIME][-1]:.0%}" in drawn_lines(ax)


PLOTS = {
    "importances": lambda model, X, y, **options: treeviz.plot_importances(model, X, y, **options),
    "pdp": lambda model, X, y, **options: treeviz.plot_pdp(model, X, "b", **options),
    "contributions": lambda model, X, y, **options: treeviz.plot_contributions(model, X, row=0, **options),
    "rules": lambda model, X, y, **options: treeviz.plot_tree_graph(model, X, y, kind="rules", **options),
    "intervals": lambda model, X, y, **options: treeviz.plot_intervals(model, X, method="trees", **options),
    "performance": lambda model, X, y, **options: treeviz.plot_performance(model, X, y, hue=X["b"] > 2, **options),
}


@pytest.mark.parametrize("name", ["forest", "booster"])
def test_counterfactuals_reach_the_models_own_probability(name):
    model, X, _ = fitted(name)
    predicted = own(model, X, TIME)
    row, goal = int(predicted.argmin()), float(np.median(predicted))
    result = compute.counterfactuals(model, X, row=row, goal=goal, target=TIME, top=1)
    option = result.to_frame().loc[0]
    (reached,) = own(model, X.iloc[[row]].assign(**option["new"].to_dict()), TIME)
    assert reached >= goal and option["predicted"].iloc[0] == pytest.approx(reached)
    assert {f"{goal:.1%}", f"{reached:.1%}"} <= set(drawn_lines(treeviz.plot_counterfactuals(result)))


def test_neighbours_keep_their_times_and_events():
    (model, X, _), (X_train, y_train) = fitted("forest"), training_rows()
    result = compute.neighbors(model, X, row=0, train=(X_train, y_train), target=TIME)
    cases = result.to_frame()
    assert_allclose(cases["predicted"], own(model, X_train.loc[cases.index], TIME))
    assert_allclose(cases["true"], np.where(y_train["seen"], y_train["days"], -y_train["days"])[cases.index])
    assert "to time 12.5" in " ".join(drawn_lines(treeviz.plot_neighbors(result)))


@pytest.mark.slow
@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_names_what_it_shows(plot):
    for target, words in ((None, "risk score"), (TIME, "to time 12.5")):
        text = " ".join(drawn_lines(PLOTS[plot](*fitted("tree" if plot == "rules" else "forest"), target=target)))
        assert ("concordance" if plot in ("importances", "performance") else words) in text.lower()
        plt.close("all")


@pytest.mark.slow
def test_the_report_is_translated():
    model, X, y = fitted("forest")
    report = compute.report(model, X, y, target=TIME)
    assert untranslated(lambda: treeviz.plot_report(report), [*X, "RandomSurvivalForest"]) == []


def test_curves_at_two_times_are_not_labelled_with_one():
    model, X, _ = fitted("forest")
    ax = treeviz.plot_pdp({time: compute.pdp(model, X, "b", target=time) for time in (10, 20)})
    assert " ".join(ax.get_ylabel().split()) == "Probability of surviving"


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("forest", 31, "from 1 to 30"),
        ("booster", 0.5, "from 1 to 30"),
        ("forest", "late", "one number"),
        ("small", TIME, "low_memory=False"),
        ("times", TIME, "no survival curves"),
    ],
)
def test_a_time_that_the_model_cannot_give_is_refused(name, target, cause):
    model, X, _ = fitted(name)
    with pytest.raises(ValueError, match=f"{cause}.*leave target= out"):
        compute.contributions(model, X, target=target)
    if "30" in cause:
        assert all(np.isfinite(values_of(compute.contributions(model, X, target=end))).all() for end in (1, 30))


def test_a_y_without_events_is_refused():
    model, X, y = fitted("forest")
    for wrong in (y["days"], pd.DataFrame(y)[["days", "seen"]]):
        with pytest.raises(ValueError, match="pass a structured array"):
            compute.importances(model, X, wrong)
    with pytest.raises(ValueError, match="no event that another row outlasted"):
        compute.performance(model, X, pd.DataFrame(y).assign(seen=False))


@pytest.mark.parametrize(
    ("name", "analysis", "advice"),
    [
        ("forest", compute.errors, "pass hue= to plot_performance"),
        ("forest", compute.intervals, "pass method='trees' and leave y out"),
        ("booster", compute.intervals, "pass X and y to plot_performance"),
    ],
)
def test_what_needs_an_error_per_row_advises_a_call_that_is_tested_above(name, analysis, advice):
    with pytest.raises(ValueError, match=advice):
        analysis(fitted(name)[0], *training_rows(gaps=False))
