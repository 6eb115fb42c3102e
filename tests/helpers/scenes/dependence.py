"""The kinds of picture that plot_pdp draws."""

from functools import partial

import numpy as np

import treeviz as tv
from treeviz import compute


def pdp(case, feature, **options):
    return compute.pdp(case.model, case.X, feature, **options)


def four_groups(case):
    return np.array(["north", "east", "south", "west"])[np.arange(len(case.X)) % 4]


def grouped(case, feature, **options):
    return partial(tv.plot_pdp, case.model, case.X, feature, hue=four_groups(case), **case.one_target, **options)


def ratio(case):
    """Ratios need positive predictions, which the made-up tables do not have."""
    scale = "ratio" if case.name in ("ames", "credit", "credit-booster", "penguins") else "response"
    return pdp(case, case.other, scale=scale, reference=case.X[case.other].median(), **case.one_target)


def folds(case):
    grid = np.nanquantile(case.X[case.other], [0.1, 0.3, 0.5, 0.9])
    results = [
        compute.pdp(case.model, case.X[first::3], case.other, grid=grid, **case.one_target) for first in range(3)
    ]
    return partial(tv.plot_pdp, {"champion": results, "challenger": results[:2]})


SCENES = {
    "pdp": lambda case: partial(tv.plot_pdp, pdp(case, case.number)),
    "pdp-observed": lambda case: partial(tv.plot_pdp, pdp(case, case.number, y=case.y), smooth=True),
    "pdp-individual": lambda case: partial(tv.plot_pdp, pdp(case, case.other, centered=True, n_curves=30), kind="both"),
    "pdp-ale": lambda case: partial(tv.plot_pdp, pdp(case, case.number, method="ale")),
    "pdp-categories": lambda case: partial(tv.plot_pdp, pdp(case, case.text, y=case.y)),
    "pdp-two-way": lambda case: partial(tv.plot_pdp, pdp(case, (case.number, case.other), **case.one_target)),
    "pdp-two-way-categories": lambda case: partial(tv.plot_pdp, pdp(case, (case.text, case.number), **case.one_target)),
    "pdp-band": lambda case: partial(tv.plot_pdp, pdp(case, case.text, **case.one_target), band=True),
    "pdp-ratio": lambda case: partial(tv.plot_pdp, ratio(case)),
    "pdp-marginal": lambda case: partial(tv.plot_pdp, pdp(case, case.number, y=case.y, method="marginal")),
    "pdp-interaction": lambda case: partial(
        tv.plot_pdp, pdp(case, (case.number, case.other), method="interaction", grid_resolution=12, **case.one_target)
    ),
    "pdp-groups": lambda case: grouped(case, case.number, method="ale"),
    "pdp-groups-marginal": lambda case: grouped(case, case.number, y=case.y, method="marginal"),
    "pdp-groups-categories": lambda case: grouped(case, case.text, y=case.y, method="marginal"),
    "pdp-folds": folds,
}
