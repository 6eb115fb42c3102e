"""Ticks fit, differ, and speak the plot's language."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import treeviz
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, odds_axis, percent_axis, ratio_axis
from treeviz._text.labels import Labels


def axes_with(set_ticks, limits, width=4, **options):
    ax = Figure(figsize=(width, 2)).subplots()
    set_ticks(ax.xaxis, Style.of(ax, Labels()), **options)
    ax.set_xlim(limits)
    return ax


def tick_texts(ax):
    return ax.xaxis.get_major_formatter().format_ticks(ax.get_xticks())


@pytest.mark.parametrize(
    ("set_ticks", "limits", "expected"),
    [
        (number_axis, (0, 4100), ["0", "1,000", "2,000", "3,000", "4,000"]),
        (percent_axis, (0, 0.3), ["0%", "5%", "10%", "15%", "20%", "25%", "30%"]),
        (odds_axis, (-3, 3), ["5%", "10%", "20%", "50%", "80%", "90%", "95%"]),
        (ratio_axis, (0.45, 2.2), ["0.5", "0.7", "1", "1.5", "2"]),
    ],
)
def test_ticks_are_round(set_ticks, limits, expected):
    assert tick_texts(axes_with(set_ticks, limits, width=5)) == expected


def test_a_short_axis_with_no_legible_step_keeps_its_two_ends():
    assert axes_with(number_axis, (-2500, 4500), width=1.6).get_xticks().tolist() == [-2000, 4000]


def test_ticks_keep_the_language_of_their_call_through_pickling():
    with treeviz.config_context(language="de"):
        ax = axes_with(number_axis, (0, 1))
    assert "0,2" in tick_texts(pickle.loads(pickle.dumps(ax)))


@pytest.mark.parametrize(("missing_at", "within"), [(11, (-np.inf, 10)), (-1, (0, np.inf))])
def test_no_number_stands_on_or_beyond_the_word_missing(missing_at, within):
    ax = axes_with(number_axis, (-2, 12), missing_at=missing_at, within=within)
    assert tick_texts(ax)[0 if missing_at < 0 else -1] == "missing"
    assert np.sort(np.abs(ax.get_xticks() - missing_at))[1] > 1.5


def test_the_users_log_scale_keeps_its_own_ticks():
    ax = Figure().subplots(subplot_kw={"xscale": "log"})
    formatter = ax.xaxis.get_major_formatter()
    number_axis(ax.xaxis, Style.of(ax, Labels()))
    assert ax.xaxis.get_major_formatter() is formatter


@pytest.mark.slow
@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.integers(-9, 12))
def test_ticks_are_in_view_and_read_differently(start, length, power):
    low, high = start * 10.0**power, (start + length) * 10.0**power
    ax = axes_with(number_axis, (low, high))
    ticks, slack = ax.get_xticks(), 1e-6 * (high - low)
    assert low - slack <= ticks.min() < ticks.max() <= high + slack
    assert len(set(tick_texts(ax))) == len(ticks)


@pytest.mark.parametrize(
    "change",
    [
        lambda ax: ax.set_xlim(0, 9),
        lambda ax: ax.set_position((0.1, 0.1, 0.3, 0.8)),
        lambda ax: ax.figure.set_size_inches(2, 2),
        lambda ax: ax.tick_params(labelsize=30),
        lambda ax: ax.xaxis.set_major_formatter("{x:,.0f} square feet"),
    ],
)
def test_ticks_that_were_asked_for_once_still_follow_a_change(change):
    asked, fresh = (axes_with(number_axis, (0, 4100), width=5) for _ in range(2))
    before = asked.get_xticks().tolist()
    change(asked)
    change(fresh)
    assert asked.get_xticks().tolist() == fresh.get_xticks().tolist() != before
