"""A tree as a frame of nodes, and as a frame of rules."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from treeviz._config import Config
from treeviz._models.splits.conditions import Relation, merged_conditions
from treeviz._text.plain_labels import PlainLabels
from treeviz.compute._tree.nodes import Nodes, NodeValues, Regions
from treeviz.compute._tree.wording import condition_text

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
    clauses = [
        (feature, condition)
        for feature, region in regions.items()
        for condition in merged_conditions(region)
        if condition.relation is not Relation.IS_ANY or condition.but_not is not None
    ]
    texts = []
    for feature, condition in clauses:
        text = condition_text(_ENGLISH, feature, condition)
        has_or = condition.or_missing or condition.or_value is not None
        texts.append(f"({text})" if has_or and len(clauses) > 1 else text)
    return " and ".join(texts) or "all rows"


def _value_columns(values: NodeValues) -> dict[str, np.ndarray]:
    if len(values.targets) == 1:
        return {"value": values.of(values.targets[0])}
    columns = {}
    for target in values.targets:
        key = "_".join(map(str, target.key)) if isinstance(target.key, tuple) else target.key
        columns[f"value_{key}"] = values.of(target)
    return columns
