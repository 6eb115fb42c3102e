"""The table of interval methods, and the choice among them."""

from collections.abc import Callable
from dataclasses import dataclass

from treeviz._models.predictor import Predictor
from treeviz.compute._intervals.adaptive import adaptive
from treeviz.compute._intervals.calibration import Calibration, Source
from treeviz.compute._intervals.observed import observed_shares
from treeviz.compute._intervals.out_of_bag import out_of_bag
from treeviz.compute._intervals.quantile import check_quantiles, own_quantiles
from treeviz.compute._intervals.request import Bounds, Request
from treeviz.compute._intervals.sets import class_sets
from treeviz.compute._intervals.split import split_conformal
from treeviz.compute._intervals.spread import check_spread, spread_of_trees
from treeviz.compute._intervals.venn_abers import venn_abers

_ROWS_FOR_ADAPTIVE = 200
_HELD_OUT = (Source.CALIBRATION, Source.Y)


@dataclass(frozen=True, kw_only=True)
class Method:
    compute: Callable[[Request], Bounds]
    sources: tuple[Source, ...] = ()  # the rows that it can calibrate on
    needs_source: bool = True
    for_regressors: bool = True
    for_classifiers: bool = False
    check: Callable[[Predictor], None] | None = None  # raises if the model does not allow it


METHODS = {
    "trees": Method(compute=spread_of_trees, needs_source=False, for_classifiers=True, check=check_spread),
    "oob": Method(compute=out_of_bag, sources=(Source.TRAIN,)),
    "split": Method(compute=split_conformal, sources=_HELD_OUT),
    "adaptive": Method(compute=adaptive, sources=_HELD_OUT),
    "quantile": Method(compute=own_quantiles, sources=(Source.CALIBRATION,), needs_source=False, check=check_quantiles),
    "observed": Method(compute=observed_shares, sources=tuple(Source), for_regressors=False, for_classifiers=True),
    "sets": Method(compute=class_sets, sources=tuple(Source), for_regressors=False, for_classifiers=True),
    "venn-abers": Method(
        compute=venn_abers, sources=(Source.CALIBRATION, Source.TRAIN), for_regressors=False, for_classifiers=True
    ),
}


def default_method(predictor: Predictor, calibration: Calibration, lies_beyond: bool) -> str:
    """For a model without quantiles of its own."""
    if predictor.outputs.classes is not None:
        return "observed"
    if calibration.source is Source.TRAIN:
        return "oob"
    # The helper forests need enough rows, and know nothing of the errors beyond them.
    return "split" if lies_beyond or len(calibration.truth) < _ROWS_FOR_ADAPTIVE else "adaptive"


def check_method(name: str, predictor: Predictor) -> None:
    method, model = METHODS[name], predictor.model_name
    is_classifier = predictor.outputs.classes is not None
    if is_classifier and not method.for_classifiers:
        raise ValueError(
            f"method={name!r} is for regression, but this {model} is a classifier; pass 'observed' or 'sets'"
        )
    if not is_classifier and not method.for_regressors:
        raise ValueError(f"method={name!r} is for classifiers; for this {model} pass 'oob', 'split' or 'adaptive'")
    if name == "sets" and predictor.outputs.n_outputs > 1:
        raise ValueError(f"method='sets' is for one output, but this {model} has several; pass method='observed'")
    if method.check is not None:
        method.check(predictor)
