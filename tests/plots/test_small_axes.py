"""In a small Axes the words give way, and the data keep their room."""

import pytest
from drawing import MODEL, X, Y
from matplotlib.figure import Figure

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
