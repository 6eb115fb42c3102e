"""Codes for what a result's numbers mean. Figures look up the words for them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, cast

from treeviz._checks import listing, one_of


class Quantity(StrEnum):
    """What one column of predictions is."""

    VALUE = "value"  # the target itself, in its own units
    PROBABILITY = "probability"
    SHARE = "share"  # of the rows that are given the class, for a classifier with no probabilities
    ANOMALY = "anomaly"
    QUANTILE = "quantile"  # of the target, at `Target.alpha`
    EXPECTILE = "expectile"  # likewise
    VARIANCE = "variance"  # of the target
    HAZARD_RATIO = "hazard_ratio"
    LOG_HAZARD_RATIO = "log_hazard_ratio"
    SURVIVAL_TIME = "survival_time"
    LOG_TIME = "log_time"
    RISK_SCORE = "risk_score"  # of a survival model; a higher one means an earlier event
    SURVIVAL_PROBABILITY = "survival_probability"  # to the time that is `Target.key`
    RANKING_SCORE = "ranking_score"
    INTENSITY = "intensity"  # of an event whose probability is 1 - exp(-intensity)
    MARGIN = "margin"  # of an objective whose link is unknown


class Unit(StrEnum):
    """The scale that some numbers lie on: the prediction's own, or that of the margins behind a link."""

    RESPONSE = ""
    LOG_ODDS = "log-odds"
    LOG = "log"
    SQUARE_ROOT = "square root"
    MARGIN = "margin"
    TRANSFORMED = "transformed"
    PATH_LENGTH = "path length"


@dataclass(frozen=True)
class Target:
    """One column of a model's predictions: an output, or one class of it.

    Attributes
    ----------
    key : hashable, default 0
        What ``target=`` takes to choose it.
    quantity : str, default "value"
        What is predicted, such as ``"value"``, ``"probability"`` or ``"quantile"``.
    output_name : str, optional
        The name of its column of y.
    label, class_position : optional
        For a class: its label, and its position among the output's classes.
    alpha : float, optional
        Which quantile or expectile it is.
    output, n_outputs : int
        The position of its output among the model's, and their number.
    column, n_columns : int
        Its position among all the model's targets, and their number. They decide its colour.
    shares_y : bool, default False
        All outputs describe one column of y, as several quantiles do.
    is_on_y_scale, is_mean : bool, default True
        Whether y may be drawn beside it, and whether it estimates y's mean.
    """

    key: Hashable = 0
    quantity: Quantity = Quantity.VALUE
    output_name: str | None = None
    label: Hashable = None
    class_position: int | None = None
    alpha: float | None = None
    output: int = 0
    n_outputs: int = 1
    column: int = 0
    n_columns: int = 1
    shares_y: bool = False
    is_on_y_scale: bool = True
    is_mean: bool = True

    def __post_init__(self) -> None:
        one_of("quantity", self.quantity, [quantity.value for quantity in Quantity])
        object.__setattr__(self, "quantity", Quantity(self.quantity))

    @property
    def time(self) -> float | None:
        """The time that a probability of surviving is for."""
        return cast(float, self.key) if self.quantity is Quantity.SURVIVAL_PROBABILITY else None

    def public(self) -> "Target":
        """Without what a model's own targets know of its trees, which is no part of a result."""
        return Target(**{each.name: getattr(self, each.name) for each in fields(Target)})

    def answers_to(self, key: Any) -> bool:
        """Whether ``target=key`` means this one, by its position, its class or the name of its column of y.

        Parameters
        ----------
        key : object
            What was passed as ``target=``.
        """
        if _same(key, self.key):
            return True
        if self.output_name is None or self.shares_y:
            return False
        if self.class_position is None:
            return _same(key, self.output_name)
        return self.n_outputs > 1 and _same(key, (self.output_name, self.label))


def _same(given: Any, known: Any) -> bool:
    # A set compares hashes first, so a tuple is never compared with a NumPy number, which would give an array.
    return isinstance(given, Hashable) and given in {known}


def find_target(targets: Sequence[Target], key: Any) -> int:
    for position, target in enumerate(targets):
        if target.answers_to(key):
            return position
    raise ValueError(f"target={key!r} is not available; pass one of {listing(t.key for t in targets)}")


@dataclass(frozen=True)
class Measure:
    """What a result's numbers are. Results with equal measures can share an axis.

    Attributes
    ----------
    quantity : str
        What was computed, such as ``"shap"`` or ``"pdp"``. Each result lists its own.
    targets : sequence of Target
        The predictions that it is about. The default is one unnamed number.
    scale : {"response", "raw", "ratio"}, default "response"
        The prediction's own units, the margin behind a link, or factors.
    unit : str, default ""
        The name of that margin, such as ``"log-odds"`` or ``"log"``.
    """

    quantity: str
    targets: Sequence[Target] = (Target(),)
    scale: str = "response"
    unit: Unit = Unit.RESPONSE

    def __post_init__(self) -> None:
        one_of("scale", self.scale, ("response", "raw", "ratio"))
        one_of("unit", self.unit, [unit.value for unit in Unit])
        if not self.targets or not all(isinstance(target, Target) for target in self.targets):
            raise TypeError(f"targets must be a list of at least one Target, got {self.targets!r}")
        object.__setattr__(self, "targets", tuple(target.public() for target in self.targets))
        object.__setattr__(self, "unit", Unit(self.unit))


@dataclass(frozen=True)
class Note:
    """A caveat on a result, which a figure states in its own language.

    Attributes
    ----------
    code : str
        The key of a phrase, such as ``"importances.note_training_rows"``.
    values : dict
        What fills the phrase's placeholders.
    """

    code: str
    values: Mapping[str, Any] = field(default_factory=dict)
