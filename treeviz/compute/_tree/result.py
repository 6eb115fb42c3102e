"""The result of `tree_graph`."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._text import number_format
from treeviz.compute._common.result import Result
from treeviz.compute._tree.dot import write_dot
from treeviz.compute._tree.frames import node_frame, rule_frame
from treeviz.compute._tree.nodes import Nodes, NodeValues, Origin, RowsInTree
from treeviz.results.measure import find_target

if TYPE_CHECKING:
    import graphviz

SURROGATE = "surrogate"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TreeGraph(Result):
    """The nodes of one tree.

    Attributes
    ----------
    tree : int or "surrogate"
        Which of the model's trees this is.
    fidelity : float or None
        A surrogate's R² against the model, on the quarter of the rows that it was not fitted to. Several
        classes or outputs are pooled by their variance. None for one of the model's own trees.
    """

    _nodes: Nodes
    _values: NodeValues
    _origin: Origin
    _rows: RowsInTree | None = None
    _features: Sequence[Hashable] = ()  # all of the model's
    _row: int | None = None  # the position of the marked row
    _settings: dict[str, Any] = field(default_factory=dict)  # the arguments that it was computed with

    @property
    def tree(self) -> int | str:
        return SURROGATE if self._origin.number is None else self._origin.number

    @property
    def fidelity(self) -> float | None:
        return self._fidelity_of(range(len(self._nodes.shape)))

    def to_frame(self) -> pd.DataFrame:
        """One row per node, numbered as in the model's library.

        ``feature`` and ``threshold`` describe the node's own split, and ``condition`` the edge that leads to it.
        Branches that no known value can reach, as in CatBoost's trees, are left out with the splits above them.
        """
        return node_frame(self._nodes, self._values, self._path)

    def to_rules(self) -> pd.DataFrame:
        """One row per leaf, from left to right, with the columns ``rule``, ``n`` and ``value``.

        A rule merges the conditions on the way to its leaf, so that it names each feature once:
        ``1,200 < Area ≤ 1,800 and Job in {fixed, partime}``. A label that could be misread is quoted:
        ``Town in {"Bath, UK", ""}``. The index, ``n`` and ``value`` are those of `to_frame`, so several
        targets give the columns ``value_<target>``.

        Examples
        --------
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> from treeviz import compute
        >>> model = DecisionTreeRegressor().fit([[20], [30], [40]], [0, 5, 20])
        >>> compute.tree_graph(model, feature_names=["age"]).to_rules()
                       rule  n  value
        node
        2          age ≤ 25  1    0.0
        3     25 < age ≤ 35  1    5.0
        4          age > 35  1   20.0
        """
        return rule_frame(self._nodes, self._values)

    def to_graphviz(self) -> "graphviz.Digraph":
        """The whole tree as a `graphviz.Digraph`, in the language of `treeviz.set_config`.

        Only rendering it needs the ``dot`` program.
        """
        return write_dot(self._nodes, self._values, self._origin, self.fidelity, set(self._path))

    def _summary(self) -> str:
        shape, origin = self._nodes.shape, self._origin
        leaves = number_format.count(int((shape.left < 0).sum()), "leaf", "leaves")
        size = f"{leaves}, depth {shape.depth.max()}"
        if self.fidelity is not None:
            return f"surrogate, {size}, fidelity {number_format.percent(self.fidelity)}"
        return size if origin.n_trees == 1 else f"tree {self.tree} of {origin.n_trees:,}, {size}"

    @property
    def _path(self) -> list[int]:
        """The nodes that the marked row passes."""
        if self._rows is None or self._row is None:
            return []
        return self._nodes.shape.path_to(self._rows.leaves[self._row])

    def _fidelity_of(self, shown: Collection[int]) -> float | None:
        """The fidelity of a part of a surrogate, in which a row gets the value of the last shown node on its way."""
        if self._origin.held_out is None:
            return None
        shape = self._nodes.shape
        answering_node = np.arange(len(shape))
        for node in np.argsort(shape.depth)[1:].tolist():
            if node not in shown:
                answering_node[node] = answering_node[shape.parent[node]]
        return self._origin.held_out.fidelity(self._values, answering_node)

    def _select(self, row: Any = None, target: Any = None) -> "TreeGraph":
        chosen = self
        if target is not None:
            targets = self._values.all_targets
            values = replace(self._values, targets=[targets[find_target(targets, target)]], may_name_class=False)
            chosen = replace(chosen, _values=values)
        if row is None:
            return chosen
        if self._rows is None:
            raise TypeError("row= needs rows, but this result was computed without X; compute it again with X")
        return replace(chosen, _row=checks.position("row", row, len(self._rows.leaves), "rows"))
