"""The first step of every analysis: convert the model, read the rows, and check one against the other."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import listing, suggestion
from treeviz._data.booster_tables import booster_library, booster_row_values
from treeviz._data.dataset import Dataset, is_one_number, read_labels, read_offset, read_weights
from treeviz._data.periods import read_times
from treeviz._data.table import Table, read_vector
from treeviz._models.alignment import match_columns, match_like_x, read_rows, schema_without_table
from treeviz._models.features import map_features
from treeviz._models.links import LinkKind
from treeviz._models.predictor import Predictor, TreePredictor, make_predictor, without_missing_numbers
from treeviz._models.prepared import Prepared
from treeviz._models.verify import MismatchError, check_inputs, verify
from treeviz.compute._common.runner import Runner
from treeviz.results.result import Result

_LARGEST_LOG = np.log(np.finfo(np.float32).max)


def prepare(model: Any, *, n_jobs: int | None = None) -> Any:
    """Convert a model once, for several calls.

    treeviz keeps no cache, because a model can be fitted again in place.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
        The model to convert.
    n_jobs : int, optional
        Threads for the conversion. The default is joblib's setting if there is one, else all cores.

    Returns
    -------
    object
        Accepted wherever a model is. Prepare again after fitting again. A pickle of it is for the version of
        treeviz that wrote it.

    Notes
    -----
    What follows holds for every function that takes a model.

    **The self-check.** At every call that has rows, the outermost model predicts 32 of them, and the first missing
    or infinite value of each column, as you hold them. Where it does not take them so, as with text in place of
    categories or with polars, it gets them in the dtypes that it was fitted on. The converted trees must agree. If
    they do not, a subclass with a ``predict`` of its own is used through that. For any other model a mismatch
    raises an error, and nothing is drawn. So does a table that the model reads otherwise as you hold it than by its
    labels, such as an array whose numbers LightGBM takes for codes.

    **Training rows.** Trees store how many rows reached each leaf. The training rows fill every leaf, and match
    those numbers more closely than new rows can by chance. This works in any row order, and mostly also with
    subsampling, fit weights, early stopping or some new rows mixed in.

    If nothing is said, the rows may still be training rows. They go unnoticed where new rows could match as well:

    - in a small table, or with a few large leaves, above all if each tree drew only half of the rows;
    - for a forest that resamples by class, unless its trees have many leaves of one row;
    - in a table of repeated rows, or of one sorted column;
    - for a model whose trees cannot be read. CatBoost on text columns is judged by its other splits.

    Only X is compared. New rows that have the very same features as the training rows, one for one, count as those.

    **Models and wrappers**

    - A model with no trees goes through its own ``predict``. So do trees that are not a sum of constant
      leaves: AdaBoostRegressor, a custom ``init``, ``linear_tree``, ``pred_early_stop`` and ``gblinear``, and
      trees that a newer library stores in a form that treeviz does not know.
    - A weighted sum of tree models is a sum of trees if no member has a link. A mean of boosters' probabilities, as
      in ``EasyEnsembleClassifier``, goes through ``predict``. ``RUSBoostClassifier`` is read as AdaBoost.
    - A classifier's ``predict_proba`` must give one column for each class in ``classes_``. A model with several
      labels per row (``ClassifierChain``, ``OneVsRestClassifier``, ``MLPClassifier``, ``RidgeClassifier``) has one
      output per label, so ``target=(0, 1)`` is class 1 of the first label.
    - Clusterers and mixtures, such as KMeans, are refused: cluster numbers cannot be averaged.
    - With early stopping, treeviz uses the trees that the model's own ``predict`` uses.
    - A calibrator keeps the trees of one classifier: frozen, or with ``ensemble=False``. It has no out-of-bag
      methods.
    - ``MultiOutputRegressor``, ``MultiOutputClassifier`` and a multi-label ``OneVsRestClassifier`` keep each member
      as one output, unless the members use softmax.
    - A stack keeps its trees under a linear model or ``LogisticRegression``, if it has no ``passthrough``. A
      classifier's contributions are on the final model's margin. RFE, other stacks and chains go through
      ``predict``, with the label and the loss of the model that makes their prediction.
    - If a member has no trees, or has steps other than resamplers, the whole goes through ``predict``.
    - A step that mixes columns, and your own step, cost permutation and partial dependence a pass through the model
      per value. Yours is tried on some rows: unless it maps each column alone, its outputs read
      ``name (transformed)``.
    - A vectorizer's words are credited to their column, or each to itself if the whole input is text.
      category_encoders' steps are read by the labels that they learned.

    **Tables**

    - A missing column is an error, unless a ``ColumnTransformer`` drops it. scikit-learn stores no integer names,
      so those go by position.
    - A column that ``y``, ``sample_weight``, ``offset`` or ``hue`` names is set aside before columns are matched by
      position. If the model has no fitted names and only some such columns can be features, the call is refused as
      ambiguous. So is a Series with X's index labels in another order.
    - ``background=``, ``train=`` and ``calibration=`` are matched and checked as X is. If the model has no names,
      they go by X's names or ``feature_names=``; a table with only some of those is refused, and one with none goes
      by position.
    - A number that the model reads as missing (XGBoost's ``missing=``, LightGBM's ``zero_as_missing``, an imputer's
      ``missing_values``) is shown as missing, except in a sparse table's contributions and ``hue``.
    - NaN, ``None`` and ``pd.NA`` all mean missing.
    - Dates and durations must be converted by a step of the Pipeline. Their axis counts days, as matplotlib's dates
      do. A time with a zone is read on that zone's clock, and a period at its start. ``feature_formats`` does not
      apply to them.
    - Your own steps get polars tables back with Enum columns as Categorical, and integers that have nulls as
      floats.
    - Sparse tables are made dense only a chunk at a time, and only in the columns that the trees read.
    - CatBoost takes no missing value in a text column, and XGBoost no category that it never saw.

    An XGBoost ``DMatrix``, a CatBoost ``Pool`` or a LightGBM ``Dataset`` serves as X, as ``background=``, and by
    itself as ``calibration=`` or ``train=``. As X, its labels, weights and offsets count as ``y``,
    ``sample_weight`` and ``offset``, unless you pass your own. A ``DMatrix`` also brings its missing marker and its
    category labels, for which XGBoost needs pyarrow.

    Where the library does not give the values back, pass the table that you made it from: for a
    ``QuantileDMatrix``, a ``Pool`` that is quantized or has category, text or embedding columns, and a ``Dataset``
    that has freed its rows. A ranker's weights per query and a ``DMatrix``'s bounds on survival times are not read.

    **Offsets** take the place of the intercept in XGBoost, and are added to the trees in LightGBM, and to the trees
    and the bias in CatBoost. y is on the scale of the resulting prediction: counts with log exposures, and rates
    with 0.

    - Offsets pass through Pipelines, searches and threshold wrappers, but not through a calibrator, a transformed
      target, a vote or MultiOutput. Other models refuse them, and so does every model if they are not finite. Under
      a log link, one above 88.7 is refused too: it is an exposure whose log was not taken.
    - Given y, treeviz compares the trees' mean prediction with the mean of y. If they are far apart and a booster
      shows that it was fitted with offsets, the call is refused: pass them as ``offset=``. LightGBM usually shows
      this. XGBoost does unless the offsets already fitted y well, and CatBoost only under squared error. Otherwise
      the picture states the gap, which can also come from drift or fit weights.
    - Far means, on up to 10,000 rows, more than 3.5 standard errors, and also a factor of 1.25 for probabilities
      and under a log link (2 with fewer than ten trees), or else half of y's standard deviation.

    **XGBoost**, from version 2.1 on.

    - Before 3.1 it stored no category labels, and the same holds for a file from then in a newer version. Such a
      model reads the codes of X's category dtype, so pass the dtypes that it was fitted on: the same categories in
      the same order. Text columns, and dtypes with too few categories, are refused. Another order cannot be
      detected, and a column of plain numbers is read as codes, as XGBoost reads it.
    - 3.1 and 3.2 cut non-ASCII labels short, so those too need the dtypes used for fitting.
    - The number given as ``missing=`` counts as a missing value. XGBoost also compares it with category codes, so
      with ``missing=0`` a dtype whose first category differs from that in fitting is refused.
    - A bare ``Booster`` does not keep the ``missing=`` of its ``DMatrix``, so pass that ``DMatrix``, or NaN:
      ``X.replace(-999, np.nan)``. A marker such as −999 is refused where the trees show that its column had missing
      values. A marker of 0 or −1 cannot be noticed.
    - Before 3.2, models with ``multi_strategy="multi_output_tree"`` go through ``predict``.

    **LightGBM** does not store which columns were ordered categories, so drawing its trees can need X. A
    ``CVBooster`` stands for the list of its folds, in every plot that takes a list.

    **CatBoost**

    - Its default model splits on statistics of its text columns. CatBoost computes its SHAP values and pairs. Under
      ``grow_policy="Depthwise"`` or ``"Lossguide"`` those values may not add up to the prediction, and are then
      refused. A model whose thresholds are infinite is treated in the same way, as CatBoost cannot export it.
    - An embedding column has an importance and a contribution, but no curve, and is no term of the effects.
    - It stores no labels, so drawing a tree can need X. The codes 0, 1, 2… in place of its labels are refused. So
      is a ``background=``, ``train=`` or ``calibration=`` that holds numbers where X holds text, or the reverse.
    - ``sum_models``, ``set_scale_and_bias`` and ``set_probability_threshold`` are honoured. A sum of models with
      different losses is a margin.
    - A class that ``classes_count`` or ``class_names`` declares but fitting never saw has probability 0. Its margin
      is shown as −1,000, where CatBoost has −inf.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> compute.prepare(DecisionTreeRegressor().fit([[0], [1]], [0, 1]))
    <prepared DecisionTreeRegressor: 1 tree>
    """
    return prepare_target(model, None, n_jobs)


def prepare_target(model: Any, target: Any, n_jobs: int | None) -> Prepared:
    """As `prepare`. A survival model's trees are read at the time that `target` names, and at no other."""
    if isinstance(model, Result):
        raise TypeError(f"this needs a fitted model, but got a {type(model).__name__} result; pass the model")
    if not isinstance(model, Prepared):
        return Prepared(model, Runner(n_jobs).n_threads, target)
    if model.is_stale:
        raise ValueError("the model was fitted again after prepare(); prepare it again")
    if target is not None and model.outputs.takes_events:
        return Prepared(model.original, Runner(n_jobs).n_threads, target)
    return model


