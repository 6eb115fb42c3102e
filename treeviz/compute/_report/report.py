"""Answers the report's six questions, each with the best method that the model and the arguments allow."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._checks import find_feature
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._data.table import Table
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.readers.base import NotAdditiveError
from treeviz.compute._common.loading import load_labelled, named_weights
from treeviz.compute._common.losses import judged_targets
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.compute._contributions.methods import choose_method
from treeviz.compute._contributions.one_row import explain_row
from treeviz.compute._importances.importances import importances_of
from treeviz.compute._importances.impurity import has_impurity
from treeviz.compute._importances.permutation import can_permute
from treeviz.compute._importances.result import Importances
from treeviz.compute._importances.shap import has_shap
from treeviz.compute._interactions.effects import effects_of
from treeviz.compute._interactions.effects_result import Effects
from treeviz.compute._intervals.calibration import CalibrationError
from treeviz.compute._intervals.intervals import intervals_of
from treeviz.compute._intervals.quantile import has_quantiles, middle_target
from treeviz.compute._intervals.result import Intervals
from treeviz.compute._intervals.support import is_comparable_with_y
from treeviz.compute._report.quality import Quality, bins_of, has_loss, scores_of
from treeviz.compute._report.result import Omission, ReportData
from treeviz.compute._tree.result import TreeGraph
from treeviz.compute._tree.tree_graph import tree_graph_of
from treeviz.results.contributions import Contributions

_MAX_ROWS = 50_000
_MAX_SCORED_NUMBERS = 2_000_000  # scores take all rows if they can: a sample of a rare class would blur them
_MAX_SHUFFLED_ROWS = 10_000
_N_TERMS = 4
_MIN_ROWS_FOR_SURROGATE = 20


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """`plot_report`'s arguments of the same names, as the user gave them."""

    train: Any
    calibration: Any
    sample_weight: Any
    offset: Any
    row: int | None
    features: Sequence[Hashable] | None
    target: Hashable
    level: float | None
    scoring: Any
    method: str | None
    background: Any
    random_state: Any
    n_jobs: int | None
    max_memory: int
    progress: bool | None


def compute_report(predictor: Predictor, data: Dataset, options: ReportOptions) -> ReportData:
    if options.level is not None:
        checks.level(options.level)
    choose_method(options.method, options.background is not None)
    if options.scoring is not None and data.y is None:
        raise ValueError("scoring= compares the predictions with the true values; pass y")
    answers = _Answers(predictor, data, options)
    return ReportData(
        model_name=predictor.model_name,
        targets=answers.targets,
        n_rows=len(data),
        n_sampled=len(answers.sample),
        n_shuffled=len(answers.shuffled),
        seen_rows=answers.seen_rows(),
        has_weights=data.weights is not None,
        has_offsets=data.offset is not None,
        has_chosen_features=options.features is not None,
        row_label=data.index[answers.row],
        # The quick ones come first, so that a bad argument is refused before the long work.
        contributions=answers.contributions(),
        quality=answers.quality(),
        intervals=answers.intervals(),
        effects=answers.effects(),
        importances=answers.importances(),
        tree=answers.tree(),
    )


