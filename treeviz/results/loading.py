"""`treeviz.load`."""

import os
from typing import Any

from treeviz import _checks as checks
from treeviz.results import storage
from treeviz.results.comparison import Comparison, concat
from treeviz.results.measure import Measure, Note, Target
from treeviz.results.result import Result


def load(path: str | os.PathLike[str], *, max_memory: int = checks.MAX_MEMORY) -> Any:
    """Open a result that ``result.save`` wrote, with this or an earlier version.

    Loading runs no code from the file. One that is damaged, too large or from a newer format is refused.

    Parameters
    ----------
    path : str or path
        The file.
    max_memory : int, default 2**32
        The most bytes that the result may take.

    Returns
    -------
    result
        Of the kind that was saved.

    Examples
    --------
    >>> import tempfile, treeviz
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> model = DecisionTreeRegressor().fit([[0, 0], [0, 1]], [0, 1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     treeviz.compute.importances(model).save(f"{folder}/importances.treeviz")
    ...     ax = treeviz.plot_importances(treeviz.load(f"{folder}/importances.treeviz"))
    """
    checks.memory(0, max_memory, "")
    ours = [kind for kind in Result.__subclasses__() if kind.__module__.startswith("treeviz.results.")]
    return storage.read(path, [*ours, Comparison, Measure, Note, Target], max_memory, _checked)


def _checked(document: Any) -> Any:
    return document if isinstance(document, Result) else concat(document)
