"""Chooses the method and the rows that calibrate, and refuses rows that are known to give too narrow bounds."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_rows
from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.bags import out_of_bag_obstacle, verified_bags
from treeviz.compute._common.loading import true_values
from treeviz.compute._common.study import Study
from treeviz.compute._common.training_rows import TREES_EXAMINED, SeenRows, find_leaves, leaf_sizes, pack_with_origin
from treeviz.compute._intervals.calibration import Bounds, Calibration, CalibrationError, Problem, Source
from treeviz.compute._intervals.methods import (
    adaptive,
    class_sets,
    has_spread,
    observed_shares,
    out_of_bag,
    split_conformal,
    spread_of_trees,
    venn_abers,
)
from treeviz.compute._intervals.quantile import has_quantiles, own_quantiles

_FOR_CLASSIFIERS = ("observed", "sets", "venn-abers")
_WHAT_TO_PASS = {
    Source.CALIBRATION: "calibration=(X, y), rows that the model was not fitted on",
    Source.TRAIN: "train=(X, y), the rows that a bagged forest was fitted on",
    Source.Y: "y, if the model was not fitted on X",
}
_WITHOUT_BAGS = "pass held-out rows as calibration=, with any method but 'oob'"
_MIN_ROWS = 20  # of X; fewer could be unusual by chance
_CHANCE = 1e-6  # of an alarm where the rows are alike
_DATES = ("datetime64", "datetime", "date", "period")
_ROWS_COMPARED = 300
_COLUMNS_COMPARED = 20  # those with the most splits
_MAX_NEIGHBORS = 10_000
_N_NEAREST = 3
_SMALLEST_GAP = 0.01  # between two rows in one column, as a share of the rows
_PLAINLY_FARTHER = 0.65  # the share of pairs of an old and a new row in which the new one is farther
_MEMORIZED = 0.45  # of the pairs of a tree and a row; a bag holds 63% of the training rows
_FAR_SMALLER = 2.5  # a fully grown forest's errors on new rows are about 2.7 times those on its training rows
_ALIKE = 1e-3  # the chance of taking a random sample for a chosen part


class Method(NamedTuple):
    compute: Callable[[Problem], Bounds]
    sources: tuple[Source, ...]  # the rows that it can calibrate on


METHODS = {
    "trees": Method(spread_of_trees, ()),
    "oob": Method(out_of_bag, (Source.TRAIN,)),
    "split": Method(split_conformal, (Source.CALIBRATION, Source.Y)),
    "adaptive": Method(adaptive, (Source.CALIBRATION, Source.Y)),
    "quantile": Method(own_quantiles, (Source.CALIBRATION,)),
    "observed": Method(observed_shares, tuple(Source)),
    "sets": Method(class_sets, tuple(Source)),
    "venn-abers": Method(venn_abers, (Source.CALIBRATION, Source.TRAIN)),
}


def check_method(name: str, predictor: Predictor) -> None:
    model, is_classifier = predictor.model_name, predictor.outputs.classes is not None
    if is_classifier and name not in ("trees", *_FOR_CLASSIFIERS):
        raise ValueError(f"method={name!r} is for regression, but this {model} is a classifier; leave method= out")
    if not is_classifier and name in _FOR_CLASSIFIERS:
        raise ValueError(f"method={name!r} is for classifiers; for this {model} leave method= out")
    if name == "sets" and predictor.outputs.n_outputs > 1:
        raise ValueError(f"method='sets' is for one output, but this {model} has several; pass method='observed'")
    if name == "trees" and not has_spread(predictor):
        raise ValueError(
            f"this {model} is not a forest, so its trees' spread gives no interval; "
            "leave method= out, for bounds that are calibrated on rows that it was not fitted on"
        )
    if name == "quantile" and not has_quantiles(predictor):
        raise ValueError(
            f"method='quantile' needs several quantiles, which this {model} does not predict; "
            "pass a model fitted with several, or a tuple of three models, (low, middle, high)"
        )


def choose_calibration(problem: Problem, method: str | None) -> Calibration | None:
    """The first of calibration=, train= and y that the method, the model and the rows allow, if any is needed."""
    allowed = tuple(Source) if method is None else METHODS[method].sources
    study, bagged, passed_over = problem.study, None, ""

    if Source.CALIBRATION in allowed and "calibration" in study.tables:
        middle = problem.held_out[len(problem.studies) // 2]
        if (seen := _seen_in_fitting(problem.held_out)) is None:
            known = _held_out(problem, Source.CALIBRATION, middle)
            if study.data.y is not None:
                _refuse_far_smaller_errors(study.predictor, known, _held_out(problem, Source.Y, study))
            return known
        bagged = _found_training_rows(problem, Source.CALIBRATION, middle.data, seen, allowed)
    elif Source.TRAIN in allowed and "train" in study.tables:
        obstacle = out_of_bag_obstacle(study.predictor)
        if obstacle is None or Source.Y not in allowed:
            bagged = _out_of_bag(problem, Source.TRAIN, study.tables["train"])
        else:
            passed_over = f"out-of-bag methods do not work here: {obstacle}"

    if bagged is not None:
        # A method that y cannot calibrate was asked for by name, and is not passed over.
        passed_over = _unlike_training_rows(problem, bagged) if Source.Y in allowed else ""
        if not passed_over:
            return bagged

    if study.data.y is not None and (Source.Y in allowed or Source.TRAIN in allowed):
        if (seen := _seen_in_fitting(problem.studies)) is not None:
            return _found_training_rows(problem, Source.Y, (study.whole or study).data, seen, allowed)
        if Source.Y in allowed:
            return _held_out(problem, Source.Y, study)

    if method in ("trees", "quantile"):  # these can do without
        return None
    raise _no_rows_error(problem, method, allowed, passed_over)


def _seen_in_fitting(studies: Sequence[Study]) -> SeenRows | None:
    """Whether any of the models saw the rows, which each has in its own columns."""
    study = studies[len(studies) // 2]
    if "train" in study.tables and are_same_rows((study.whole or study).data, study.tables["train"]):
        return SeenRows.TRAINING
    seen = next(filter(None, (each.seen_rows for each in studies)), None)
    return seen or (SeenRows.SOME_TRAINING if are_memorized(study) else None)


def _truth(problem: Problem, source: Source, data: Dataset) -> np.ndarray:
    assert data.y is not None
    return problem.study.predictor.outputs.truth(data.y, "y" if source is Source.Y else f"y of {source}")


def _held_out(problem: Problem, source: Source, study: Study) -> Calibration:
    truth, predicted = _truth(problem, source, study.data)[:, problem.columns], study.predictions[:, problem.columns]
    return Calibration(source=source, data=study.data, truth=truth, predicted=predicted, is_own=source is Source.Y)


def _out_of_bag(problem: Problem, source: Source, data: Dataset) -> Calibration:
    """`source` is the argument that holds the training rows."""
    study, predictor = problem.study, problem.study.predictor
    truth = _truth(problem, source, data)
    bags = verified_bags(predictor, data.table, truth, problem.study.runner, source, _WITHOUT_BAGS)
    margins = walk.raw_output(predictor.require_trees("Out-of-bag rows").ensemble, bags.leaves, ~bags.in_bag)
    return Calibration(
        source=Source.TRAIN,
        data=data,
        truth=truth[:, problem.columns],
        predicted=predictor.outputs.to_response(margins)[:, problem.columns],
        bags=bags,
        is_own=are_same_rows((study.whole or study).data, data),
    )


def _found_training_rows(
    problem: Problem, source: Source, data: Dataset, seen: SeenRows, allowed: Collection[Source]
) -> Calibration:
    """A bagged forest's own training rows calibrate out of bag. Any others are refused."""
    is_bagged = len(problem.studies) == 1 and out_of_bag_obstacle(problem.study.predictor) is None
    if is_bagged and seen is SeenRows.TRAINING and Source.TRAIN in allowed:
        try:
            return _out_of_bag(problem, source, data)
        except ValueError as error:  # as when they are in another order
            raise CalibrationError(str(error)) from None
    advice = f"pass {_WHAT_TO_PASS[Source.CALIBRATION]}"
    if is_bagged:
        advice += ", or pass the whole training table as train=(X, y)"
        advice += "" if Source.TRAIN in allowed else " and leave out method="
    raise CalibrationError(
        f"{source} holds rows that the model was fitted on, so bounds calibrated on them would be too narrow; {advice}"
    )


