"""Which features move together, and which rows are alike in the features other than one."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.categories import is_categorical
from treeviz._data.sampling import sample_rows, sample_weighted_rows
from treeviz._data.table import Table
from treeviz._models.predictor import Predictor, feature_values
from treeviz.compute._common.study import Study
from treeviz.results.importances import GROUP_SEPARATOR

_MIN_CORRELATION = 0.7
_MIN_ROWS = 20  # fewer correlate by chance
_MAX_ROWS = 5000
_LEAF_ROWS = 30
_MAX_PREDICTORS = 30
_MAX_CATEGORIES = 20


def resolve_groups(study: Study, groups: Any, max_memory: int) -> dict[Hashable, list[Hashable]]:
    """The members of each group, as `groups=` lists them or as "auto" finds them."""
    if groups is None or isinstance(groups, Mapping):
        return {name: checks.one_or_many(members) for name, members in (groups or {}).items()}
    if not (isinstance(groups, str) and groups == "auto"):
        raise TypeError(f"groups must be a dict from a name to a list of columns, or 'auto', got {groups!r}")
    if study.rows is None:
        raise ValueError("groups='auto' finds correlated features in the rows; pass X")
    n_features, n_rows = len(study.feature_names), min(len(study.data), _MAX_ROWS)
    checks.memory(n_features * 4 * (n_features + n_rows), max_memory, "list the groups in a dict")
    sets = correlated_sets(study, range(n_features))
    return {GROUP_SEPARATOR.join(map(str, members)): members for members in sets}


def correlated_sets(study: Study, features: Sequence[int]) -> list[list[Hashable]]:
    """Sets whose mean |Spearman| is high, by average linkage. Sets and members keep the order of `features`."""
    if len(features) < 2:
        return []
    table = study.data.table.take(sample_weighted_rows(study.data.row_weights, _MAX_ROWS, 0))
    ranks, is_nominal = _ranks(study.predictor, table, features)
    ranks[:, is_nominal] = np.nan
    distances = 1 - _correlations(ranks)[np.triu_indices(len(features), 1)]
    max_distance = 1 - _MIN_CORRELATION + 1e-12
    if distances.min() > max_distance:
        return []
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    sets: dict[int, list[Hashable]] = {}
    for feature, cluster in zip(
        features, fcluster(linkage(distances, "average"), max_distance, "distance"), strict=True
    ):
        sets.setdefault(cluster, []).append(study.feature_names[feature])
    return [members for members in sets.values() if len(members) > 1]


def _ranks(predictor: Predictor, table: Table, features: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """(rows, features) from 0 to 1, or NaN if missing, and which features are categories without an order."""
    numbers, is_nominal = np.full((len(table), len(features)), np.nan, order="F"), np.zeros(len(features), bool)
    read = frozenset().union(*(column.sources for column in predictor.features.lineage))
    for place, feature in enumerate(features):
        if feature not in read:  # a Pipeline drops it, so it may hold anything, even y
            continue
        if table.dtypes[feature].kind in "mM":
            values = table.column(feature).rank()
        else:
            values = feature_values(predictor, table, feature)
        if is_categorical(values):
            is_nominal[place] = not values.cat.ordered and len(values.cat.categories) > 2
            values = values.cat.codes.where(values.notna())
        numbers[:, place] = values.to_numpy(float)
    return pd.DataFrame(numbers).rank(pct=True).to_numpy(copy=True), is_nominal


def _correlations(ranks: np.ndarray) -> np.ndarray:
    """The absolute correlation of each pair of columns, on the rows that have both."""
    known = np.isfinite(ranks).astype(float)
    values = np.nan_to_num(ranks)
    counts = known.T @ known
    means = values.T @ known / np.maximum(counts, 1)
    variances = np.square(values).T @ known / np.maximum(counts, 1) - means**2
    covariances = values.T @ values / np.maximum(counts, 1) - means * means.T
    is_defined = (counts >= _MIN_ROWS) & (variances > 1e-12) & (variances.T > 1e-12)
    spreads = np.sqrt(np.where(is_defined, variances * variances.T, np.inf))
    return np.asarray(np.minimum(np.abs(covariances) / spreads, 1))


class Subgroups:
    """Shuffles among rows that are alike in the other features (Molnar, König, Bischl and Casalicchio, 2023)."""

    def __init__(self, predictor: Predictor, table: Table) -> None:
        ranks, self._is_nominal = _ranks(predictor, table, range(table.width))
        self._ranks = np.nan_to_num(ranks, nan=-0.5).astype(np.float32)
        self._fitted = self._ranks[sample_rows(len(table), _MAX_ROWS)]
        centred = self._fitted - self._fitted.mean(axis=0)
        self._standard = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-6)

    def restrict(self, orders: np.ndarray, group: Sequence[int]) -> np.ndarray:
        """The shuffles, with each row's donor taken from its own leaf of a tree that predicts the group."""
        from sklearn.tree import DecisionTreeRegressor  # slow to import

        others = np.setdiff1d(np.arange(self._ranks.shape[1]), group)
        if not len(others):
            return orders
        closeness = np.abs(self._standard[:, group].T @ self._standard).max(axis=0)
        others = others[np.argsort(-closeness[others], kind="stable")[:_MAX_PREDICTORS]]
        targets = np.column_stack([self._target(feature) for feature in group])
        tree = DecisionTreeRegressor(min_samples_leaf=_LEAF_ROWS, random_state=0).fit(self._fitted[:, others], targets)
        leaves = tree.apply(self._ranks[:, others])
        restricted = np.empty_like(orders)
        by_leaf = np.argsort(leaves, kind="stable")
        for new, order in zip(restricted, orders, strict=True):
            new[by_leaf] = order[np.argsort(leaves[order], kind="stable")]
        return restricted

    def _target(self, feature: int) -> np.ndarray:
        """The feature's ranks, or a column for each of its commonest categories."""
        ranks = self._fitted[:, [feature]]
        if not self._is_nominal[feature]:
            return ranks
        return np.asarray(ranks == pd.Series(ranks[:, 0]).value_counts().index[:_MAX_CATEGORIES].to_numpy())
