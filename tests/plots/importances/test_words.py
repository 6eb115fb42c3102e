"""What the pictures say, as strings."""

import pytest
from drawing import MODEL, X, Y, draw, said
from languages import untranslated
from matplotlib.figure import Figure
from scenes import scenes

from treeviz import compute, plot_importances


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "importances-both", ["Impurity (MDI)", "Permutation (MDA)", "Share of total importance"]),
        ("500-features", "importances", ["486 other features"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"method": "impurity"}, "Share of total fall in impurity"),
        ({"method": "shap"}, "Mean |SHAP| on predicted size"),
        ({"method": "permutation"}, "Rise in squared error when shuffled (range of 5 shuffles)"),
        ({"method": "oob", "n_repeats": 1}, "Rise in squared error when shuffled, out of bag"),
        ({"method": "permutation", "n_repeats": 1, "scoring": "r2"}, "Fall in R² when shuffled"),
        (
            {"method": "permutation", "n_repeats": 1, "scoring": "neg_median_absolute_error"},
            "Rise in median absolute error when shuffled",
        ),
    ],
)
def test_the_axis_label_names_the_measure(options, expected):
    assert draw("importances", Figure().subplots(), **options).get_xlabel().replace("\n", " ") == expected


@pytest.mark.parametrize(
    ("note", "expected"), [(True, ["Shuffled on training rows."]), (False, []), ("$5 or $6", [r"\$5 or \$6"])]
)
def test_the_note_is_one_text(note, expected):
    ax = draw("importances", Figure().subplots(), note=note, legend=False)
    assert [text.get_text() for text in ax.texts] == expected
    assert ax.get_legend() is None


def test_the_note_names_the_series_that_saw_its_rows():
    results = {"train": compute.importances(MODEL, X, Y), "test": compute.importances(MODEL, X + 0.01, Y)}
    assert "train: Shuffled on training rows." in said(plot_importances, results)
    ax = Figure().subplots()
    for label in ("test", "train"):
        plot_importances(results[label], label=label, ax=ax)
    assert [text.get_text() for text in ax.texts] == ["train: Shuffled on training rows."]


@pytest.mark.parametrize("options", [{"top": 1}, {"hue": "depth", "order": ["width"]}, {"method": "shap"}])
def test_no_word_bypasses_the_catalogue(options):
    assert untranslated(lambda: draw("importances", Figure().subplots(), **options), [*X.columns, "size"]) == []
