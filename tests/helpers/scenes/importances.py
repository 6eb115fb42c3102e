"""The kinds of picture that plot_importances draws."""

from functools import partial

import treeviz as tv
from treeviz import compute


def _computed(**options):
    return lambda case: partial(tv.plot_importances, compute.importances(case.model, case.X, case.y, **options))


def _four_series(case):
    parts = {f"Part {k + 1}": slice(k, 160, 4) for k in range(4)}
    shuffled = partial(compute.importances, case.model, method="permutation", n_repeats=2)
    return partial(tv.plot_importances, {name: shuffled(case.X[rows], case.y[rows]) for name, rows in parts.items()})


SCENES = {
    "importances": lambda case: partial(tv.plot_importances, compute.importances(case.model)),
    "importances-both": _computed(method=["permutation", "impurity"]),
    "importances-default": _computed(),
    "importances-compared": _four_series,
}
