"""What targets are called, and the phrase of the catalogue that names each quantity on each scale."""

from collections.abc import Sequence

from treeviz._text.catalogue import capital
from treeviz._text.phrases import Phrases
from treeviz.results.measure import Quantity, Target, Unit

_LEVEL_NAMES = {Quantity.QUANTILE: "common.quantile", Quantity.EXPECTILE: "common.expectile"}
_QUANTITIES = {
    Quantity.VALUE: "measure.value",
    Quantity.PROBABILITY: "measure.probability",
    Quantity.SHARE: "measure.share",
    Quantity.ANOMALY: "measure.anomaly",
    Quantity.QUANTILE: "measure.quantile",
    Quantity.EXPECTILE: "measure.expectile",
    Quantity.VARIANCE: "measure.variance",
    Quantity.HAZARD_RATIO: "measure.hazard_ratio",
    Quantity.LOG_HAZARD_RATIO: "measure.log_hazard_ratio",
    Quantity.SURVIVAL_TIME: "measure.survival_time",
    Quantity.LOG_TIME: "measure.log_time",
    Quantity.RISK_SCORE: "measure.risk_score",
    Quantity.SURVIVAL_PROBABILITY: "measure.survival_probability",
    Quantity.RANKING_SCORE: "measure.ranking_score",
    Quantity.INTENSITY: "measure.intensity",
    Quantity.MARGIN: "measure.margin",
}

# For a target that has no name, or several that have different ones.
_UNNAMED = {
    "measure.value": "measure.value_unnamed",
    "measure.quantile": "measure.quantile_unnamed",
    "measure.quantiles": "measure.quantiles_unnamed",
    "measure.expectile": "measure.expectile_unnamed",
    "measure.expectiles": "measure.expectiles_unnamed",
    "measure.variance": "measure.variance_unnamed",
    "measure.probability": "measure.probability_unnamed",
    "measure.share": "measure.share_unnamed",
    "measure.log_odds": "measure.log_odds_unnamed",
    "measure.class_margin": "measure.class_margin_unnamed",
    "measure.anomaly": "measure.anomaly_unnamed",
}

# For several quantiles or expectiles at once.
_WITHOUT_LEVEL = {"measure.quantile": "measure.quantiles", "measure.expectile": "measure.expectiles"}

# Quantities whose raw scale has a name of its own.
_RAW_QUANTITIES = {
    (Quantity.PROBABILITY, Unit.LOG_ODDS): "measure.log_odds",
    (Quantity.PROBABILITY, Unit.MARGIN): "measure.class_margin",
    (Quantity.SHARE, Unit.LOG_ODDS): "measure.log_odds",
    (Quantity.SHARE, Unit.MARGIN): "measure.class_margin",
    (Quantity.ANOMALY, Unit.PATH_LENGTH): "measure.path_length",
    (Quantity.HAZARD_RATIO, Unit.LOG): "measure.log_hazard_ratio",
    (Quantity.SURVIVAL_TIME, Unit.LOG): "measure.log_time",
    (Quantity.MARGIN, Unit.MARGIN): "measure.margin",
    (Quantity.RANKING_SCORE, Unit.MARGIN): "measure.ranking_score",
}

_SCALES = {
    Unit.LOG_ODDS: "measure.scale_log_odds",
    Unit.LOG: "measure.scale_log",
    Unit.SQUARE_ROOT: "measure.scale_square_root",
    Unit.MARGIN: "measure.scale_margin",
    Unit.TRANSFORMED: "measure.scale_transformed",
    Unit.PATH_LENGTH: "measure.scale_path_length",
}


