"""A tree as a frame of nodes, and as a frame of rules."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from treeviz._config import Config
from treeviz._models.splits.bins import bin_ranges
from treeviz._models.splits.conditions import Condition, Region, Relation, merged_conditions
from treeviz._text.plain_labels import PlainLabels
from treeviz.compute._tree.nodes import Nodes, NodeValues, Regions
from treeviz.compute._tree.wording import condition_text
from treeviz.results.derived_names import BinName

_ENGLISH = PlainLabels(config=Config())


def node_frame(nodes: Nodes, values: NodeValues, path: Sequence[int]) -> pd.DataFrame:
    shape, positions = nodes.shape, range(len(nodes.shape))
    conditions = [""] * len(shape)
    for node, of_parent in nodes.descend():
        conditions[node] = condition_text(_ENGLISH, nodes.feature(shape.parent[node]), nodes.condition(node, of_parent))
    columns = {
        "parent": np.where(shape.parent < 0, -1, shape.ids[shape.parent]),
        "depth": shape.depth,
        "feature": pd.array([nodes.feature(node) for node in positions], object),
        "threshold": [nodes.threshold(node) for node in positions],
        "condition": conditions,
        "n": nodes.n_rows,
        "weight": nodes.weight,
        "impurity": nodes.impurity,
        **_value_columns(values),
        "on_path": np.isin(positions, path),
    }
    return pd.DataFrame(columns, pd.Index(shape.ids, name="node")).sort_index()


def rule_frame(nodes: Nodes, values: NodeValues) -> pd.DataFrame:
    rules = {0: _rule({})} if len(nodes.shape) == 1 else {}
    for node, of_parent in nodes.descend():
        if nodes.shape.left[node] < 0:
            rules[node] = _rule(nodes.regions_of(node, of_parent))
    leaves = list(rules)
    columns = {"rule": list(rules.values()), "n": nodes.n_rows[leaves]}
    columns |= {name: column[leaves] for name, column in _value_columns(values).items()}
    return pd.DataFrame(columns, pd.Index(nodes.shape.ids[leaves], name="node"))


def _rule(regions: Regions) -> str:
    """One clause for each feature, in the order in which the path first splits on them."""
    clauses: list[tuple[Hashable, list[Condition]]] = []  # a feature must meet one of its conditions
    bins: dict[Hashable, dict[BinName, Region]] = defaultdict(dict)
    for feature, region in regions.items():
        if isinstance(feature, BinName):
            bins[feature.source][feature] = region
    for feature, region in regions.items():
        if not isinstance(feature, BinName):
            clauses += [(feature, [condition]) for condition in merged_conditions(region) if _excludes_some(condition)]
        elif feature.source in bins:
            clauses.append((feature.source, bin_ranges(bins.pop(feature.source))))

    texts = []
    for feature, conditions in clauses:
        text = " or ".join(condition_text(_ENGLISH, feature, condition) for condition in conditions)
        has_or = len(conditions) > 1 or conditions[0].or_missing or conditions[0].or_value is not None
        texts.append(f"({text})" if has_or and len(clauses) > 1 else text)
    return " and ".join(texts) or "all rows"


def _excludes_some(condition: Condition) -> bool:
    return condition.relation is not Relation.IS_ANY or condition.but_not is not None


def _value_columns(values: NodeValues) -> dict[str, np.ndarray]:
    if len(values.targets) == 1:
        return {"value": values.of(values.targets[0])}
    columns = {}
    for target in values.targets:
        key = "_".join(map(str, target.key)) if isinstance(target.key, tuple) else target.key
        columns[f"value_{key}"] = values.of(target)
    return columns
