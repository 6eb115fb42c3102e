"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import MODEL, X, Y, draw
from manners import assert_refused

import treeviz as tv
from treeviz import compute


def result(feature="width", **options):
    return compute.pdp(MODEL, X, feature, **options)


BAD_CALLS = [
    (lambda ax: tv.plot_pdp(MODEL, X, "widht", ax=ax), ValueError, "did you mean 'width'"),
    (lambda ax: draw("pdp", ax, kind="ice"), ValueError, "'individual'"),
    (lambda ax: draw("pdp", ax, kind="both", method="ale"), ValueError, "own curves"),
    (lambda ax: draw("pdp", ax, color="blurple"), ValueError, "not a colour"),
    (lambda ax: draw("pdp", ax, palette="nope"), ValueError, "palette='nope'"),
    (lambda ax: draw("pdp", ax, line_kws={"thickness": 2}), ValueError, "line_kws"),
    (lambda ax: draw("pdp", ax, value_format="dollars"), ValueError, "value_format"),
    (lambda ax: tv.plot_pdp(compute.pdp(MODEL, X, "width"), feature="depth", ax=ax), TypeError, "computing again"),
    (lambda ax: tv.plot_pdp(compute.importances(MODEL), ax=ax), TypeError, "PartialDependence result"),
    (lambda ax: draw("pdp", ax, centered=40), ValueError, "reference=40"),
    (lambda ax: draw("pdp", ax, band=True, method="ale"), ValueError, "band=True needs"),
    (lambda ax: draw("pdp", ax, band=0.9), TypeError, "True or False"),
    (lambda ax: draw("pdp", ax, order=[1]), ValueError, "the feature is numeric"),
    (lambda ax: draw("pdp", ax, grid=[-1.7e308, 1.7e308]), ValueError, "too large for a matplotlib axis"),
    (lambda ax: draw("pdp", ax, top=3), ValueError, "top= has no effect on a curve"),
    (lambda ax: tv.plot_pdp(result(), top=3, ax=ax), ValueError, "top= has no effect on a curve"),
    (lambda ax: draw("pdp", ax, n_curves=9), ValueError, "n_curves= has no effect"),
    (lambda ax: draw("pdp", ax, scatter_kws={"s": 1}), ValueError, "scatter_kws= has no effect"),
    (lambda ax: draw("pdp", ax, kind="individual", line_kws={"lw": 1}), ValueError, "line_kws= has no effect"),
    (lambda ax: tv.plot_pdp(MODEL, X, (0, 1), top=3, ax=ax), ValueError, "top= has no effect on a heat map"),
    (lambda ax: tv.plot_pdp(MODEL, X, (0, 1), rug=True, ax=ax), ValueError, "rug= has no effect on a heat map"),
    (lambda ax: draw("pdp", ax, feature_labels={"Width": "w"}), ValueError, "did you mean 'width'"),
    (lambda ax: tv.plot_pdp(result(), feature_formats={"Width": "{x}"}, ax=ax), ValueError, "did you mean 'width'"),
    (lambda ax: draw("pdp", ax, hue=range(3)), ValueError, "60 rows but hue has 3"),
    (lambda ax: draw("pdp", ax, hue=[str(k) for k in range(60)]), ValueError, "FacetGrid"),
    (lambda ax: draw("pdp", ax, hue="depth", palette={"a": "red"}), ValueError, "palette"),
    (lambda ax: draw("pdp", ax, data=X), TypeError, "only one"),
    (lambda ax: draw("pdp", ax, model={}), ValueError, "empty"),
    (lambda ax: draw("pdp", ax, model={"a": MODEL}, hue="depth"), ValueError, "hue= cannot be combined"),
    (lambda ax: draw("pdp", ax, model=[MODEL, MODEL], kind="both"), ValueError, "mean and range"),
    (lambda ax: tv.plot_pdp(MODEL, X, ("width", "depth"), hue="height", ax=ax), ValueError, "holds one series"),
    (lambda ax: tv.plot_pdp([result(), result(grid=[1])], ax=ax), ValueError, "different grids"),
    (lambda ax: tv.plot_pdp({1: result(), 2: result("depth")}, ax=ax), ValueError, "different features"),
    (lambda ax: tv.plot_pdp({1: result(), 2: result(method="ale")}, ax=ax), ValueError, "different methods"),
    (lambda ax: tv.plot_pdp({1: result(), 2: result(scale="ratio")}, ax=ax), ValueError, "different units"),
    (lambda ax: tv.plot_pdp({1: result(), 2: result(reference=1)}, ax=ax), ValueError, "different references"),
    (lambda ax: tv.plot_pdp([result(y=Y), result(y=Y.rename("cost"))], ax=ax), ValueError, "different targets"),
    (lambda ax: tv.plot_pdp(result(method="ale"), method="pdp", ax=ax), TypeError, "computing again"),
    (lambda ax: tv.plot_pdp(result(reference=1), reference=2, ax=ax), TypeError, "computing again"),
    (lambda ax: tv.plot_pdp(result(), hue="depth", ax=ax), TypeError, "computing again"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)


def test_an_unused_argument_is_refused_before_the_computation(monkeypatch):
    monkeypatch.setattr("treeviz._plots.dependence.plot.solve", None)
    assert_refused(lambda ax: draw("pdp", ax, top=3), ValueError, "top= has no effect")


def test_arguments_that_agree_with_a_result_pass():
    options = {"method": "ale", "grid": [0.1, 0.5, 0.9], "reference": 0.5}
    ax = tv.plot_pdp(result(**options), feature="width", **options)
    assert list(ax.lines[0].get_xdata()) == options["grid"]
