"""In a small Axes the words give way, and the data keep their room."""

import matplotlib
import pytest
from drawing import MODEL, X, Y
from legibility import faults
from matplotlib.figure import Figure
from scenes.tables import case_of

import treeviz as tv

SHUFFLED = tv.compute.importances(MODEL, X, Y, method="permutation")


def words(size):
    ax = tv.plot_importances(SHUFFLED, top=1, ax=Figure(size, layout="constrained").subplots())
    return ax.get_xlabel(), ax.texts[-1].get_text()


def test_the_label_and_the_note_keep_to_a_line_each():
    assert words((2.5, 2.5)) == ("Rise in error when shuffled", "On training rows. 2 more not shown.")
    label, note = words((7, 4))
    assert label == "Rise in squared error when shuffled"
    assert note.startswith("Shuffled on training rows. 2 other features are not shown.")


@pytest.mark.parametrize("short", [{}, {"importances.axis_squared_error_short": "Harm"}])
def test_our_short_form_does_not_replace_the_users_phrase(short):
    long = "The harm that is done when it is shuffled"
    with tv.config_context(phrases={"importances.axis_squared_error": long} | short):
        assert words((2.5, 2.5))[0].replace("\n", " ") == ("Harm" if short else long)


@pytest.mark.slow
@pytest.mark.parametrize("table", ["ames", "credit", "penguins"])
def test_the_data_keep_their_room_in_a_journal_figure(table):
    case = case_of(table)
    model, rows, y, one = case.model, case.X[:300], case.y[:300], case.one_target
    contributions = tv.compute.contributions(model, rows, **one)
    with matplotlib.rc_context({"font.size": 8}):
        figure = Figure((7.2, 4.8), layout="constrained")
        axes = figure.subplots(2, 3).ravel()
        tv.plot_importances(model, rows, y, n_repeats=2, ax=axes[0])
        tv.plot_contributions(contributions, kind="beeswarm", ax=axes[1])
        tv.plot_pdp(model, rows, (case.number, case.other), ax=axes[2], **one)
        tv.plot_contributions(contributions, row=0, ax=axes[3])
        tv.plot_pdp(model, rows, case.number, kind="both", ax=axes[4], **one)
        tv.plot_intervals(model, rows, y, ax=axes[5], **case.known_rows, **one)
        assert faults(figure) == []
    assert sum(ax.get_position().size.prod() for ax in axes) >= 0.3
