"""What a dependence picture's numbers are called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from matplotlib.axes import Axes

from treeviz._plots.charts.frame import Picture
from treeviz._plots.layout.history import history_of
from treeviz._text.labels import Labels, capital
from treeviz.results.dependence import (
    PartialDependence,
)
from treeviz.results.measure import Target


@dataclass(frozen=True, kw_only=True)
class MethodWords:
    """The catalogue's keys for one method."""

    axis: str | None = None  # without one, the measure is the label
    change_axis: str = "dependence.axis_change"
    ratio_axis: str = "dependence.axis_ratio"
    legend: str = "dependence.legend_average"


_METHODS = {
    "pdp": MethodWords(),
    "ale": MethodWords(
        axis="dependence.axis_ale",
        change_axis="dependence.axis_ale_change",
        ratio_axis="dependence.axis_ale_ratio",
        legend="dependence.legend_ale",
    ),
    "marginal": MethodWords(legend="dependence.legend_expected"),
    "interaction": MethodWords(axis="dependence.axis_interaction"),
}


def value_label(results: Sequence[PartialDependence], labels: Labels, earlier: str = "") -> str:
    """The label of the axis or colour bar that shows the values. `earlier` is the one that an earlier call gave it."""
    first = results[0]
    measure = _measure(results, labels)
    own = _METHODS[first.method]
    if first.reference is None:
        return labels.say(own.axis, measure=measure) if own.axis else capital(measure)

    def from_reference(words: MethodWords) -> str:
        key = words.ratio_axis if first.scale == "ratio" else words.change_axis
        return labels.say(key, measure=measure, reference=_reference(first, labels))

    # Beside partial dependence, the label must not name ALE.
    plain = from_reference(_METHODS["pdp"])
    is_mixed = earlier == plain or any(result.method != first.method for result in results)
    return plain if is_mixed else from_reference(own)


def with_marks(label: str, results: Sequence[PartialDependence], labels: Labels) -> str:
    """An axis label that also says which marks are the model's and which are y's."""
    if not any(map(has_y, results)):
        return label
    return labels.say("dependence.axis_with_marks", label=label)


def _measure(results: Sequence[PartialDependence], labels: Labels) -> str:
    first, targets = results[0], _pooled_targets(results)
    measure = labels.measure(targets, first.measure.unit)
    if first.method != "marginal":
        return measure
    if not any(map(has_y, results)):
        key = "dependence.text_per_exposure" if first.is_per_exposure else "dependence.text_mean_prediction"
        return labels.say(key, measure=measure)
    # The axis holds y as well, so its label must not say "predicted".
    subject = labels.subject(targets)
    if first.is_per_exposure:
        return labels.say("dependence.text_per_exposure", measure=subject)
    if targets[0].class_position is not None:
        return labels.say("dependence.text_share", subject=subject)
    if not all(target.is_mean for target in targets):
        return subject
    return labels.say("dependence.text_mean", subject=subject)


def _pooled_targets(results: Sequence[PartialDependence]) -> list[Target]:
    """The targets that one label has to cover. Models of one y may differ in what they estimate, as quantiles do."""
    named = next((result for result in results if result.targets[0].output_name), results[0])
    if named.targets[0].class_position is not None:
        return named.targets
    pooled = [
        replace(ours, quantity=theirs.quantity, alpha=theirs.alpha, is_mean=theirs.is_mean)
        for result in results
        for ours, theirs in zip(named.targets, result.targets, strict=True)
    ]
    return list(dict.fromkeys(pooled))


def _reference(result: PartialDependence, labels: Labels) -> str:
    assert result.reference is not None
    return labels.listing(
        f"{labels.feature(grid.name)} = {labels.feature_value(grid.name, value, grid.is_categorical)}"
        for grid, value in zip(result.grids, result.reference, strict=True)
    )


def curve_name(result: PartialDependence, labels: Labels) -> str:
    """What a lone series is called, where the legend has other entries."""
    if result.method == "pdp" and has_y(result):
        return labels.say("dependence.legend_held_fixed")
    return labels.say(_METHODS[result.method].legend)


def has_y(result: PartialDependence) -> bool:
    return "observed" in result.tables["average"]


def y_notes(results: Sequence[PartialDependence], labels: Labels) -> list[str]:
    """The caveat that depends on which targets are shown."""
    targets = [
        target for result in results if has_y(result) and result.method == "marginal" for target in result.targets
    ]
    return [] if all(target.is_mean for target in targets) else [labels.say("dependence.note_not_a_mean")]


def left_out_notes(n_categories: int, labels: Labels) -> list[str]:
    return [labels.say("chart.note_other_categories", count=n_categories)] if n_categories else []


def unit_in_english(result: PartialDependence) -> str:
    """Equal for results that can share an axis. It leaves out names, which not every result knows."""
    descriptions = []
    for target in result.targets:
        if target.class_position is not None:
            description = f"{target.quantity} of the class at position {target.column}"
        elif target.is_on_y_scale:
            description = "y's units"
        else:
            description = target.quantity.replace("_", " ")
        descriptions.append(f"{description} as {result.measure.unit}" if result.measure.unit else description)
    unit = ", ".join(descriptions)
    if result.is_per_exposure:
        unit += " per unit of exposure"
    return f"ratios of {unit}" if result.scale == "ratio" else unit


def method_in_english(result: PartialDependence) -> str:
    """Equal for results that can share an axis. From a reference, ALE and partial dependence are both changes."""
    if result.reference is not None and result.method in ("pdp", "ale"):
        return "method='pdp' or 'ale'"
    return f"method={result.method!r}"


def reference_in_english(result: PartialDependence) -> str:
    if result.reference is None:
        return "no reference"
    values = (f"{value:.12g}" if isinstance(value, float) else str(value) for value in result.reference)
    return f"the reference {', '.join(values)}"


def one_way_picture(result: PartialDependence) -> Picture:
    """Calls whose pictures are equal can be read under one pair of axis labels."""
    levels = [f"{target.alpha:g}" for target in result.targets if target.alpha is not None]
    measure = f"{method_in_english(result)}, in {unit_in_english(result)}, with {reference_in_english(result)}"
    if levels:
        measure += f", at the level {', '.join(levels)}"
    (grid,) = result.grids
    if grid.is_categorical:
        return Picture("dependence on categories", x=measure, y=str(grid.name))
    return Picture("dependence", x=str(grid.name), y=measure)


def earlier_label(ax: Axes, axis_name: str) -> str:
    """The label that an earlier call gave the "x" or "y" axis, if any."""
    text, _ = history_of(ax).axis_labels.get(axis_name, ("", ""))
    return text
