"""Which scores and tables suit a model, for any of a study's rows."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from treeviz._data.sampling import sample_rows
from treeviz._models.links import LinkKind
from treeviz._models.outputs import LossKind, ModelTarget, with_complements
from treeviz.compute._common.losses import OF_ALL_ROWS, default_loss
from treeviz.compute._common.scoring import Scorer
from treeviz.compute._common.study import Study
from treeviz.compute._common.weighting import weighted_quantile
from treeviz.compute._performance import curves, scores
from treeviz.compute._performance.scores import Ranking, Score
from treeviz.results.measure import Quantity
from treeviz.results.result import stack_targets

_MAX_DOTS = 3000
_LOSS_NAMES = {
    LossKind.PINBALL: "mean_pinball_loss",
    LossKind.EXPECTILE: "mean_expectile_loss",
    LossKind.COX: "cox_loss",
    LossKind.AFT: "aft_loss",
    LossKind.RANKING: "misordered_pairs",
}


@dataclass(frozen=True, eq=False)
class Judge:
    """Some rows of a study that have weight. `truth` and `predicted` have a column for each of the model's targets."""

    study: Study
    targets: list[ModelTarget]
    rows: np.ndarray  # their positions in the study
    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in ("rows", "truth", "predicted", "weights")})

    @cached_property
    def shares(self) -> np.ndarray:
        return np.asarray(self.weights / self.weights.sum())

    @property
    def one_target(self) -> ModelTarget | None:
        return self.targets[0] if len(self.targets) == 1 else None

    @cached_property
    def guessed(self) -> np.ndarray:
        """What one would predict for every row without a model: the mean, the class shares, or the quantile."""
        guesses = np.ones(self.predicted.shape[1])
        for target in self.study.outputs.targets:
            if target.loss.kind is LossKind.PINBALL:
                guesses[target.column] = weighted_quantile(self.truth[:, target.column], self.shares, target.alpha or 0)
            elif target.loss.kind is LossKind.AFT:
                time = self.shares @ np.where(np.isfinite(self.truth[:, 1]), self.truth.mean(axis=1), self.truth[:, 0])
                guesses[target.column] = np.log(time) if target.quantity is Quantity.LOG_TIME else time
            elif target.loss.kind not in (LossKind.COX, LossKind.CONCORDANCE):
                guesses[target.column] = self.shares @ self.truth[:, target.column]
        return np.broadcast_to(guesses, self.predicted.shape)

    def scores(self) -> dict[str, Score]:
        raise NotImplementedError

    def tables(self, bins: Any) -> dict[str, pd.DataFrame]:
        raise NotImplementedError

    def score_by(self, scorer: Scorer) -> Score:
        """The user's scorer. An error is positive. NaN where these rows leave it undefined."""
        is_error = (scorer.name or "").startswith("neg_")

        def score(rows: np.ndarray, predicted: np.ndarray | None = None) -> float:
            part, in_study = scorer.of_rows(self.rows[rows]), self.rows[rows]
            try:
                with warnings.catch_warnings(action="ignore"):
                    if scorer.needs_model and predicted is None:
                        loss = part.of_model(self.study.data.table.take(in_study))
                    else:
                        loss = part((self.predicted if predicted is None else predicted)[rows])
            except ValueError:
                if predicted is None and len(rows) == np.count_nonzero(
                    (self.study.whole or self.study).data.row_weights
                ):
                    raise
                return np.nan
            return loss if is_error else -loss

        all_rows = np.arange(len(self.rows))
        found = scores.jackknife(score, score(all_rows), len(all_rows), score(all_rows, self.guessed))
        return found._replace(lower=max(found.lower, 0)) if is_error and found.value >= 0 else found

    def _calibration(self, bins: Any) -> pd.DataFrame:
        tables = [
            curves.calibration_table(
                each, self.truth[:, each.column], self.predicted[:, each.column], self.weights, bins
            )
            for each in self.targets
        ]
        return stack_targets(tables, self.targets)

    @property
    def _unit(self) -> str:
        return "rows" if self.study.data.weights is None else "weight"


