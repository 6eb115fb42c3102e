"""OLD: the dependence panels of the report that is built on Panel."""

from matplotlib.axes import Axes

from treeviz._plots.old_dependence.categories import draw_categories
from treeviz._plots.old_dependence.curves import draw_curves
from treeviz._plots.old_dependence.one_way import Options
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import Style
from treeviz.compute import PartialDependence

__all__ = ["Options", "draw_pdp"]


def draw_pdp(result: PartialDependence, ax: Axes, look: Style, options: Options) -> Panel:
    return (draw_categories if result._grids[0].is_categorical else draw_curves)(result, ax, look, options)
