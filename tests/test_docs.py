"""The manual says what the code does."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn
from lightgbm import LGBMClassifier
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor
from zoo import KINDS, make_table, make_target
from zoo_survival import SURVIVAL_KINDS

import treeviz
from treeviz import compute

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]}
PYTHON_BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
# These pages fit their own models.
SELF_CONTAINED = ("README.md", "tutorial.md")
# Old releases of matplotlib call names that pyparsing deprecates, with a subclass of UserWarning.
without_a_warning = pytest.mark.filterwarnings("error::UserWarning", "ignore:.* deprecated(,| -) use '")
EXAMPLES = {
    "DecisionTree, ExtraTree": ["tree", "extra-tree"],
    "RandomForest": ["forest", "forest-binary", "one-hot"],
    "ExtraTrees, without `bootstrap`": ["extra-trees"],
    "Bagging of trees": ["bagging"],
    "BalancedRandomForest, BalancedBagging of trees": ["balanced-forest", "balanced-bagging"],
    "Bagging of boosters or forests": ["bagging-xgb"],
    "Votes and linear stacks of tree models": ["stack"],
    "OneVsRest of forests, on several labels": ["one-vs-rest"],
    "GradientBoosting, HistGradientBoosting, AdaBoostClassifier": ["gradient", "histogram-binary", "ada-labels"],
    "IsolationForest": ["isolation"],
    "XGBoost, LightGBM": ["xgb-binary", "lgb"],
    "XGBoost and LightGBM as random forests": ["xgb-forest", "lgb-forest"],
    "CatBoost, on numbers and one-hot categories": ["cat", "cat-labels"],
    "CatBoost, on text columns by default": ["cat-statistics"],
    "SurvivalTree": ["survival-tree"],
    "RandomSurvivalForest, ExtraSurvivalTrees": ["survival-forest", "survival-extra"],
    "GradientBoostingSurvivalAnalysis": ["survival-booster"],
    "Any other estimator": ["logistic", "ada-regressor", "lgb-linear"],
}
ANALYSES = {
    "Tree": lambda model, X, y, train: compute.tree_graph(model, X),
    "Impurity": lambda model, X, y, train: compute.importances(model, method="impurity"),
    "Permutation": lambda model, X, y, train: compute.importances(model, X, y, method="permutation"),
    "Dependence": lambda model, X, y, train: compute.pdp(model, X, "b"),
    "Path": lambda model, X, y, train: compute.contributions(model, X, method="path"),
    "SHAP": lambda model, X, y, train: compute.contributions(model, X, method="shap"),
    "Spread": lambda model, X, y, train: compute.intervals(model, X, method="trees"),
    "Out of bag": lambda model, X, y, train: compute.intervals(model, X, train=train),
    "Calibrated": lambda model, X, y, train: compute.intervals(model, X, calibration=(X, y)),
}


def documented():
    lines = PAGES["models.md"].split("\n\n")[2].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    assert header[1:] == list(ANALYSES)
    return {model: [name for name, mark in zip(ANALYSES, marks, strict=True) if mark] for model, *marks in rows}


@pytest.mark.slow
@pytest.mark.parametrize("row", documented())
def test_the_table_of_models_is_true(row):
    for kind in ((KINDS | SURVIVAL_KINDS)[name] for name in EXAMPLES[row]):
        model, X, y = kind.fit(0)
        table, signal = make_table(0, 160, gaps=kind.gaps, text=kind.text)
        train, working = (table[:120], make_target(signal, kind.task)[:120]), []
        for name, analysis in ANALYSES.items():
            try:
                analysis(model, X, y, train)
                working.append(name)
            except ValueError as error:
                assert re.search("[Pp]ass|[Ll]eave|work", str(error)), "a refusal says what would work"
        assert working == documented()[row]


def test_the_api_reference_lists_the_public_names():
    listed = set(re.findall(r":: treeviz\.([\w.]+)", (DOCS / "api.rst").read_text("utf-8")))
    assert listed == {*treeviz.__all__, *(f"compute.{name}" for name in compute.__all__)} - {"compute"}


@pytest.mark.slow
def test_the_readme_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(PYTHON_BLOCK.search(PAGES["README.md"])[1], {})
    assert plt.imread("report.png").size


@pytest.fixture(scope="module")
def names():
    """What the manual's examples take for granted."""
    houses, prices = treeviz.datasets.load_ames()
    features = houses[["Gr_Liv_Area", "Lot_Area", "Year_Built", "First_Flr_SF"]]
    train, held, new = slice(0, None, 10), slice(1, None, 20), slice(2, None, 20)
    training_rows = features[train], prices[train]
    low, middle, high = (
        GradientBoostingRegressor(loss="quantile", alpha=alpha, n_estimators=10).fit(*training_rows)
        for alpha in (0.05, 0.5, 0.95)
    )
    generator = np.random.default_rng(0)
    policies = pd.DataFrame({"age": generator.integers(18, 80, 200), "power": generator.integers(4, 12, 200)})
    exposure = generator.uniform(0.2, 1, 200)
    claims = generator.poisson(exposure * 40 / policies["age"])
    poisson = XGBRegressor(objective="count:poisson", n_estimators=10)
    loans, status = treeviz.datasets.load_credit()
    loans = loans[["Seniority", "Income", "Amount", "Job", "Records"]].astype(
        {"Job": "category", "Records": "category"}
    )
    days = pd.DataFrame({"price": np.linspace(5, 4, 200)}, pd.date_range("2024-01-01", periods=200, name="date"))
    return {
        "treeviz": treeviz,
        "compute": compute,
        "np": np,
        "plt": plt,
        "seaborn": seaborn,
        "model": RandomForestRegressor(20, max_depth=5, random_state=0).fit(*training_rows),
        "booster": XGBRegressor(n_estimators=10, max_depth=3).fit(*training_rows),
        "tree": DecisionTreeRegressor(max_depth=2).fit(*training_rows),
        "low": low,
        "middle": middle,
        "high": high,
        "X": features[new],
        "y": prices[new],
        "table": houses.join(prices)[new],
        "X_train": features[train],
        "y_train": prices[train],
        "X_held": features[held],
        "y_held": prices[held],
        "poisson": poisson.fit(policies, claims, base_margin=np.log(exposure)),
        "policies": policies,
        "exposure": exposure,
        "classifier": LGBMClassifier(n_estimators=20, num_leaves=6, verbose=-1).fit(loans[::4], status[::4]),
        "loans": loans[1::10],
        "status": status[1::10],
        "demand_model": DecisionTreeRegressor(max_depth=3).fit(days, 900 - 100 * days["price"]),
        "days": days,
    }