def _unlike_training_rows(problem: Problem, known: Calibration) -> str:
    """Why the errors out of bag say little about those in X, or nothing."""
    predictor, table = problem.study.predictor.require_trees("Out-of-bag rows"), problem.study.data.table
    if known.is_own or _are_interleaved(known.data.table, table):
        return ""
    if (feature := feature_beyond(predictor, known.data.table, table)) is not None:
        cause = f"most rows of X lie beyond the training rows in {feature!r}"
    elif _is_far_from_training_rows(predictor, known.data.table, table):
        cause = "X is farther from the training rows than these are from each other, as new groups or later days are"
    else:
        return ""
    by_name = "oob" if predictor.outputs.classes is None else "venn-abers"
    return f"{cause}, so out-of-bag bounds (method={by_name!r}) would be too narrow"


def _no_rows_error(
    problem: Problem, method: str | None, allowed: Collection[Source], passed_over: str
) -> CalibrationError:
    predictor = problem.study.predictor
    obstacle = out_of_bag_obstacle(predictor)
    sources = [source for source in allowed if not ((passed_over or obstacle) and source is Source.TRAIN)]
    if not sources:
        return CalibrationError(f"out-of-bag methods do not work here: {obstacle}; {_WITHOUT_BAGS}")
    calls = "; or ".join(_WHAT_TO_PASS[source] for source in sources)
    if passed_over:
        return CalibrationError(f"{passed_over}; pass {calls}")
    if method is not None:
        return CalibrationError(f"method={method!r} needs {calls}")
    spread = ". For the spread of the trees, which is not calibrated, pass method='trees'" * has_spread(predictor)
    return CalibrationError(f"bounds must be calibrated on rows whose y is known; pass {calls}{spread}")


