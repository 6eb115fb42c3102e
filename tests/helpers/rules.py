"""Reads a tree's rules against a table, as a person would."""

import re

import numpy as np
from oracles import holds

_BETWEEN = re.compile(r"(\S+) ([<≤]) (\S+) ([<≤] .*)")


def rows_of_rule(rule, X):
    """Which rows the rule holds for. Each feature may be named once."""
    chosen, features = np.ones(len(X), bool), []
    for clause in [] if rule == "all rows" else rule.split(" and "):
        clause = clause.removeprefix("(").removesuffix(")")
        if (name := clause.partition(" = ")[0]) in X and X[name].dtype.kind in "iuf":  # a number, and not a label
            clause = re.sub(r"^(\S+) = (−?[\d.]+)", r"\2 ≤ \1 ≤ \2", clause)
        if between := _BETWEEN.fullmatch(clause):
            low, sign, feature, rest = between.groups()
            exceptions = "".join(rest.split(" ", 2)[2:])
            above = f"{feature} {'>' if sign == '<' else '≥'} {low} {exceptions}".strip()
            chosen &= holds(above, feature, X) & holds(f"{feature} {rest}", feature, X)
        else:
            feature = clause.partition(" ")[0]
            chosen &= holds(clause, feature, X)
        features.append(feature)
    assert len(set(features)) == len(features), rule
    return chosen


def rule_of_each_row(rules, X):
    """The position of the one rule that holds for each row."""
    holding = np.array([rows_of_rule(rule, X) for rule in rules["rule"]])
    assert (holding.sum(axis=0) == 1).all()
    assert holding.sum(axis=1).tolist() == rules["n"].tolist()
    return holding.argmax(axis=0)
