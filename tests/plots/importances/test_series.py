"""The bars show the numbers that compute gives, each beside its own label."""

from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn
import xgboost
from drawing import MODEL, X, Y
from matplotlib.figure import Figure
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute, plot_importances
from treeviz._models.prepared import Prepared

OTHER = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, X["width"] + 3 * X["depth"])
SIDE = pd.Series(np.where(X["depth"] > 0.5, "deep", "shallow"), name="side")


def new_axes():
    return Figure(layout="constrained").subplots()


def row_labels(ax):
    return [text.replace("\n", " ") for text in ax.yaxis.get_major_formatter().format_ticks(ax.get_yticks())]


def bars(ax):
    """For each series, a dict from its rows' labels to the bars' lengths."""
    names = row_labels(ax)
    return [{names[round(bar.get_center()[1])]: bar.get_width() for bar in series} for series in ax.containers]


def whiskers(ax, series=0):
    names = row_labels(ax)
    return {names[round(ends[0, 1])]: ends[:, 0].tolist() for ends in ax.collections[series].get_segments()}


def numbers(result, method):
    return pytest.approx(result.to_frame()[method].to_dict())


def rises(result):
    return pytest.approx((result.to_frame()["permutation"] / result.baseline).to_dict())


def shuffled(model, rows=slice(None), **options):
    return compute.importances(model, X[rows], Y[rows], method="permutation", **options)


def legend_texts(legend):
    return [text.get_text() for text in legend.get_texts()]


def test_a_default_loss_is_drawn_as_the_rise_over_the_baseline():
    result = shuffled(MODEL)
    ax = plot_importances(result, ax=new_axes())
    assert bars(ax) == [rises(result)]
    assert ax.texts[0].get_text() == f"+{result.to_frame()['permutation'].iloc[0] / result.baseline:,.0%}"
    assert ax.get_legend() is None


def test_with_a_baseline_of_zero_bars_are_in_the_losss_unit_with_95_percent_whiskers():
    result = shuffled(DecisionTreeRegressor(random_state=0).fit(X, Y))
    frame = result.to_frame()
    ax = plot_importances(result, ax=new_axes())
    assert bars(ax) == [numbers(result, "permutation")]
    for name, ends in whiskers(ax).items():
        assert ends == pytest.approx(stats.t.interval(0.95, 59, *frame.loc[name, ["permutation", "permutation_se"]]))


def test_the_bars_that_are_not_clear_are_pale():
    result = compute.importances(MODEL, X, Y)
    ax = plot_importances(result, ax=new_axes())
    is_solid = [bar.get_alpha() is None for bar in ax.patches]
    assert is_solid == result.to_frame()["oob_clear"].tolist()
    assert set(is_solid) == {True, False}


def test_shuffled_features_that_get_no_bar_are_counted_and_not_summed():
    ax = plot_importances(shuffled(MODEL), top=1, ax=new_axes())
    assert row_labels(ax) == ["width"]
    assert "2 other features are not shown." in ax.texts[-1].get_text().replace("\n", " ")


def test_models_take_the_best_method_that_all_share():
    seen = DecisionTreeRegressor(max_depth=6, random_state=0).fit(X, Y)
    ax = plot_importances({"forest": MODEL, "tree": seen}, X, Y, ax=new_axes())
    assert bars(ax) == [numbers(compute.importances(model, X), "shap") for model in (MODEL, seen)]
    linear = LinearRegression().fit(X[:30], Y[:30] + X["depth"][:30])
    ax = plot_importances({"forest": MODEL, "linear": linear}, X, Y, ax=new_axes())
    assert bars(ax) == [rises(shuffled(model)) for model in (MODEL, linear)]
    assert "forest: Shuffled on training rows." in ax.texts[-1].get_text().replace("\n", " ")


def test_training_rows_are_recognised_before_hue_splits_them():
    ax = plot_importances(MODEL, X, Y, hue=SIDE, ax=new_axes())
    assert bars(ax) == [numbers(compute.importances(MODEL, X[name == SIDE]), "shap") for name in ("deep", "shallow")]


def test_several_methods_are_shares_sorted_by_permutation():
    result = compute.importances(OTHER, X, 30 * X["width"] - 3 * X["depth"], method=["impurity", "permutation"])
    frame = result.to_frame()[["impurity", "permutation"]]
    assert frame.index[0] == "depth"
    ax = plot_importances(result, ax=new_axes())
    assert row_labels(ax) == frame["permutation"].sort_values(ascending=False).index.tolist() != frame.index.tolist()
    shares = frame / frame.abs().sum()
    assert bars(ax) == [pytest.approx(shares[method].to_dict()) for method in ("permutation", "impurity")]


def test_impurity_before_it_is_scaled():
    result = compute.importances(MODEL)
    assert bars(plot_importances(result, normalize=False)) == [pytest.approx(result.raw_impurity.to_dict())]


def test_the_note_has_the_share_of_what_top_and_order_leave_out():
    shares = compute.importances(MODEL).to_frame()["impurity"]
    ax = plot_importances(MODEL, top=1, ax=new_axes())
    assert bars(ax) == [pytest.approx({"width": shares["width"]})]
    assert ax.texts[-1].get_text().replace("\n", " ").endswith(f"2 other features share {1 - shares['width']:.0%}.")
    ax = plot_importances(MODEL, order=["depth", "width"], ax=new_axes())
    assert row_labels(ax) == ["depth", "width"]
    assert bars(ax) == [pytest.approx(shares[["depth", "width"]].to_dict())]
    assert ax.texts[-1].get_text().replace("\n", " ").endswith(f"1 other feature has {shares['height']:.0%}.")