def are_same_rows(first: Dataset, second: Dataset) -> bool:
    """Whether both hold the same X and y in the same order. Dense tables are compared as text, as dtypes may differ."""
    if first.y is None or second.y is None or not np.array_equal(first.y, second.y):
        return False
    tables = first.table, second.table
    if tables[0].is_sparse or tables[1].is_sparse:
        return tables[0].is_sparse == tables[1].is_sparse and not (tables[0].data != tables[1].data).nnz
    texts = [pd.DataFrame(table.take(slice(_ROWS_COMPARED)).data.astype(str).to_numpy()) for table in tables]
    return bool(texts[0].equals(texts[1]))


def are_memorized(study: Study) -> bool:
    """Whether a regressor's fully grown trees hold these rows' own y, as for any part of their training rows."""
    predictor, data, runner = study.predictor, study.data, study.runner
    if not isinstance(predictor, TreePredictor) or predictor.outputs.classes is not None or data.y is None:
        return False
    trees = list(predictor.trees.trees[:TREES_EXAMINED])
    if len(data) < _MIN_ROWS or not trees or trees[0].n_rows is None:
        return False
    data = data.take(sample_rows(len(data), _ROWS_COMPARED))
    packed, y = pack_with_origin(predictor, trees), true_values(predictor, data)
    assert y is not None
    is_stored = [
        (leaf_sizes(tree)[nodes] == 1) & np.isclose(tree.value[nodes, 0], y[:, 0], rtol=1e-12, atol=0)
        for tree, nodes in zip(trees, packed.origin[find_leaves(predictor, data.table, packed, runner)], strict=True)
    ]
    return bool(np.mean(is_stored) > _MEMORIZED)


def _are_interleaved(train: Table, table: Table) -> bool:
    """Whether the index puts a training row between every two of the table's, as a split into every k-th row does."""
    old, new = train.index, table.index
    if old.dtype != new.dtype or old.dtype.kind not in "iM" or new.isin(old).any():
        return False
    return bool((np.diff(old.sort_values().searchsorted(new.sort_values())) > 0).all())


def feature_beyond(predictor: Predictor, known: Table, table: Table) -> Hashable:
    """A number or date in which most of the table's rows lie outside the range of the `known` ones, or None."""
    if known.is_sparse or table.is_sparse or len(table) < _MIN_ROWS:
        return None
    for position, name in enumerate(predictor.features.names):
        old, new = (_numbers(predictor, each, position) for each in (known, table))
        if len(old):
            n_outside = np.count_nonzero((new < old.min()) | (new > old.max()))
            if n_outside >= _MIN_ROWS and 2 * n_outside > len(table):
                return name
    return None


