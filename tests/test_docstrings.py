"""`help()` explains every parameter of every public function, method and class."""

import inspect
import re

import pytest

import treeviz
from treeviz._docstrings import documented_parameters, fill_parameters

PUBLIC = [getattr(module, name) for module in (treeviz, treeviz.compute) for name in module.__all__]
FUNCTIONS = [each for each in PUBLIC if inspect.isfunction(each)]
CLASSES = [each for each in PUBLIC if inspect.isclass(each)]
METHODS = {
    method.__qualname__: method
    for kind in CLASSES
    for name, method in inspect.getmembers(kind, lambda member: inspect.isfunction(member) or inspect.ismethod(member))
    if not name.startswith("_")
}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_parameter_is_explained(function):
    entries = documented_parameters(function)
    assert list(entries) == list(inspect.signature(function).parameters)
    for name, entry in entries.items():
        heading, _, explanation = entry.partition("\n")
        assert " : " in heading and explanation.strip(), name
        assert not explanation.strip().startswith(("See :doc:", "As in `treeviz")), name


@pytest.mark.parametrize("member", [*CLASSES, *METHODS.values()], ids=lambda member: member.__qualname__)
def test_every_parameter_of_a_class_or_method_is_explained(member):
    # An entry is a line such as "a, b : int", above an indented one. A record's fields stand under "Attributes".
    entries = re.findall(r"^([\w, ]+) : .*\n +\S", inspect.getdoc(member), re.MULTILINE)
    assert set(inspect.signature(member).parameters) - {"self"} <= set(", ".join(entries).split(", "))


def test_a_functions_own_text_comes_before_its_sources_and_the_shared_one():
    def source(a, b, n_jobs):
        """Compute.

        Parameters
        ----------
        a, b : {"x"}
            From the source.
        n_jobs : int
            Overridden.
        """

    @fill_parameters(source)
    def plot(n_jobs, b, a, ax):
        """Plot.

        Parameters
        ----------
        a : int
            Its own.

            In two paragraphs.

        Returns
        -------
        Axes
        """

    assert plot.__doc__.startswith(
        "Plot.\n\nParameters\n----------\nn_jobs : int\n    Overridden.\n"
        'b : {"x"}\n    From the source.\na : int\n    Its own.\n\n    In two paragraphs.\nax : matplotlib Axes'
    )
    assert plot.__doc__.endswith("Axes.\n\nReturns\n-------\nAxes\n")


def test_a_docstring_that_python_oo_dropped_stays_absent():
    def compute(X):
        return X

    assert fill_parameters(compute)(compute).__doc__ is None
