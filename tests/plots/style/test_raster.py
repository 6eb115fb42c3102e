"""Dense marks in vector files."""

import base64
import io
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from drawing import MODEL, X
from matplotlib.figure import Figure
from PIL import Image

import treeviz as tv


@pytest.mark.parametrize("bbox_inches", [None, "tight"])
def test_rasterised_dots_have_print_resolution_and_lie_where_they_belong(bbox_inches):
    ax = Figure().subplots()
    tv.plot_contributions(MODEL, X, feature="width", scatter_kws={"rasterized": True, "s": 4}, ax=ax)
    svg = io.BytesIO()
    pickle.loads(pickle.dumps(ax.figure)).savefig(svg, format="svg", bbox_inches=bbox_inches)
    (element,) = ElementTree.fromstring(svg.getvalue()).findall(".//{*}image")
    encoded = element.get("{http://www.w3.org/1999/xlink}href").partition(",")[2]
    ink = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))[..., 3] > 0
    (dots,) = (each for each in ax.collections if each.get_rasterized())
    x = (ax.transData.transform(dots.get_offsets())[:, 0] - ax.bbox.x0) * 300 / ax.figure.dpi
    assert np.flatnonzero(ink.any(axis=0))[[0, -1]] == pytest.approx([x.min(), x.max()], abs=8)
