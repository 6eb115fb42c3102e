"""`Errors`: the segments of rows in which a model's loss is high."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

import pandas as pd

from treeviz import _checks as checks
from treeviz.results.conditions import Condition, Limit, Relation
from treeviz.results.result import Result, Schema, count

Clauses = Sequence[tuple[Hashable, list[Condition]]]

VERDICTS = ("too high", "too low", "too sure", "noisy")
_CONDITION_COLUMNS = ("feature", "relation", "low", "includes_low", "high", "includes_high", "categories", "or_missing")


class Errors(Result):
    """The segments of rows in which a model errs most, from `errors`.

    Segments are numbered from 0, with the most excess loss first. No row lies in two.

    ``tables["segments"]``, by ``segment``
        ``rule``, in English. ``n`` and ``share`` count all rows of X, unweighted. The rest is measured on the
        rows that the search did not see: the mean ``loss``, its 95% interval from ``lower`` to ``upper``, its
        ``ratio`` to the loss of all rows, and ``bias``, the mean of observed minus predicted.
    ``tables["verdicts"]``, by ``segment``
        ``verdict`` is "too high", "too low", "too sure" (a classifier's high probabilities are too high and
        its low ones too low) or "noisy" (none of these is clear). ``predicted`` and ``observed`` are the means
        behind ``bias``. They belong to ``target``, the class or output that is most clearly off.
    ``tables["conditions"]``, by ``segment``, with a line per feature of its rule
        ``feature``, and ``relation``: "range", "in", "not_in", "is_missing" or "is_present". A range has ``low``
        or ``high`` or both, with ``includes_low`` and ``includes_high``. ``categories`` are those listed, and
        ``or_missing`` says whether missing values pass too.
    ``tables["overall"]``, one line
        The ``loss`` of all ``n`` rows, and ``n_checked``, the number of rows that confirmed the segments.
    ``tables["rows"]``, by X's index, optional
        Each row's ``segment``, or -1.

    The measure's quantity is the loss: ``"squared_error"``, ``"brier"``, ``"pinball"`` or ``"expectile"``.
    """

    _SCHEMAS: ClassVar = {
        "segments": Schema(("n", "share", "loss", "lower", "upper", "ratio", "bias"), ("rule",), by_target=False),
        "verdicts": Schema(("predicted", "observed"), ("verdict", "target"), by_target=False),
        "conditions": Schema(labels=_CONDITION_COLUMNS, by_target=False),
        "overall": Schema(("loss", "n", "n_checked"), by_target=False),
        "rows": Schema(("segment",), by_target=False, by_row=True, is_optional=True),
    }
    _QUANTITIES = ("squared_error", "brier", "pinball", "expectile")

    def _check(self) -> None:
        segments, verdicts = self.tables["segments"], self.tables["verdicts"]
        if not verdicts.index.equals(segments.index) or set(self.tables["conditions"].index) != set(segments.index):
            raise ValueError("the tables 'segments', 'verdicts' and 'conditions' must describe the same segments")
        for verdict in verdicts["verdict"]:
            checks.one_of("verdict", verdict, VERDICTS)

    @property
    def segment(self) -> pd.Series:
        """For each row of X, the number of its segment, or -1."""
        return self.tables["rows"]["segment"].copy()

    @property
    def feature_names(self) -> list[Hashable]:
        """The features in the rules."""
        return list(dict.fromkeys(self.tables["conditions"]["feature"]))

    def _summary(self) -> str:
        n_rows = self.tables["overall"]["n"].iloc[0]
        return f"{count(len(self.tables['segments']), 'segment')} with a high loss, in {count(n_rows, 'row')}"


def condition_table(rules: Sequence[Clauses]) -> pd.DataFrame:
    """The table "conditions", from each segment's clauses."""
    lines, segments = [], []
    for segment, clauses in enumerate(rules):
        for feature, (condition,) in clauses:
            low, high = condition.low or Limit(None, False), condition.high or Limit(None, False)
            limits = low.value, low.is_included, high.value, high.is_included
            lines.append((feature, condition.relation.value, *limits, condition.categories, condition.or_missing))
            segments.append(segment)
    table = pd.DataFrame(lines, pd.Index(segments, int, name="segment"), _CONDITION_COLUMNS, dtype=object)
    return table.astype(dict.fromkeys(["includes_low", "includes_high", "or_missing"], bool))


def clauses_of(result: Errors, segment: Hashable) -> Clauses:
    """One segment's clauses, from the table "conditions"."""
    clauses = []
    for line in result.tables["conditions"].loc[[segment]].to_dict("records"):
        low = None if pd.isna(line["low"]) else Limit(line["low"], line["includes_low"])
        high = None if pd.isna(line["high"]) else Limit(line["high"], line["includes_high"])
        condition = Condition(Relation(line["relation"]), low, high, tuple(line["categories"]), line["or_missing"])
        clauses.append((line["feature"], [condition]))
    return clauses
