"""Answers the report's questions, each with the best method that the model and the arguments allow."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.sampling import sample_weighted_rows
from treeviz._docstrings import fill_parameters
from treeviz._models.links import LinkKind
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.readers.base import NotAdditiveError
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._contributions.one_row import explain_row
from treeviz.compute._counterfactuals.counterfactuals import counterfactuals
from treeviz.compute._errors.errors import errors
from treeviz.compute._importances.importances import importances
from treeviz.compute._importances.methods import has_importances
from treeviz.compute._interactions.interactions import effects
from treeviz.compute._intervals.calibration import CalibrationError, is_comparable_with_y
from treeviz.compute._intervals.intervals import intervals
from treeviz.compute._intervals.quantile import has_quantiles, middle_target
from treeviz.compute._neighbors.neighbors import neighbors
from treeviz.compute._performance.performance import OneClassError, has_loss, performance
from treeviz.compute._report.response_effects import in_responses
from treeviz.compute._report.rows import choose_row, representative_rows
from treeviz.compute._tree.tree_graph import tree_graph
from treeviz.results.errors import Errors
from treeviz.results.measure import Measure, Note, Quantity, Unit
from treeviz.results.report import ROW_QUESTIONS, Report, read_questions
from treeviz.results.result import Result, label_index

_MAX_ROWS = 50_000
_MAX_SHUFFLED_ROWS = 10_000
_N_TERMS = 4
_N_RULES = 6
_MIN_ROWS = 20  # for a surrogate, or to stand for the average
_MIN_ROWS_FOR_ERRORS = 40
_DEFAULT_QUESTIONS = ("performance", "importances", "effects", "rules", "contributions", "intervals")
# The quick ones come first, so that a bad argument is refused before the long work.
_WORK_ORDER = (
    *("performance", "contributions", "counterfactuals", "neighbors", "intervals"),
    *("effects", "errors", "importances", "rules"),
)
_SEEN_ROWS = {
    SeenRows.TRAINING: "report.note_training_rows",
    SeenRows.SOME_TRAINING: "report.note_some_training_rows",
}

# A result; or the key of the sentence that says why there is none; or None for a question that was not asked.
Answer = Result | str | None


@fill_parameters(intervals)
def report(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    questions: Sequence[str] | None = None,
    train: tuple[Any, ...] | None = None,
    calibration: tuple[Any, ...] | None = None,
    row: int | None = None,
    goal: Any = None,
    features: Sequence[Hashable] | None = None,
    target: Hashable = None,
    level: float | None = None,
    scoring: Any = None,
    method: str | None = None,
    background: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Report:
    """Compute all that `treeviz.plot_report` draws.

    Above 50,000 rows all but the scores rest on a seeded sample, and a note says so.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
        One with several outputs needs `target`.
    X : table of shape (rows, features)
        Best, rows that the model was not fitted on.
    y : array of shape (rows,) or str, optional
        The true values, or their column's name. They add the scores, permutation importance and the coverage.
    questions : list of str, optional
        The panels, in order, from "performance", "errors", "importances", "effects", "rules", "contributions",
        "counterfactuals", "neighbors" and "intervals". The default leaves out "errors", "neighbors" and, without
        `goal`, "counterfactuals".
    train : (X, y) or (X, y, offset), optional
        The rows that the model was fitted on. They add the training scores and, for a bagged forest, whose rows
        must be in the same order, out-of-bag intervals. Neighbours are sought among them.
    row : int, optional
        The position of the row to explain. The default is the middle one of the rows that a classifier flags,
        or the row at the 95th percentile of any other model's predictions (the 5th, of anomaly scores and chances
        of survival).
    goal : class label or float, optional
        What the counterfactuals must reach. A classifier's default is another decision; a regressor needs a number.
    features : list of columns or of pairs of columns, optional
        The effects to show. The default is the four terms that account for most of the model. Under a link
        they are main effects in the prediction's own units; with pairs or offsets they stay on the margin's scale.
    target : class label, int or tuple, optional
        The class or the output to report on. Among several classes, the pictures that show one default to the
        class that is predicted for `row`.
    scoring : str or scorer, optional
        A scikit-learn scorer. It is listed before the usual scores, and measures permutation importance.
    method : {"path", "shap"}, optional
        How to split the row's prediction, as in `treeviz.compute.contributions`.
    background : table, optional
        The rows to explain `row` against, by exact SHAP values in the prediction's own units. The default for
        a classifier, or a model with a link, is 100 rows that stand for X, unless `method` is "path".

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> result = compute.report(DecisionTreeRegressor().fit(X, [0, 1, 3, 4]), X, row=3)
    >>> result.results["contributions"].prediction
    array([4.])
    """
    arguments = dict(locals())
    if level is not None:
        checks.level(level)
    if method is not None:
        checks.one_of("method", method, ("path", "shap"))
    asked = list(_DEFAULT_QUESTIONS) if questions is None else read_questions(questions)
    if goal is not None and "counterfactuals" not in asked:
        if questions is not None:
            raise ValueError("goal= is for the counterfactuals; add 'counterfactuals' to questions, or leave goal out")
        asked.insert(asked.index("contributions") + 1, "counterfactuals")
    study = load_study(arguments)
    if scoring is not None and study.data.y is None:
        raise ValueError("scoring= compares the predictions with the true values; pass y")
    answers = _Answers(study, arguments)
    found: dict[str, Answer] = dict.fromkeys(asked)
    for question in sorted(asked, key=_WORK_ORDER.index):
        found[question] = getattr(answers, question)()
    results = {question: answer for question, answer in found.items() if isinstance(answer, Result)}
    notes = _notes_on_rows(study, answers, results)
    notes += [Note(answer, {"question": question}) for question, answer in found.items() if isinstance(answer, str)]
    scores = pd.DataFrame({"value": []}).rename_axis("score")
    if "performance" in results:
        scores = results["performance"].to_frame()
        if (training := answers.training_performance()) is not None:
            scores["training"] = training.to_frame()["value"]
            if study.data.weights is not None and training.tables["summary"]["weight"].isna().all():
                notes.append(Note("report.note_unweighted_training"))
    tables = {
        "scores": scores,
        "summary": pd.DataFrame({"model": [study.predictor.model_name], "count": len(study.data)}),
    }
    if set(ROW_QUESTIONS) & set(results):
        tables["row"] = pd.DataFrame({"label": label_index(study.data.index[[answers.row]])})
        notes += [] if answers.why_this_row is None else [Note(answers.why_this_row)]
    return Report(tables, Measure("report", answers.targets), notes, settings_of(arguments, questions=asked), results)


class _Answers:
    """One method for each question, and the rows and targets that they share."""

    def __init__(self, study: Study, arguments: Mapping[str, Any]) -> None:
        self.study, self.arguments = study, arguments
        self.targets = _choose_targets(study.predictor, arguments["target"])
        # An integer is handed on as it is, so that each answer equals its own function's result.
        drawn = checks.seed(arguments["random_state"])
        self.seed = arguments["random_state"] if checks.is_integer(arguments["random_state"]) else drawn
        self.shared: dict[str, Any] = {"random_state": self.seed, "max_memory": arguments["max_memory"]}
        self.sample = self.sampled(_MAX_ROWS)
        self.why_this_row: str | None = None
        if arguments["row"] is None:
            self.row, self.why_this_row = choose_row(self.sample, self.targets)
        else:
            self.row = checks.position("row", arguments["row"], len(study.data), "rows")

    def sampled(self, max_rows: int) -> Study:
        """Rows of no weight would add nothing to a sample, and might fill it."""
        data = self.study.data
        if len(data) <= max_rows:
            return self.study
        return self.study.take(sample_weighted_rows(data.row_weights, max_rows, self.seed))

    @cached_property
    def one_target(self) -> ModelTarget:
        """For the pictures that show one: among several classes, that predicted for the explained row."""
        if len(self.targets) == 1:
            return self.targets[0]
        predicted = self.study.take([self.row]).predictions[0]
        return max(self.targets, key=lambda target: predicted[target.column])

    def performance(self) -> Answer:
        target = self.arguments["target"]
        if not has_loss(self.study.outputs, None if target is None else self.targets[0]):
            return "report.note_quality_has_no_loss"
        if self.study.data.y is None:
            return "report.note_quality_needs_y"
        return self._performance_of(self.study) or "report.note_quality_needs_classes"

    def training_performance(self) -> Result | None:
        study = self.study
        if (rows := study.tables.get("train")) is None:
            return None
        return self._performance_of(Study(study.predictor, rows, study.runner, {"train": rows}))

    def _performance_of(self, study: Study) -> Result | None:
        try:
            return performance(study, None, scoring=self.arguments["scoring"], target=self.arguments["target"])
        except OneClassError:
            return None

    def errors(self) -> Answer:
        study, target = self.study, self.one_target
        if not (study.outputs.has_response and target.is_on_y_scale and target.loss.kind in Errors._QUANTITIES):
            return "report.note_errors_have_no_loss"
        if study.data.y is None:
            return "report.note_errors_need_y"
        if np.count_nonzero(study.data.row_weights) < _MIN_ROWS_FOR_ERRORS:
            return "report.note_errors_need_rows"
        return errors(self.sample, None, target=self.arguments["target"], random_state=self.seed)

    def importances(self) -> Answer:
        if not has_importances(self.study):
            return "report.note_importances_need_y"
        options = {name: self.arguments[name] for name in ("scoring", "target")}
        return importances(self.sampled(_MAX_SHUFFLED_ROWS), None, **options, **self.shared)

    def effects(self) -> Answer:
        features = self.arguments["features"]
        terms = None if features is None else checks.one_or_many(features)
        if terms == []:
            return None
        study, target = self.study, self.one_target
        has_margin = not study.outputs.link.is_identity or not isinstance(study.predictor, TreePredictor)
        can_restate = has_margin and study.outputs.has_response and study.data.offset is None
        # Only main effects can be restated, so there must be some to spare.
        top = len(terms) if terms else 2 * _N_TERMS if can_restate else _N_TERMS
        result = effects(study, None, top=top, terms=terms, target=target.key, **self.shared)
        chosen = list(result.to_frame().index)
        names = [term[0] for term in chosen if len(term) == 1][: None if terms else _N_TERMS]
        if (
            can_restate
            and result.measure.unit is not Unit.RESPONSE
            and names
            and (terms is None or len(names) == len(chosen))
        ):
            return in_responses(result, names, self.sampled(len(result.index)), target, self.seed)
        return result if chosen else "report.note_effects_need_variation"

    def rules(self) -> Answer:
        """A lone tree as it is, or else a surrogate: a few rules from one of many trees say little of the model."""
        predictor, outputs, target = self.study.predictor, self.study.outputs, self.arguments["target"]
        # Of two classes, the rules give the page's own: if it is rare, the other would be the commonest in all.
        if outputs.shares_y or (outputs.classes is not None and len(self.targets) == 1):
            target = self.one_target.key
        if isinstance(predictor, TreePredictor) and predictor.trees.averaged and predictor.ensemble.n_trees == 1:
            return tree_graph(self.sample, None, target=target, **self.shared)
        if np.count_nonzero(self.study.data.row_weights) < _MIN_ROWS:
            return "report.note_rules_need_rows"
        return tree_graph(self.sample, None, tree="surrogate", max_leaves=_N_RULES, target=target, **self.shared)

    def contributions(self) -> Answer:
        study, predictor = self.study, self.study.predictor
        row: int | None = self.row
        if not isinstance(predictor, TreePredictor) and not predictor.adapter.has_own_shap:
            return "report.note_row_needs_trees"
        options = {name: self.arguments[name] for name in ("method", "max_memory")}
        link = study.outputs.link
        can_rescale = study.outputs.has_response and (link.is_elementwise or link.kind is LinkKind.SOFTMAX)
        if isinstance(predictor, TreePredictor) and can_rescale and options["method"] != "path":
            # A margin means nothing to the reader, and class weights move a classifier's own base far from its rows.
            needs_rows = not link.is_identity or self.one_target.class_position is not None
            if needs_rows and "background" not in study.tables and len(study.data) >= _MIN_ROWS:
                study = replace(study, tables={"background": representative_rows(self.sample, self.one_target)})
            if "background" in study.tables:
                study, row, options["scale"] = study.take([self.row]), None, "response"
        try:
            return explain_row(study, row=row, target=self.one_target.key, **options)
        except NotAdditiveError:
            return "report.note_row_needs_trees"

    def counterfactuals(self) -> Answer:
        goal, outputs = self.arguments["goal"], self.study.outputs
        if not outputs.has_response:
            return "report.note_changes_need_target_scale"
        if goal is None and self.one_target.class_position is None:
            return "report.note_changes_need_goal"
        if len(self.study.data) == 1:
            return "report.note_changes_need_rows"
        target = self.one_target.key if outputs.n_outputs > 1 else self.arguments["target"]
        return counterfactuals(self.study, None, row=self.row, goal=goal, target=target)

    def neighbors(self) -> Answer:
        if not isinstance(self.study.predictor, TreePredictor):
            return "report.note_neighbors_need_trees"
        if "train" not in self.study.tables:
            return "report.note_neighbors_need_train"
        return neighbors(self.study, None, row=self.row, train=self.arguments["train"], target=self.one_target.key)

    def intervals(self) -> Answer:
        has_truth = is_comparable_with_y(self.one_target) and self.one_target.quantity is not Quantity.ANOMALY
        if not self.study.outputs.has_response or not has_truth:
            return "report.note_intervals_need_target_scale"
        study, index = self.sample, self.sample.data.index
        is_series = isinstance(index, pd.DatetimeIndex) and index.is_unique and index.is_monotonic_increasing
        if is_series and len(index) >= _MIN_ROWS and self.one_target.class_position is None:  # a forecast
            study = replace(study, rows=replace(study.data, over=index.to_series()))
        try:
            return intervals(study, None, level=self.arguments["level"], target=self.one_target.key, **self.shared)
        except CalibrationError:
            if "calibration" in self.study.tables:  # the user should learn what is wrong with these rows
                raise
            return "report.note_intervals_need_calibration"


def _notes_on_rows(study: Study, answers: _Answers, results: Mapping[str, Result]) -> list[Note]:
    """What the numbers rest on."""
    data = study.data

    def about(code: str, n_rows: int) -> Note:
        return Note(code, {"rows": Note("common.rows", {"count": n_rows})})

    notes = [about("report.text_rows" if "performance" in results else "report.text_unchecked_rows", len(data))]
    if data.weights is not None:
        notes.append(Note("report.text_weights"))
    if data.offset is not None:
        notes.append(Note("report.text_offsets"))
    if answers.one_target.quantity is Quantity.RISK_SCORE:
        notes.append(Note("report.text_risk_score"))
    prepared = study.predictor.prepared
    if prepared.is_rebalanced and not prepared.is_calibrated and study.outputs.classes is not None:
        notes.append(Note("report.note_class_weights"))
        if study.truth is not None and not study.notes:  # which would give these numbers
            target = answers.one_target
            columns = {"predicted": study.predictions, "observed": study.truth}
            means = {name: float(np.average(each[:, target.column], 0, data.weights)) for name, each in columns.items()}
            notes.append(Note("common.note_mean_gap", {"subject": target.public(), **means}))
    notes += study.notes
    if study.seen_rows in _SEEN_ROWS and not set(results) <= set(ROW_QUESTIONS):
        notes.append(Note(_SEEN_ROWS[study.seen_rows]))
    if answers.sample is not study:
        notes.append(about("report.note_sample", len(answers.sample.data)))
    if len(data) > _MAX_SHUFFLED_ROWS and "importances" in results and "repeats" in results["importances"].tables:
        notes.append(about("report.note_shuffled_sample", len(answers.sampled(_MAX_SHUFFLED_ROWS).data)))
    return notes


def _choose_targets(predictor: Predictor, target: Hashable) -> list[ModelTarget]:
    outputs = predictor.outputs
    targets = outputs.choose(target)
    if outputs.n_outputs == 1 or len(targets) == 1:
        return targets
    if outputs.shares_y:
        return [middle_target(predictor) if has_quantiles(predictor) else targets[0]]
    raise ValueError(
        f"a report shows one output, but the model has {outputs.n_outputs}; pass target={targets[0].key!r} or another"
    )
