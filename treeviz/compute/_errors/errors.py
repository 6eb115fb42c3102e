"""`compute.errors`: searches half of the rows for segments with a high loss, and confirms them on the others."""

from collections.abc import Hashable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.categories import readable
from treeviz._data.table import read_vector
from treeviz._docstrings import fill_parameters
from treeviz._models.alignment import read_rows
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import feature_values
from treeviz._models.splits.reading import column_major
from treeviz._text.conditions import rule_text
from treeviz.compute._common.losses import default_loss, judged_targets
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._errors.columns import Column, binned_column
from treeviz.compute._errors.confirm import Rows, confirmed_loss, verdict
from treeviz.compute._errors.search import Rule, Search, clauses, rows_in
from treeviz.compute._performance.performance import has_loss
from treeviz.results.errors import Errors, condition_table
from treeviz.results.measure import Measure, Note
from treeviz.results.result import label_index

_BY_GROUPS = "to score groups of your own, pass hue= to plot_performance"
_MIN_ROWS = 40
_MIN_SEGMENT_ROWS = 10  # among those that are searched
_MAX_SEARCHED = 50_000
_MIN_BIAS_Z, _MIN_LOSS_Z = 4.0, 2.5  # a biased segment takes its rows from all others, so it must be a clear one
_SEEN_ROWS = {SeenRows.TRAINING: "errors.note_training_rows", SeenRows.SOME_TRAINING: "errors.note_some_training_rows"}


