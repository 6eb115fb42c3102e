"""Signs that the rows of X are not like those that would calibrate their bounds."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_rows
from treeviz._data.table import Table
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.loading import true_values
from treeviz.compute._common.study import Study
from treeviz.compute._common.training_rows import TREES_EXAMINED, find_leaves, leaf_sizes, pack_with_origin
from treeviz.compute._intervals.calibration import Calibration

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


def are_interleaved(train: Table, table: Table) -> bool:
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


def is_far_from_training_rows(predictor: TreePredictor, train: Table, table: Table) -> bool:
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


def has_far_smaller_errors(predictor: Predictor, known: Calibration, own: Calibration) -> bool:
    """Whether the `known` rows have far smaller errors than those of X, `own`, although their features are alike.

    Errors are measured from their median, since a drift that shifts them all is no sign of training rows.
    """
    from scipy.stats import hypergeom  # slow to import

    errors = [each.truth - each.predicted for each in (known, own)]
    old, new = (np.abs(each - np.median(each, axis=0)).mean(axis=1) for each in errors)
    if len(new) < _MIN_ROWS or new.mean() <= _FAR_SMALLER * old.mean():
        return False
    # A few outliers can make the means differ, so large errors must also be more common (Fisher's exact test).
    chances = []
    for large in np.quantile(old, [0.9, 0.99]):
        n_old, n_new = np.count_nonzero(old > large), np.count_nonzero(new > large)
        chances.append(hypergeom.sf(n_new - 1, len(old) + len(new), n_old + n_new, len(new)))
    return min(chances) < _CHANCE and _are_alike(predictor, known.data, own.data)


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
