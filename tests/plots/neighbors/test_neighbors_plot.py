"""The picture of one row and its neighbours."""

import numpy as np
import pandas as pd
import pytest
from baselines import matches_baseline
from drawing import MODEL, X, Y, pixels
from habits import broken_habits
from languages import untranslated
from legibility import faults
from manners import assert_refused
from matplotlib.figure import Figure

from treeviz import compute, plot_neighbors
from treeviz.compute import Measure, Neighbors, Target


def made(measure, row, weights, true, labels, features):
    index = pd.Index([17, 204, 1310, 88, 951])
    data = pd.DataFrame(features, [10, *index])
    tables = {
        "neighbors": pd.DataFrame({"weight": weights, "predicted": row["predicted"]}, index),
        "row": pd.DataFrame([row]),
        "truth": pd.DataFrame({"true": true, "label": labels}, index),
        "data": data[1:],
        "row_data": data[:1],
    }
    return Neighbors(tables, measure)


PRICES = [188000.0, 168000.0, 210000.0, 185000.0, 150000.0]
RESULTS = {
    "house": made(
        Measure("weight", [Target(output_name="price")]),
        {"predicted": 182000.0, "n": 64, "weight": 1.0},
        [0.2, 0.1, 0.1, 0.06, 0.04],
        PRICES,
        PRICES,
        {
            "area": [1650, 1604, 1710, np.nan, 1590, 1655],
            "district": ["hills", "hills", "harbour", "hills", "hills", "hills"],
            "sold": pd.date_range("2024-03-01", periods=6, freq="17D"),
        },
    ),
    "loan": made(
        Measure("similarity", [Target("bad", "probability", label="bad", class_position=1, column=1, n_columns=2)]),
        {"predicted": 0.83, "n": 3400, "weight": 150.0},
        [0.7, 0.65, 0.6, 0.55, 0.5],
        [1.0, 1.0, 0.0, 1.0, 0.0],
        ["bad", "bad", "good", "bad", "good"],
        {"amount": [2100, 1600, 1750, 2000, 1500, 2000], "years in the present job": [1, 2, 2, 0, 2, 1]},
    ),
}


def draw(result, size=(8, 3.5), **options):
    return plot_neighbors(result, ax=Figure(size, layout="constrained").subplots(), **options)


def words(texts):
    return [" ".join(text.get_text().split()) for text in texts]


@matches_baseline
def test_neighbors():
    figure = Figure((7, 6), layout="constrained")
    for part, result in zip(figure.subfigures(2), RESULTS.values(), strict=True):
        plot_neighbors(result, ax=part.subplots())
    return figure


def test_the_dots_and_weights_rebuild_the_prediction():
    ax = draw(RESULTS["house"])
    assert words(ax.get_yticklabels()) == ["Case 10", "17", "204", "1310", "88", "951", "59 others"]
    dots = np.concatenate([each.get_offsets()[:, 0] for each in ax.collections[1:]])
    assert dots[1:] @ [0.2, 0.1, 0.1, 0.06, 0.04, 0.5] == pytest.approx(dots[0]) == 182000
    assert {"Weight", "missing", "harbour", "2024-03-18", "Predicted: 182,000"} <= set(words(ax.texts))
    assert words(ax.texts)[-1].endswith("64 known cases. Shown: 5, with 50% of the weight.")


def test_similarity_is_not_called_weight_and_labels_are_the_users():
    texts = words(draw(RESULTS["loan"], top=2, order=["amount"], class_labels={"bad": "default"}).texts)
    assert texts[:10] == ["Similarity", "70%", "65%", "amount", "2,100", "1,600", "1,750", "Actual", *["default"] * 2]
    assert texts[-1].startswith("Shown: 2 of 3,400 known cases, holding 0.9% of the sum of similarities.")


def test_a_low_axes_counts_only_the_cases_that_fit():
    ax = draw(RESULTS["house"], (8, 1.5))
    assert words(ax.get_yticklabels())[-1] == "63 others" and "20% of the weight" in words(ax.texts)[-1]


def test_without_data_or_cases_it_still_draws():
    ax = draw(RESULTS["house"].without_data())
    assert words(ax.get_yticklabels())[0] == "This case" and ax.get_xlabel() == "Predicted price"
    none = RESULTS["loan"].select(rows=[])
    none = Neighbors({**none.tables, "row": none.tables["row"].assign(n=0, weight=0.0)}, none.measure)
    assert words(draw(none).texts)[-1] == "The model treats no known case like this one."


def test_every_word_is_translated():
    assert untranslated(lambda: draw(RESULTS["house"]), ["area", "district", "harbour", "hills", "sold", "price"]) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_every_picture_is_legible(name):
    assert faults(lambda ax: plot_neighbors(RESULTS[name], ax=ax), name, 3) == []


@pytest.mark.slow
def test_the_axes_keeps_every_habit():
    assert broken_habits(lambda ax: plot_neighbors(RESULTS["house"], ax=ax)) == []


def test_a_model_gives_the_same_picture_as_its_result():
    arguments = {"X": X[:4], "row": 2, "train": (X, Y), "sample_weight": np.ones(len(X))}
    assert pixels(draw(MODEL, **arguments).figure) == pixels(draw(compute.neighbors(MODEL, **arguments)).figure)


def test_bad_input_draws_nothing():
    assert_refused(lambda ax: plot_neighbors(MODEL, X, train=(X, Y), ax=ax), TypeError, "row= is missing")
    assert_refused(lambda ax: plot_neighbors(MODEL, X, row=0, ax=ax), TypeError, "train=")
    assert_refused(lambda ax: plot_neighbors({"a": MODEL}, X, ax=ax), TypeError, "its own ax=")
    assert_refused(lambda ax: plot_neighbors(RESULTS["loan"], row=2, ax=ax), TypeError, "computing again")
    assert_refused(lambda ax: plot_neighbors(RESULTS["loan"], order=["amont"], ax=ax), ValueError, "amount")
