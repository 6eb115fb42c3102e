"""Which phrase of the catalogue names each quantity, on each scale."""

from treeviz.results.measure import Quantity, Unit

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


def measure_keys(quantity: Quantity, unit: Unit, *, has_subject: bool, has_level: bool) -> tuple[str, str | None]:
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
