"""The user's labels and formats."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from languages import LANGUAGES, drawn_lines
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from treeviz import config_context
from treeviz._models.outputs import Meaning, ModelTarget, Outputs
from treeviz._text.labels import Labels
from treeviz.results.measure import Quantity, Unit


@given(st.lists(st.floats(-1e10, 1e10), min_size=1, max_size=5), st.sampled_from([None, "${x:,.0f}", "{:.2f}"]))
def test_no_amount_reads_as_a_signed_zero(numbers, value_format):
    for text in Labels(value_format=value_format).amounts(numbers):
        assert text[0] not in "+−" or re.search("[1-9]", text)


def target(quantity=Quantity.VALUE, **fields):
    return ModelTarget(key=0, column=0, output=0, raw_column=0, quantity=quantity, **fields)


BAD = target(Quantity.PROBABILITY, label="bad", class_position=1)
QUANTILES = [
    target(Quantity.QUANTILE, shares_y=True, alpha=alpha, output_name="days", n_outputs=2) for alpha in (0.025, 0.95)
]


@pytest.mark.parametrize(
    ("targets", "unit", "expected"),
    [
        ([target(output_name="price")], Unit.RESPONSE, "Predicted price"),
        ([target()], Unit.LOG, "Predicted value (log scale)"),
        ([BAD], Unit.RESPONSE, "Probability of bad"),
        ([BAD], Unit.LOG_ODDS, "Log-odds of bad"),
        ([BAD, BAD], Unit.MARGIN, "Margin of each class"),
        ([target(Quantity.PROBABILITY, label=1, class_position=1)], Unit.RESPONSE, "Probability of class 1"),
        ([target(Quantity.HAZARD_RATIO, output_name="days")], Unit.RESPONSE, "Hazard ratio"),
        ([target(Quantity.HAZARD_RATIO, output_name="days")], Unit.LOG, "Log hazard ratio"),
        ([target(Quantity.RANKING_SCORE, output_name="grade")], Unit.RESPONSE, "Ranking score"),
        ([target(Quantity.MARGIN, output_name="bad")], Unit.RESPONSE, "Margin (raw score)"),
        ([target(Quantity.MARGIN, label="bad", class_position=1)], Unit.MARGIN, "Margin of bad"),
        (QUANTILES[1:], Unit.RESPONSE, "Predicted 95% quantile of days"),
        (QUANTILES, Unit.RESPONSE, "Predicted quantile of days"),
    ],
)
def test_an_axis_names_what_the_numbers_are(targets, unit, expected):
    assert Labels().axis_label(targets, unit) == expected


def test_quantiles_are_told_apart_by_their_levels():
    assert [Labels().target(each) for each in QUANTILES] == ["2.5% quantile", "95% quantile"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_quantity_has_words_of_its_own_on_every_scale(language):
    with config_context(language=language):
        labels = Labels()
    for name, alpha in itertools.product((None, "y"), (None, 0.9)):
        for unit in Unit:
            targets = [[target(quantity, output_name=name, alpha=alpha)] for quantity in Quantity]
            assert all(labels.measure(each, unit)[1:] in labels.change_label(each, unit) for each in targets)
        assert len({labels.measure(each) for each in targets}) == len(Quantity)


def shown(text):
    figure = Figure()
    figure.text(0.5, 0.5, text)
    return drawn_lines(figure)[0]


@pytest.mark.parametrize("parse_math", [True, False])
@pytest.mark.parametrize("text", ["$0-$10", "a_$_b_$", "$", r"a\$b$", "{x}"])
def test_text_is_drawn_as_typed(text, parse_math):
    with rc_context({"text.parse_math": parse_math}), config_context(phrases={"common.class": "$ {label} $"}):
        labels = Labels({"a": text}, target_label=text, value_format="${x:.0f}")
        assert shown(labels.feature("a")) == shown(labels.feature(text)) == shown(labels.category(text)) == text
        assert shown(labels.say("common.class", label=labels.row(text))) == f"$ {text} $"
        assert shown(labels.axis_label([target()]) + labels.value(-5)) == f"Predicted {text}−$5"


def test_mathtext_is_for_what_the_user_passes_and_never_for_the_data():
    with config_context(mathtext=True):
        labels = Labels({"a": "NO$_2$"}, value_format="${x:.0f}", feature_formats={"a": "{x:.0f} m$^2$"})
        assert labels.feature_equals("a", 3) == "NO$_2$ = 3 m$^2$"
        assert labels.feature_equals("$b$", "$c$") == r"\$b\$ = \$c\$"
        assert labels.value(3) == r"\$3"
        with pytest.raises(ValueError, match="not valid mathtext"):
            Labels(target_label=r"$\nosuch$")


@pytest.mark.parametrize(
    ("style", "english", "german"),
    [
        ("ca. {x:,.1f}", "−ca. 1,234.5", "−ca. 1.234,5"),
        ("%.1f %%", "−1234.5 %", "−1234,5 %"),
        ("{:+.1f}", "−1234.5", "−1234,5"),
        (lambda value: f"{value:.1f}", "−1234.5", "−1234.5"),
    ],
)
def test_a_format_string_takes_the_languages_separators(style, english, german):
    assert Labels(feature_formats={"a": style}).feature_value("a", -1234.5) == english
    with config_context(language="de"):
        assert Labels(value_format=style).value(-1234.5) == german


def test_formats_for_whole_numbers_and_matplotlibs_own_work():
    assert Labels(feature_formats={"a": "{x:,d} m"}).feature_value("a", np.int64(1200)) == "1,200 m"
    assert Labels(value_format=PercentFormatter(1, decimals=0)).value(0.25) == "25%"
    assert Labels(feature_formats={"a": "{x:.0f} m"}).feature_equals("a", np.nan) == "a is missing"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature_formats": "{x}"}, "feature_formats must be a dict"),
        ({"feature_formats": {"a": "m"}}, r"feature_formats\['a'\]='m' does not format a number"),
        ({"value_format": "{y}"}, "does not format a number"),
    ],
)
def test_bad_formats_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Labels(**arguments)


def test_probabilities_are_percents_and_their_changes_are_points():
    labels, unit, targets = Labels(), Unit.RESPONSE, Outputs.classifier([["good", "bad"]]).targets[1:]
    assert [labels.level(0.2834, step, unit, targets) for step in (5, 0.2, 0.02)] == ["28%", "28.3%", "28.34%"]
    assert labels.amounts([0.123, -0.01], unit, targets) == ["+12.3 pts", "−1.0 pts"]
    assert labels.formatter(unit, targets)(0.025) == "2.5%"
    assert [labels.change_formatter(unit, targets)(change) for change in (-0.1, 0)] == ["−10 pts", "0"]
    assert labels.formatter(Unit.LOG_ODDS, targets) is None
    assert Labels(value_format="{x:.2f}").formatter(unit, targets)(0.2) == "0.20"


def test_quantiles_of_several_columns_of_y_are_named_by_column():
    meanings = (Meaning(quantity=Quantity.QUANTILE, alpha=0.9),)
    targets = Outputs(2, meanings=meanings, output_names=("u", "v")).targets
    assert [Labels().target(each) for each in targets] == ["u", "v"]
