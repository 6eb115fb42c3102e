import pandas as pd
import pytest
from drawing import MODEL, X, pixels
from matplotlib.figure import Figure

import treeviz
from treeviz import compute


def test_joined_results_stack_save_and_draw_as_their_dict_does(tmp_path):
    first, second = compute.importances(MODEL, X[:20]), compute.importances(MODEL, X[20:])
    given = {("a", 1): [first, second], "b": second}
    joined = compute.concat(given)
    assert joined.to_frame().index.names == ["series", "fold", "feature"]
    expected = pd.concat([each.to_frame() for each in (first, second, second)])
    assert joined.tables["importances"].to_numpy().tolist() == expected.to_numpy().tolist()
    joined.save(tmp_path / "file")
    axes = [treeviz.plot_importances(each, ax=Figure().subplots()) for each in (given, treeviz.load(tmp_path / "file"))]
    assert pixels(axes[0].figure) == pixels(axes[1].figure)


def test_only_results_of_one_kind_are_joined():
    with pytest.raises(ValueError, match="different kinds"):
        compute.concat([compute.importances(MODEL), compute.tree_graph(MODEL)])
    with pytest.raises(TypeError, match="call a compute function first"):
        compute.concat([MODEL])
