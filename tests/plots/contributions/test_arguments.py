"""Bad arguments are refused with the cause and the fix."""

import numpy as np
import pytest
from contribution_pictures import REGION, X, classifier, plot, regressor
from drawing import pixels
from manners import assert_refused

import treeviz as tv
from treeviz import compute
from treeviz.compute._contributions.methods import METHODS

MODEL = regressor()
SHAP = compute.contributions(MODEL, X, method="shap")
GROUPS = {"money": ["debt", "noise"]}
GROUPED = compute.contributions(MODEL, X, groups=GROUPS)
TWO = {"a": SHAP, "b": SHAP}

BAD_CALLS = [
    ((MODEL, X[:0]), {}, ValueError, "no rows"),
    ((MODEL, X), {"data": X}, TypeError, "only one"),
    ((SHAP,), {"kind": "heatmap", "row": 0}, ValueError, "needs several rows"),
    ((SHAP,), {"freq": "W"}, ValueError, "as over="),
    ((SHAP,), {"over": "day"}, ValueError, "pass one value per row"),
    ((SHAP,), {"over": "job"}, ValueError, "dates or numbers"),
    ((SHAP,), {"over": "age", "kind": "bar"}, ValueError, "kind= has no effect"),
    ((TWO,), {"over": "age"}, ValueError, "over time"),
    ((SHAP,), {"kind": "dependence"}, ValueError, "feature="),
    ((SHAP,), {"feature": "age", "trend": "spline"}, ValueError, "'loess'"),
    ((SHAP,), {"method": "path"}, TypeError, "method= would need computing again"),
    ((SHAP,), {"scale": "ratio"}, TypeError, "scale= would need"),
    ((SHAP,), {"background": X}, TypeError, "background= would need"),
    ((SHAP,), {"offset": 0}, TypeError, "offset= would need"),
    ((GROUPED,), {"groups": {"money": ["debt"]}}, TypeError, "groups= would need"),
    ((GROUPED,), {"feature": "money"}, ValueError, "is a group"),
    ((SHAP,), {"order": ["agee"]}, ValueError, "did you mean 'age'"),
    ((SHAP,), {"feature": "job", "order": ["age"]}, ValueError, "order has 'age'"),
    ((SHAP,), {"feature": "age", "order": ["age"]}, ValueError, "is a number"),
    ((SHAP,), {"n_rows": 9}, TypeError, "n_rows= would need"),
    ((SHAP,), {"versus": 0}, TypeError, "versus= would need"),
    ((SHAP,), {"scatter_kws": {"size": 3}}, ValueError, "scatter_kws"),
    ((SHAP,), {"row": 0, "palette": ["red"]}, ValueError, "at least 2"),
    (({},), {"kind": "bar"}, ValueError, "empty"),
    (([SHAP, SHAP],), {"kind": "bar"}, TypeError, "per row"),
    ((TWO,), {}, ValueError, "beeswarm holds one series.*kind='bar'"),
    ((TWO,), {"row": 0}, ValueError, "waterfall holds one series.*kind='bar'"),
    ((TWO,), {"kind": "bar", "hue": "job"}, ValueError, "cannot be combined"),
    ((TWO,), {"kind": "bar", "palette": {"a": "red"}}, ValueError, "no colour for 'b'"),
    (({"a": SHAP, "b": GROUPED},), {"feature": "debt"}, ValueError, "summed into"),
    (({"a": SHAP, "b": GROUPED},), {"feature": 2}, ValueError, "different features"),
    (({"a": MODEL, "b": classifier()}, X), {"kind": "bar"}, ValueError, "different units.*log-odds"),
    ((MODEL, X), {"hue": "job"}, ValueError, "beeswarm holds one series"),
    ((MODEL, X), {"kind": "bar", "hue": "auto"}, ValueError, "pass feature="),
    ((MODEL, X), {"kind": "bar", "hue": X.index.astype(str)}, ValueError, "FacetGrid"),
    ((SHAP,), {"kind": "bar", "hue": REGION[:9]}, ValueError, "hue has 9"),
    ((SHAP,), {"kind": "bar", "hue": "region"}, ValueError, "one value per row"),
    ((SHAP,), {"kind": "bar", "hue": "job", "row": 0}, ValueError, "row= picks one"),
    ((SHAP,), {"feature": "age", "hue": "auto"}, TypeError, "needs the model"),
    ((classifier(3), X), {"kind": "bar", "hue": "job"}, ValueError, "pass target="),
    ((classifier(), X), {"kind": "bar", "scale": "ratio", "aggregate": "sum"}, ValueError, "do not add up"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("arguments", "options", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(arguments, options, error, message):
    assert_refused(lambda ax: tv.plot_contributions(*arguments, ax=ax, **options), error, message)


REFUSED_AT_ONCE = [
    ({"aggregate": "mean_abs"}, "aggregate= has no effect on a beeswarm"),
    ({"bar_kws": {"alpha": 0.5}}, "bar_kws= has no effect on a beeswarm"),
    ({"kind": "bar", "trend": 2}, "trend= has no effect on bars"),
    ({"kind": "bar", "aggregate": "sum", "n_rows": 9}, "n_rows= has no effect on bars of sums"),
    ({"kind": "bar", "row": 0, "aggregate": "mean"}, "aggregate= has no effect on one row's bars"),
    ({"row": 0, "random_state": 1}, "random_state= has no effect on a waterfall"),
    ({"feature": "age", "top": 3}, "top= has no effect"),
    ({"feature": "age", "trend": None, "line_kws": {"lw": 2}}, "line_kws= has no effect"),
    ({"feature": "job", "trend": 2}, "trend= has no effect on a plot of categories"),
    ({"n_rows": 0}, "n_rows must be"),
    ({"n_rows": "all"}, "n_rows='all'.*'auto'.*None"),
    ({"n_rows": np.array([1, 2])}, "n_rows must be"),
    ({"feature": "agee"}, "did you mean 'age'"),
    ({"order": ["agee"]}, "did you mean 'age'"),
    ({"feature": "job", "order": ["cok"]}, "did you mean 'cook'"),
    ({"feature": "debt", "groups": GROUPS}, "'debt' is summed into the group 'money'"),
    ({"order": ["debt"], "groups": GROUPS}, "'debt' is summed into the group 'money'"),
    ({"feature_labels": {"Age": "Years"}}, "did you mean 'age'"),
]


@pytest.mark.parametrize(("options", "message"), REFUSED_AT_ONCE)
def test_what_can_be_is_refused_before_the_work(options, message, monkeypatch):
    monkeypatch.setitem(METHODS, "shap", lambda request: pytest.fail("the work has begun"))
    with pytest.raises(ValueError, match=message):
        tv.plot_contributions(MODEL, X, **options)


def test_arguments_that_agree_with_a_result_pass():
    agreeing = plot(GROUPED, row=0, method="shap", scale="response", groups=GROUPS, n_jobs=1)
    assert pixels(agreeing.figure) == pixels(plot(GROUPED, row=0).figure)