def load(
    model: Any,
    X: Any,
    *,
    y: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    hue: Any = None,
    by: Any = None,
    over: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    n_jobs: int | None = None,
) -> tuple[Predictor, Dataset]:
    """Each argument in `PER_ROW` holds one value per row, or names a column of X. `over` may also name its index."""
    prepared = prepare(model, n_jobs=n_jobs)
    if X is None:
        raise TypeError("X is missing; pass the table of rows after the model")
    whole = read_rows(prepared, X)
    if isinstance(over, str) and over in whole.index.names and over not in (whole.names or ()):
        over = whole.index.get_level_values(over)
    per_row = {"y": y, "sample_weight": sample_weight, "offset": offset, "hue": hue, "by": by, "over": over}
    per_row |= {name: held for name, held in _held_in(X, whole, prepared).items() if per_row[name] is None}
    named = {argument: value for argument, value in per_row.items() if isinstance(value, str)}
    named_features = {argument: name for argument, name in named.items() if _is_given_name(name, whole, feature_names)}
    named_columns = {argument: name for argument, name in named.items() if argument not in named_features}
    per_row |= _look_up(whole, named_columns, "X")
    table, schema = match_columns(prepared, whole, feature_names, named_columns)
    per_row |= _look_up(replace(table, names=schema.names), named_features, "X")
    data = Dataset(
        table=table,
        y=None if per_row["y"] is None else read_vector(per_row["y"], table, "y"),
        weights=None if per_row["sample_weight"] is None else read_weights(per_row["sample_weight"], table),
        offset=None if per_row["offset"] is None else _read_offset(prepared, per_row["offset"], table, "offset"),
    )
    predictor = make_predictor(prepared, schema, map_features(prepared, schema.names, schema.fitted_names, table))
    try:
        verify(predictor, data)
    except MismatchError:
        if not prepared.has_own_predict:
            raise
        prepared = prepared.through_predict()
        predictor = make_predictor(prepared, schema, map_features(prepared, schema.names, schema.fitted_names, table))
        verify(predictor, data)
    check_inputs(predictor, table)
    data = replace(
        data,
        hue=_read_groups(predictor, hue, whole, table, "hue", "X"),
        by=_read_groups(predictor, by, whole, table, "by", "X"),
        over=read_times(_read_groups(predictor, over, whole, table, "over", "X")),
    )
    return _with_named_outputs(predictor, data), data


