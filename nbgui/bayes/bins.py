"""Discretization of columns into bins.

A column holds floats, with NaN for a missing value, or integer codes from 0, with MISSING_CODE and UNSEEN_CODE.
On every axis, the first bin is reserved for missing values and the last for values unseen in training.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nbgui.bayes.model import Array, Block

MISSING_CODE, UNSEEN_CODE = -1, -2
MIN_MISSING_COUNT = 20  # training rows that must lack a value before its absence counts as evidence

# Maps the indices of a column, or of a pair of columns, to its additive score (rows × classes).
type ColumnContributions = dict[tuple[int, ...], Array]


def has_value(values: Array) -> Array:
    """Return a mask of the entries that are neither missing nor unseen."""
    if values.dtype == object:  # strings
        return values.astype(bool)
    return ~np.isnan(values) if values.dtype.kind == "f" else values >= 0


def _assign_reserved_bins(bins: Array, values: Array, bin_count: int) -> Array:
    """Set `bins` to the first bin for missing `values` and to the last for unseen ones, in place."""
    if values.dtype.kind == "f":
        bins[np.isnan(values)] = 0
    else:
        bins[values == MISSING_CODE] = 0
        bins[values == UNSEEN_CODE] = bin_count - 1
    return bins


@dataclass(frozen=True)
class IntervalAxis:
    """Bins between sorted `edges`; each interval includes its lower edge."""

    column: int
    edges: tuple[float, ...]

    @classmethod
    def fit(cls, column: int, values: Array, max_bin_count: int) -> Self:
        """Fit at most `max_bin_count` intervals of approximately equal frequency."""
        distinct, counts = np.unique(values[has_value(values)], return_counts=True)
        cut_indices = np.arange(len(distinct) - 1)
        if len(distinct) > max_bin_count:
            # Cap each value's mass at that of one bin, so that a frequent value, such as 0, uses up no others.
            mass = counts.astype(float)
            for _ in range(5):
                mass = np.minimum(counts, mass.sum() / max_bin_count)
            quantile = (mass.cumsum() - mass / 2) / mass.sum()
            cut_indices = np.flatnonzero(np.diff(np.floor(quantile * max_bin_count)))
        return cls(column, tuple(((distinct[cut_indices] + distinct[cut_indices + 1]) / 2).tolist()))

    @property
    def bin_count(self) -> int:
        return len(self.edges) + 3

    def assign_bins(self, values: Array) -> Array:
        return _assign_reserved_bins(np.searchsorted(self.edges, values, side="right") + 1, values, self.bin_count)

    def smooth_counts(self, counts: Array, bandwidth: float) -> Array:
        """Apply a Gaussian kernel along the last axis of `counts`; `bandwidth` is a fraction of the bin range."""
        position = np.arange(self.bin_count - 2) / (self.bin_count - 2)
        kernel = np.eye(self.bin_count)
        kernel[1:-1, 1:-1] = np.exp(-0.5 * ((position[:, None] - position) / bandwidth) ** 2)
        return (counts.reshape(-1, self.bin_count) @ kernel).reshape(counts.shape)


@dataclass(frozen=True)
class CategoryAxis:
    """One bin for each of `values`. Any other value falls in the bin for unseen values."""

    column: int
    values: tuple[float, ...]  # sorted

    @classmethod
    def fit(cls, column: int, values: Array, max_bin_count: int) -> Self:
        """Fit an axis of the `max_bin_count` most frequent values."""
        distinct, counts = np.unique(values[has_value(values)], return_counts=True)
        most_frequent = np.argsort(-counts, kind="stable")[:max_bin_count]
        return cls(column, tuple(np.sort(distinct[most_frequent]).tolist()))

    @property
    def bin_count(self) -> int:
        return len(self.values) + 2

    def assign_bins(self, values: Array) -> Array:
        if values.dtype.kind != "f":  # For integer codes, a lookup table is faster than a binary search.
            codes = np.arange(UNSEEN_CODE, values.max(initial=0) + 1)
            return _assign_reserved_bins(self._search_bins(codes), codes, self.bin_count).take(values - UNSEEN_CODE)
        return _assign_reserved_bins(self._search_bins(values), values, self.bin_count)

    def _search_bins(self, values: Array) -> Array:
        categories = np.array([*self.values, np.nan])
        indices = np.searchsorted(categories, values)
        return np.where(categories[indices] == values, indices + 1, self.bin_count - 1)

    def smooth_counts(self, counts: Array, bandwidth: float) -> Array:
        """Return `counts` unchanged, since categories are unordered."""
        return counts


type Axis = IntervalAxis | CategoryAxis


class ColumnFeatures:
    """A view of `columns` at `rows`. Bin indices are cached, since many blocks share an axis."""

    def __init__(self, columns: Sequence[Array], rows: Array | slice = slice(None)) -> None:
        self._columns = columns
        self._rows = rows
        self._bins: dict[Axis, Array] = {}

    def __len__(self) -> int:
        return len(self.get_column(0))

    def get_column(self, index: int) -> Array:
        return self._columns[index][self._rows]

    def get_numeric_column(self, index: int) -> Array:
        """Return a column as floats, with codes as ordinal values and NaN for a missing or unseen value."""
        values = self.get_column(index)
        return np.where(has_value(values), values, np.nan)

    def get_bins(self, axis: Axis) -> Array:
        if axis not in self._bins:
            self._bins[axis] = axis.assign_bins(self.get_column(axis.column)).astype(np.min_scalar_type(axis.bin_count))
        return self._bins[axis]

    def compute_cell_indices(self, axes: Sequence[Axis]) -> Array:
        """Return each row's index in the flattened grid of `axes`."""
        cells = self.get_bins(axes[0]).astype(np.intp)
        for axis in axes[1:]:
            cells *= axis.bin_count
            cells += self.get_bins(axis)
        return cells

    def take_rows(self, rows: Array | slice) -> ColumnFeatures:
        """Return a view of `rows`. Nothing is copied, since only some columns of a wide table will be read."""
        return ColumnFeatures(self._columns, np.arange(len(self._columns[0]))[self._rows][rows])


class ColumnBlock(Block[ColumnFeatures]):
    """A likelihood over a subset of a table's columns."""

    @property
    @abstractmethod
    def columns(self) -> tuple[int, ...]: ...

    def compute_contributions(self, features: ColumnFeatures) -> ColumnContributions:
        """Decompose the log-likelihood into additive terms, keyed by column indices."""
        return {self.columns: self.compute_log_likelihood(features)}
