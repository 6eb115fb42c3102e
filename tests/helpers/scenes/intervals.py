"""The kinds of picture that plot_intervals draws."""

from functools import cache, partial

import numpy as np

import treeviz as tv
from treeviz import compute


@cache
def intervals(case, n_rows=None):
    return compute.intervals(case.model, case.X[:n_rows], case.y[:n_rows], **case.known_rows, **case.one_target)


def _four_groups(case):
    groups = np.resize(["North", "East", "South", "West"], len(case.X))
    return partial(tv.plot_intervals, intervals(case), kind="coverage", hue=groups)


def _by_group(case):
    groups = np.resize(["North", "East", "South"], len(case.X)).astype(object)
    groups[0] = "West"
    result = compute.intervals(case.model, case.X, case.y, by=groups, **case.one_target)
    return partial(tv.plot_intervals, result, kind="coverage")


def _sets(case):
    """A regressor has no sets, and calibrates on y alone instead."""
    options = {} if case.y.dtype.kind in "if" else {"method": "sets", **case.known_rows}
    return partial(tv.plot_intervals, compute.intervals(case.model, case.X, case.y, **options))


SCENES = {
    "intervals": lambda case: partial(tv.plot_intervals, intervals(case)),
    "intervals-few": lambda case: partial(tv.plot_intervals, intervals(case, n_rows=9)),
    "intervals-some": lambda case: partial(tv.plot_intervals, intervals(case, n_rows=40)),
    "coverage": lambda case: partial(tv.plot_intervals, intervals(case), kind="coverage"),
    "coverage-compared": _four_groups,
    "coverage-by": _by_group,
    "intervals-sets": _sets,
}