def load_optional_rows(
    model: Any,
    X: Any,
    *,
    feature_names: Sequence[Hashable] | None = None,
    n_jobs: int | None = None,
    **per_row: Any,
) -> tuple[Predictor, Dataset | None]:
    """As `load`, for an analysis that also works without X."""
    if X is not None:
        return load(model, X, feature_names=feature_names, n_jobs=n_jobs, **per_row)
    prepared = prepare(model, n_jobs=n_jobs)
    for argument, value in per_row.items():
        if value is not None:
            raise ValueError(f"{argument} was given without X; pass both")
    schema = schema_without_table(prepared, feature_names)
    return make_predictor(prepared, schema, map_features(prepared, schema.names, schema.fitted_names, None)), None


def load_labelled(predictor: Predictor, given: Any, argument: str, offset: Any = None, by: Any = None) -> Dataset:
    """The rows of `train=` or `calibration=`: (X, y) or (X, y, offset). `offset` and `by` are the call's own arguments.

    Rows that this predictor has loaded already pass as they are.
    """
    if isinstance(given, Dataset):
        return given
    if booster_library(given):
        given = (given, None)
    if isinstance(given, tuple | list) and len(given) == 2 and booster_library(given[0]):
        held = _held_in(given[0], read_rows(predictor.prepared, given[0], argument), predictor.prepared)
        y = held.get("y") if given[1] is None else given[1]
        if y is None:
            raise ValueError(f"the {type(given[0]).__name__} in {argument} has no labels; pass {argument}(X, y)")
        given = (given[0], y, held["offset"]) if "offset" in held else (given[0], y)
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise TypeError(f"{argument} must be a pair, got {type(given).__name__}; pass {argument}(X, y)")
    if len(given) == 3:
        if offset is None:
            raise ValueError(f"{argument} has offsets but X has none; pass offset= too")
        offset = given[2]
    elif not (offset is None or isinstance(offset, str) or is_one_number(offset)):
        raise ValueError(f"X has offsets, so {argument} needs its own; pass {argument}(X, y, offset)")
    if not (by is None or isinstance(by, str)):
        raise ValueError(
            f"by= gives the groups of X only, and {argument} needs its own; add them to both tables as a column, "
            "and pass its name as by="
        )

    whole = read_rows(predictor.prepared, given[0], argument)
    per_row = {"y": given[1], "offset": offset}
    named = {name: value for name, value in per_row.items() if isinstance(value, str)}
    per_row |= _look_up(whole, named, argument)
    table = match_like_x(predictor.prepared, predictor.schema, whole, argument, named.values())
    data = Dataset(table, y=read_vector(per_row["y"], table, f"y of {argument}"))
    if offset is not None:
        data = replace(data, offset=_read_offset(predictor.prepared, per_row["offset"], table, f"offset of {argument}"))
    verify(predictor, data, argument)
    check_inputs(predictor, table, argument)
    return replace(data, by=_read_groups(predictor, by, whole, table, "by", argument))


