"""A tree's splits on numbers that a Pipeline made of dates."""

import numpy as np
import pandas as pd
import pytest
from drawing import said
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

DAYS = pd.DataFrame({"d": pd.date_range("2020-01-01", periods=400), "z": np.arange(400.0) % 7})
EPOCH = pd.Timestamp(0)
STEPS = {
    "days": lambda X: X.assign(d=(X["d"] - EPOCH).dt.days),
    "seconds": lambda X: X.assign(d=(X["d"] - EPOCH).dt.total_seconds()),
    "backwards": lambda X: X.assign(age=(pd.Timestamp("2022") - X["d"]).dt.days).drop(columns="d"),
    "log": lambda X: X.assign(d=np.log((X["d"] - pd.Timestamp("2019")).dt.days)),
}


def fitted(step, X, y, **options):
    tree = DecisionTreeRegressor(random_state=0, **options)
    return make_pipeline(FunctionTransformer(step), StandardScaler(), tree).fit(X, y)


@pytest.mark.parametrize("step", STEPS)
def test_a_threshold_is_a_date_everywhere(step):
    graph = compute.tree_graph(fitted(STEPS[step], DAYS, 10 * (DAYS["d"] > "2020-07-01")), DAYS, row=0)
    assert graph.to_rules().set_index("rule")["value"].to_dict() == {"d ≤ 2020-07-01": 0, "d > 2020-07-01": 10}
    assert "d ≤ 2020-07-01" in set(graph.to_frame()["condition"])
    assert "≤ 2020-07-01" in graph.to_graphviz().source
    assert {"> 2020-07-01", "d? (here 2020-01-01)"} <= set(said(tv.plot_tree_graph, graph))


def test_a_threshold_beyond_the_rows_is_still_the_models():
    model = fitted(STEPS["days"], DAYS, DAYS["d"] > "2020-07-01")
    assert "d ≤ 2020-07-01" in set(compute.tree_graph(model, DAYS[300:]).to_rules()["rule"])


@pytest.mark.parametrize("made", [lambda X: X["d"].dt.month, lambda X: (X["d"] - EPOCH).dt.days + X["z"] / 10])
def test_other_numbers_keep_their_name(made):
    X = pd.concat([DAYS[:300], DAYS[:300].assign(z=9.0)], ignore_index=True)
    model = fitted(lambda X: made(X).to_frame("made"), X, X["d"] > "2020-06-30", max_depth=1)
    assert compute.tree_graph(model, X).to_frame()["feature"][0] == "made"


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.sampled_from(list(STEPS)), st.sampled_from([1, 24, 24 * 30]), st.integers(0, 99))
def test_each_rule_selects_the_rows_of_its_leaf(step, hours, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"d": pd.Timestamp("2020") + pd.to_timedelta(hours * rng.integers(0, 200, 60), "h")})
    X.loc[: seed % 3 * 4 - 1, "d"] = pd.NaT
    model = fitted(STEPS[step], X, rng.normal(size=60), max_leaf_nodes=6)
    graph, leaves = compute.tree_graph(model, X), model[-1].apply(model[:-1].transform(X))
    for (leaf, _), line in graph.conditions(np.unique(leaves), merged=True).iterrows():
        meets = X["d"].notna() & (line["relation"] != "is_missing")
        if pd.notna(line["low"]):
            meets &= X["d"] > line["low"]
        if pd.notna(line["high"]):
            meets &= X["d"] <= line["high"]
        meets |= X["d"].isna() & (line["or_missing"] or line["relation"] == "is_missing")
        assert meets.tolist() == (leaves == leaf).tolist()
