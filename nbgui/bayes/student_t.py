"""A likelihood of correlated numeric columns, with a full covariance matrix for each class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nbgui.bayes.bins import ColumnBlock, ColumnContributions, ColumnFeatures
from nbgui.bayes.model import Array
from nbgui.progress import Progress

FOLD_COUNT = 10
CLIP_FRACTION = 0.001  # of the values, at each end
COVARIANCE_JITTER = 0.001  # of each column's variance


@dataclass(frozen=True, eq=False)
class MultivariateStudentT(ColumnBlock):
    """A multivariate Student's t, whose heavy tails prevent overconfidence on outliers.

    A row with a missing value favors no class.
    """

    column_indices: tuple[int, ...]
    clip_bounds: Array  # 2 × columns; values are clipped to these, then scaled to [0, 1]
    moments: Array  # classes × (1 + columns) × (1 + columns): Σ v vᵀ, where v = (1, scaled values)
    alpha: float = 20.0  # the weight of the pooled covariance, in rows
    degrees_of_freedom: float = 10.0

    @classmethod
    def fit(cls, columns: tuple[int, ...], features: ColumnFeatures, labels: Array, class_count: int) -> Self:
        quantiles = [CLIP_FRACTION, 1 - CLIP_FRACTION]
        bounds = [np.nanquantile(features.get_numeric_column(index), quantiles, method="nearest") for index in columns]
        empty = cls(columns, np.column_stack(bounds), np.zeros((class_count, len(columns) + 1, len(columns) + 1)))
        return replace(empty, moments=empty._compute_moments(features, labels))

    @property
    def columns(self) -> tuple[int, ...]:
        return self.column_indices

    def compute_log_likelihood(self, features: ColumnFeatures) -> Array:
        values = self._scale_features(features)
        scores = np.empty((len(self.moments), len(values)))
        for label, (mean, precision, log_scale) in enumerate(zip(*self._parameters, strict=True)):
            offset = values - mean
            squared_distance = np.einsum("ij,ij->i", offset @ precision, offset)
            scores[label] = log_scale.sum() + self._compute_log_kernel(squared_distance)
        return np.nan_to_num(scores - scores.mean(axis=0)).T

    def compute_contributions(self, features: ColumnFeatures) -> ColumnContributions:
        """Apportion the score among the columns by their terms of the squared Mahalanobis distance."""
        values = self._scale_features(features)
        terms = np.empty((len(self.moments), *values.shape))
        for label, (mean, precision, log_scale) in enumerate(zip(*self._parameters, strict=True)):
            offset = values - mean
            distance_terms = (offset @ precision) * offset
            distance = np.maximum(distance_terms.sum(axis=1, keepdims=True), 1e-12)
            terms[label] = log_scale + self._compute_log_kernel(distance) * distance_terms / distance
        terms = np.nan_to_num(terms - terms.mean(axis=0))
        return {(column,): term for column, term in zip(self.columns, terms.T, strict=True)}

    def score_out_of_fold(self, features: ColumnFeatures, labels: Array, progress: Progress, stage: str) -> Array:
        """Score each training row with its fold's moments removed, as classes × rows."""
        scores = np.zeros((len(self.moments), len(labels)), np.float32)
        for fold in range(FOLD_COUNT):
            progress(stage, fold / FOLD_COUNT)
            rows = slice(fold, None, FOLD_COUNT)
            held_out = features.take_rows(rows)
            fold_block = replace(self, moments=self.moments - self._compute_moments(held_out, labels[rows]))
            scores[:, rows] = fold_block.compute_log_likelihood(held_out).T
        return scores

    @cached_property
    def _parameters(self) -> tuple[Array, Array, Array]:
        """Each class's mean, precision matrix, and log normalizing constant split by column."""
        total = self.moments.sum(axis=0)
        row_count = max(total[0, 0], 1)
        overall_mean = total[0, 1:] / row_count
        overall_variance = total.diagonal()[1:] / row_count - overall_mean**2
        class_sizes, sums = self.moments[:, :1, 0], self.moments[:, 0, 1:]
        mean = np.where(class_sizes > 0, sums / np.maximum(class_sizes, 1), overall_mean)
        scatter = self.moments[:, 1:, 1:] - sums[:, :, None] * mean[:, None, :]
        # The jitter keeps the matrix invertible when columns are collinear.
        pooled = scatter.sum(axis=0) / row_count + np.diag(COVARIANCE_JITTER * overall_variance + 1e-8)
        covariance = (scatter + self.alpha * pooled) / (class_sizes[:, :, None] + self.alpha)
        # Each column gets its log variance and an equal part of the correlation matrix's log determinant.
        log_variance = np.log(covariance.diagonal(axis1=1, axis2=2))
        log_det_correlation = np.linalg.slogdet(covariance)[1] - log_variance.sum(axis=1)
        log_scale = -0.5 * (log_variance + log_det_correlation[:, None] / len(self.columns))
        return mean, np.linalg.inv(covariance), log_scale

    def _compute_log_kernel(self, squared_distance: Array) -> Array:
        exponent = -(self.degrees_of_freedom + len(self.columns)) / 2
        return exponent * np.log1p(squared_distance / self.degrees_of_freedom)

    def _scale_features(self, features: ColumnFeatures) -> Array:
        low, high = self.clip_bounds
        values = np.column_stack([features.get_numeric_column(column) for column in self.columns])
        return (np.clip(values, low, high) - low) / np.where(high > low, high - low, 1)

    def _compute_moments(self, features: ColumnFeatures, labels: Array) -> Array:
        vectors = np.column_stack([np.ones(len(labels)), self._scale_features(features)])
        is_complete = ~np.isnan(vectors).any(axis=1)
        moments = np.zeros_like(self.moments)
        for label in np.unique(labels):
            members = vectors[is_complete & (labels == label)]
            moments[label] = members.T @ members
        return moments
