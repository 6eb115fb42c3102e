"""The table of interval methods, and the choice among them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor
from treeviz.compute._intervals.adaptive import adaptive
from treeviz.compute._intervals.out_of_bag import out_of_bag
from treeviz.compute._intervals.quantile import check_quantiles, has_quantiles, own_quantiles
from treeviz.compute._intervals.request import Bounds, Request, Source
from treeviz.compute._intervals.split import split_conformal
from treeviz.compute._intervals.spread import check_spread, spread_of_trees
from treeviz.compute._intervals.venn_abers import venn_abers

_ROWS_FOR_ADAPTIVE = 200
_WHAT_TO_PASS = {
    Source.CALIBRATION: "calibration=(X, y), rows that the model was not fitted on",
    Source.TRAIN: "train=(X, y), the rows that the forest was fitted on",
}


@dataclass(frozen=True, kw_only=True)
class Method:
    compute: Callable[[Request], Bounds]
    sources: tuple[Source, ...] = ()  # the rows that it can calibrate on, the best first
    needs_source: bool = True
    for_regressors: bool = True
    for_classifiers: bool = False
    check: Callable[[Predictor], None] | None = None  # raises if the model does not allow it


METHODS = {
    "trees": Method(compute=spread_of_trees, needs_source=False, for_classifiers=True, check=check_spread),
    "oob": Method(compute=out_of_bag, sources=(Source.TRAIN,)),
    "split": Method(compute=split_conformal, sources=(Source.CALIBRATION,)),
    "adaptive": Method(compute=adaptive, sources=(Source.CALIBRATION,)),
    "quantile": Method(compute=own_quantiles, sources=(Source.CALIBRATION,), needs_source=False, check=check_quantiles),
    "venn-abers": Method(
        compute=venn_abers, sources=(Source.CALIBRATION, Source.TRAIN), for_regressors=False, for_classifiers=True
    ),
}


def default_method(predictor: Predictor, given: Collection[Source]) -> str:
    """The best method that the given rows allow. See also `suited_to_size`."""
    if has_quantiles(predictor):
        return "quantile"
    if not given:
        return "trees"
    if predictor.outputs.classes is not None:
        return "venn-abers"
    return "adaptive" if Source.CALIBRATION in given else "oob"


def suited_to_size(default: str, calibration_rows: Dataset | None) -> str:
    """A helper forest needs enough rows to learn where the errors are large."""
    if default == "adaptive" and calibration_rows is not None and len(calibration_rows) < _ROWS_FOR_ADAPTIVE:
        return "split"
    return default


def check_method(name: str, predictor: Predictor) -> None:
    method, model = METHODS[name], predictor.model_name
    is_classifier = predictor.outputs.classes is not None
    if is_classifier and not method.for_classifiers:
        raise ValueError(
            f"method={name!r} is for regression, but this {model} is a classifier; pass method='venn-abers'"
        )
    if not is_classifier and not method.for_regressors:
        raise ValueError(f"method={name!r} is for classifiers; for this {model} pass 'oob', 'split' or 'adaptive'")
    if method.check is not None:
        method.check(predictor)


def choose_source(name: str, given: Collection[Source]) -> Source | None:
    """Which of the given rows the method calibrates on, if any."""
    method = METHODS[name]
    for source in method.sources:
        if source in given:
            return source
    if method.needs_source:
        raise ValueError(f"method={name!r} needs {', or '.join(_WHAT_TO_PASS[source] for source in method.sources)}")
    return None
