"""The parameters that several functions share, each explained once and pasted into their docstrings."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = """
model : fitted estimator, Pipeline or booster
    Or what `treeviz.compute.prepare` made of one.
X : table of shape (rows, features)
    The rows, as the model takes them: a pandas or polars DataFrame, an array or a sparse matrix.
    A Series is one row.
data : table of shape (rows, features), optional
    seaborn's word for `X`, by which ``FacetGrid.map_dataframe`` passes it. Give one of the two.
y : array of shape (rows,) or (rows, outputs), or str, optional
    The true values, paired with the rows by position, or the name of the table's column that holds them.
sample_weight : array of shape (rows,), or str, optional
    A weight for each row, or the name of the table's column that holds them.
offset : float, array of shape (rows,) or (rows, classes), or str, optional
    What is added to the trees' sum, on the margin's scale, or the name of the table's column that holds
    it: XGBoost's ``base_margin``, LightGBM's ``init_score``, CatBoost's ``baseline``. For a model fitted
    with log exposures, ``offset=0`` gives rates per unit of exposure. A model that has no offsets refuses it.
hue : str, or array of shape (rows,), optional
    A column's name, or one value per row, that splits the rows into at most ten groups, with a series
    for each. A number with many values is cut into quartiles, and missing values form a group. Groups
    are sorted by label, or in a categorical's own order.
over : str, or array of shape (rows,), optional
    Dates or numbers that put the rows in order: a column's name, the index's name, or one value per row.
    The model need not read them.
freq : str, pandas offset or float, optional
    The length of a period of `over`: a pandas frequency such as ``"W"`` or ``"MS"``, or for numbers a
    width. The default gives about 10 to 30 periods.
background : table of shape (rows, features), optional
    Reference rows with X's columns. Contributions are then exact interventional SHAP values, which
    lead from these rows' mean to each row's prediction.
feature : str or int
    A column's name, or its position unless the columns are named by integers.
row : int, optional
    The position of one row of X, as in ``iloc``.
feature_names : list of str, optional
    One name per column of X, for a table that has none.
target : class label, number or tuple, optional
    What to explain: a class label, an output's position, or ``(output, label)`` for a multi-output
    classifier. The default is a binary classifier's second class, and otherwise all. For a scikit-survival
    model, a time stands for the probability of surviving to it, and the default is the risk score.
n_rows : int or None, default 1000
    The most rows to use. From a longer table a seeded sample is taken. None uses all.
random_state : int, NumPy generator or None, default 0
    Seeds shuffles and samples.
n_jobs : int, optional
    How many workers to use. The default is joblib's setting if there is one, else all cores.
    Results do not depend on it.
max_memory : int, default 2**32
    The most bytes that the result may take. A larger request is refused before the work starts. A
    background and the tables of interactions count too; other working memory does not.
progress : bool, optional
    Whether to show a progress bar. By default one appears after two seconds in a terminal or notebook.
top : int, optional
    The most features or categories to show. The default is as many as fit.
order : list, optional
    The features or categories to show, in this order. The rest are left out, and noted.
feature_labels : dict, optional
    What to call features, by their names in the table. Unknown keys pass, but one that differs from a
    name only in case, spaces or punctuation is an error.
class_labels : dict, optional
    What to call classes, by their labels in the model.
target_label : str, optional
    What to call the target. The default is y's name.
value_format : str, function or matplotlib Formatter, optional
    How to write amounts in the target's units, such as ``"${x:,.0f}"``. A string takes the separators of
    the plot's language. A raw scale, such as log-odds, keeps plain numbers.
feature_formats : dict, optional
    How to write each feature's values in ticks, conditions and row labels, as in `value_format`:
    ``{"area": "{x:,.0f} m²"}``.
label : str, optional
    The series' name in the legend.
legend : bool, default True
    Whether to draw a legend, where there is something to tell apart.
note : bool or str, default True
    Whether to write the caveats, if there are any, such as that rows were sampled. A string takes their place.
color : matplotlib colour, optional
    The colour of a single series. It is ignored if there are several.
palette : str, list, dict or Colormap, optional
    A seaborn palette's name, a list of colours, or a dict by class or series (None for the missing
    group). Where colour is continuous, a colour map.
bar_kws : dict, optional
    Properties of the bars, as matplotlib's ``Rectangle`` takes them.
line_kws : dict, optional
    Properties of the lines, as matplotlib's ``Line2D`` takes them.
scatter_kws : dict, optional
    Properties of the dots, as matplotlib's ``Axes.scatter`` takes them.
ax : matplotlib Axes, optional
    Where to draw. The default is pyplot's current Axes.
fig : matplotlib Figure or SubFigure, optional
    Where to draw. The default is a new figure.
"""

_SECTION_START = re.compile(r"^(?=\S.*\n-{3,}$)", re.MULTILINE)
_ENTRY = re.compile(r"^\S.*(?:\n+ .*)*", re.MULTILINE)
_HEADING = "Parameters\n----------\n"


def fill_parameters(*sources: Callable[..., Any]) -> Callable[[Function], Function]:
    """A decorator that makes a docstring's "Parameters" section explain the whole signature, in order.

    Each parameter gets the function's own text, else that of the first of `sources` to have one, else the
    shared text.
    """

    def decorate(function: Function) -> Function:
        if function.__doc__ is None:  # python -OO drops docstrings
            return function
        names = inspect.signature(function).parameters
        entries = _entries(_SHARED)
        for source in reversed(sources):
            entries.update(documented_parameters(source))
        entries.update(documented_parameters(function))

        summary, *sections = _SECTION_START.split(inspect.cleandoc(function.__doc__))
        parameters = _HEADING + "\n".join(entries[name] for name in names if name in entries)
        others = [section for section in sections if not section.startswith(_HEADING)]
        function.__doc__ = "\n\n".join(part.rstrip() for part in (summary, parameters, *others)) + "\n"
        return function

    return decorate


def documented_parameters(function: Callable[..., Any]) -> dict[str, str]:
    """The entries of a function's "Parameters" section, by name."""
    for section in _SECTION_START.split(inspect.cleandoc(function.__doc__ or "")):
        if section.startswith(_HEADING):
            return _entries(section.removeprefix(_HEADING))
    return {}


def _entries(text: str) -> dict[str, str]:
    """An entry that names several parameters, as "a, b : int" does, is repeated for each."""
    entries = {}
    for entry in _ENTRY.findall(text):
        names = re.match(r"[\w, ]*\w", entry)
        if names is not None:
            for name in names[0].split(","):
                entries[name.strip()] = name.strip() + entry[names.end() :]
    return entries
