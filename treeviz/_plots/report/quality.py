"""The report's first answer: the scores, and observed against predicted values."""

import numpy as np
from matplotlib.axes import Axes

from treeviz._models.outputs import LossKind
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.series import next_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz._text.labels import Labels
from treeviz.compute._report.bins import Bins
from treeviz.compute._report.quality import Metric, OwnScorer, Quality, ScoreName
from treeviz.results.measure import Quantity, Target, Unit

_SCORE_NAMES: dict[ScoreName, str] = {
    Metric.R2: "report.loss_r2",
    Metric.RMSE: "report.loss_rmse",
    Metric.AUC: "report.loss_auc",
    Metric.MEAN_AUC: "report.loss_mean_auc",
    Metric.ACCURACY: "report.loss_accuracy",
    Metric.POISSON_DEVIANCE: "report.loss_poisson",
    Metric.GAMMA_DEVIANCE: "report.loss_gamma",
    Metric.TWEEDIE_DEVIANCE: "report.loss_tweedie",
    LossKind.BRIER: "report.loss_brier",
    LossKind.PINBALL: "report.loss_pinball",
    LossKind.EXPECTILE: "report.loss_expectile",
    LossKind.COX: "report.loss_cox",
    LossKind.AFT: "report.loss_aft",
    LossKind.RANKING: "report.loss_ranking",
    OwnScorer(None): "report.loss_own",
    OwnScorer("accuracy"): "report.loss_accuracy",
    OwnScorer("neg_log_loss"): "report.loss_log_loss",
    OwnScorer("neg_mean_absolute_error"): "report.loss_absolute_error",
    OwnScorer("neg_mean_squared_error"): "report.loss_squared_error",
}
_IN_TARGET_UNITS = (
    Metric.RMSE,
    OwnScorer("neg_mean_absolute_error"),
    OwnScorer("neg_median_absolute_error"),
    OwnScorer("neg_root_mean_squared_error"),
    OwnScorer("neg_max_error"),
)
_AT_MOST_ONE = (Metric.R2, Metric.AUC, Metric.MEAN_AUC, Metric.ACCURACY, LossKind.RANKING)


def score_lines(quality: Quality, labels: Labels, has_weights: bool) -> list[str]:
    """A line for each score, with its training figure beside it."""
    lines = []
    if quality.against_rest is not None:
        lines.append(labels.say("report.text_against_rest", subject=labels.subject([quality.against_rest])))
    key = "report.text_score_and_training"
    if has_weights and not quality.is_training_weighted:
        key = "report.text_score_and_unweighted_training"
    for score, value in quality.scores.items():
        name = _score_name(score, quality, labels)
        if score in quality.training_scores:
            own, training = _score_texts(score, [value, quality.training_scores[score]], labels)
            lines.append(labels.say(key, name=name, value=own, training=training))
        else:
            lines.append(labels.say("report.text_score", name=name, value=_score_texts(score, [value], labels)[0]))
    return lines


def _score_name(score: ScoreName, quality: Quality, labels: Labels) -> str:
    if isinstance(score, OwnScorer) and score not in _SCORE_NAMES:
        name = labels.literal(str(score.name).removeprefix("neg_").replace("_", " "))
    else:
        name = labels.say(_SCORE_NAMES[score])
    if isinstance(score, OwnScorer) and score.positive_class is not None and quality.against_rest is None:
        return labels.say("report.loss_of_class", name=name, subject=labels.subject([score.positive_class]))
    if score in (LossKind.PINBALL, LossKind.EXPECTILE) and quality.n_levels > 1:
        return labels.say("report.loss_mean_over_levels", name=name, count=quality.n_levels)
    return name


def _score_texts(score: ScoreName, values: list[float], labels: Labels) -> list[str]:
    """With equal decimals. `value_format` is meant only for those in the target's units."""
    if score in _AT_MOST_ONE and min(values) > -10:
        return [labels.numbers.fixed(value, 3) for value in values]
    return labels.amounts(values, Unit.RESPONSE if score in _IN_TARGET_UNITS else Unit.MARGIN, signed=False)


def draw_bins(ax: Axes, labels: Labels, all_bins: list[Bins]) -> None:
    drawing, style = Drawing(labels, ax=ax), Style.of(ax, labels)
    targets = [target for bins in all_bins for target in bins.targets]
    first = targets[0]
    names: list[str | None] = [None]
    colors = [style.main]
    if len(all_bins) > 1:
        names, colors = [labels.target(each) for each in targets], [style.target(each, targets) for each in targets]
    for bins, series_style in zip(all_bins, next_styles(ax, style, drawing, names, names, colors), strict=True):
        if bins.low is not None and bins.high is not None:
            ax.vlines(bins.predicted, bins.low, bins.high, color=series_style.color, linewidth=0.6 * style.line_width)
        size = 0.85 * style.marker_size
        ax.plot(
            bins.predicted,
            bins.observed,
            series_style.marker,
            color=series_style.color,
            markersize=size,
            label=series_style.label,
        )

    notes = []
    is_on_one_scale = first.loss.kind is not LossKind.RANKING
    if is_on_one_scale:
        predicted = np.concatenate([bins.predicted for bins in all_bins])
        ends = [predicted.min(), predicted.max()]
        ax.plot(ends, ends, color=style.grey, linewidth=0.6 * style.line_width, linestyle="--", zorder=1)
        notes.append(labels.say("report.note_diagonal"))
    if all_bins[0].low is not None:
        notes.append(labels.say("report.note_whiskers"))
    for axis in (ax.xaxis, ax.yaxis):
        if first.class_position is not None:
            percent_axis(axis, style, within=(0, 1))
        else:
            number_axis(axis, style, labels.formatter() if is_on_one_scale else None)
    xlabel = labels.say("report.axis_predicted", measure=labels.measure(targets))
    finish(ax, style, drawing, xlabel=xlabel, ylabel=labels.say(_observed_key(first)), notes=notes)


def _observed_key(target: Target) -> str:
    if target.class_position is not None:
        return "report.axis_observed_share"
    return "report.axis_observed_quantile" if target.quantity is Quantity.QUANTILE else "report.axis_observed_mean"