def named_weights(predictor: Predictor, given: Any, sample_weight: Any, argument: str) -> np.ndarray | None:
    """Another table's weights, if it is a booster's own, or if it too has the column that `sample_weight` names."""
    if not isinstance(sample_weight, str) and not booster_library(given):
        return None
    table = read_rows(predictor.prepared, given, argument)
    if (held := booster_row_values(given, len(table)).get("sample_weight")) is not None:
        return read_weights(held, table)
    if not isinstance(sample_weight, str) or sample_weight not in (table.names or ()):
        return None
    return read_weights(_look_up(table, {"sample_weight": sample_weight}, argument)["sample_weight"], table)


def load_table(predictor: Predictor, given: Any, argument: str) -> Dataset:
    """Other rows with X's columns and nothing else, such as a background."""
    table = match_like_x(
        predictor.prepared, predictor.schema, read_rows(predictor.prepared, given, argument), argument, ()
    )
    data = Dataset(table)
    verify(predictor, data, argument)
    check_inputs(predictor, table, argument)
    return data


def take_row(predictor: Predictor, data: Dataset, row: int | None) -> Dataset:
    """All rows, or the one at that position, checked against the model's own predict."""
    if row is None:
        return data
    one = replace(data.take([checks.position("row", row, len(data), "rows")]), weights=None)
    verify(predictor, one)
    return one