class _Answers:
    """One method for each question, and the rows and predictions that they share."""

    def __init__(self, predictor: Predictor, data: Dataset, options: ReportOptions) -> None:
        self.predictor, self.data, self.options = predictor, data, options
        self.runner = Runner(options.n_jobs, options.progress)
        self.targets = _choose_targets(predictor, options.target)
        self.terms = None if options.features is None else _read_terms(predictor, options.features)
        # An integer is handed on as it is, so that each panel equals its own function's result.
        drawn = checks.seed(options.random_state)
        self.seed = options.random_state if checks.is_integer(options.random_state) else drawn
        self.sampled_rows = self._sampled_rows(data, _MAX_ROWS)
        self.sample = data if len(data) <= _MAX_ROWS else data.take(self.sampled_rows)
        self.shared_options: dict[str, Any] = {
            "random_state": self.seed,
            "n_jobs": options.n_jobs,
            "max_memory": options.max_memory,
            "progress": options.progress,
        }

    def _sampled_rows(self, data: Dataset, most: int) -> np.ndarray:
        """Rows of no weight would add nothing to a sample, and might fill it."""
        if len(data) <= most:
            return np.arange(len(data))
        return sample_weighted_rows(data.row_weights, most, self.seed)

    @cached_property
    def shuffled(self) -> Dataset:
        return self.data.take(self._sampled_rows(self.data, _MAX_SHUFFLED_ROWS))

    @cached_property
    def train(self) -> Dataset | None:
        given = self.options.train
        return None if given is None else load_labelled(self.predictor, given, "train=", self.options.offset)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.runner.predict(self.predictor, self.sample)

    @cached_property
    def row(self) -> int:
        """The user's, or that of the median prediction; among several classes, of the median confidence."""
        if self.options.row is not None:
            return checks.position("row", self.options.row, len(self.data), "rows")
        highest = self.predicted[:, [target.column for target in self.targets]].max(axis=1)
        return int(self.sampled_rows[np.argsort(highest, kind="stable")[(len(highest) - 1) // 2]])

    @cached_property
    def one_target(self) -> ModelTarget:
        """For the pictures that show one: among several classes, that predicted for the explained row."""
        if len(self.targets) == 1:
            return self.targets[0]
        predicted = self.runner.predict(self.predictor, self.data.take([self.row]))[0]
        return max(self.targets, key=lambda target: predicted[target.column])

    @property
    def chosen_target(self) -> ModelTarget | None:
        return None if self.options.target is None else self.targets[0]

    def seen_rows(self) -> SeenRows | None:
        if self.train is not None and _are_equal(self.train.table, self.data.table):
            return SeenRows.TRAINING
        return detect_training_rows(self.predictor, self.data.table, self.runner)

    def quality(self) -> Quality | Omission:
        predictor, options, target = self.predictor, self.options, self.chosen_target
        if not has_loss(predictor, target):
            return Omission.QUALITY_HAS_NO_LOSS
        if self.data.y is None:
            return Omission.QUALITY_NEEDS_Y
        training_scores, training_weights = {}, None
        if self.train is not None:
            training_weights = named_weights(predictor, options.train[0], options.sample_weight, "train=")
            train = self._to_score(replace(self.train, weights=training_weights))
            training_scores = scores_of(
                predictor, train, self.runner.predict(predictor, train), target, options.scoring
            )
        rows = self._to_score(self.data)
        predicted = self.predicted if rows is self.sample else self.runner.predict(predictor, rows)
        outputs = predictor.outputs
        is_one_of_several = target is not None and len(outputs.classes[target.output] if outputs.classes else ()) > 2
        return Quality(
            scores=scores_of(predictor, rows, predicted, target, options.scoring),
            training_scores=training_scores,
            is_training_weighted=training_weights is not None,
            n_rows=len(rows),
            against_rest=target if is_one_of_several else None,
            n_levels=len(judged_targets(outputs, target)) if outputs.shares_y else 1,
            bins=bins_of(predictor, rows, predicted, outputs.choose(options.target)),
        )

    def _to_score(self, data: Dataset) -> Dataset:
        most = max(_MAX_ROWS, _MAX_SCORED_NUMBERS // len(self.predictor.outputs.targets))
        return data if len(data) <= most else data.take(self._sampled_rows(data, most))

    def importances(self) -> Importances | Omission:
        predictor, options = self.predictor, self.options
        can_shuffle = can_permute(predictor, self.data)
        if not (can_shuffle or has_shap(predictor, self.data) or has_impurity(predictor)):
            return Omission.IMPORTANCES_NEED_Y
        return importances_of(
            predictor,
            self.data,
            scoring=options.scoring if can_shuffle else None,
            target=options.target,
            max_shuffled_rows=_MAX_SHUFFLED_ROWS,
            **self.shared_options,
        )

    def effects(self) -> Effects | Omission:
        if self.terms == []:
            return Omission.EFFECTS_NOT_WANTED
        top = _N_TERMS if self.terms is None else len(self.terms)
        target = self.one_target.key
        effects = effects_of(self.predictor, self.data, top=top, terms=self.terms, target=target, **self.shared_options)
        return effects if effects._terms[0] else Omission.EFFECTS_NEED_VARIATION

    def tree(self) -> TreeGraph | Omission:
        """A lone tree as it is, a forest's typical tree, or else a surrogate."""
        predictor, target = self.predictor, self.options.target
        # Of two classes, the boxes give the page's own: if it is rare, the other would be the commonest in all.
        if predictor.outputs.shares_y or (predictor.outputs.classes is not None and len(self.targets) == 1):
            target = self.one_target.key
        if isinstance(predictor, TreePredictor) and predictor.trees.averaged:
            if not predictor.ensemble.outputs_share_trees:  # each class has trees of its own
                target = self.one_target.key
            return tree_graph_of(predictor, self.sample, target=target, **self.shared_options)
        if np.count_nonzero(self.data.row_weights) < _MIN_ROWS_FOR_SURROGATE:
            return Omission.RULES_NEED_ROWS
        return tree_graph_of(predictor, self.data, tree="surrogate", target=target, **self.shared_options)

    def contributions(self) -> Contributions | Omission:
        predictor, options = self.predictor, self.options
        if not isinstance(predictor, TreePredictor) and not predictor.adapter.has_own_shap:
            return Omission.ROW_NEEDS_TREES
        in_responses = options.background is not None and predictor.outputs.link.is_elementwise
        try:
            return explain_row(
                predictor,
                self.data,
                self.runner,
                row=self.row,
                method=options.method,
                background=options.background,
                scale="response" if in_responses else None,
                target=self.one_target.key,
                max_memory=options.max_memory,
            )
        except NotAdditiveError:
            return Omission.ROW_NEEDS_TREES

    def intervals(self) -> Intervals | Omission:
        predictor, options = self.predictor, self.options
        if not predictor.outputs.has_response or not is_comparable_with_y(self.one_target):
            return Omission.INTERVALS_NEED_TARGET_SCALE
        rows, train = self.sample, self.train
        if len(rows) < len(self.data) and self.seen_rows():  # a sample of training rows would pass for new ones
            rows, train = replace(rows, y=None), train or self.data
        try:
            return intervals_of(
                predictor,
                rows,
                level=options.level,
                train=train,
                calibration=options.calibration,
                target=self.one_target.key,
                offset=options.offset,
                **self.shared_options,
            )
        except CalibrationError:
            if options.calibration is not None:
                raise
            return Omission.INTERVALS_NEED_CALIBRATION


def _are_equal(table: Table, other: Table) -> bool:
    if len(table) != len(other) or table.is_sparse != other.is_sparse:
        return False
    if table.is_sparse:
        return not (table.data != other.data).nnz
    return all(table.column(k).array.equals(other.column(k).array) for k in range(table.width))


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


def _read_terms(predictor: Predictor, features: Any) -> list[tuple[int, ...]]:
    """The positions of each feature or pair of features."""
    names = predictor.features.names
    terms = []
    for entry in checks.one_or_many(features):
        is_pair = isinstance(entry, tuple | list) and entry not in names
        term = tuple(sorted({find_feature(names, each) for each in (entry if is_pair else [entry])}))
        if is_pair and not len(entry) == len(term) == 2:
            raise ValueError(f"features holds {entry!r}; pass columns, or pairs of two different ones")
        terms.append(term)
    return list(dict.fromkeys(terms))
