"""The boosters' own tables, XGBoost's DMatrix, CatBoost's Pool and LightGBM's Dataset, as far as they give back."""

from typing import Any

import numpy as np
import pandas as pd

_CLASSES = {"xgboost": "DMatrix", "catboost": "Pool", "lightgbm": "Dataset"}
# A DMatrix stays sparse if it is this large and this empty.
_MAX_DENSE_CELLS, _MAX_SPARSE_SHARE = 2**24, 0.1


def booster_library(X: Any) -> str | None:
    """The library whose own table this is, if any."""
    for base in type(X).__mro__:
        library = base.__module__.partition(".")[0]
        if _CLASSES.get(library) == base.__name__:
            return library
    return None


def booster_features(X: Any, argument: str) -> tuple[Any, list[str] | None]:
    """The features as an ordinary table, and their names if that table cannot hold them."""
    library = booster_library(X)
    if library == "lightgbm":
        if X.data is None:
            raise _not_kept(X, argument, "has freed its rows, as it does without free_raw_data=False")
        return X.data, None
    if library == "catboost":
        has_labels = X.get_cat_feature_indices() or X.get_text_feature_indices() or X.get_embedding_feature_indices()
        if has_labels or X.is_quantized():
            raise _not_kept(X, argument, "has category, text, embedding or quantized columns, which it does not return")
        names = X.get_feature_names()
        return (pd.DataFrame(X.get_features(), columns=names) if any(names) else X.get_features()), None

    if any("Quantile" in base.__name__ for base in type(X).__mro__):
        raise _not_kept(X, argument, "keeps only the bin of each value")
    stored = X.get_data()
    n_cells = stored.shape[0] * stored.shape[1]
    has_categories = "c" in (X.feature_types or ())
    if n_cells > _MAX_DENSE_CELLS and stored.nnz < _MAX_SPARSE_SHARE * n_cells and not has_categories:
        return stored, X.feature_names
    # It has dropped every missing value, whichever marker stood for them.
    entries, dense = stored.tocoo(), np.full(stored.shape, np.nan, np.float32)
    dense[entries.row, entries.col] = entries.data
    if X.feature_names is None:
        return dense, None
    frame = pd.DataFrame(dense, columns=X.feature_names)
    if has_categories and hasattr(X, "get_categories"):  # before version 3.1 it kept only codes, as its models did
        for name, labels in X.get_categories(export_to_arrow=True).to_arrow():
            if labels is not None:
                frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), labels.to_pylist())
    return frame, None


def _not_kept(X: Any, argument: str, cause: str) -> ValueError:
    return ValueError(f"{argument} is a {type(X).__name__} that {cause}; pass the table that it was made from")


def booster_row_values(X: Any, n_rows: int) -> dict[str, np.ndarray]:
    """The y, sample_weight and offset that a booster's table holds. Any other table holds none."""
    library = booster_library(X)
    if library == "xgboost":
        held = X.get_label(), X.get_weight(), X.get_base_margin()
    elif library == "catboost":
        held = X.get_label(), X.get_weight(), X.get_baseline()
    elif library == "lightgbm":
        held = X.label, X.weight, X.init_score
    else:
        return {}
    values = {}
    for name, each in zip(("y", "sample_weight", "offset"), held, strict=True):
        # A ranker's DMatrix has a weight for each query, and none for a row.
        if each is not None and np.size(each) >= n_rows:
            values[name] = np.reshape(np.asarray(each), (n_rows, -1), order="F" if library == "lightgbm" else "C")
    if "sample_weight" in values and (values["sample_weight"] == 1).all():  # a Pool's, if it was given none
        del values["sample_weight"]
    return values