def test_a_dict_gives_a_series_per_label_that_differs_by_more_than_colour():
    ax = plot_importances({"champion": MODEL, "challenger": shuffled(OTHER)}, X, Y, ax=new_axes())
    assert bars(ax) == [rises(shuffled(model)) for model in (MODEL, OTHER)]
    assert legend_texts(ax.get_legend()) == ["champion", "challenger"]
    assert len({series[0].get_hatch() for series in ax.containers}) == 2


def test_a_feature_that_one_model_lacks_is_left_empty():
    narrow = DecisionTreeRegressor(random_state=0).fit(X[["height", "width"]], Y)
    ax = plot_importances({"all": MODEL, "narrow": narrow}, ax=new_axes())
    assert bars(ax) == [numbers(compute.importances(model), "impurity") for model in (MODEL, narrow)]


def test_a_list_gives_the_mean_and_range_also_as_a_value_of_a_dict():
    folds = [shuffled(MODEL, slice(k, None, 3)) for k in range(3)]
    table = pd.concat([fold.to_frame()["permutation"] / fold.baseline for fold in folds], axis=1)
    for given in (folds, {"folds": folds, "lone": folds[0]}):
        ax = plot_importances(given, ax=new_axes())
        assert bars(ax)[0] == pytest.approx(table.mean(axis=1).to_dict())
        assert whiskers(ax) == {name: pytest.approx([row.min(), row.max()]) for name, row in table.iterrows()}
        assert len(ax.collections) == 1


def test_hue_gives_each_group_its_own_numbers_from_one_conversion():
    table = X.assign(side=SIDE, size=Y, weight=1 + X["height"])
    options = {"method": "permutation", "sample_weight": "weight", "color": "red"}
    with patch.object(Prepared, "__init__", autospec=True, side_effect=Prepared.__init__) as convert:
        ax = plot_importances(model=MODEL, data=table, y="size", hue="side", **options)
    assert convert.call_count == 1
    groups = [name == SIDE for name in ("deep", "shallow")]
    expected = [shuffled(MODEL, rows, sample_weight=table["weight"][rows]) for rows in groups]
    assert bars(ax) == [rises(result) for result in expected]
    assert legend_texts(ax.get_legend()) == ["deep", "shallow"]
    assert ax.get_legend().get_title().get_text() == "side"
    assert len({series[0].get_facecolor() for series in ax.containers}) == 2


def test_missing_is_a_group_and_a_lone_row_is_left_out():
    hue = ["lone", *[None] * 20, *["_rest"] * 39]
    ax = plot_importances(MODEL, X, Y, hue=hue, method="permutation", ax=new_axes())
    assert legend_texts(ax.get_legend()) == ["\u200b_rest", "missing"]
    assert bars(ax)[1] == rises(shuffled(MODEL, slice(1, 21)))
    assert "Too few rows to show: lone." in ax.texts[-1].get_text().replace("\n", " ")


def test_offsets_reach_the_shuffles():
    offset = np.log1p(X["depth"].to_numpy())
    counts = Y * np.exp(offset)
    model = xgboost.XGBRegressor(objective="count:poisson", n_estimators=8, n_jobs=1).fit(X, counts, base_margin=offset)
    ax = plot_importances(model, X, counts, offset=offset, method="permutation", ax=new_axes())
    assert bars(ax) == [rises(compute.importances(model, X, counts, offset=offset, method="permutation"))]


def test_a_second_call_puts_each_bar_by_its_own_label_and_thins_the_first():
    ax = new_axes()
    plot_importances(MODEL, label="first", note=False, ax=ax)
    order, height = row_labels(ax), ax.patches[0].get_height()
    plot_importances(OTHER, label="second", note=False, ax=ax)
    assert row_labels(ax) == order
    assert bars(ax) == [numbers(compute.importances(model), "impurity") for model in (MODEL, OTHER)]
    assert ax.patches[0].get_height() <= height
    spans = sorted((bar.get_y(), bar.get_y() + bar.get_height()) for bar in ax.patches)
    assert (np.diff(np.ravel(spans)) > -1e-9).all()
    assert legend_texts(ax.get_legend()) == ["first", "second"]
    assert not ax.texts


def test_a_second_call_in_other_units_is_refused():
    ax = plot_importances(MODEL, ax=new_axes())
    with pytest.raises(ValueError, match="cannot be read together"):
        plot_importances(shuffled(MODEL), ax=ax)


def test_axes_that_share_y_share_their_rows():
    left, right = Figure().subplots(1, 2, sharey=True)
    plot_importances(MODEL, top=1, ax=left)
    plot_importances(OTHER, top=1, ax=right)
    shares = compute.importances(OTHER).to_frame()["impurity"]
    assert row_labels(left) == ["width", "depth"]
    assert bars(right) == [pytest.approx(shares[["width", "depth"]].to_dict())]


@pytest.mark.slow
def test_a_facet_grid_needs_no_wrapper():
    table = X.assign(size=Y, side=SIDE, half=np.arange(60) // 30)
    table = table[(table["half"] == 0) | (table["side"] == "shallow")]
    grid = seaborn.FacetGrid(table, col="half", hue="side", hue_order=["deep", "shallow"])
    grid.map_dataframe(plot_importances, model=MODEL, y="size").add_legend()
    first, second = grid.axes.flat
    parts = [compute.importances(MODEL, part[X.columns], part["size"]) for _, part in table.groupby(["half", "side"])]
    assert bars(first) + bars(second) == [rises(part) for part in parts]
    assert legend_texts(grid.legend) == ["deep", "shallow"]
    looks = [(bar.get_facecolor(), bar.get_hatch()) for bar in (first.containers[1][0], second.containers[0][0])]
    assert looks[0] == looks[1]
    plt.close(grid.figure)
