"""The table of methods."""

from collections.abc import Callable

from treeviz import _checks as checks
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._contributions.against_background import explain_against_background
from treeviz.compute._contributions.from_library import explain_by_library
from treeviz.compute._contributions.from_trees import explain_by_path, explain_by_tree_shap
from treeviz.compute._contributions.request import Explanation, Request


def explain_by_shap(request: Request) -> Explanation:
    if request.background is not None:
        return explain_against_background(request)
    require_shap(request.predictor)
    if isinstance(request.predictor, TreePredictor):
        return explain_by_tree_shap(request)
    return explain_by_library(request)


def require_shap(predictor: Predictor) -> None:
    """Refuse a model whose trees cannot be read, unless its library gives SHAP values itself."""
    if not predictor.adapter.has_own_shap:
        predictor.require_trees("Contributions")


# Each refuses at once a model that it cannot explain.
METHODS: dict[str, Callable[[Request], Explanation]] = {"path": explain_by_path, "shap": explain_by_shap}


def choose_method(method: str | None, has_background: bool) -> str:
    if method is None:
        return "shap"
    checks.one_of("method", method, tuple(METHODS))
    if has_background and method != "shap":
        raise ValueError(f"method={method!r} takes no background; pass method='shap', or leave background= out")
    return method
