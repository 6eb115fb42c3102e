"""Every kind of table gives the results of a clean one, or an error that names the cause."""

import copy
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from oracles import assert_explained, conditions
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor
from zoo import ACCENTED, KINDS, TAKES_POLARS, encoded, forest, make_table, needs_xgboost_labels

from treeviz import compute
from treeviz._data.table import read_table, read_vector, to_polars


def results(model, X, y, feature="c", **options):
    """The conditions of a tree, and the numbers of three other analyses."""
    frames = (
        compute.contributions(model, X, **options).to_frame(),
        compute.pdp(model, X, feature, **options).to_frame(),
        compute.importances(model, X, y, method="permutation", n_repeats=1, **options).to_frame()["permutation"],
    )
    return conditions(model, X, tree=0, **options), np.concatenate([frame.to_numpy().ravel() for frame in frames])


def assert_same(ours, expected):
    assert ours[0] == expected[0]
    assert_allclose(ours[1], expected[1], atol=1e-9)


@cache
def clean(name):
    model, X, y = KINDS[name].fit(0)
    X = X.astype({"c": object}).replace({"new": "w"})
    return compute.prepare(model), X, y, results(model, X, y)


def with_marker(X, marker):
    return X.astype({"a": object}).where(X.notna(), marker)


def dictionary_encoded(X):
    table = pa.Table.from_pandas(X, preserve_index=False)
    return table.set_column(1, "c", table["c"].dictionary_encode())


def in_polars(X, dtype):
    return pl.from_pandas(X).with_columns(pl.col("c").cast(dtype))


TABLES = {
    "category": lambda X: X.astype({"c": pd.CategoricalDtype(["z", "unused", ACCENTED, "y", "w"])}),
    "nullable": lambda X: X.convert_dtypes(),
    "arrow-dtypes": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "arrow-dictionary": lambda X: dictionary_encoded(X).to_pandas(types_mapper=pd.ArrowDtype),
    "none": lambda X: with_marker(X, None),
    "na": lambda X: with_marker(X, pd.NA),
    "repeated-index": lambda X: X.set_axis(["same"] * len(X)),
    "multi-index": lambda X: X.set_axis(pd.MultiIndex.from_arrays([X["b"], X["b"]])),
    "reordered-and-extra": lambda X: X.assign(note="text").iloc[:, ::-1],
    "polars-enum": lambda X: in_polars(X, pl.Enum(sorted(["unused", "w", "y", "z", ACCENTED]))),
    "polars-categorical": lambda X: in_polars(X, pl.Categorical),
    "pyarrow": dictionary_encoded,
    "object-array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
}
MODELS = ["one-hot", "histogram", pytest.param("xgb", marks=needs_xgboost_labels), "lgb", "cat"]


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("table", TABLES)
def test_every_table_gives_the_results_of_a_clean_one(table, name):
    model, X, y, expected = clean(name)
    assert_same(results(model, TABLES[table](X), y), expected)


@pytest.mark.slow
@pytest.mark.parametrize("first", ["none", "polars-enum"] if TAKES_POLARS else ["none"])
@pytest.mark.parametrize("second", ["category", "nullable", "polars-categorical", "arrow-dictionary"])
def test_a_pipeline_fitted_on_one_kind_of_table_takes_another(first, second):
    X, y = make_table(0, 60, text=object)
    model = encoded(forest(0)).fit(TABLES[first](X), y)
    assert_allclose(compute.contributions(model, TABLES[second](X)).prediction, model.predict(TABLES[first](X)))


@pytest.mark.skipif(not TAKES_POLARS, reason="this scikit-learn cannot be fitted on current polars")
def test_steps_written_for_polars_get_polars():
    X, y = make_table(0, text=object)
    doubled = FunctionTransformer(lambda rows: rows.with_columns(pl.col("d") * 2))
    model, rows = make_pipeline(doubled, encoded(forest(0))), pl.from_pandas(X)
    assert_allclose(compute.contributions(model.fit(rows, y), rows).prediction, model.predict(rows))
    assert {"a", "d"} <= set(compute.tree_graph(model, rows).to_frame()["feature"].dropna()) <= set(X)


@pytest.mark.parametrize("dtype", [bool, "boolean", "bool[pyarrow]", object])
def test_flags_read_as_true_and_false(dtype):
    X = pd.DataFrame({"flag": [False, True]})
    model = DecisionTreeRegressor().fit(X, [0, 1])
    assert conditions(model, X.astype(dtype)) == ["flag = False", "flag = True"]
    assert compute.pdp(model, X.astype(dtype), "flag").to_frame()["average"].to_dict() == {False: 0, True: 1}


def test_results_keep_the_index():
    model, X, _, _ = clean("one-hot")
    X = TABLES["multi-index"](X)
    assert compute.contributions(model, X).to_frame().index.equals(X.index)


@pytest.mark.parametrize(
    "make", [lambda: forest(0), lambda: XGBRegressor(n_estimators=2), lambda: LGBMRegressor(n_estimators=2, verbose=-1)]
)
def test_integer_column_names_are_names(make):
    X, y = make_table(0)
    X.columns = [2, 0, 10]
    model = make().fit(X, y)
    expected = [model.predict(X.mask(np.tile([True, False, False], (len(X), 1)), 0.3)).mean()]
    assert_allclose(compute.pdp(model, X, 2, grid=[0.3]).to_frame()["average"], expected, rtol=1e-5)
    assert list(compute.contributions(model, X).to_frame()) == [2, 0, 10]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.slow
