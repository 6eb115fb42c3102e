"""Three small public tables for trying treeviz. Each loader returns ``(X, y)`` as pandas reads them."""

from importlib import resources as _resources

import pandas as _pd

__all__ = ["load_ames", "load_credit", "load_penguins"]


def _load(name: str, target: str) -> tuple[_pd.DataFrame, _pd.Series]:
    with _resources.files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        table = _pd.read_csv(file)
    return table.drop(columns=target), table[target]


def load_ames() -> tuple[_pd.DataFrame, _pd.Series]:
    """2,930 house sales in Ames, Iowa. y is ``Sale_Price``, in US dollars.

    From De Cock (2011): 22 of the 74 columns in the R package modeldata (MIT licence).

    Examples
    --------
    >>> X, y = load_ames()
    >>> X.shape, y.name
    ((2930, 21), 'Sale_Price')
    """
    return _load("ames", "Sale_Price")


def load_credit() -> tuple[_pd.DataFrame, _pd.Series]:
    """4,454 credit applications, with text columns and missing values. y is ``Status``: good or bad.

    The credit scoring data of Lluís A. Belanche Muñoz, by way of Gaston Sanchez and the R package
    modeldata (MIT licence).

    Examples
    --------
    >>> X, y = load_credit()
    >>> X.shape, y.name
    ((4454, 13), 'Status')
    """
    return _load("credit", "Status")


def load_penguins() -> tuple[_pd.DataFrame, _pd.Series]:
    """344 penguins, with missing values. y is ``species``, of which there are three.

    Collected by Kristen Gorman and Palmer Station LTER; packaged by Horst, Hill and Gorman (CC0).

    Examples
    --------
    >>> X, y = load_penguins()
    >>> X.shape, y.name
    ((344, 7), 'species')
    """
    return _load("penguins", "species")
