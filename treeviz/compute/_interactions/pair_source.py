"""What a method computes pairs with: which are wanted, and their values in chunks of rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from treeviz._models.outputs import ModelTarget
from treeviz.compute._interactions.request import Request


@dataclass(frozen=True)
class Selection:
    """Which features and pairs are wanted, by their positions in X. By default all are."""

    features: list[int] | None = None
    partner: int | None = None  # only this feature's pairs
    pairs: list[tuple[int, ...]] | None = None  # only these, each with the lower position first

    def among(self, pairs: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The wanted ones of some pairs of places in `features`."""
        if self.partner is not None:
            pairs = pairs[(features[pairs] == self.partner).any(axis=1)]
        if self.pairs is not None:
            pairs = pairs[np.array([tuple(pair) in self.pairs for pair in features[pairs].tolist()], bool)]
        return pairs


class Chunk(NamedTuple):
    """Values at some of the rows."""

    rows: slice
    mains: np.ndarray  # (features, rows); no features where the method has no main effects
    pairs: np.ndarray  # (pairs, rows)


class PairSource(Protocol):
    """Computes pairs' values at the request's rows."""

    @property
    def request(self) -> Request: ...

    @property
    def features(self) -> np.ndarray:
        """The rising positions, among the result's names, of the features that it covers."""

    @property
    def pairs(self) -> np.ndarray:
        """(pairs, 2): sorted places in `features`, the lower one first. Any other pair has no interaction."""

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        """The values of some of `self.pairs`, in chunks that do not depend on the number of workers."""
