"""Likelihoods of one binned column, and interaction terms of two."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nbgui.bayes.bins import MIN_MISSING_COUNT, Axis, ColumnBlock, ColumnFeatures
from nbgui.bayes.model import Array


@dataclass(frozen=True, eq=False)
class Histogram(ColumnBlock):
    """With one axis, log P(a|y) / P(a). With two, log P(a,b|y) / P(a|y) P(b|y), up to a constant for each cell.

    Both shrink to 0 where there are few rows, so an unseen value favors no class.
    """

    axes: tuple[Axis, ...]
    cell_counts: Array  # classes × the cells of the axes' grid
    bandwidth: float
    alpha: float = 1.0
    min_missing_count: int = MIN_MISSING_COUNT  # A missing value with fewer training rows scores 0.

    @classmethod
    def fit(
        cls, axes: tuple[Axis, ...], bandwidth: float, features: ColumnFeatures, labels: Array, class_count: int
    ) -> Self:
        cell_count = math.prod(axis.bin_count for axis in axes)
        cells = features.compute_cell_indices(axes)
        counts = np.bincount(labels * cell_count + cells, minlength=class_count * cell_count)
        return cls(axes, counts.reshape(class_count, cell_count).astype(np.int32), bandwidth)

    @cached_property
    def grid_counts(self) -> Array:
        """The counts as classes × bins, or classes × bins × bins."""
        return self.cell_counts.reshape(len(self.cell_counts), *(axis.bin_count for axis in self.axes))

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(axis.column for axis in self.axes)

    @cached_property
    def log_ratio(self) -> Array:
        """The scores as cells × classes."""
        cells = np.arange(self.grid_counts[0].size)
        return self._compute_log_ratio(cells, removed=np.zeros((1, 1))).T.copy()

    def compute_log_likelihood(self, features: ColumnFeatures) -> Array:
        return self.log_ratio.take(features.compute_cell_indices(self.axes), axis=0)

    def score_leave_one_out(self, features: ColumnFeatures, labels: Array) -> Array:
        """Score each training row with its count removed, as classes × rows."""
        # Rows with the same cell and class have the same score, so compute it once for each such group.
        cell_count = self.grid_counts[0].size
        groups = labels * cell_count + features.compute_cell_indices(self.axes)
        is_occupied = np.zeros(self.grid_counts.size, bool)
        is_occupied[groups] = True
        true_classes, cells = np.divmod(np.flatnonzero(is_occupied), cell_count)
        removed = np.arange(len(self.grid_counts))[:, None] == true_classes
        scores = self._compute_log_ratio(cells, removed).astype(np.float32)
        return scores.take((is_occupied.cumsum() - 1).take(groups), axis=1)

    @property
    def dependence(self) -> float:
        """The class-conditional dependence of two columns, in [0, 1]: √(1 − exp(−2·mutual information))."""
        counts = self.grid_counts.astype(float)
        first_marginal, second_marginal = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
        expected = first_marginal * second_marginal / np.maximum(first_marginal.sum(axis=1, keepdims=True), 1)
        is_occupied = counts > 0
        log_likelihood_ratio = counts[is_occupied] @ np.log(counts[is_occupied] / expected[is_occupied])
        # Subtract the bias under independence: half a nat per degree of freedom, and a margin for sparse tables.
        first_dof = ((first_marginal > 0).sum(axis=1) - 1).clip(0).ravel()
        second_dof = ((second_marginal > 0).sum(axis=2) - 1).clip(0).ravel()
        dof = first_dof @ second_dof
        mutual_information = max(log_likelihood_ratio - dof / 2 - 2 * np.sqrt(dof), 0) / counts.sum()
        return float(np.sqrt(1 - np.exp(-2 * mutual_information)))

    def _compute_log_ratio(self, cells: Array, removed: Array) -> Array:
        """Return the scores of `cells` as classes × cells, after subtracting the counts `removed` (same shape)."""
        class_count = len(self.grid_counts)
        class_sizes = self.grid_counts.reshape(class_count, -1).sum(axis=1, keepdims=True) - removed
        prior = (class_sizes + 1e-3) / (class_sizes + 1e-3).sum(axis=0)

        # Naive Bayes over the axes: the product of the m-estimates of P(y|bin) / P(y).
        ratio = np.ones((class_count, len(cells)))
        is_supported = np.ones(len(cells), bool)
        for index, bins in enumerate(np.unravel_index(cells, self.grid_counts.shape[1:])):
            marginal = self.grid_counts if len(self.axes) == 1 else self.grid_counts.sum(axis=2 - index)
            is_supported &= (bins > 0) | (marginal[:, 0].sum() >= self.min_missing_count)
            bin_counts = self.axes[index].smooth_counts(marginal, self.bandwidth).take(bins, axis=1) - removed
            posterior = bin_counts + self.alpha * class_count * prior
            ratio *= posterior / posterior.sum(axis=0) / prior
        if len(self.axes) == 1:
            return np.log(ratio) * is_supported

        # The interaction compares each cell's observed counts with those expected under naive Bayes.
        smoothed = self.grid_counts
        for index, axis in enumerate(self.axes, 1):
            smoothed = axis.smooth_counts(smoothed.swapaxes(index, -1), self.bandwidth).swapaxes(index, -1)
        observed = smoothed.reshape(class_count, -1).take(cells, axis=1) - removed
        joint = prior * ratio
        expected = observed.sum(axis=0) * joint / joint.sum(axis=0)
        return np.log((observed + self.alpha) / (expected + self.alpha)) * is_supported
