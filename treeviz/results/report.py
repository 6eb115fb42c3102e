"""The result of `report`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from treeviz import _checks as checks
from treeviz.results.result import Result, Schema, count

QUESTIONS = (
    *("performance", "errors", "importances", "effects", "rules"),
    *("contributions", "counterfactuals", "neighbors", "intervals"),
)
ROW_QUESTIONS = ("contributions", "counterfactuals", "neighbors")


def read_questions(questions: Any) -> list[str]:
    """The argument ``questions=`` as a list."""
    listed = checks.one_or_many(questions)
    for question in listed:
        checks.one_of("questions", question, QUESTIONS)
    if not listed:
        raise ValueError(f"questions is empty; leave it out, or pass some of {', '.join(map(repr, QUESTIONS))}")
    return list(dict.fromkeys(listed))


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """The answers on a report's page.

    The measure's quantity is ``"report"``. A note with the value ``"question"`` says why that one has no answer, and
    the others are about the whole page.

    ``"summary"``
        One line: the ``model``'s kind, and the ``count`` of X's rows.
    ``"scores"``
        By score, the table of a `Performance`, and given ``train=`` the column ``training``. This is ``to_frame()``,
        which is empty if nothing could be scored.
    ``"row"``, optional
        One line: the ``label`` of the row that is explained.

    Attributes
    ----------
    results : dict
        The result that answers each question, in the order of the page.
    """

    results: Mapping[str, Result] = field(default_factory=dict)

    _QUANTITIES = ("report",)
    _SCHEMAS: ClassVar[Mapping[str, Schema]] = {
        "scores": Schema(["value"], by_target=False),
        "summary": Schema(["count"], ["model"], by_target=False),
        "row": Schema(labels=["label"], by_target=False, is_data=True),
    }

    def _check(self) -> None:
        if not all(isinstance(result, Result) for result in self.results.values()):
            raise TypeError(f"results must be a dict from a question to its result, got {self.results!r}")
        if len(self.tables["summary"]) != 1:
            raise ValueError("the table 'summary' must have one line")

    @property
    def feature_names(self) -> list[Hashable]:
        return list(dict.fromkeys(name for result in self.results.values() for name in result.feature_names))

    def without_data(self) -> Self:
        results = {question: result.without_data() for question, result in self.results.items()}
        return replace(super().without_data(), results=results)

    def _summary(self) -> str:
        model, n_rows = self.tables["summary"].iloc[0][["model", "count"]]
        return f"{model} on {count(n_rows, 'row')}; {', '.join(self.results)}"
