"""The sentences that answer the questions about the whole model. They claim no more than the results' tables hold."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr

from treeviz._plots.charts.rows import TIMES
from treeviz._plots.performance.words import beside_guessing, score_name, score_texts
from treeviz._text.conditions import clause_texts
from treeviz._text.labels import Labels
from treeviz._text.tree import ValueWording
from treeviz.results.conditions import merged_conditions
from treeviz.results.errors import Clauses, Errors, clauses_of
from treeviz.results.importances import Importances
from treeviz.results.interactions import Effects
from treeviz.results.intervals import Intervals
from treeviz.results.measure import Unit, find_target
from treeviz.results.performance import Performance
from treeviz.results.tree import TreeGraph

_MAX_NAMED = 4
_MAX_CATEGORIES = 3
_MIN_IMPORTANCE = 0.05  # of the largest
_CLEAR_LEAD = 1.5  # times the second importance, where there are no intervals to compare
_MIN_FIDELITY_GAIN = 0.03
_MIN_LEVEL_ROWS = 5
_N_BINS = 5
_FALSE_ALARMS = 0.05  # of the pages that call a model's chances off
_SCORES = {
    "roc_auc": "report.answer_ranking",
    "accuracy": "report.answer_accuracy",
    "concordance": "report.answer_concordance",
}
_VERDICTS = {
    "too high": "report.answer_too_high",
    "too low": "report.answer_too_low",
    "too sure": "report.answer_too_sure",
    "noisy": "report.answer_noisy",
}
_SEEN_ROWS = ("intervals.note_training_rows", "intervals.note_some_training_rows", "intervals.note_calibration_rows")


def joined(texts: Sequence[str], labels: Labels) -> str:
    """Such as "a, b and c"."""
    *others, last = texts
    return labels.say("report.text_and", others=labels.listing(others), last=last) if others else last


def performance(result: Performance, labels: Labels, score: str) -> str:
    scores = result.tables["scores"]
    if score != "r2" and score not in _SCORES:
        return beside_guessing(score, result, labels)
    line, shown = scores.loc[score], "root_mean_squared_error" if score == "r2" else score
    value, baseline = score_texts(shown, list(scores.loc[shown, ["value", "baseline"]]), labels)
    if line["lower"] <= line["baseline"] or line["value"] <= line["baseline"]:
        name = score_name(shown, result, labels)
        return labels.say("report.answer_no_better", value=value, baseline=baseline, name=name)
    if score == "r2":
        share = labels.numbers.percent(line["value"], 0)
        return labels.say("report.answer_fit", value=value, baseline=baseline, share=share)
    return labels.say(_SCORES[score], value=value, baseline=baseline, subject=labels.subject(result.targets))


def errors(result: Errors, labels: Labels) -> str:
    """About the segment with the most excess loss."""
    segments = result.tables["segments"]
    if segments.empty:
        return labels.say("report.answer_no_errors")
    verdict = result.tables["verdicts"].iloc[0]
    return labels.say(
        _VERDICTS[verdict["verdict"]],
        measure=labels.measure([result.targets[find_target(result.targets, verdict["target"])]]),
        rule=_rule(clauses_of(result, segments.index[0]), labels),
        share=labels.numbers.percent(segments["share"].iloc[0], 0),
    )


def importances(result: Importances, labels: Labels) -> str:
    """A bar that could be chance is not named, and one feature leads only if it is clearly ahead."""
    method, table = result.methods[0], result.tables["importances"]
    values = table[method].sort_values(ascending=False, kind="stable")
    is_clear = table[f"{method}_clear"].eq(True) if f"{method}_clear" in table else values > 0
    is_clear = is_clear.reindex(values.index)
    if is_clear.iloc[0]:  # to pass over a faded bar would contradict the picture's order
        is_clear = is_clear.cummin()
    named = values[is_clear & (values > _MIN_IMPORTANCE * values.max())].iloc[:_MAX_NAMED]
    if named.empty:
        return labels.say("report.answer_no_leader")
    names = [labels.feature(name) for name in named.index]
    if method == "impurity":
        return labels.say("report.answer_used", features=joined(names, labels))
    if len(names) > 1:
        needed = (_CLEAR_LEAD - 1) * named.iloc[1]
        if method in result.tables.get("margins", ()):
            needed = result.tables["margins"][method].reindex(named.index).iloc[:2].sum()
        if named.iloc[0] - named.iloc[1] > needed:
            return labels.say("report.answer_leader", first=names[0], features=joined(names[1:], labels))
    return labels.say("report.answer_leaders", features=joined(names, labels))


def effects(result: Effects, labels: Labels) -> str:
    fidelity = result.tables["terms"]["fidelity"]
    terms = list(fidelity.index[np.diff(fidelity, prepend=0) >= _MIN_FIDELITY_GAIN])
    curves = dict(iter(result.tables["curves"].groupby(level=0, sort=False))) if "curves" in result.tables else {}
    places = [_where_higher(term[0], curves[term[0]], labels) for term in terms if len(term) == 1 and term[0] in curves]
    if conditions := [place for place in places if place][:_MAX_NAMED]:
        unit = result.measure.unit  # a longer path means a lower anomaly score; other links rise
        measure = labels.measure(result.targets, Unit.RESPONSE if unit in (Unit.LOG_ODDS, Unit.LOG) else unit)
        return labels.say("report.answer_effects", measure=measure, conditions=joined(conditions, labels))
    if pairs := [TIMES.join(map(labels.feature, term)) for term in terms if len(term) == 2]:
        return labels.say("report.answer_pairs", features=joined(pairs[:_MAX_NAMED], labels))
    return labels.say("report.answer_no_direction")


def _where_higher(name: Hashable, curve: pd.DataFrame, labels: Labels) -> str | None:
    """The level that raises predictions most over all rows, or the part of the range with the highest effect."""
    is_category, present = curve["kind"].iloc[0] != "number", curve[curve["value"].notna()]
    rises = curve["weight"] * curve["effect"].clip(lower=0) ** 2
    if is_category or len(present) <= 2 or rises[curve["value"].isna()].sum() > rises.sum() / 2:
        best = curve.iloc[rises.argmax()]
        return labels.feature_equals(name, best["value"], is_category) if best["n_rows"] >= _MIN_LEVEL_ROWS else None
    weights, effect = present["weight"].to_numpy(float), present["effect"].to_numpy(float)
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    bins = np.unique((_N_BINS * middles).astype(int), return_inverse=True)[1]
    means = np.bincount(bins, weights * effect) / np.bincount(bins, weights)
    if not np.ptp(means):
        return None
    heights = (means - means.min()) / np.ptp(means)
    if min(heights[0], heights[-1]) > 0.4 and max(heights[0], heights[-1]) > 0.9:
        key = "report.text_extreme"
    elif max(heights[0], heights[-1]) > 0.9:  # a curve that levels off is high at its end, wherever its very top is
        key = "report.text_high" if heights[-1] > heights[0] else "report.text_low"
    else:
        key = "report.text_middle"
    return labels.say(key, feature=labels.feature(name))


def rules(graph: TreeGraph, labels: Labels) -> str:
    """About the first split, which every rule starts with, however many of them the table has room for."""
    nodes, values = graph.nodes, graph.values
    if (left := int(nodes.left[0])) < 0:
        return labels.say("report.answer_no_rule")
    wording, column = ValueWording(labels, values), values.columns[0]
    sides = sorted((left, left + 1), key=lambda node: -values.array[node, column])
    rule = _rule(merged_conditions(nodes.regions(sides[0])), labels)
    if len(graph.targets) > 1 and graph.classes:
        value, other = ("{} ({})".format(*wording.named_values(node)[0]) for node in sides)
        return labels.say("report.answer_class_rule", rule=rule, value=value, other=other)
    value, other = (wording.value(node, column) for node in sides)
    measure = labels.measure(values.targets[:1], values.unit)
    return labels.say("report.answer_rule", rule=rule, measure=measure, value=value, other=other)


def _rule(clauses: Clauses, labels: Labels) -> str:
    first, *others = clause_texts(clauses, labels, _MAX_CATEGORIES)
    return " ".join([first, *(labels.say("condition.and", condition=each) for each in others)])


def intervals(result: Intervals, labels: Labels) -> str:
    if (bins := result.tables.get("reliability")) is not None:
        return _reliability(bins[bins["count"] > 0], labels.subject(result.targets), labels)
    widths = result.matrix("upper") - result.matrix("lower")
    (width,) = labels.amounts([float(f"{np.median(widths):.3g}")], targets=result.targets, signed=False)
    if result.coverage is None:
        return labels.say("report.answer_range", width=width)
    if result.is_self_calibrated or any(note.code in _SEEN_ROWS for note in result.notes):
        return labels.say("report.answer_range_unchecked", width=width)
    return labels.say("report.answer_range_checked", width=width, share=labels.numbers.percent(result.coverage, 0))


def _reliability(bins: pd.DataFrame, subject: str, labels: Labels) -> str:
    """About the bin that is furthest off, among those that chance does not explain."""
    n, chance = bins["count"].to_numpy(int), bins["predicted"].to_numpy().clip(0, 1)
    hits = np.round(n * bins["observed"].to_numpy()).astype(int)
    is_off = 2 * np.minimum(bdtr(hits, n, chance), bdtr(n - hits, n, 1 - chance)) < _FALSE_ALARMS / len(bins)
    if not is_off.any():
        return labels.say("report.answer_reliable", subject=subject)
    line = bins.iloc[np.argmax(is_off * np.abs(hits / n - chance))]
    predicted, observed = (labels.numbers.percent(line[column], 0) for column in ("predicted", "observed"))
    return labels.say("report.answer_unreliable", subject=subject, predicted=predicted, observed=observed)
