"""What treeviz needs from a library."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import Categories
from treeviz._data.table import as_numbers, is_plain_number
from treeviz._kernels.ensemble import Ensemble, Tree
from treeviz._models.outputs import SHARE, Outputs, with_complements
from treeviz.results.measure import Quantity, Unit

LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "sksurv")
_NO_TREES = "is not a sum of trees with constant leaves"


class NotAdditiveError(ValueError):
    """A library's own SHAP values do not add up to its predictions."""


@dataclass(frozen=True)
class TreeSum:
    """A model whose raw output is base + scale × the sum of one leaf from each tree."""

    trees: Sequence[Tree]
    base: np.ndarray
    scale: np.ndarray
    averaged: bool = False  # each tree is a whole prediction, as in a forest
    criterion: str | None = None  # what `Tree.impurity` measures
    vote_weights: np.ndarray | None = None  # if set, each tree's importances are normalised before they are averaged
    strict: bool = False  # the library's test is <, so thresholds were lowered by one step


class Adapter:
    """One fitted estimator, as treeviz sees it.

    A subclass sets `trees`, or else `refusal`, which ends the sentence "This cannot be given for this model: it ...".
    """

    trees: TreeSum | None = None
    outlines: TreeSum | None = None  # in place of `trees`: coarser ones, of which only the covers are right
    refusal = _NO_TREES
    precision = 1e-9  # how closely, relatively, the library's sums are expected to match ours
    rounds_to_float32 = False
    sparse_zeros_are_missing = False  # in a sparse table
    missing_value = np.nan  # a number that the model reads as missing
    takes_labels_from_table = False  # `categories` reads its `data`
    takes_offset = False
    fitted_offset: str | None = None  # the library's name for offsets, if the model shows that it was fitted with some
    is_bagged = False
    is_resampled = False  # its trees were fitted on rows that were drawn by class, as in imbalanced-learn
    weighs_classes = False  # by a booster's own parameter, such as scale_pos_weight
    n_training_rows: int | None = None
    is_constrained = False  # a leaf's value may lie outside its rows' targets
    misplaces_missing_rows = False  # some rows with missing values are fitted in one leaf and predicted in another
    is_known_library = True  # if not, it is only asked to predict, and may rely on anything in its input
    has_own_margins = True
    has_own_shap = False
    n_copies = 1  # of its input columns that the trees read; each member of a mixture may need its own
    own_measure: str | None = None  # the name of the importance that `own_importances` gives

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.names = fitted_names(estimator)
        self.n_columns: int | None = getattr(estimator, "n_features_in_", None)
        self.outputs = _outputs_of(estimator)

    @property
    def n_inputs(self) -> int | None:
        """How many columns the estimator takes."""
        return None if self.n_columns is None else self.n_columns // self.n_copies

    @property
    def is_rebalanced(self) -> bool:
        """Whether it weighted or resampled its rows by class, so that the trees' means are not those of the rows."""
        return self.is_resampled or self.weighs_classes or has_class_weights(self.estimator)

    @property
    def reads_number_as_missing(self) -> bool:
        """Whether `is_read_as_missing` holds for any number."""
        return not np.isnan(self.missing_value)

    @property
    def margin_unit(self) -> Unit:
        """The scale of `own_margins`, or the prediction's if it has none. A subclass's `predict` may ignore them."""
        is_usable = self.has_own_margins and library_of_predict(self.estimator) in LIBRARIES
        return self.outputs.link.unit if is_usable else Unit.RESPONSE

    @property
    def columns_to_check(self) -> Sequence[int]:
        """The input columns that `check_column` can judge."""
        return ()

    def spell(self, name: Hashable) -> str:
        """A column's name as the library stores it."""
        return str(name)

    @contextmanager
    def reading_trees(self) -> Iterator[None]:
        """Trees that are stored in an unknown form leave the model all that needs only its `predict`."""
        try:
            yield
        except (AttributeError, IndexError, KeyError, NotImplementedError) as error:
            self.forget_trees(f"stores its trees in a form that treeviz does not know ({error!r}); update treeviz")

    def forget_trees(self, refusal: str) -> None:
        """From now on nothing is assumed of the model but what it predicts."""
        self.trees = self.outlines = self.own_measure = None
        self.has_own_shap = self.has_own_margins = False
        self.refusal = refusal

    def reader_of(self, column: int) -> tuple["Adapter", int]:
        """The adapter of the library whose trees split on an input column, and the column as it counts them."""
        return self, column

    def categories(self, data: Any) -> dict[int, Categories]:
        """The columns that the model splits as categories. `data` is its input, or None."""
        return {}

    def check_column(self, column: int, values: pd.Series, name: Hashable) -> None:
        """Raise ValueError if the model shows that fitting read these values otherwise."""
        raise NotImplementedError

    def bags(self) -> list[np.ndarray]:
        """The training rows that each tree drew. Only for a model that `is_bagged`."""
        raise NotImplementedError

    def row_covers(self, first_trees: Ensemble, leaves: np.ndarray) -> Iterator[np.ndarray]:
        """For each tree, what each row of weight 1 adds to a cover. `leaves` is (trees, rows)."""
        return repeat(np.ones(leaves.shape[1]), len(leaves))

    def margin_shift(self, offset: np.ndarray) -> np.ndarray:
        """What an offset of shape (rows, margins) adds to the trees' raw output. Only if it `takes_offset`."""
        return offset

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        """The model's own predictions, with one column per target."""
        return self.predict_unchanged(self.estimator, self.as_input(data), offset)

    def as_input(self, data: Any) -> Any:
        """The data in a form that the library takes."""
        return as_fitted(data, self.estimator)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        """As `predict`, but `model`, the estimator or a wrapper around it, gets the data exactly as given."""
        if self.outputs.quantity is Quantity.PROBABILITY:
            predicted = model.predict_proba(data)
            predicted = np.hstack(predicted) if isinstance(predicted, list) else as_columns(predicted)
            if is_multi_label(self.estimator):
                predicted = with_complements(predicted)
            if predicted.shape[1] != len(self.outputs.targets):
                raise ValueError(
                    f"predict_proba gives {predicted.shape[1]} columns for the {len(self.outputs.targets)} classes in "
                    "classes_, so it is unclear which is which; wrap the model so that it gives one column per class"
                )
            return np.asarray(predicted)
        predicted = model.predict(data)
        predicted = as_columns(predicted.toarray() if sparse.issparse(predicted) else predicted, dtype=None)
        if self.outputs.quantity is Quantity.SHARE:
            return self.outputs.truth(pd.DataFrame(predicted))
        return predicted.astype(float)

    def own_margins(self, data: Any) -> np.ndarray:
        """The library's own margins, without offsets. Only for a model with no `trees`, and with a `margin_unit`."""
        return as_columns(self.estimator.decision_function(self.as_input(data)))

    def own_importances(self) -> np.ndarray:
        """The library's own importance of each input column. Only for a model with `own_measure`."""
        raise NotImplementedError

    def own_shap(self, data: Any, n_threads: int = 1) -> np.ndarray:
        """The library's SHAP values as (rows, columns + 1, margins), the base last. Only if it `has_own_shap`."""
        raise NotImplementedError

    def own_shap_pairs(self, data: Any, n_threads: int = 1) -> np.ndarray:
        """Its SHAP interaction values, as (rows, columns, columns, margins). Only if it `has_own_shap`."""
        raise NotImplementedError

    def encode(self, data: Any, columns: np.ndarray, names: Sequence[Hashable]) -> np.ndarray:
        """Some columns of the model's input, as the numbers that its splits compare."""
        categories = self.categories(data)
        if sparse.issparse(data):
            data = self._densify(data.tocsr()[:, columns])
            positions = np.arange(len(columns))
        else:
            positions = columns
        frame = pd.DataFrame(data, copy=False) if isinstance(data, np.ndarray) else data
        is_number = np.array([is_plain_number(dtype) for dtype in frame.dtypes.tolist()], bool)[positions]
        if is_number.all() and not categories:
            uses_all = np.array_equal(positions, np.arange(frame.shape[1]))  # selecting is much of a small call
            numbers = (frame if uses_all else frame.iloc[:, positions]).to_numpy()
            return self.as_compared(np.array(numbers, float, order="C"), columns)

        # Plain numbers are copied in one block, which is far faster than column by column.
        is_category = np.isin(columns, list(categories))
        is_plain = is_number & ~is_category
        matrix = np.empty((len(frame), len(columns)))
        matrix[:, is_plain] = frame.iloc[:, positions[is_plain]].to_numpy(float)
        for k in np.flatnonzero(~is_plain):
            read = categories[columns[k]].codes if is_category[k] else as_numbers
            matrix[:, k] = read(frame.iloc[:, positions[k]], names[columns[k]])
        return self.as_compared(matrix, columns)

    def as_compared(self, matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The numbers after the library's own rounding, with NaN for what it reads as missing. Works in place."""
        missing_value = self.missing_value
        if self.rounds_to_float32:
            with np.errstate(over="ignore"):
                matrix[...] = matrix.astype(np.float32)
            missing_value = float(np.float32(missing_value))
        if not np.isnan(missing_value):
            matrix[matrix == missing_value] = np.nan
        return matrix

    def is_read_as_missing(self, values: np.ndarray, column: int) -> np.ndarray:
        """Which of these numbers the model takes for missing values in one of its input columns."""
        compared = self.as_compared(np.array(values, float)[:, None], np.array([column]))
        return np.asarray(np.isnan(compared[:, 0]))

    def _densify(self, block: Any) -> np.ndarray:
        if not self.sparse_zeros_are_missing:
            return np.asarray(block.toarray())
        entries = block.tocoo()
        dense = np.full(block.shape, np.nan)
        dense[entries.row, entries.col] = entries.data
        return dense


class WholeAdapter(Adapter):
    """An estimator that cannot be opened, and is used through its own `predict`."""

    is_known_library = False

    def __init__(self, estimator: Any, inner_names: list[Hashable] | None = None, refusal: str = _NO_TREES) -> None:
        super().__init__(estimator)
        self.names = self.names or inner_names  # scikit-learn does not see CatBoost's
        self.refusal = refusal

    def as_input(self, data: Any) -> Any:
        if self.names is not None and isinstance(data, pd.DataFrame):
            return data.set_axis(self.names, axis=1)
        return super().as_input(data)


def _outputs_of(estimator: Any) -> Outputs:
    """What an estimator predicts, as far as scikit-learn's conventions tell."""
    classes = getattr(estimator, "classes_", None)
    if classes is None or len(classes) == 0:
        return Outputs()
    has_several_outputs = np.ndim(classes[0]) > 0
    if not has_several_outputs:
        classes = [np.arange(2)] * len(classes) if is_multi_label(estimator) else [classes]
    outputs = Outputs.classifier(classes)
    return outputs if hasattr(estimator, "predict_proba") else replace(outputs, meanings=(SHARE,))


def is_multi_label(estimator: Any) -> bool:
    """Whether `predict_proba` has one column for each label of a row: the probability that the label applies."""
    if any(base.__name__ == "ClassifierChain" for base in type(estimator).__mro__):
        return True
    if type(estimator).__name__ in ("RFE", "RFECV"):
        return is_multi_label(estimator.estimator_)
    # One-vs-rest has the first. Networks and ridge classifiers have the second.
    binarizer = getattr(estimator, "label_binarizer_", None) or getattr(estimator, "_label_binarizer", None)
    return str(getattr(binarizer, "y_type_", "")).startswith("multilabel")


def library_of_predict(estimator: Any) -> str:
    """The package of the class that last defined the estimator's `predict` or `predict_proba`."""
    owners = (base for base in type(estimator).__mro__ if {"predict", "predict_proba"} & vars(base).keys())
    return next(owners).__module__.partition(".")[0]


def has_class_weights(estimator: Any) -> bool:
    return getattr(estimator, "class_weight", None) is not None


def as_columns(predicted: Any, dtype: type | None = float) -> np.ndarray:
    """A library's predictions as a matrix with one row for each row of its input."""
    values: np.ndarray = np.asarray(predicted, dtype)
    return values.reshape(len(values), -1)


def fitted_names(estimator: Any) -> list[Hashable] | None:
    """The column names that a scikit-learn estimator saw in fitting, if it saw any."""
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else list(np.asarray(names).tolist())


def as_fitted(data: Any, estimator: Any) -> Any:
    """The data with column names if the estimator was fitted with them, and without if not."""
    names = fitted_names(estimator)
    if names is not None:
        dense = data.toarray() if sparse.issparse(data) else data
        if isinstance(dense, np.ndarray | pd.DataFrame):
            return pd.DataFrame(dense, copy=False).set_axis(names, axis=1)
    elif isinstance(data, pd.DataFrame) and hasattr(estimator, "n_features_in_"):
        has_text_names = any(isinstance(name, str) for name in data.columns)
        return data.set_axis(range(data.shape[1]), axis=1) if has_text_names else data
    return data


def with_category_dtypes(data: Any, categories: dict[int, Any], names: Sequence[Hashable] | None) -> Any:
    """The data as a booster saw them in fitting: the given categories, matched by label, and numbers elsewhere."""
    if sparse.issparse(data) and not categories:
        return data
    frame = _typed_frame(data, categories, names or range(data.shape[1]))
    return frame if categories or names else frame.to_numpy()


def _typed_frame(data: Any, categories: dict[int, Any], names: Sequence[Hashable]) -> pd.DataFrame:
    frame = pd.DataFrame(data.toarray() if sparse.issparse(data) else data)
    if not categories and all(map(is_plain_number, frame.dtypes)):
        return pd.DataFrame(frame.to_numpy(float), columns=list(names))
    columns: dict[Hashable, Any] = {}
    for position, name in enumerate(names):
        column = frame.iloc[:, position]
        if position in categories:
            # A label that the model does not know becomes missing.
            labels = pd.Index(categories[position])
            places, found = pd.factorize(column)
            code_of = {label: code for code, label in enumerate(labels)}
            codes = [code_of.get(label, -1) for label in found]
            codes.append(-1)  # a missing value's place is -1, so it reads this last code
            columns[name] = pd.Categorical.from_codes(np.array(codes)[places], labels)
        else:
            columns[name] = as_numbers(column, name)
    return pd.DataFrame(columns)
