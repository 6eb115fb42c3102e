"""Writes a tree in Graphviz's DOT language."""

from typing import TYPE_CHECKING

import graphviz
import numpy as np

from treeviz._text import number_format

if TYPE_CHECKING:
    from treeviz.compute._tree.tree_graph import TreeGraph

_TINTS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")


def to_graphviz(graph: "TreeGraph") -> graphviz.Digraph:
    dot = graphviz.Digraph(
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": "Helvetica"},
        edge_attr={"fontname": "Helvetica"},
    )
    shape, path = graph._shape, set(graph._path)
    fills = _fills(graph)
    for node in np.argsort(shape.ids).tolist():
        marked = {"penwidth": "3"} if node in path else {}
        dot.node(str(shape.ids[node]), _literal(*_lines(graph, node)), fillcolor=fills[node], **marked)
        if node:
            parent = str(shape.ids[shape.parent[node]])
            dot.edge(parent, str(shape.ids[node]), _literal(graph._condition(node).text()), **marked)
    return dot


def _literal(*lines: str) -> str:
    """DOT reads backslashes, entities and a label in angle brackets as markup."""
    plain = (graphviz.escape(line).replace("&", "&amp;").replace("\n", r"\n") for line in lines)
    return str(graphviz.nohtml(r"\n".join(plain)))


def _lines(graph: "TreeGraph", node: int) -> list[str]:
    lines = [str(graph._feature(node))] if graph._shape.left[node] >= 0 else []
    if graph._shows_classes:
        best = int(graph._values[node].argmax())
        lines.append(
            f"{number_format.label(graph._all_targets[best].label)} {number_format.percent(graph._values[node, best])}"
        )
    else:
        lines.append(", ".join(number_format.number(graph._value_of(target)[node]) for target in graph._targets))
    if np.isfinite(graph._n[node]):
        lines.append(number_format.count(graph._n[node], "row"))
    return lines


def _fills(graph: "TreeGraph") -> list[str]:
    """Translucent, so that black text stays legible on all of them."""
    if graph._shows_classes:
        tints, strength = graph._values.argmax(axis=1) % len(_TINTS), graph._values.max(axis=1)
    else:
        values = graph._value_of(graph._targets[0])
        tints, strength = np.zeros(len(values), int), (values - values.min()) / (np.ptp(values) or 1)
    return [f"{_TINTS[tint]}{int(16 + 120 * amount):02X}" for tint, amount in zip(tints, strength, strict=True)]
