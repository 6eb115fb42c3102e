"""A model together with the rows of one call, loaded and checked once. Every analysis starts from one."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from treeviz._data.dataset import PER_ROW, Dataset
from treeviz._data.table import Rows
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor
from treeviz.compute._common.bias import MeanGap, check_mean
from treeviz.compute._common.loading import load_labelled, load_optional_rows, load_table, named_weights, prepare_target
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.results.measure import Note
from treeviz.results.result import plain

_OTHER_TABLES = ("train", "calibration", "background")
STUDY_ARGUMENTS = ("model", "X", *PER_ROW, *_OTHER_TABLES, "feature_names", "n_jobs", "progress")


@dataclass(frozen=True, eq=False)
class Study:
    """A compute function takes one in place of a model, so that a plot or a report loads and predicts only once."""

    predictor: Predictor
    rows: Dataset | None  # None without X
    runner: Runner
    tables: Mapping[str, Dataset] = field(default_factory=dict)  # "train", "calibration" or "background"
    gap: MeanGap | None = None  # in all of X
    whole: "Study | None" = None  # the study of all of X, if these rows are a part of it
    positions: np.ndarray | None = None  # of these rows in the whole
    # What has been worked out for these rows. `replace` hands it on, so it must not change `rows`: use `take`.
    cache: dict[str, Any] = field(default_factory=dict)

    @property
    def data(self) -> Dataset:
        """The rows, for an analysis that needs them."""
        if self.rows is None:
            raise TypeError("X is missing; pass the table of rows after the model")
        return self.rows

    @property
    def outputs(self) -> Outputs:
        return self.predictor.outputs

    @property
    def feature_names(self) -> list[Hashable]:
        return self.predictor.features.names

    @property
    def notes(self) -> list[Note]:
        """What every result of this study should say."""
        if (gap := self.gap) is None:
            return []
        means = {"subject": gap.target.public(), "predicted": gap.predicted, "observed": gap.observed}
        return [Note("common.note_mean_gap", means)]

    @property
    def predictions(self) -> np.ndarray:
        """(rows, all the model's targets), offsets included. It must not be written to."""
        if "predictions" not in self.cache:
            self.cache["predictions"] = self.runner.predict(self.predictor, self.data)
        return np.asarray(self.cache["predictions"])

    def predictions_at(self, rows: np.ndarray) -> np.ndarray:
        """For a sample of distinct rows, in their order. One that holds them all is kept for later."""
        return (self if len(rows) == len(self.data) else self.take(rows)).predictions

    @cached_property
    def truth(self) -> np.ndarray | None:
        """y laid out as the predictions are, or None without y."""
        return None if self.data.y is None else self.outputs.truth(self.data.y)

    @property
    def seen_rows(self) -> SeenRows | None:
        """Whether the model saw these rows in fitting. That shows only in all of X, so a part asks the whole."""
        if self.whole is not None:
            return self.whole.seen_rows
        if "seen_rows" not in self.cache:
            is_train = "train" in self.tables and self.tables["train"].table.equals(self.data.table)
            self.cache["seen_rows"] = (
                SeenRows.TRAINING if is_train else detect_training_rows(self.predictor, self.data.table, self.runner)
            )
        return self.cache["seen_rows"]

    def take(self, rows: Rows, weights: np.ndarray | None = None) -> Self:
        """The study of some of the rows, such as a group or a sample. A sample may bring `weights` of its own."""
        data = self.data.take(rows)
        cache = {"predictions": self.predictions[rows]} if "predictions" in self.cache else {}
        data = data if weights is None else replace(data, weights=weights)
        positions = np.arange(len(self.data)) if self.positions is None else self.positions
        return replace(self, rows=data, whole=self.whole or self, positions=positions[rows], cache=cache)


def load_study(arguments: Mapping[str, Any]) -> Study:
    """The study that a public function's `arguments` describe, by the names in `STUDY_ARGUMENTS`."""
    if isinstance(arguments["model"], Study):
        return arguments["model"]
    runner = Runner(arguments.get("n_jobs"), arguments.get("progress"))
    per_row = {name: arguments[name] for name in PER_ROW if arguments.get(name) is not None}
    shared = {name: arguments.get(name) for name in ("feature_names", "n_jobs")}
    prepared = prepare_target(arguments["model"], arguments.get("target"), arguments.get("n_jobs"))
    predictor, rows = load_optional_rows(prepared, arguments.get("X"), **shared, **per_row)
    study = Study(predictor, rows, runner)
    gap = None if rows is None else check_mean(predictor, rows, study.predictions_at)
    tables = {}
    for role in _OTHER_TABLES:
        if rows is None or (given := arguments.get(role)) is None:
            continue
        if role == "background":
            tables[role] = load_table(predictor, given, role)
        else:
            offset = per_row.get("offset", rows.offset)  # a booster's own table may have brought them
            tables[role] = load_labelled(predictor, given, f"{role}=", offset, per_row.get("by"))
    if "train" in tables:
        train = arguments["train"][0] if isinstance(arguments["train"], tuple | list) else arguments["train"]
        if (weights := named_weights(predictor, train, per_row.get("sample_weight"), "train=")) is not None:
            tables["train"] = replace(tables["train"], weights=weights)
    return replace(study, tables=tables, gap=gap)


def settings_of(arguments: Mapping[str, Any], **resolved: Any) -> dict[str, Any]:
    """What a result remembers of a call: its plain arguments, and over them the defaults as they were `resolved`."""
    own = {name: value for name, value in arguments.items() if name not in (*STUDY_ARGUMENTS, "max_memory")}
    # A scorer cannot be saved, and a generator has moved on since.
    return {
        name: plain(value)
        for name, value in (own | resolved).items()
        if not callable(value) and not isinstance(value, np.random.Generator | np.random.RandomState)
    }
