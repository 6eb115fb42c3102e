"""What the pictures say, as strings."""

import pytest
from drawing import MODEL, X, Y, draw, said
from languages import untranslated
from matplotlib.figure import Figure
from scenes import scenes
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute, plot_importances

LINES = " Lines show 95% intervals."


def note_of(*arguments, **options):
    return plot_importances(*arguments, **options, ax=Figure().subplots()).texts[-1].get_text().replace("\n", " ")


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "importances-both", ["Use in training", "Rise in error when shuffled", "Share of total importance"]),
        ("500-features", "importances", ["491 other features share"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"method": "impurity"}, "Use in training (share of total)"),
        ({"method": "shap"}, "Average influence on predicted size"),
        ({"method": "permutation"}, "Rise in squared error when shuffled"),
        ({"method": "oob", "n_repeats": 1}, "Rise in squared error when shuffled"),
        ({"method": "conditional"}, "Rise in squared error when shuffled, among similar rows"),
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
    ax = draw(
        "importances", Figure().subplots(), method=["permutation", "impurity"], order=list(X), note=note, legend=False
    )
    assert [text.get_text()[:26] for text in ax.texts] == expected
    assert ax.get_legend() is None


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ((), {}, "This favours features with many values. Pass X and y to see what the model needs."),
        ((X,), {"n_rows": 25}, "From a sample of 25 rows."),
        ((X, Y), {}, "Each row is judged by the trees that did not see it. Faded bars could be chance." + LINES),
        ((X[:30], MODEL.predict(X[30:])), {}, "No feature clearly matters: every bar could be chance." + LINES),
    ],
)
def test_the_note_says_what_the_default_did(rows, options, expected):
    assert note_of(MODEL, *rows, **options) == expected


def test_the_note_says_why_training_rows_get_shap():
    note = note_of(DecisionTreeRegressor(max_depth=6, random_state=0).fit(X, Y), X, Y, n_repeats=9)
    assert note == "The model has seen these rows, so bars show how far predictions move, not how much they improve."


def test_the_note_names_correlated_bars_and_auto_joins_them_under_their_labels():
    table = X.assign(depth=X["width"] + X["depth"] / 4)
    model = DecisionTreeRegressor(random_state=0).fit(table, Y)
    names = {"feature_labels": {"depth": "Deep"}}
    assert note_of(model, table, **names) == "Closely related, so read together: width, Deep."
    assert "related" not in note_of(model, table, order=["width", "height"])
    words = said(plot_importances, model, table, groups="auto", **names)
    assert "width + Deep" in words
    assert "related" not in " ".join(words)


def test_the_note_names_the_series_that_saw_its_rows():
    results = {
        name: compute.importances(MODEL, rows, Y, method="permutation")
        for name, rows in [("train", X), ("test", X + 0.01)]
    }
    assert "train: Shuffled on training rows." in note_of(results)
    ax = Figure().subplots()
    for label in ("test", "train"):
        plot_importances(results[label], label=label, ax=ax)
    assert "train: Shuffled on training rows." in ax.texts[-1].get_text().replace("\n", " ")


@pytest.mark.parametrize("options", [{"top": 1}, {"hue": "depth", "order": ["width"]}, {"method": "shap"}])
def test_no_word_bypasses_the_catalogue(options):
    assert untranslated(lambda: draw("importances", Figure().subplots(), **options), [*X.columns, "size"]) == []
