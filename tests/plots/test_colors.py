"""A class or a group has one colour in every plot."""

from drawing import MODEL, X, Y
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.ensemble import RandomForestClassifier

import treeviz as tv

SIDE = X["depth"].map(lambda depth: "top" if depth > 0.6 else "base" if depth < 0.3 else "middle").rename("side")


def key_colors(plot, *arguments, **options):
    legend = plot(*arguments, **options, ax=Figure((8, 6)).subplots()).get_legend()
    colors = {
        text.get_text(): to_hex(handle.get_color() if isinstance(handle, Line2D) else handle.get_facecolor())
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }
    return [colors[name] for name in ("base", "middle", "top")]


def test_a_group_has_one_colour():
    first = key_colors(tv.plot_pdp, MODEL, X, "width", hue=SIDE)
    assert len(set(first)) == 3
    assert key_colors(tv.plot_importances, MODEL, X, hue=SIDE) == first
    assert key_colors(tv.plot_contributions, MODEL, X, feature="width", hue=SIDE) == first
    assert key_colors(tv.plot_intervals, MODEL, X, Y, calibration=(X + 0.01, Y), kind="coverage", hue=SIDE) == first


def test_a_class_has_one_colour():
    model = RandomForestClassifier(3, max_depth=3, random_state=0).fit(X, SIDE)
    first = key_colors(tv.plot_pdp, model, X, "depth")
    assert len(set(first)) == 3
    assert key_colors(tv.plot_contributions, model, X, kind="bar") == first
    assert key_colors(tv.plot_tree_graph, model, X, SIDE) == first
