"""The kinds of picture that plot_importances draws."""

from functools import partial

import treeviz as tv
from treeviz import compute

SCENES = {
    "importances": lambda case: partial(tv.plot_importances, compute.importances(case.model)),
    "importances-both": lambda case: partial(tv.plot_importances, compute.importances(case.model, case.X, case.y)),
}
