"""The kinds of picture that plot_contributions draws."""

from functools import cache, partial

import treeviz as tv
from treeviz import compute


@cache
def contributions(case):
    return compute.contributions(case.model, case.X)


def plot(case, **options):
    return partial(tv.plot_contributions, contributions(case), **options)


SCENES = {
    "waterfall": lambda case: plot(case, row=3),
    "bar-row": lambda case: plot(case, row=3, kind="bar"),
    "bar": lambda case: plot(case, kind="bar"),
    "beeswarm": lambda case: plot(case, **case.one_target),
    "dependence": lambda case: plot(case, feature=case.number, **case.one_target),
    "dependence-categories": lambda case: plot(case, feature=case.text, **case.one_target),
}
