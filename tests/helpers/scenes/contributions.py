"""The kinds of picture that plot_contributions draws."""

from functools import cache, partial

import numpy as np
import pandas as pd

import treeviz as tv
from treeviz import compute


@cache
def contributions(case):
    return compute.contributions(case.model, case.X)


def plot(case, **options):
    return partial(tv.plot_contributions, contributions(case), **options)


def four_groups(case, **options):
    hue = np.resize(["Part 1", "Part 2", "Part 3", "Part 4"], len(case.X))
    return plot(case, hue=hue, **case.one_target, **options)


SCENES = {
    "waterfall": lambda case: plot(case, row=3),
    "bar-row": lambda case: plot(case, row=3, kind="bar"),
    "bar": lambda case: plot(case, kind="bar"),
    "beeswarm": lambda case: plot(case, **case.one_target),
    "bridge": lambda case: plot(case, kind="waterfall", **case.one_target),
    "heatmap": lambda case: plot(case, kind="heatmap", **case.one_target),
    "over": lambda case: plot(case, over=pd.date_range("2023", periods=len(case.X)), **case.one_target),
    "dependence": lambda case: plot(case, feature=case.number, **case.one_target),
    "dependence-categories": lambda case: plot(case, feature=case.text, **case.one_target),
    "bar-compared": lambda case: four_groups(case, kind="bar"),
    "dependence-compared": lambda case: four_groups(case, feature=case.number),
    "dependence-categories-compared": lambda case: four_groups(case, feature=case.text),
    "dependence-shaded": lambda case: plot(case, feature=case.number, hue=case.other, **case.one_target),
}
