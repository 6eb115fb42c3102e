"""Gets the one result that these plots draw, and words its caveats."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

from treeviz._models.predictor import Predictor
from treeviz._plots.drawing import one_target
from treeviz._plots.options import Options
from treeviz._plots.sources import read_sources
from treeviz._text.labels import Labels
from treeviz.compute._interactions.effects_result import Effects
from treeviz.compute._interactions.result import Interactions
from treeviz.compute._interactions.scope import Route, Scope
from treeviz.results.measure import Target

R = TypeVar("R", Effects, Interactions)


def result_of(
    model: Any,
    X: Any,
    options: Options,
    *,
    result_type: type[R],
    analyse: Callable[..., R],
    settings: Callable[[R], Mapping[str, Any]],
    check: Callable[[R | Predictor, list[Target]], None],
    one_target_in: str | None,
    data: Any = None,
    sample_weight: Any,
    offset: Any,
    feature_names: Sequence[Hashable] | None,
) -> R:
    """The given result for the chosen target, or the model's. `one_target_in` names a picture that holds only one.

    `check` gets the result, or the model before anything is computed.
    """
    if isinstance(model, Mapping | list):
        raise TypeError(
            f"this plot takes one model or result, got a {type(model).__name__}; to compare, call it once for each"
        )
    sources = read_sources(
        model,
        X,
        result_type=result_type,
        data=data,
        sample_weight=sample_weight,
        offset=offset,
        feature_names=feature_names,
        n_jobs=options["n_jobs"],
    )
    if sources.given:
        options.check_against(sources.given, lambda result: {**settings(result), "target": lambda target: True})
        result: R = sources.given[0]._select(options["target"])
        if one_target_in is not None:
            one_target(result._scope.targets, one_target_in)
        check(result, result._scope.targets)
        return result
    predictor, dataset = sources.loaded[0]
    targets = predictor.outputs.choose(options["target"])
    if one_target_in is not None:
        one_target(targets, one_target_in)
    check(predictor, targets)
    return analyse(predictor, dataset, **options.values)


def scope_notes(labels: Labels, scope: Scope) -> list[str]:
    notes = []
    if scope.route is Route.PREDICT:
        notes.append(labels.say("interactions.note_predict"))
    if scope.n_top_features is not None:
        notes.append(labels.say("interactions.note_top_features", count=scope.n_top_features))
    if scope.is_sampled:
        notes.append(labels.say("interactions.note_sample", used=len(scope.index), count=scope.n_given_rows))
    return notes