def true_values(predictor: Predictor, data: Dataset, argument: str = "y") -> np.ndarray | None:
    """y laid out as the predictions are, (rows, targets), or None without y."""
    return None if data.y is None else predictor.outputs.truth(data.y, argument)


def _held_in(X: Any, table: Table, prepared: Prepared) -> dict[str, np.ndarray]:
    """What a booster's own table holds besides its features. Offsets mean nothing to a model that has none."""
    held = booster_row_values(X, len(table))
    return {name: values for name, values in held.items() if name != "offset" or prepared.takes_offset}


def _is_given_name(name: str, table: Table, feature_names: Any) -> bool:
    """Whether the name is one of `feature_names=`, and none of the table's own."""
    return isinstance(feature_names, Collection) and name in list(feature_names) and name not in (table.names or ())


def _look_up(table: Table, named: Mapping[str, str], table_name: str) -> dict[str, Any]:
    """The columns that some arguments name."""
    names = table.names or []
    for argument, name in named.items():
        if table.names is None:
            raise ValueError(f"{argument}={name!r} names a column, but {table_name} has no names; pass the values")
        if name not in names:
            raise ValueError(
                f"{argument}={name!r} is not a column of {table_name}{suggestion(name, names)}; "
                f"pass one value per row, or one of {listing(names)}"
            )
        if names.count(name) > 1:
            raise ValueError(f"{table_name} has the name {name!r} more than once; give each column its own name")
    return {argument: table.column(names.index(name)).rename(name) for argument, name in named.items()}


def _read_groups(
    predictor: Predictor, given: Any, whole: Table, table: Table, argument: str, table_name: str
) -> pd.Series | None:
    """`hue`, `by` or `over`. `table` holds the model's columns of `whole`; there, a marker such as -999 is missing."""
    if isinstance(given, str):
        schema = predictor.schema
        if given in schema.names and given not in schema.set_aside:
            given = without_missing_numbers(predictor, table).column(schema.names.index(given)).rename(given)
        else:
            given = _look_up(whole, {argument: given}, table_name)[argument]
    return None if given is None else read_labels(given, table, argument)


def _read_offset(prepared: Prepared, offset: Any, table: Table, argument: str) -> np.ndarray:
    prepared.require_offsets()
    values = read_offset(offset, table, prepared.outputs.n_margins, argument)
    if prepared.outputs.link.kind is LinkKind.LOG and values.max() > _LARGEST_LOG:
        raise ValueError(
            f"{argument} reaches {values.max():,.0f}, which is too large for a logarithm; this {prepared.name} has a "
            "log link, so pass the log of the exposure"
        )
    return values


def _with_named_outputs(predictor: Predictor, data: Dataset) -> Predictor:
    outputs = predictor.outputs
    if not isinstance(predictor, TreePredictor) and outputs.classes is None:
        # An unknown regressor tells its number of outputs only by predicting.
        outputs = replace(outputs, n_outputs=predictor.own_predictions(data.take([0])).shape[1])
    if data.y is not None:
        outputs = outputs.named_after(data.y)
    return replace(predictor, outputs=outputs)