class TargetLabels(Phrases):
    """The names of classes and outputs, and of what is measured about them."""

    def target(self, target: Target) -> str:
        """A short name, to tell several targets apart."""
        is_of_one_y = target.shares_y or target.n_outputs == 1  # the columns of a y may all have one level
        if is_of_one_y and target.quantity in _LEVEL_NAMES and target.alpha is not None:
            return self.level_name(target)
        if target.class_position is None:
            return self._output(target)
        if self.class_labels and target.label in self.class_labels:
            label = self.user_text(self.class_labels[target.label])
        else:
            label = self.category(target.label)
        return label if target.n_outputs == 1 else f"{self._output(target)} = {label}"

    def level_name(self, target: Target) -> str:
        """Which quantile or expectile a target is: "95% quantile"."""
        assert target.alpha is not None
        return self.say(_LEVEL_NAMES[target.quantity], level=self.numbers.percent_tick(target.alpha))

    def _output(self, target: Target) -> str:
        if target.output_name:
            return self.literal(target.output_name)
        return self.say("common.output", position=str(target.output))

    def subject(self, targets: Sequence[Target]) -> str:
        """What is predicted, such as "Sale_Price" or "bad"."""
        if name := self._subject_name(targets):
            return name
        if targets[0].quantity is Quantity.ANOMALY:
            return self.say("common.anomaly_score")
        return self.say("common.value" if targets[0].class_position is None else "common.each_class")

    def _subject_name(self, targets: Sequence[Target]) -> str | None:
        """None if the targets have no one name."""
        first = targets[0]
        if first.class_position is not None and len(targets) == 1:
            return self._class_name(first)
        if self.target_label:
            return self.user_text(self.target_label)
        if first.class_position is not None or first.quantity is Quantity.ANOMALY:
            return None
        if first.output_name and all(target.output_name == first.output_name for target in targets):
            return self.literal(first.output_name)
        is_one_of_several = len(targets) == 1 and first.n_outputs > 1 and first.quantity is Quantity.VALUE
        return self._output(first) if is_one_of_several else None

    def _class_name(self, target: Target) -> str:
        name = self.target(target)
        if self.target_label:
            return f"{self.user_text(self.target_label)} = {name}"
        speaks_for_itself = isinstance(target.label, str) or target.label in (self.class_labels or {})
        if speaks_for_itself or target.n_outputs > 1:
            return name
        if target.output_name:
            return f"{self.literal(target.output_name)} = {name}"
        return self.say("common.class", label=name)

    def measure(self, targets: Sequence[Target], unit: Unit = Unit.RESPONSE) -> str:
        """The quantity and its scale, as inside a sentence: "predicted Sale_Price", "log-odds of bad"."""
        # A model's outputs may differ in kind, as a mean and a variance do.
        quantities = {target.quantity for target in targets}
        quantity = quantities.pop() if len(quantities) == 1 else Quantity.VALUE
        levels = {target.alpha for target in targets}
        level = levels.pop() if len(levels) == 1 else None
        subject = self._subject_name(targets)
        if quantity is Quantity.MARGIN and targets[0].class_position is not None:  # a custom objective's classes
            quantity, unit = Quantity.PROBABILITY, Unit.MARGIN

        name_key, scale_key = _measure_keys(quantity, unit, has_subject=bool(subject), has_level=level is not None)
        time = ""
        if quantity is Quantity.SURVIVAL_PROBABILITY:
            time = self.numbers.fixed(targets[0].time or 0, 8, trim=True)
            name_key = name_key if len({each.time for each in targets}) == 1 else "measure.survival_probabilities"
        name = self.say(name_key, subject=subject or "", level=self.numbers.percent_tick(level or 0), time=time)
        return name if scale_key is None else self.say(scale_key, measure=name)

    def odds(self, targets: Sequence[Target]) -> str:
        subject = self._subject_name(targets)
        return self.say("measure.odds", subject=subject) if subject else self.say("measure.odds_unnamed")

    def axis_label(self, targets: Sequence[Target], unit: Unit = Unit.RESPONSE) -> str:
        return capital(self.measure(targets, unit))

    def change_label(self, targets: Sequence[Target], unit: Unit = Unit.RESPONSE) -> str:
        return self.say("measure.axis_change", measure=self.measure(targets, unit))


def _measure_keys(quantity: Quantity, unit: Unit, *, has_subject: bool, has_level: bool) -> tuple[str, str | None]:
    """The key of the quantity's name and, if that name does not say it, the key that adds the scale."""
    if (quantity, unit) in _RAW_QUANTITIES:
        name, scale = _RAW_QUANTITIES[quantity, unit], None
    else:
        name, scale = _QUANTITIES[quantity], _SCALES.get(unit)
    if not has_level:
        name = _WITHOUT_LEVEL.get(name, name)
    if not has_subject:
        name = _UNNAMED.get(name, name)
    return name, scale
