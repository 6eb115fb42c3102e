"""`python -m treeviz [OUTPUT]` fits a forest on the bundled Ames table and writes its report."""

import argparse
from pathlib import Path
from typing import Any

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from treeviz import datasets, plot_report
from treeviz._plots.report.plot import A4


def _fit_demo() -> tuple[Any, Any, Any, dict[str, Any]]:
    """The model, its held-out X and y, and the report's other arguments."""
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    X, y = datasets.load_ames()
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    text = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), text), remainder="passthrough", sparse_threshold=0
    )
    forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0, n_jobs=-1)
    model = make_pipeline(encoder, forest).fit(X_train, y_train)
    return model, X_test, y_test, {"train": (X_train, y_train), "value_format": "${x:,.0f}"}


def _write_report(output: Path) -> None:
    model, X, y, options = _fit_demo()
    page = plot_report(model, X, y, **options, fig=Figure(figsize=A4))
    page.savefig(output, dpi=150)


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m treeviz", description="Write the report of a forest on the Ames house sales."
    )
    parser.add_argument(
        "output", nargs="?", default="report.png", type=Path, help="a .png, .pdf or .svg file (default: report.png)"
    )
    output = parser.parse_args().output
    if output.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        parser.error(f"cannot tell the format of {output}; end the name in .png, .pdf or .svg")
    if not output.parent.is_dir():
        parser.error(f"the folder {output.parent} does not exist; create it or choose another")
    try:
        _write_report(output)
    except OSError as error:
        parser.error(f"cannot write {output}: {error}")
    print(f"Wrote {output}")


if __name__ == "__main__":
    _main()