def _numbers(predictor: Predictor, table: Table, position: int) -> np.ndarray:
    """A feature's values without the missing ones, dates as seconds. Empty for labels."""
    column = table.column(position).dropna()
    kind = pd.api.types.infer_dtype(column)
    if kind in _DATES:
        dates = pd.PeriodIndex(column).to_timestamp() if kind == "period" else column
        return np.asarray((pd.to_datetime(dates, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1))
    values = predictor.features.values(position, table)
    return np.empty(0) if values.dtype == "category" else values.dropna().to_numpy(float)


def _is_far_from_training_rows(predictor: TreePredictor, train: Table, table: Table) -> bool:
    """Whether training rows have plainly closer neighbours among each other than the table's rows have among them.

    Then they come in groups or runs, and a row that is out of bag still has its twins in the bag.
    """
    from scipy.stats import mannwhitneyu, rankdata  # slow to import

    splits = np.concatenate([tree.feature[tree.left >= 0] for tree in predictor.trees.trees[:TREES_EXAMINED]])
    columns, n_splits = np.unique(splits, return_counts=True)
    columns = np.sort(columns[np.argsort(-n_splits, kind="stable")[:_COLUMNS_COMPARED]])
    if min(len(train), len(table)) < _MIN_ROWS or len(columns) < 2:
        return False
    old = predictor.matrix(train.take(sample_rows(len(train), _MAX_NEIGHBORS)), columns)
    new = predictor.matrix(table.take(sample_rows(len(table), _ROWS_COMPARED)), columns)
    ranks = rankdata(np.nan_to_num(np.r_[old, new], nan=-np.inf), axis=0) / (len(old) + len(new))
    ranks = ranks.T.astype(np.float32, order="C")
    neighbors = ranks[:, : len(old)]

    def distance(row: int) -> float:
        # The log rewards near twins in a few columns. The widest gap is left out, or taking every other row of a
        # table that cycles through months or doses would look like a new group.
        gaps = np.log(np.abs(neighbors - ranks[:, [row]]) + _SMALLEST_GAP)
        distances = gaps.sum(axis=0) - gaps.max(axis=0)
        distances[row : row + 1] = np.inf  # a training row is not its own neighbour
        return float(np.partition(distances, _N_NEAREST)[:_N_NEAREST].mean())

    of_old = [distance(row) for row in sample_rows(len(old), _ROWS_COMPARED)]
    of_new = [distance(row) for row in range(len(old), len(old) + len(new))]
    test = mannwhitneyu(of_new, of_old, alternative="greater", method="asymptotic")
    return bool(test.pvalue < _CHANCE and test.statistic > _PLAINLY_FARTHER * len(of_old) * len(of_new))


def _refuse_far_smaller_errors(predictor: Predictor, known: Calibration, own: Calibration) -> None:
    """The leaves give away only the whole training table. Errors far below those of X, `own`, give away a part too.

    Errors are measured from their median, since a drift that shifts them all is no sign of training rows.
    """
    from scipy.stats import hypergeom  # slow to import

    errors = [each.truth - each.predicted for each in (known, own)]
    old, new = (np.abs(each - np.median(each, axis=0)).mean(axis=1) for each in errors)
    if len(new) < _MIN_ROWS or new.mean() <= _FAR_SMALLER * old.mean():
        return
    # A few outliers can make the means differ, so large errors must also be more common (Fisher's exact test).
    chances = []
    for large in np.quantile(old, [0.9, 0.99]):
        n_old, n_new = np.count_nonzero(old > large), np.count_nonzero(new > large)
        chances.append(hypergeom.sf(n_new - 1, len(old) + len(new), n_old + n_new, len(new)))
    if min(chances) < _CHANCE and _are_alike(predictor, known.data, own.data):
        ratio = np.abs(errors[0]).mean() / np.abs(errors[1]).mean()
        raise CalibrationError(
            f"the errors in calibration= are {ratio:.0%} of those in X, as on rows that the model was fitted on, so "
            "the bounds would be too narrow; pass held-out rows as calibration=, or leave it out"
        )


def _are_alike(predictor: Predictor, first: Dataset, second: Dataset) -> bool:
    """False where one is a chosen part, such as a noisy segment or a later year, whose errors may well differ."""
    from scipy.stats import ks_2samp

    if first.table.is_sparse or second.table.is_sparse:
        return True
    pairs = [[predictor.features.values(k, each.table) for each in (first, second)] for k in range(first.table.width)]
    if first.by is not None and second.by is not None:
        pairs.append([first.by, second.by])
    for pair in pairs:
        ranks, _ = pd.factorize(np.concatenate([each.to_numpy(object) for each in pair]), sort=True)
        if ks_2samp(ranks[: len(first)], ranks[len(first) :], method="asymp").pvalue < _ALIKE / len(pairs):
            return False
    return True
