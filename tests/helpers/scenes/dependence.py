"""The kinds of picture that plot_pdp draws."""

from functools import partial

import treeviz as tv
from treeviz import compute


def pdp(case, feature, **options):
    return compute.pdp(case.model, case.X, feature, **options)


SCENES = {
    "pdp": lambda case: partial(tv.plot_pdp, pdp(case, case.number)),
    "pdp-observed": lambda case: partial(tv.plot_pdp, pdp(case, case.number, y=case.y), smooth=True),
    "pdp-individual": lambda case: partial(tv.plot_pdp, pdp(case, case.other, centered=True, n_curves=30), kind="both"),
    "pdp-ale": lambda case: partial(tv.plot_pdp, pdp(case, case.number, method="ale")),
    "pdp-categories": lambda case: partial(tv.plot_pdp, pdp(case, case.text, y=case.y)),
    "pdp-two-way": lambda case: partial(tv.plot_pdp, pdp(case, (case.number, case.other), **case.one_target)),
    "pdp-two-way-categories": lambda case: partial(tv.plot_pdp, pdp(case, (case.text, case.number), **case.one_target)),
}
