"""A mixture of clusters for each class; columns are conditionally independent only within a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
lazy from scipy.sparse import csr_array

from nbgui.bayes.bins import MIN_MISSING_COUNT, Axis, ColumnBlock, ColumnContributions, ColumnFeatures
from nbgui.bayes.model import Array
from nbgui.progress import Progress, make_batch_slices

CELL_BATCH_SIZE = 1 << 19


@dataclass(frozen=True, eq=False)
class ClusterMixture(ColumnBlock):
    """The score log Σ P(cluster|y) Π P(bin|cluster) / P(bin).

    Every class also has a low-weight background component with the marginal bin frequencies,
    so a row that matches no cluster favors no class.
    """

    axes: tuple[Axis, ...]
    counts: Array  # stacked bins × clusters; clusters are sorted by class
    cluster_classes: Array
    class_count: int
    bandwidth: float
    alpha: float = 0.5
    min_missing_count: int = MIN_MISSING_COUNT  # A missing value with fewer training rows scores 0.

    @classmethod
    def fit(
        cls,
        axes: tuple[Axis, ...],
        bandwidth: float,
        features: ColumnFeatures,
        labels: Array,
        class_count: int,
        max_cluster_count: int,
        progress: Progress,
        stage: str,
    ) -> tuple[Self, Array]:
        """Return the fitted block and each row's cluster. Rows must be shuffled: the leading ones are the seeds.

        A cluster is the rows of one class with the same nearest seed. Choosing seeds by class, or refining them by EM,
        would leak a row's label into its cluster and bias the leave-one-out scores.
        """
        bins = _stack_bins(axes, features)
        seed_count = max_cluster_count if len(labels) <= max_cluster_count else max_cluster_count // 2
        while True:
            nearest_seeds = _find_nearest_seeds(axes, bandwidth, bins, seed_count, progress, stage)
            cluster_keys, clusters = np.unique(labels * seed_count + nearest_seeds, return_inverse=True)
            if len(cluster_keys) <= max_cluster_count or seed_count == 1:
                break
            seed_count //= 2
        bin_count = sum(axis.bin_count for axis in axes)
        cluster_count = len(cluster_keys)
        totals = np.bincount((bins * cluster_count + clusters[:, None]).ravel(), minlength=bin_count * cluster_count)
        counts = totals.reshape(bin_count, -1).astype(np.int32)
        return cls(axes, counts, cluster_keys // seed_count, class_count, bandwidth), clusters

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(axis.column for axis in self.axes)

    @cached_property
    def cluster_sizes(self) -> Array:
        return self.counts[: self.axes[0].bin_count].sum(axis=0)

    @cached_property
    def log_ratio(self) -> Array:
        """log P(bin|cluster) / P(bin), as stacked bins × clusters; 0 where the smoothed P(bin) is 0."""
        smoothed_counts = self._compute_smoothed_counts()
        return self._compute_log_ratio(smoothed_counts, self._marginal_prob[:, None], self.cluster_sizes)

    def compute_log_likelihood(self, features: ColumnFeatures) -> Array:
        bins = _stack_bins(self.axes, features)
        joints = (self._compute_joint(bins[rows]) for rows in self._make_batches(len(bins)))
        return np.vstack([self._compute_log_mixture(joint, self._class_sizes) for joint in joints])

    def compute_contributions(self, features: ColumnFeatures) -> ColumnContributions:
        """Return each column's log ratio, averaged over the clusters by their responsibility for the row."""
        bins = _stack_bins(self.axes, features)
        batches = self._make_batches(len(bins))
        terms = np.concatenate([self._compute_column_terms(bins[rows]) for rows in batches], axis=1)
        return {(column,): term for column, term in zip(self.columns, terms, strict=True)}

    def _compute_column_terms(self, bins: Array) -> Array:
        """Return the additive terms for `bins` (rows × columns), as columns × rows × classes."""
        joint = self._compute_joint(bins)
        weighted = joint / np.maximum(self._class_sizes, 1)[self.cluster_classes]
        responsibility = weighted / (self._sum_by_class(weighted) + self._background_weight)[:, self.cluster_classes]
        terms = np.stack([self._sum_by_class(responsibility * self.log_ratio[column]) for column in bins.T])
        # The remainder, −KL(responsibility ‖ cluster prior), is divided equally among the informative columns.
        remainder = self._compute_log_mixture(joint, self._class_sizes) - terms.sum(axis=0)
        is_informative = self._marginal_prob[bins.T] > 0
        terms += remainder * (is_informative / np.maximum(is_informative.sum(axis=0), 1))[:, :, None]
        return terms

    def score_leave_one_out(self, features: ColumnFeatures, clusters: Array, progress: Progress, stage: str) -> Array:
        """Score each training row with its counts removed from its cluster, as classes × rows."""
        bins = _stack_bins(self.axes, features)
        reduced_sizes = self.cluster_sizes[clusters] - 1
        center_weights = np.concatenate([_compute_center_weights(axis, self.bandwidth) for axis in self.axes])
        reduced_counts = np.maximum(self._compute_smoothed_counts()[bins, clusters[:, None]] - center_weights[bins], 0)
        log_ratios = self._compute_log_ratio(reduced_counts, self._marginal_prob[bins], reduced_sizes[:, None])
        reduced_joint = reduced_sizes * _compute_clipped_exp(log_ratios.sum(axis=1))
        scores = []
        for rows in self._make_batches(len(bins)):
            progress(stage, rows.start / len(bins))
            joint = self._compute_joint(bins[rows])
            joint[np.arange(len(joint)), clusters[rows]] = reduced_joint[rows]
            is_true_class = self.cluster_classes[clusters[rows], None] == np.arange(self.class_count)
            scores.append(self._compute_log_mixture(joint, self._class_sizes - is_true_class))
        return np.vstack(scores).T.astype(np.float32, order="C")

    @cached_property
    def _background_weight(self) -> float:
        return 1 / int(self.cluster_sizes.sum())

    @cached_property
    def _class_sizes(self) -> Array:
        return np.bincount(self.cluster_classes, self.cluster_sizes, self.class_count)

    @cached_property
    def _marginal_prob(self) -> Array:
        """Smoothed P(bin) over all classes; 0 for a missing-value bin with too few rows."""
        bin_totals = self.counts.sum(axis=1)[None]
        missing_bins = _get_bin_offsets(self.axes)
        bin_totals[:, missing_bins] *= bin_totals[:, missing_bins] >= self.min_missing_count
        return _smooth_stacked_counts(self.axes, bin_totals, self.bandwidth)[0] / self.cluster_sizes.sum()

    def _compute_smoothed_counts(self) -> Array:
        return _smooth_stacked_counts(self.axes, self.counts.T, self.bandwidth).T

    def _compute_log_ratio(self, smoothed_counts: Array, marginal_prob: Array, cluster_sizes: Array) -> Array:
        ratio = (smoothed_counts / np.maximum(marginal_prob, 1e-30) + self.alpha) / (cluster_sizes + self.alpha)
        return np.ascontiguousarray(np.where(marginal_prob > 0, np.log(ratio), 0))

    def _make_batches(self, row_count: int) -> list[slice]:
        return make_batch_slices(row_count, CELL_BATCH_SIZE // len(self.cluster_sizes) + 1)

    def _compute_joint(self, bins: Array) -> Array:
        """Return each cluster's size times its likelihood ratio, as rows × clusters."""
        return self.cluster_sizes * _compute_clipped_exp(_encode_one_hot(bins, len(self.counts)) @ self.log_ratio)

    def _compute_log_mixture(self, joint: Array, class_sizes: Array) -> Array:
        """Return the log of the sum over each class's clusters and the background, as rows × classes."""
        mixture = self._sum_by_class(joint) / np.maximum(class_sizes, 1) + self._background_weight
        return np.log(mixture / (1 + self._background_weight))

    def _sum_by_class(self, values: Array) -> Array:
        present_classes, starts = np.unique(self.cluster_classes, return_index=True)
        sums = np.zeros((len(values), self.class_count))
        sums[:, present_classes] = np.add.reduceat(values, starts, axis=1)
        return sums


def _find_nearest_seeds(
    axes: Sequence[Axis], bandwidth: float, bins: Array, seed_count: int, progress: Progress, stage: str
) -> Array:
    """Return, for each row of `bins`, the index of the most similar of the first `seed_count` rows."""
    bin_count = sum(axis.bin_count for axis in axes)
    marginal_prob = np.bincount(bins.ravel(), minlength=bin_count) / len(bins)
    seed_profiles = _smooth_stacked_counts(axes, _encode_one_hot(bins[:seed_count], bin_count).toarray(), bandwidth)
    similarity = np.log(seed_profiles + ClusterMixture.alpha * marginal_prob + 1e-30).T.astype(np.float32, order="C")
    nearest_seeds = []
    for rows in make_batch_slices(len(bins), CELL_BATCH_SIZE // max(seed_count, len(axes))):
        progress(stage, rows.start / len(bins))
        nearest_seeds.append((_encode_one_hot(bins[rows], bin_count) @ similarity).argmax(axis=1))
    return np.concatenate(nearest_seeds)


def _compute_clipped_exp(logs: Array) -> Array:
    """Return exp(logs), clipped so that sums neither overflow nor become subnormal, which is slow."""
    return np.exp(np.clip(logs, -600, 600))


def _get_bin_offsets(axes: Sequence[Axis]) -> Array:
    """Return the stacked index of each axis's first bin, which holds the missing values."""
    return np.cumsum([0, *(axis.bin_count for axis in axes[:-1])])


def _stack_bins(axes: Sequence[Axis], features: ColumnFeatures) -> Array:
    """Return bin indices as rows × axes, offset so that they are unique across `axes`."""
    return np.column_stack([features.get_bins(axis) for axis in axes]) + _get_bin_offsets(axes)


def _encode_one_hot(bins: Array, bin_count: int) -> csr_array:
    row_starts = np.arange(len(bins) + 1) * bins.shape[1]
    return csr_array((np.ones(bins.size, np.float32), bins.ravel(), row_starts), shape=(len(bins), bin_count))


def _compute_center_weights(axis: Axis, bandwidth: float) -> Array:
    """Return the weight that each bin keeps under the smoothing kernel, normalized to sum to 1."""
    return 1 / axis.smooth_counts(np.ones(axis.bin_count), bandwidth)


def _smooth_stacked_counts(axes: Sequence[Axis], counts: Array, bandwidth: float) -> Array:
    """Smooth `counts` (clusters × stacked bins) within each axis, preserving their totals."""
    counts_by_axis = np.split(counts, _get_bin_offsets(axes)[1:], axis=1)
    smoothed = [
        axis.smooth_counts(axis_counts * _compute_center_weights(axis, bandwidth), bandwidth)
        for axis, axis_counts in zip(axes, counts_by_axis, strict=True)
    ]
    return np.hstack(smoothed)