class RegressorJudge(Judge):
    def scores(self) -> dict[str, Score]:
        first = self.targets[0]
        if first.loss.kind is LossKind.CONCORDANCE:
            loss = self._own_loss()
            return {"concordance": Score(1 - loss.value, max(1 - loss.upper, 0), 1 - loss.lower, 1 - loss.baseline)}
        if first.loss.kind not in _LOSS_NAMES:
            true, predicted = self.truth[:, first.column], self.predicted[:, first.column]
            return scores.regression_scores(true, predicted, self.shares, first.variance_power)
        return {_LOSS_NAMES[first.loss.kind]: self._own_loss()}

    def _own_loss(self) -> Score:
        def loss_of(rows: Any, predicted: np.ndarray = self.predicted) -> float:
            try:
                loss = default_loss(self.study.outputs, self.truth[rows], self.weights[rows], self.one_target)
            except ValueError:  # these rows hold no event, or one grade only
                return np.nan
            return loss(predicted[rows])

        if self.targets[0].loss.kind in OF_ALL_ROWS:
            value, baseline = loss_of(slice(None)), loss_of(slice(None), self.guessed)
            found = scores.jackknife(loss_of, value, len(self.rows), baseline)
            return found._replace(lower=max(found.lower, 0))
        by_row = replace(
            default_loss(self.study.outputs, self.truth, None, self.one_target), row_weights=np.ones(1)
        ).by_row
        return scores.mean_loss(by_row(self.predicted), by_row(self.guessed), self.shares)

    def tables(self, bins: Any) -> dict[str, pd.DataFrame]:
        first = self.targets[0]
        if first.loss.kind in (LossKind.COX, LossKind.AFT, LossKind.CONCORDANCE):  # a censored time was not observed
            return {}
        dots = sample_rows(len(self.rows), _MAX_DOTS)
        index = self.study.data.index[self.rows[dots]]
        rows = [
            pd.DataFrame({"predicted": self.predicted[dots, k], "observed": self.truth[dots, k]}, index)
            for k in (target.column for target in self.targets)
        ]
        tables = {"rows": stack_targets(rows, self.targets)}
        if first.quantity is not Quantity.EXPECTILE:
            tables["calibration"] = self._calibration(bins)
        if self.truth[:, first.column].min() >= 0:
            tables["gain"] = stack_targets([self._gain(target) for target in self.targets], self.targets)
        return tables

    def _gain(self, target: ModelTarget) -> pd.DataFrame:
        """Under a log link an offset is the log of an exposure, and rows are taken by their rate."""
        exposure, unit, offset = np.ones(1), self._unit, self.study.data.offset
        if offset is not None and self.study.outputs.link.kind is LinkKind.LOG:
            exposure, unit = np.exp(offset[self.rows, target.raw_column]), "exposure"
        true, predicted = self.truth[:, target.column] / exposure, self.predicted[:, target.column] / exposure
        # Single precision restores the ties that dividing blurs.
        predicted = predicted.astype(np.float32) if unit == "exposure" else predicted
        weights = self.weights * exposure
        return curves.gain_table(Ranking.of(predicted, true, weights), Ranking.of(true, true, weights), unit)


