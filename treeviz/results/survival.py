"""Kaplan–Meier curves."""

import pandas as pd


def kaplan_meier(counts: pd.DataFrame) -> pd.DataFrame:
    """A curve for each node, from lines with a ``node``, a ``time`` and the weight of its ``events`` and ``censored``.

    A row that is censored at the time of an event was still at risk of it.
    """
    table = counts.groupby(["node", "time"])[["events", "censored"]].sum()
    leaving = table["events"] + table["censored"]
    at_risk = leaving.iloc[::-1].groupby("node").cumsum().iloc[::-1]
    return table.assign(survival=(1 - table["events"] / at_risk).groupby("node").cumprod())
