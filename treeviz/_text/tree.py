"""What a tree's boxes and its caption say, and the whole tree in Graphviz's DOT language."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from treeviz._text.conditions import edge_text
from treeviz._text.phrases import printable
from treeviz._text.plain_labels import PlainLabels
from treeviz.results.measure import Note
from treeviz.results.nodes import Nodes, NodeValues

if TYPE_CHECKING:
    import graphviz

    from treeviz.results.tree import TreeGraph

_VALUE_KINDS = {
    "prediction": "tree.legend_prediction",
    "increment": "tree.legend_increment",
    "uncalibrated": "tree.legend_uncalibrated",
    "mean_prediction": "tree.legend_mean_prediction",
}
_CLASS_KINDS = {
    "prediction": "tree.legend_class",
    "uncalibrated": "tree.legend_class_uncalibrated",
    "mean_prediction": "tree.legend_class_mean_prediction",
}
_TINTS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")


class ValueWording:
    """What the boxes say of their nodes' values."""

    def __init__(self, labels: PlainLabels, values: NodeValues) -> None:
        self.labels, self.values = labels, values
        self._spreads = np.ptp(values.array, axis=0)

    def named_values(self, node: int, share_decimals: int = 0) -> list[tuple[str | None, str]]:
        """Each value of a node as text, after the name of its class or target if it needs one."""
        labels, values = self.labels, self.values
        if values.names_class:
            commonest = int(values.array[node].argmax())
            share = labels.numbers.percent(values.array[node, commonest], share_decimals)
            return [(labels.target(values.all_targets[commonest]), share)]
        texts = [self.value(node, column) for column in values.columns]
        if len(texts) == 1:
            return [(None, texts[0])]
        return list(zip(map(labels.target, values.targets), texts, strict=True))

    def value(self, node: int, column: int) -> str:
        value = float(self.values.array[node, column])
        if self.values.quantity != "increment":
            return self.labels.level(value, 10 * self._spreads[column], self.values.unit, self.values.targets)
        if node == 0 and abs(value) < 1e-6 * self._spreads[column]:  # a booster's root is 0 but for float32 rounding
            value = 0.0
        return self.amount(value, column)

    def level(self, number: float) -> str:
        """A true value of the first target, with the digits of the nodes' values."""
        return self.labels.level(number, 10 * self._spreads[self.values.columns[0]] if self.values.is_like_y else 0.0)

    def amount(self, change: float, column: int) -> str:
        """A change in one target's value, with its sign."""
        is_noise = abs(change) <= 1e-15 * self._spreads[column]
        return self.labels.amounts([0.0 if is_noise else change], self.values.unit, self.values.targets)[0]

    def legend(self) -> str:
        """The sentence that says what the numbers are."""
        values = self.values
        if values.names_class:
            return self.labels.say(_CLASS_KINDS[values.quantity])
        return self.labels.say(_VALUE_KINDS[values.quantity], measure=self.labels.measure(values.targets, values.unit))


def origin_sentences(labels: PlainLabels, graph: "TreeGraph", shown: Collection[int]) -> list[str]:
    """Which tree this is, unless it is the whole model, and how well the nodes that are shown stand for the model."""
    origin, fidelity = graph.origin, graph.fidelity_of(shown)
    # A tree that does worse than the mean captures nothing.
    share = None if fidelity is None else labels.numbers.percent(max(fidelity, 0), 0)
    if graph.measure.quantity == "mean_prediction":
        return [labels.say("tree.legend_surrogate", fidelity=share)] if share else []
    if origin["n_trees"] == 1:
        return []
    key = "tree.legend_typical" if origin["is_typical"] else "tree.legend_number"
    sentence = labels.say(key, number=str(origin["number"]), total=origin["n_trees"])
    return [sentence, labels.say("tree.legend_agreement", fidelity=share)] if share else [sentence]


def write_dot(graph: "TreeGraph") -> "graphviz.Digraph":
    import graphviz

    labels, nodes, values = PlainLabels(), graph.nodes, graph.values
    wording = ValueWording(labels, values)
    caption = [*origin_sentences(labels, graph, range(len(nodes))), wording.legend()]
    if Note("tree.note_offsets") in graph.notes:
        caption.append(labels.say("tree.note_offsets"))
    dot = graphviz.Digraph(
        graph_attr={"label": _literal(*caption), "fontname": "Helvetica"},
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": "Helvetica"},
        edge_attr={"fontname": "Helvetica"},
    )

    edge_texts = {}
    for node, of_parent in nodes.descend():
        condition = nodes.condition(node, of_parent, as_spoken=True)
        edge_texts[node] = edge_text(labels, nodes.feature(nodes.parent[node]), condition)
    fills = _fills(values)
    for node in np.argsort(nodes.ids).tolist():
        name = str(nodes.ids[node])
        marked = {"penwidth": "3"} if node in graph.path else {}
        dot.node(name, _literal(*_box_lines(nodes, wording, node)), fillcolor=fills[node], **marked)
        if node in edge_texts:
            dot.edge(str(nodes.ids[nodes.parent[node]]), name, _literal(edge_texts[node]), **marked)
    return dot


def _literal(*lines: str) -> str:
    """DOT reads backslashes, entities and a label in angle brackets as markup."""
    import graphviz

    plain = (graphviz.escape(printable(line)).replace("&", "&amp;").replace("\n", r"\n") for line in lines)
    return str(graphviz.nohtml(r"\n".join(plain)))


def _box_lines(nodes: Nodes, wording: ValueWording, node: int) -> list[str]:
    labels, lines = wording.labels, []
    for name, value in wording.named_values(node, share_decimals=1):
        if name is None:
            lines.append(value)
        elif wording.values.names_class and not name[-1:].isdigit():
            lines.append(f"{name} {value}")
        else:
            lines.append(f"{name}: {value}")
    if np.isfinite(nodes.n_rows[node]):
        lines.append(labels.say("common.rows", count=int(nodes.n_rows[node])))
    if nodes.left[node] >= 0:
        lines.append(labels.say("tree.text_question", feature=labels.feature(nodes.feature(node))))
    return lines


def _fills(values: NodeValues) -> list[str]:
    """Translucent, so that black text stays legible on all of them."""
    if values.names_class:
        tints = values.array.argmax(axis=1) % len(_TINTS)
        strengths = values.array.max(axis=1)
    else:
        first = values.array[:, values.columns[0]]
        tints = np.zeros(len(first), int)
        strengths = (first - first.min()) / (np.ptp(first) or 1)
    return [f"{_TINTS[tint]}{int(16 + 120 * strength):02X}" for tint, strength in zip(tints, strengths, strict=True)]