@dataclass(frozen=True, eq=False)
class ClassifierJudge(Judge):
    threshold: float | None = None  # the user's
    payoff: Mapping[str, float] | None = None

    @property
    def _classes(self) -> list[ModelTarget]:
        return [each for each in self.study.outputs.targets if each.output == self.targets[0].output]

    @property
    def _has_probabilities(self) -> bool:
        return self.targets[0].quantity is Quantity.PROBABILITY

    @property
    def cut_off(self) -> float | None:
        """The probability of the one target from which it is predicted. Among several classes, the likeliest is."""
        if self.threshold is not None or len(self._classes) > 2 or not self._has_probabilities:
            return self.threshold
        if self._hidden_decisions is not None:
            return None
        own = 0.5 if self.study.outputs.threshold is None else self.study.outputs.threshold
        return own if self.targets[0].class_position else 1 - own

    @cached_property
    def _decided(self) -> np.ndarray:
        """The position of each row's predicted class or, with one target, whether that is predicted."""
        first, own = self.targets[0], self.study.outputs.threshold
        if self.threshold is not None:
            return np.asarray(self.predicted[:, first.column] >= self.threshold)
        probabilities = self.predicted[:, [each.column for each in self._classes]]
        decided = probabilities.argmax(axis=1) if own is None else probabilities[:, 1] >= round(own, 13)
        if self._hidden_decisions is not None:
            decided = self._hidden_decisions[self.rows]
        return np.asarray(decided == first.class_position if self.one_target else decided)

    @property
    def _hidden_decisions(self) -> np.ndarray | None:
        """The class of each row of the study, if the model's `predict` does not simply take the likeliest."""
        study = self.study
        if "hidden_decisions" not in study.cache:
            own = study.predictor.own_decisions(study.data.table)
            is_hidden = own is not None and (own != study.predictions.argmax(axis=1)).any()
            study.cache["hidden_decisions"] = own if is_hidden else None
        return study.cache["hidden_decisions"]

    @cached_property
    def _rankings(self) -> list[Ranking]:
        return [Ranking.of(self.predicted[:, t.column], self.truth[:, t.column], self.weights) for t in self.targets]

    def scores(self) -> dict[str, Score]:
        columns, shares = [target.column for target in self.targets], self.shares
        truth, probabilities = self.truth[:, columns], self.predicted[:, columns]
        found = {}
        if self._has_probabilities:
            found["roc_auc" if self.one_target else "roc_auc_ovr"] = scores.roc_auc(self._rankings, truth, shares)
        if self.one_target:
            true = truth[:, 0]
            if self._has_probabilities:
                found["average_precision"] = scores.average_precision(self._rankings[0], true, shares)
            found |= scores.decision_scores(true, self._decided, shares)
            if self.payoff is not None:
                found["payoff"] = scores.payoff_score(true, self._decided, self.weights, self.payoff)
            truth, probabilities = with_complements(truth), with_complements(probabilities)
        else:
            found["accuracy"] = scores.accuracy(truth, self._decided, shares)
            found["balanced_accuracy"] = scores.balanced_accuracy(truth, self._decided, shares)
        return found | scores.probability_scores(truth, probabilities, shares) if self._has_probabilities else found

    def tables(self, bins: Any) -> dict[str, pd.DataFrame]:
        tables = {"confusion": self._confusion()}
        if not self._has_probabilities:
            return tables
        gains, thresholds = [], []
        for ranking in self._rankings:
            cases = ranking.outcomes.sum()
            weights = np.array([ranking.weights.sum() - cases, cases])
            perfect = Ranking.of(np.arange(2), np.arange(2), weights)
            gains.append(curves.gain_table(ranking, perfect, self._unit))
            thresholds.append(curves.threshold_table(ranking, self.payoff))
        return tables | {
            "calibration": self._calibration(bins),
            "thresholds": stack_targets(thresholds, self.targets),
            "gain": stack_targets(gains, self.targets),
        }

    def _confusion(self) -> pd.DataFrame:
        labels = [each.label for each in self._classes]
        truth, decided = self.truth[:, [target.column for target in self.targets]], self._decided.astype(int)
        if (target := self.one_target) is not None:
            truth = with_complements(truth)
            labels = [labels[not target.class_position] if len(labels) == 2 else None, target.label]
        counts = np.array([np.bincount(decided, self.weights * true, len(labels)) for true in truth.T])
        index = pd.Index(labels, dtype=object)
        return pd.DataFrame(counts, index.rename("observed"), index.rename("predicted"))
