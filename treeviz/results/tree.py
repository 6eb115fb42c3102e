"""The result of `tree_graph`."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz.results.conditions import Condition, merged_conditions
from treeviz.results.measure import Target, Unit, find_target
from treeviz.results.nodes import Nodes, NodeValues
from treeviz.results.result import Result, Schema, count

if TYPE_CHECKING:
    import graphviz

SURROGATE = "surrogate"
_ORIGIN = {"number": 0, "n_trees": 1, "is_typical": False, "criterion": None, "has_cutoff": False}
_CONDITION_COLUMNS = ["node", "clause", "feature", "relation", "low", "includes_low", "high", "includes_high"]
_CONDITION_COLUMNS += ["categories", "or_missing", "or_value", "but_not"]


class TreeGraph(Result):
    """The nodes of one tree.

    The measure's quantity is ``"prediction"``, ``"increment"`` (what a booster's tree adds), ``"uncalibrated"``,
    or for a surrogate ``"mean_prediction"``. Only the first three tables are required.

    ``nodes``
        By node, numbered as in the model's library: the root, and then pairs of children, left before right.
        ``parent`` (-1 at the root), ``n`` and ``weight``; optionally ``impurity``.
    ``splits``
        By node. ``feature``, and ``cut``, the threshold as it is shown; it is infinite if only missing values are
        split off. The rest is optional. ``threshold`` is exact. ``time`` is the cut as a date or a duration.
        ``categories`` is a tuple of labels, or None. Those, or the values above the cut, go to ``side``
        (``"right"``), as does the cut itself if ``includes_cut``. Missing values go to ``missing_side``, and
        ``meets_missing`` says whether any are known to come. ``marker`` is a number that the model reads as missing,
        and goes to ``marker_side``. ``is_count`` and ``starts_at_zero`` describe a column of whole numbers.
    ``values``
        By node, with a column for each target's key. A classifier may have columns for its other classes too.
    ``features``
        By feature. ``categories`` is a tuple of all its labels if it is split on them, else None.
    ``classes``
        By target key, for all of a classifier's classes: ``label`` and ``output``.
    ``origin``
        One line: ``number``, ``n_trees``, ``is_typical``, ``criterion`` (what ``impurity`` measures), and
        ``has_cutoff`` if a cut-off and not the majority decides the class.
    ``rows``, ``data``
        By row of X: its ``leaf``, and its values of the features that are split on or were named in ``features=``.
    ``sample``, ``truth``
        By position in X, for the rows that are drawn: ``weight``, and y with a column for each target's key.
    ``survival``
        For a survival model and y, by leaf (``node``) and ``time``: the weight of the ``events`` and of the
        ``censored`` rows, and ``survival``, the Kaplan–Meier estimate from that time on.
    ``held_out``, ``held_out_predictions``
        For the rows that test the tree against the model: ``leaf`` and ``weight``, and the model's prediction of
        each target.

    Attributes
    ----------
    tree : int or "surrogate"
        Which of the model's trees this is.
    fidelity : float or None
        A surrogate's R² against the model, on the quarter of the rows that it was not fitted to. Several
        classes or outputs are pooled by their variance. For a forest's tree, its R² against the forest on X,
        or on a sample of 5,000 rows. None without X, and for a lone tree, a booster's or a calibrated forest's.
    """

    _QUANTITIES = ("prediction", "increment", "uncalibrated", "mean_prediction")
    _SCHEMAS: ClassVar = {
        "nodes": Schema(["parent", "n", "weight"], by_target=False),
        "splits": Schema(["cut"], ["feature"], by_target=False),
        "values": Schema(None, by_target=False),
        "features": Schema(labels=["categories"], by_target=False, is_optional=True),
        "classes": Schema(["output"], ["label"], by_target=False, is_optional=True),
        "origin": Schema(by_target=False, is_optional=True),
        "rows": Schema(["leaf"], by_target=False, by_row=True, is_optional=True),
        "data": Schema(by_target=False, by_row=True, is_data=True),
        "sample": Schema(["weight"], by_target=False, is_data=True),
        "truth": Schema(None, by_target=False, is_data=True),
        "survival": Schema(["events", "censored", "survival"], by_target=False, is_data=True),
        "held_out": Schema(["leaf", "weight"], by_target=False, is_optional=True),
        "held_out_predictions": Schema(None, by_target=False, is_optional=True),
    }

    def _check(self) -> None:
        ids, values = self.tables["nodes"].index, self.tables["values"]
        if not values.index.equals(ids) or not {target.key for target in self.targets} <= set(values.columns):
            raise ValueError("the table 'values' must have the index of 'nodes', and a column for each target's key")
        leaves = ids[self.nodes.left < 0]
        for name in ("rows", "held_out"):
            if name in self.tables and not self.tables[name]["leaf"].isin(leaves).all():
                raise ValueError(f"the column 'leaf' of the table {name!r} must hold leaves of 'nodes'")
        for first, second in (("sample", "truth"), ("held_out", "held_out_predictions")):
            if len(self.tables.get(first, ())) != len(self.tables.get(second, ())):
                raise ValueError(f"the tables {first!r} and {second!r} must have the same rows")
        if self.row is not None:
            checks.position("row", self.row, len(self.index), "rows")

    @cached_property
    def nodes(self) -> Nodes:
        """The tables ``nodes`` and ``splits`` as arrays, by position."""
        return Nodes(self.tables["nodes"], self.tables["splits"], self.tables.get("features"))

    @cached_property
    def values(self) -> NodeValues:
        """The table ``values`` as an array, with what its columns are."""
        table, quantity, unit = self.tables["values"], self.measure.quantity, self.measure.unit
        held = set(table.columns)
        classes = [target for target in self.classes if target.key in held]
        is_one_output = len({target.output for target in self.targets}) == 1
        all_targets = classes if classes and is_one_output else self.targets
        keys = [target.key for target in all_targets]
        are_shares = (
            len(classes) > 1 and classes[0].n_outputs == 1 and unit is Unit.RESPONSE and quantity != "increment"
        )
        return NodeValues(
            array=self.by_target("values", all_targets),
            all_targets=all_targets,
            columns=[keys.index(target.key) for target in self.targets],
            quantity=quantity,
            unit=unit,
            names_class=are_shares and self.settings.get("target") is None and not self.origin["has_cutoff"],
        )

    def by_target(self, name: str, targets: Iterable[Target]) -> np.ndarray:
        """These targets' columns of the table ``values``, ``truth`` or ``held_out_predictions``.

        Parameters
        ----------
        name : str
            The table's name.
        targets : sequence of Target
            Whose columns to take, in this order.
        """
        position_of = {key: position for position, key in enumerate(self.tables[name].columns)}
        return np.asarray(self.tables[name].to_numpy()[:, [position_of[target.key] for target in targets]])

    @cached_property
    def classes(self) -> list[Target]:
        """All the classes of the first target's output. A regressor has none."""
        if (table := self.tables.get("classes")) is None:
            return []
        first, keys, labels = self.targets[0], table.index.tolist(), table["label"].tolist()
        return [
            replace(first, key=keys[column], label=labels[column], class_position=position, column=column)
            for position, column in enumerate(np.flatnonzero(table["output"] == first.output).tolist())
        ]

    @cached_property
    def origin(self) -> dict[str, Any]:
        """The line of the table ``origin``, with defaults for what it lacks."""
        return {**_ORIGIN, **(self.tables["origin"].to_dict("records")[0] if "origin" in self.tables else {})}

    @property
    def feature_names(self) -> list[Hashable]:
        features = self.tables.get("features")
        return list(self.tables["splits"]["feature"].unique() if features is None else features.index)

    @property
    def tree(self) -> int | str:
        return SURROGATE if self.measure.quantity == "mean_prediction" else int(self.origin["number"])

    @property
    def row(self) -> int | None:
        """The position of the marked row."""
        return self.settings.get("row")

    @cached_property
    def path(self) -> list[int]:
        """The positions of the nodes that the marked row passes."""
        return [] if self.row is None else self.nodes.path_to(self.leaves("rows", [self.row])[0])

    def leaves(self, name: str, rows: Any = slice(None)) -> np.ndarray:
        """The positions of the leaves of some lines of the table ``rows`` or ``held_out``.

        Parameters
        ----------
        name : str
            The table's name.
        rows : slice or array of int
            The positions of its lines.
        """
        return np.asarray(self.tables["nodes"].index.get_indexer(self.tables[name]["leaf"].to_numpy()[rows]))

    def feature_values(self, node: int) -> pd.Series | None:
        """Every row's value of the feature that the node at this position splits on, if the result holds them.

        Parameters
        ----------
        node : int
            A position in the table ``nodes``.
        """
        data, feature = self.tables.get("data"), self.nodes.feature(node)
        return data[feature] if data is not None and feature in data.columns else None

    @property
    def fidelity(self) -> float | None:
        return self.fidelity_of(np.arange(len(self.nodes)))

    def fidelity_of(self, shown: Collection[int]) -> float | None:
        """The fidelity of the nodes at some positions. A row gets the value of the last of them on its way.

        Parameters
        ----------
        shown : iterable of int
            Positions in the table ``nodes``.
        """
        if "held_out" not in self.tables:
            return None
        last_shown, positions = np.maximum(self.nodes.parent, 0), np.fromiter(shown, np.int64)
        last_shown[positions] = positions
        while not np.array_equal(further := last_shown[last_shown], last_shown):
            last_shown = further
        answers = self.by_target("values", self.targets)[last_shown[self.leaves("held_out")]]
        predictions = self.by_target("held_out_predictions", self.targets)
        if not np.ptp(predictions, axis=0).any():  # R² has no meaning for a constant: do as scikit-learn does
            return float(np.allclose(answers, predictions, rtol=1e-12, atol=0))
        weights = self.tables["held_out"]["weight"].to_numpy()
        deviations = predictions - np.average(predictions, axis=0, weights=weights)
        return 1 - float((weights @ (predictions - answers) ** 2).sum() / (weights @ deviations**2).sum())

    def select(self, *, target: Any = None, rows: Any = None, row: int | None = None) -> Self:
        """The tree for one `target`, or with the path marked of the row at the position `row`.

        Parameters
        ----------
        target : class label, int or tuple, optional
            The one target to keep.
        rows : None
            Refused, as every number depends on all the rows.
        row : int, optional
            The position of the row whose path to mark.
        """
        if rows is not None:
            raise TypeError(
                "a tree's counts are of all its rows; compute it again on those rows, or mark one with row="
            )
        measure, settings = self.measure, dict(self.settings)
        if target is not None:
            targets = self.values.all_targets
            measure, settings["target"] = replace(measure, targets=[targets[find_target(targets, target)]]), target
        if row is not None:
            if "rows" not in self.tables:
                raise TypeError("row= needs rows, but this result was computed without X; compute it again with X")
            settings["row"] = checks.position("row", row, len(self.index), "rows")
        return self if target is None and row is None else replace(self, measure=measure, settings=settings)

    def conditions(self, nodes: Iterable[int] | None = None, *, merged: bool = False) -> pd.DataFrame:
        """The conditions of some nodes, or of all, as numbers and codes.

        They are those on the edge that leads to each node or, if `merged`, all that a row must meet to reach it.
        The index is node and clause. A row must meet every clause, by one of its lines. ``relation`` is ``"range"``,
        ``"outside"`` (below ``high`` or above ``low``), ``"equals"`` (to ``low``), ``"in"``, ``"not_in"``,
        ``"is_missing"``, ``"is_present"``, ``"is_any"``, or ``"is_other"`` if no known value meets it.
        ``or_value`` also passes, and ``but_not`` fails.

        Parameters
        ----------
        nodes : list of int, optional
            The nodes, by their numbers in the frame. The default is all.
        merged : bool, default False
            Give all the conditions from the root on, and not only the last.
        """
        index, lines = self.tables["nodes"].index, []
        for node in index if nodes is None else nodes:
            position = index.get_loc(node)
            if merged or position == 0:
                clauses = merged_conditions(self.nodes.regions(position))
            else:
                parent = self.nodes.parent[position]
                clauses = [(self.nodes.feature(parent), [self.nodes.condition(position, self.nodes.regions(parent))])]
            for clause, (feature, conditions) in enumerate(clauses):
                lines += [(node, clause, feature, *_cells(condition)) for condition in conditions]
        return pd.DataFrame(lines, columns=_CONDITION_COLUMNS).set_index(["node", "clause"])

    def to_frame(self) -> pd.DataFrame:
        """One row per node, numbered as in the model's library.

        ``feature`` and ``threshold`` describe the node's own split, and ``condition`` the edge that leads to it.
        Branches that no known value can reach, as in CatBoost's trees, are left out with the splits above them.
        """
        from treeviz._text.conditions import condition_text

        nodes, positions = self.nodes, range(len(self.nodes))
        conditions = [""] * len(nodes)
        for node, of_parent in nodes.descend():
            conditions[node] = condition_text(nodes.feature(nodes.parent[node]), nodes.condition(node, of_parent))
        columns = {
            "parent": self.tables["nodes"]["parent"].to_numpy(),
            "depth": nodes.depth,
            "feature": pd.array([nodes.feature(node) for node in positions], object),
            "threshold": [nodes.threshold(node) for node in positions],
            "condition": conditions,
            "n": nodes.n_rows,
            "weight": nodes.weight,
            "impurity": nodes.impurity,
            **self._value_columns(slice(None)),
            "on_path": np.isin(positions, self.path),
        }
        return pd.DataFrame(columns, pd.Index(nodes.ids, name="node")).sort_index()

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
        from treeviz._text.conditions import rule_text

        nodes = self.nodes
        rules = {0: rule_text([])} if len(nodes) == 1 else {}
        for node, of_parent in nodes.descend():
            if nodes.left[node] < 0:
                rules[node] = rule_text(merged_conditions(nodes.regions(node, of_parent)))
        leaves = list(rules)
        columns = {"rule": list(rules.values()), "n": nodes.n_rows[leaves], **self._value_columns(leaves)}
        return pd.DataFrame(columns, pd.Index(nodes.ids[leaves], name="node"))

    def _value_columns(self, nodes: Any) -> dict[str, np.ndarray]:
        keys = ["_".join(map(str, each.key)) if isinstance(each.key, tuple) else each.key for each in self.targets]
        names = [f"value_{key}" for key in keys] if len(keys) > 1 else ["value"]
        return dict(zip(names, self.by_target("values", self.targets)[nodes].T, strict=True))

    def to_graphviz(self) -> "graphviz.Digraph":
        """The whole tree as a `graphviz.Digraph`, in the language of `treeviz.set_config`.

        Only rendering it needs the ``dot`` program.
        """
        from treeviz._text.tree import write_dot

        return write_dot(self)

    def _summary(self) -> str:
        from treeviz._text.number_format import percent

        size = f"{count(len(self.nodes) // 2 + 1, 'leaf', 'leaves')}, depth {self.nodes.depth.max()}"
        if self.tree == SURROGATE and (fidelity := self.fidelity) is not None:
            return f"surrogate, {size}, fidelity {percent(fidelity)}"
        return size if self.origin["n_trees"] == 1 else f"tree {self.tree} of {self.origin['n_trees']:,}, {size}"


def _cells(condition: Condition) -> list[Any]:
    cells: list[Any] = [condition.relation.value]
    for limit in (condition.low, condition.high):
        cells += [None, False] if limit is None else [limit.value, limit.is_included]
    return [*cells, condition.categories, condition.or_missing, condition.or_value, condition.but_not]
