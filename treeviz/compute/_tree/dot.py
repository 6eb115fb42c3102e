"""Writes a tree in Graphviz's DOT language."""

from collections.abc import Container
from typing import TYPE_CHECKING

import numpy as np

from treeviz._text.markup import printable
from treeviz._text.plain_labels import PlainLabels
from treeviz.compute._tree.nodes import Nodes, NodeValues, Origin
from treeviz.compute._tree.wording import ValueWording, edge_text, origin_sentences

if TYPE_CHECKING:
    import graphviz

_TINTS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")


def write_dot(
    nodes: Nodes, values: NodeValues, origin: Origin, fidelity: float | None, path: Container[int]
) -> "graphviz.Digraph":
    import graphviz

    labels, shape = PlainLabels(), nodes.shape
    wording = ValueWording(labels, values)
    caption = [*origin_sentences(labels, origin, fidelity), wording.legend()]
    if values.lacks_offsets:
        caption.append(labels.say("tree.note_offsets"))
    dot = graphviz.Digraph(
        graph_attr={"label": _literal(*caption), "fontname": "Helvetica"},
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": "Helvetica"},
        edge_attr={"fontname": "Helvetica"},
    )

    edge_texts = {}
    for node, of_parent in nodes.descend():
        condition = nodes.condition(node, of_parent, as_spoken=True)
        edge_texts[node] = edge_text(labels, nodes.feature(shape.parent[node]), condition)
    fills = _fills(values)
    for node in np.argsort(shape.ids).tolist():
        name = str(shape.ids[node])
        marked = {"penwidth": "3"} if node in path else {}
        dot.node(name, _literal(*_box_lines(nodes, wording, node)), fillcolor=fills[node], **marked)
        if node in edge_texts:
            dot.edge(str(shape.ids[shape.parent[node]]), name, _literal(edge_texts[node]), **marked)
    return dot


def _literal(*lines: str) -> str:
    """DOT reads backslashes, entities and a label in angle brackets as markup."""
    import graphviz

    plain = (graphviz.escape(printable(line)).replace("&", "&amp;").replace("\n", r"\n") for line in lines)
    return str(graphviz.nohtml(r"\n".join(plain)))


def _box_lines(nodes: Nodes, wording: ValueWording, node: int) -> list[str]:
    labels, lines = wording.labels, []
    if nodes.shape.left[node] >= 0:
        lines.append(labels.feature(nodes.feature(node)))
    for name, value in wording.named_values(node, share_decimals=1):
        if name is None:
            lines.append(value)
        elif wording.values.names_class and not name[-1:].isdigit():
            lines.append(f"{name} {value}")
        else:
            lines.append(f"{name}: {value}")
    if np.isfinite(nodes.n_rows[node]):
        lines.append(labels.say("common.rows", count=int(nodes.n_rows[node])))
    return lines


def _fills(values: NodeValues) -> list[str]:
    """Translucent, so that black text stays legible on all of them."""
    if values.names_class:
        tints = values.array.argmax(axis=1) % len(_TINTS)
        strengths = values.array.max(axis=1)
    else:
        first = values.of(values.targets[0])
        tints = np.zeros(len(first), int)
        strengths = (first - first.min()) / (np.ptp(first) or 1)
    return [f"{_TINTS[tint]}{int(16 + 120 * strength):02X}" for tint, strength in zip(tints, strengths, strict=True)]
