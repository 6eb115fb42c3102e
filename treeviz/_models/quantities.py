"""Codes for what a model's numbers mean. Results hold these, and figures look up the words for them."""

from enum import StrEnum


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
    SURVIVAL_TIME = "survival_time"
    LOG_TIME = "log_time"
    RANKING_SCORE = "ranking_score"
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