@pytest.mark.parametrize(
    "convert", [read_only, np.asfortranarray, lambda X: X.astype(object), sparse.csc_matrix, sparse.coo_array]
)
def test_arrays_with_feature_names_equal_the_frame(convert):
    X, y = make_table(0, 40, gaps=False)
    model = forest(0).fit(X.to_numpy(), y)
    assert_same(results(model, convert(X.to_numpy()), y, "a", feature_names=list(X)), results(model, X, y, "a"))


@pytest.mark.slow
@pytest.mark.parametrize("convert", [pd.DataFrame.copy, lambda X: X.to_numpy(copy=True)])
def test_steps_that_work_in_place_leave_the_table_alone(convert):
    def halve(rows):
        rows /= 2
        return rows

    X, y = make_table(0, 40)
    X = convert(X.astype(float))
    steps = FunctionTransformer(halve), SimpleImputer(copy=False), StandardScaler(copy=False)
    model, before = make_pipeline(*steps, forest(0)).fit(X.copy(), y), copy.deepcopy(X)
    results(model, X, y, 0)
    assert_array_equal(X, before)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        forest(0),
        XGBRegressor(n_estimators=2, max_depth=2),
        LGBMRegressor(n_estimators=2, verbose=-1),
        CatBoostRegressor(iterations=2, depth=2, verbose=0, allow_writing_files=False),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_wide_sparse_table_is_never_made_dense(model):
    rng = np.random.default_rng(0)
    rest = sparse.csr_matrix((np.ones(5000), (np.arange(5000), rng.integers(0, 5000, 5000))), (5000, 5000))
    first = rng.integers(0, 3, (5000, 1))
    X, y = sparse.hstack([sparse.csr_matrix(first), rest], "csr"), first[:, 0] * 2.0
    prepared = compute.prepare(model.fit(X, y))
    compute.pdp(prepared, X[:5], 0)  # compiling takes memory too
    tracemalloc.start()
    average = compute.pdp(prepared, X, 0).to_frame()["average"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 5000 * 8 / 10
    assert_allclose(average, [model.predict(X[np.flatnonzero(first == k)[:1]])[0] for k in range(3)], atol=0.01)


def test_to_xgboost_a_sparse_gap_is_missing_and_a_stored_zero_is_zero():
    X = sparse.csr_matrix(([0.0, 1.0], [0, 0], [0, 1, 2, 2]), (3, 1))
    model = XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0).fit(X, [0, 3, 9])
    assert_allclose(compute.contributions(model, X).prediction, [0, 3, 9], atol=1e-6)


def test_a_column_that_the_pipeline_drops_may_be_absent():
    X, y = make_table(0, text=object)
    columns = make_column_transformer((OneHotEncoder(), ["c"]), ("drop", ["b"]), ("passthrough", [3]))
    model = make_pipeline(columns, forest(0)).fit(X, y)
    assert_explained(model, X[["d", "c"]], ["c", "d"])
    bounds = [compute.intervals(model, rows, train=(X, y)).to_frame() for rows in (X, X[["d", "c"]])]
    pd.testing.assert_frame_equal(*bounds)
    with pytest.raises(ValueError, match="lacks the column 'd', "):
        compute.contributions(model, X[["c"]])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.rename(columns={"d": "D"}), "lacks the column 'd'.*did you mean 'D'"),
        (lambda X: X.iloc[:, [0, 1, 2, 3, 3]], "the name 'd' more than once"),
        (lambda X: X.to_numpy()[:, 1:], "has 3 columns but the model was fitted on 4"),
        (lambda X: X.assign(d="n/a"), "'n/a'"),
        (lambda X: X[:0], "no rows"),
        (lambda X: X["a"].to_numpy(), "two-dimensional"),
    ],
)
def test_a_wrong_table_is_refused_with_the_cause(name, spoil, message):
    model, X, _, _ = clean(name)
    with pytest.raises(ValueError, match=message):
        compute.contributions(model, spoil(X))


@pytest.mark.parametrize("name", MODELS[:-1])
def test_codes_in_place_of_labels_are_refused(name):
    model, X, _, _ = clean(name)
    with pytest.raises(ValueError, match=r"column 'c' holds .* fitted on labels such as"):
        compute.contributions(model, X.assign(c=pd.factorize(X["c"])[0]))


def test_a_polars_enum_keeps_its_order():
    sizes = ["small", "medium", "large"]
    column = pl.Series("size", ["large", None, "small", "medium"], pl.Enum(sizes))
    table = read_table(column.to_frame())
    expected = pd.Categorical(column.to_list(), sizes, ordered=True)
    assert table.column(0).array.equals(expected)
    assert read_vector(column, table, "hue")["size"].array.equals(expected)
    assert to_polars(table.data)["size"].dtype == column.dtype


def test_a_curve_follows_the_order_of_a_polars_enum():
    sizes = ["small", "medium", "large"]
    X = pd.DataFrame({"size": sizes[::-1] * 10})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(X, [1, 3, 2] * 10)
    held = pl.DataFrame({"size": X["size"].tolist()}, {"size": pl.Enum(sizes)})
    ordered = X.astype(pd.CategoricalDtype(sizes, ordered=True))
    pd.testing.assert_frame_equal(*(compute.pdp(model, table, "size").to_frame() for table in (held, ordered)))
