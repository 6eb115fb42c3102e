"""Each series shows the numbers that compute gives for it."""

import numpy as np
import pandas as pd
import pytest
import seaborn
from contribution_pictures import (
    REGION,
    X,
    bars_by_label,
    classifier,
    clouds,
    legend_texts,
    plot,
    points,
    regressor,
    row_labels,
    trends,
)
from legibility import texts

import treeviz as tv
from treeviz import compute
from treeviz.compute._contributions.methods import METHODS

MODELS = {"deep": regressor(), "stumps": regressor(1)}
AGGREGATES = {"mean_abs": lambda frame: frame.abs().mean(), "mean": pd.DataFrame.mean, "sum": pd.DataFrame.sum}


def frame_of(model, rows=X, **options):
    return compute.contributions(model, rows, **options).to_frame()


def sizes(model, rows=X):
    return pytest.approx(frame_of(model, rows).abs().mean().to_dict())


def test_a_dict_of_models_gives_bars_that_differ_by_more_than_colour():
    ax = plot(MODELS, X, kind="bar")
    assert bars_by_label(ax) == [sizes(model) for model in MODELS.values()]
    assert legend_texts(ax) == list(MODELS)
    assert len({bars[0].get_hatch() for bars in ax.containers}) == 2


def test_a_feature_that_one_model_lacks_is_left_empty():
    fewer = X.drop(columns="debt")
    smaller = regressor(without=("debt",))
    results = {"all": compute.contributions(regressor(), X), "fewer": compute.contributions(smaller, fewer)}
    assert bars_by_label(plot(results, kind="bar")) == [sizes(regressor()), sizes(smaller, fewer)]


def test_one_rows_bars_name_only_the_values_that_the_series_share():
    assert f"job = {X['job'][0]}" in row_labels(plot(MODELS, X, row=0, kind="bar"))
    results = {row: compute.contributions(regressor(), X, row=row) for row in (0, 1)}
    ax = plot(results, kind="bar")
    assert [bars["age"] for bars in bars_by_label(ax)] == pytest.approx(list(frame_of(regressor())["age"][:2]))
    assert "row" not in ax.get_xlabel()


@pytest.mark.parametrize("aggregate", AGGREGATES)
def test_hue_computes_once_and_splits(aggregate, monkeypatch):
    calls, original = [], METHODS["shap"]

    def counted(*arguments, **options):
        calls.append(arguments)
        return original(*arguments, **options)

    monkeypatch.setitem(METHODS, "shap", counted)
    table = X.assign(region=REGION)
    ax = tv.plot_contributions(model=regressor(), data=table, hue="region", kind="bar", aggregate=aggregate)
    assert len(calls) == 1
    expected = [AGGREGATES[aggregate](frame_of(regressor(), X[name == REGION])) for name in ("north", "south")]
    assert bars_by_label(ax) == [pytest.approx(each.to_dict()) for each in expected]
    assert ax.get_legend().get_title().get_text() == "region"


def test_a_result_takes_hue_and_a_weightless_group_is_left_out():
    result = compute.contributions(regressor(), X, sample_weight=(X["job"] != "cook").astype(float))
    ax = plot(result, kind="bar", hue="job")
    assert bars_by_label(ax) == [sizes(regressor(), X[X["job"] == job]) for job in ("clerk", "pilot")]
    assert "Too few rows to show: cook." in texts(ax.figure)


def test_a_number_is_cut_into_quartiles_for_bars():
    ax = plot(regressor(), X, kind="bar", hue="noise")
    quartile = pd.qcut(X["noise"], 4, labels=False)
    assert bars_by_label(ax) == [sizes(regressor(), X[quartile == each]) for each in range(4)]


def test_factors_are_aggregated_by_their_geometric_mean():
    ax = plot(classifier(), X, kind="bar", aggregate="mean", scale="ratio")
    expected = np.exp(np.log(frame_of(classifier(), scale="ratio")).mean())
    assert bars_by_label(ax) == [pytest.approx(expected.to_dict())]


def test_classes_are_stacked():
    by_class = frame_of(classifier(3)).abs().groupby("target").mean()
    expected = [pytest.approx(ends.to_dict()) for _, ends in by_class.cumsum().iterrows()]
    assert bars_by_label(plot(classifier(3), X, kind="bar")) == expected


def test_a_scatter_has_dots_and_a_trend_per_group():
    ax = plot(regressor(), X, feature="age", hue=REGION, trend=1)
    for name, cloud, line in zip(legend_texts(ax), clouds(ax), trends(ax), strict=True):
        rows = X[name == REGION]
        amounts = frame_of(regressor(), rows)["age"]
        np.testing.assert_allclose(points(cloud), np.c_[rows["age"], amounts])
        np.testing.assert_allclose(line.get_ydata(), np.polyval(np.polyfit(rows["age"], amounts, 1), line.get_xdata()))
    assert len({handle.get_marker() for handle in ax.get_legend().legend_handles}) == 2


def test_strips_are_dodged_on_their_categorys_row():
    ax = plot(MODELS, X, feature="job")
    for model, cloud, side in zip(MODELS.values(), clouds(ax), (-1, 1), strict=True):
        x, y = points(cloud).T
        np.testing.assert_allclose(x, frame_of(model)["job"])
        assert [row_labels(ax)[round(place)] for place in y] == list(X["job"])
        assert (np.sign(y - y.round()) == side).all()


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"kind": "bar"}, {"feature": "age"}, {"feature": "job"}])
def test_repeated_calls_with_labels_show_what_the_dict_does(options):
    together, ax = plot(MODELS, X, **options), None
    for name, model in MODELS.items():
        ax = plot(model, X, label=name, ax=ax, **options)
    assert sorted(legend_texts(ax)) == sorted(legend_texts(together))
    if "kind" in options:
        assert bars_by_label(ax) == bars_by_label(together)
    for own, theirs in zip(clouds(ax), clouds(together), strict=True):
        np.testing.assert_array_equal(points(own)[:, 0], points(theirs)[:, 0])
        np.testing.assert_array_equal(own.get_facecolor(), theirs.get_facecolor())


def test_a_later_call_in_other_units_is_refused():
    ax = plot(regressor(), X, kind="bar")
    with pytest.raises(ValueError, match="cannot be read together"):
        plot(classifier(), X, kind="bar", ax=ax)


@pytest.mark.slow
def test_a_facet_grid_needs_no_wrapper():
    table = X.assign(region=REGION, half=np.repeat(["early", "late"], len(X) // 2))
    grid = seaborn.FacetGrid(table, col="region", hue="half")
    grid.map_dataframe(tv.plot_contributions, model=regressor(), kind="bar").add_legend()
    assert [text.get_text() for text in grid.legend.get_texts()] == ["early", "late"]
    for region, ax in grid.axes_dict.items():
        parts = [X[(region == REGION) & (table["half"] == half)] for half in ("early", "late")]
        assert bars_by_label(ax) == [sizes(regressor(), part) for part in parts]
