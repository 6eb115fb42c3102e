"""Every kind of picture against its baseline image."""

from baselines import matches_baseline
from made_performances import PICTURES
from matplotlib.figure import Figure

from treeviz import plot_performance


@matches_baseline
def test_performance():
    figure = Figure(figsize=(13.5, 10), dpi=80, layout="constrained")
    for ax, (result, kind) in zip(figure.subplots(3, 3).flat, PICTURES.values(), strict=True):
        plot_performance(result, kind=kind, ax=ax)
    return figure
