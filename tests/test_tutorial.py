"""The tutorial's code runs, its pictures are committed, and what its prose says of them is true."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from legibility import problems

from treeviz import compute

DOCS = Path(__file__).parent.parent / "docs"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tutorial():
    """The tutorial's variables, and its figures by the paths of their pictures."""
    run_tutorial = runpy.run_path(str(DOCS / "export_gallery.py"))["run_tutorial"]
    variables = {}
    figures = run_tutorial(variables)
    return SimpleNamespace(figures=figures, **variables)


def test_each_figure_is_legible_and_has_its_picture(tutorial):
    assert {DOCS / picture for picture in tutorial.figures} == set(DOCS.glob("tutorial/*.png"))
    assert len(set(tutorial.figures.values())) == 7
    for figure in tutorial.figures.values():
        assert problems(figure) == []


def test_area_and_year_matter_most_and_the_month_hardly(tutorial):
    result = compute.importances(tutorial.forest, tutorial.X_test, tutorial.y_test)
    importance = result.to_frame()["permutation"]
    assert set(importance.nlargest(2).index) == {"Living area", "Year built"}
    assert not result.to_frame().loc["Month sold", "permutation_clear"]


def test_the_curve_levels_off_at_3000_square_feet_where_houses_are_few(tutorial):
    result = compute.pdp(tutorial.forest, tutorial.X_test, "Living area", grid=[1000, 3000, 5000])
    rise_before, rise_after = np.diff(result.to_frame()["average"])
    assert abs(rise_after) < 0.1 * rise_before
    assert (tutorial.X_test["Living area"] > 3000).mean() < 0.02


def test_the_first_house_gains_from_its_area_and_loses_from_its_age(tutorial):
    contributions = tutorial.result.to_frame().iloc[0]
    assert contributions.idxmax() == "Living area"
    assert contributions.idxmin() == "Year built"


def test_the_intervals_hold_about_90_percent_and_widen_with_the_price(tutorial):
    train = (tutorial.X_train, tutorial.y_train)
    bounds = compute.intervals(tutorial.forest, tutorial.X_test, train=train).to_frame()
    assert tutorial.y_test.between(bounds["lower"], bounds["upper"]).mean() == pytest.approx(0.9, abs=0.04)

    width = bounds["upper"] - bounds["lower"]
    is_dear = tutorial.forest.predict(tutorial.X_test) > tutorial.y_test.median()
    assert width[is_dear].mean() > width[~is_dear].mean()


def test_the_training_score_is_better_than_the_test_score(tutorial):
    forest = tutorial.forest
    assert forest.score(tutorial.X_train, tutorial.y_train) > forest.score(tutorial.X_test, tutorial.y_test)