@fill_parameters()
def errors(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Any = None,
    max_depth: int = 3,
    min_share: float = 0.02,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Errors:
    """Find the groups of rows in which the model errs most, as short rules.

    Rules are searched on a random half of the rows, or on 50,000 if that is fewer, and measured on the others. A
    segment is kept only if its loss there is clearly above the rest's, allowing for the number of rules tried. So
    errors that have no pattern give an empty result in at least 95% of tables. Pass at least 40 rows, which the
    model was not fitted on.

    The loss is the squared error, a classifier's Brier score, or the loss of a quantile or an expectile. A loss
    is also high where the outcome is merely uncertain, so the search first looks for rows where a regressor is
    biased, or where a classifier's loss is above what its own probabilities imply.

    Rankers and survival models have no loss per row, and are refused.

    Parameters
    ----------
    features : list of str or int, or DataFrame, optional
        The columns of X that rules may use. The default is those that the model takes. Others of X may be named, such
        as a date or a branch. If the model was fitted without column names, pass a DataFrame of the columns to use,
        with a row for each of X's. Leave out y and whatever follows from it: any model is too low where y is high.
    max_depth : int, default 3
        The most conditions in a rule. A range with two ends counts as two.
    min_share : float, default 0.02
        The smallest share of the rows that a segment may have.
    target : class label, int or tuple, optional
        One class to judge against the rest, or one output. The default judges all together.
    random_state : int, NumPy generator or None, default 0
        Seeds the split into halves.

    Returns
    -------
    Errors

    References
    ----------
    Chung, Kraska, Polyzotis, Tae and Whang (2019). Slice Finder: automated data slicing for model validation. ICDE.

    Cox (1975). A note on data-splitting for the evaluation of significance levels. Biometrika.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> from treeviz import compute
    >>> X = pd.DataFrame({"size": np.arange(600) % 7, "town": ["north", "south", "west"] * 200})
    >>> model = LinearRegression().fit(X[["size"]], 10 * X["size"])
    >>> y = 10 * X["size"] + 5 * (X["town"] == "west")
    >>> compute.errors(model, X, y, features=["size", "town"]).to_frame()[["rule", "n", "ratio", "bias"]]
                    rule    n  ratio  bias
    segment
    0        town = west  200    3.0   5.0
    """
    arguments = dict(locals())
    study = load_study(arguments)
    max_depth = checks.at_least("max_depth", max_depth, 1)
    if not isinstance(min_share, Real) or not 0 <= min_share <= 0.5:
        raise ValueError(f"min_share must be between 0 and 0.5, got {min_share!r}; for 5% pass min_share=0.05")
    searched, checked = _halves(study.data.row_weights, checks.seed(random_state))
    columns = [binned_column(name, values, searched) for name, values in _read_columns(study, X, features)]
    targets = study.outputs.choose(target)
    rows, loss_name = _judge_rows(study, None if target is None else targets[0])
    targets = [each for each in targets if each.is_on_y_scale]

    min_rows = max(_MIN_SEGMENT_ROWS, int(np.ceil(min_share * len(searched))))
    proposed = _propose(columns, rows.take(searched), targets, max_depth, min_rows)
    rules = [rule for rule in proposed if rows_in(rule).mean() >= min_share]

    notes = study.notes
    if study.seen_rows in _SEEN_ROWS:
        notes.append(Note(_SEEN_ROWS[study.seen_rows]))
    if len(checked) > len(searched) + 1:
        notes.append(Note("errors.note_sample", {"count": len(searched)}))
    tables = _confirmed_tables(rules, rows, checked, targets, study.data.index)
    return Errors(tables, Measure(loss_name, targets), notes, settings_of(arguments))


def _halves(weights: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the rows to search, and of those that confirm. Rows without weight are in neither."""
    counted = np.flatnonzero(weights)
    if len(counted) < _MIN_ROWS:
        raise ValueError(
            f"segments are found on half of the rows and confirmed on the others, which needs at least {_MIN_ROWS} "
            f"rows with a positive weight, but X has {len(counted)}; pass more rows"
        )
    is_searched = np.random.default_rng(seed).permutation(len(counted)) < min(len(counted) // 2, _MAX_SEARCHED)
    return counted[is_searched], counted[~is_searched]


def _read_columns(study: Study, X: Any, features: Any) -> Iterator[tuple[Hashable, pd.Series]]:
    """The name and the values of each column that rules may use."""
    table, names = column_major(study.data.table), study.feature_names
    others: dict[Hashable, pd.Series] = {}
    if isinstance(features, pd.DataFrame):
        names, others = [], dict(read_vector(features, table, "features").items())
    elif features is not None and X is not None:
        whole, taken = read_rows(study.predictor.prepared, X), {*names, *(table.names or ())}
        others = {name: whole.column(k) for k, name in enumerate(whole.names or ()) if name not in taken}

    available = [*names, *others]
    wanted = available if features is None else checks.one_or_many(features)
    if not wanted:
        raise ValueError("features is empty; name at least one column, or leave it out")
    for position in sorted({checks.find_feature(available, each, "features") for each in wanted}):
        name = available[position]
        values = others[name] if name in others else table.column(position)
        if values.dtype.kind not in "mM":  # as categories, a million times would take seconds
            values = readable(values, False) if name in others else feature_values(study.predictor, table, position)
        yield name, values


def _judge_rows(study: Study, target: ModelTarget | None) -> tuple[Rows, str]:
    """Every row with its loss, and the name of that loss."""
    if study.data.y is None:
        raise TypeError("y is missing; errors are measured against the true values, so pass y after X")
    study.predictor.require_response("Finding errors", "fit the model with a built-in objective")
    for each in judged_targets(study.outputs, target):
        if not each.is_on_y_scale or each.loss.kind not in Errors._QUANTITIES:
            instead = _BY_GROUPS if has_loss(study.outputs, each) else "pass a regressor or a classifier"
            raise ValueError(
                f"this model's {each.quantity.replace('_', ' ')} cannot be compared with y row by row, so it has no "
                f"errors to group; {instead}"
            )
    if n_unusable := int((~np.isfinite(study.predictions)).any(axis=1).sum()):
        raise ValueError(f"the model's prediction is missing or infinite for {n_unusable:,} rows; leave those rows out")
    assert study.truth is not None
    loss = default_loss(study.outputs, study.truth, target=target)
    return Rows.of(loss, study.predictions, study.data.row_weights), loss.kind.value


def _propose(
    columns: Sequence[Column], rows: Rows, targets: Sequence[ModelTarget], max_depth: int, min_rows: int
) -> list[Rule]:
    """Errors that can be mended come first. The loss alone would lump rows that are too high with those too low."""
    if rows.surprise is not None:
        loss, mendable = rows.loss, [rows.surprise]
    else:
        loss = np.sqrt(rows.capped_loss())  # far less skewed
        signs = np.sign(rows.truth - rows.predicted)[:, targets[0].column]
        mendable = [signs * loss, -signs * loss] if len(targets) == 1 and targets[0].is_mean else []
    search = Search(columns, loss, rows.weights, max_depth, min_rows)
    for score in mendable:
        search.add_rules(score, _MIN_BIAS_Z, _MIN_LOSS_Z)
    search.add_rules(loss)
    return search.rules


def _confirmed_tables(
    rules: Sequence[Rule], rows: Rows, checked: np.ndarray, targets: Sequence[ModelTarget], index: pd.Index
) -> dict[str, pd.DataFrame]:
    """The result's tables, of the rules that the `checked` rows confirm."""
    overall, other_half = float(np.average(rows.loss, weights=rows.weights)), rows.take(checked)
    kept = []
    for rule in rules:
        is_inside = rows_in(rule)
        line = confirmed_loss(other_half, is_inside[checked], len(rules))
        if line is not None and line["loss"] > overall:
            kept.append((rows.weights[is_inside].sum() * (line["loss"] - overall), clauses(rule), is_inside, line))
    kept.sort(key=lambda each: -each[0])

    lines, segment = [], np.full(len(index), -1)
    for number, (_, conditions, is_inside, line) in enumerate(kept):
        segment[is_inside] = number
        size = {"rule": rule_text(conditions), "n": is_inside.sum(), "share": is_inside.mean()}
        lines.append(size | line | verdict(other_half.take(is_inside[checked]), targets, len(kept)))
    numbers = dict.fromkeys(["share", "loss", "lower", "upper", "predicted", "observed"], float)
    dtypes = {"rule": str, "n": int, "verdict": str, **numbers}
    frame = pd.DataFrame(lines, pd.RangeIndex(len(lines), name="segment"), list(dtypes)).astype(dtypes)
    frame["ratio"], frame["bias"] = frame["loss"] / overall, frame["observed"] - frame["predicted"]
    frame["target"] = label_index([line["target"] for line in lines])
    return {
        "segments": frame[["rule", "n", "share", "loss", "lower", "upper", "ratio", "bias"]],
        "verdicts": frame[["verdict", "target", "predicted", "observed"]],
        "conditions": condition_table([conditions for _, conditions, _, _ in kept]),
        "overall": pd.DataFrame({"loss": [overall], "n": len(index), "n_checked": len(checked)}),
        "rows": pd.DataFrame({"segment": segment}, index),
    }