@pytest.mark.slow
@without_a_warning
@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if PYTHON_BLOCK.search(text) and page not in SELF_CONTAINED]
)
def test_the_examples_run_without_a_warning(page, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = dict(names)
    for example in PYTHON_BLOCK.findall(PAGES[page]):
        with treeviz.config_context():
            exec(example, variables)
        plt.close("all")


@pytest.mark.slow
@without_a_warning
def test_the_calls_for_users_of_other_libraries_run(names):
    scope = {name: getattr(treeviz, name) for name in treeviz.__all__} | names
    scope |= {"forest": names["model"], "B": names["X_held"], "groups": names["table"]["Central_Air"]}
    rows = [line for line in PAGES["migrating.md"].splitlines() if line.startswith("| ")][1:]
    assert len(rows) > 20
    for row in rows:
        for call in re.findall("`(.*?)`", row.split(" | ")[1]):
            exec(call.replace('"a"', '"Gr_Liv_Area"').replace('"b"', '"Lot_Area"'), scope)
        plt.close("all")


def test_the_manual_lists_every_table_of_every_result():
    for kind in (getattr(compute, name) for name in compute.__all__):
        line = "".join(line for line in PAGES["results.md"].splitlines() if f".{kind.__name__}`" in line)
        for table in getattr(kind, "_SCHEMAS", ()):
            assert f"`{table}`" in line and re.search(f'[`"]{table}[`"]', kind.__doc__), (kind, table)


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES["README.md"]))
    assert linked == set(PAGES) - {"README.md", "index.md", "changelog.md"}


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_gallery_pictures_have_scripts(page):
    for name in re.findall(r"gallery/images/(\w+)_\d\.png", PAGES[page]):
        assert list(ROOT.glob(f"gallery/*/plot_?_{name}.py")), name


def test_the_tables_of_objectives_say_what_each_outputs():
    lines = runpy.run_path(str(DOCS / "objective_tables.py"))["objective_tables"]().splitlines()
    assert "| `count:poisson` | the target's mean | log | 0 and up | squared error |" in lines
    assert "| `exponential` | probability | half logit | 0 to 1 | Brier score |" in lines
    assert "| `Cox` | log hazard ratio |  |  | Cox |" in lines


@pytest.mark.parametrize("page", ["architecture.md", "contributing.md"])
def test_the_files_that_a_page_names_exist(page):
    paths = [path for folder in ("treeviz", "tests") for path in (ROOT / folder).rglob("*")]
    known = [path.as_posix() for path in [*paths, *ROOT.iterdir()]]
    named = re.findall(r"`([\w/]+(?:/|\.py|\.toml|\.json))`", PAGES[page])
    assert named
    assert [name for name in named if not any(path.endswith("/" + name.rstrip("/")) for path in known)] == []
