"""Table rows that differ only by small noise in their numbers, as repeated measurements of one subject do.

Where rows are independent and span d dimensions, the distance to a row's neighbour k + 1 exceeds r times the distance
to its neighbour k with the probability r^(−dk). The neighbours before a less probable gap are copies of the row.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbgui.bayes.model import Array
from nbgui.bayes.splits import find_connected_components
from nbgui.pipeline.grouping import MAX_COMPONENT_FRACTION, MIN_COMPONENT_SIZE_LIMIT
from nbgui.progress import Progress, limit_blas_threads

MIN_ROW_COUNT = 30
MIN_COLUMN_COUNT = 2
MIN_DISTINCT_VALUE_COUNT = 12  # of a continuous column
MAX_MODE_FRACTION = 0.5  # of the cells of a continuous column, which have its most frequent value or none
SCALE_SAMPLE_SIZE = 2000
MAX_STANDARDIZED_VALUE = 1000  # A farther outlier would cost the squared distances their precision.
PARTITION_COUNT = 6  # One partition of the columns may vary freely between copies, as the date of a visit does.
MAX_COPY_COUNT = 50  # of one row; a larger cluster is a pattern of the population
MAX_DIFFERENCE_FRACTION = 1 / 3  # of the features in which random rows differ
MIN_GAP_RATIO = 2
MAX_GAP_CHANCE = 0.01
MIN_COPIED_FRACTION = 0.15  # of the probe's queries; with fewer, the table is not searched
COPY_QUANTILE = 0.9  # of the distances and counts of the probe's copies, up to which neighbours need no gap
PROBE_ROW_COUNT = 1024
PROBE_QUERY_COUNT = 128
LEAF_ROW_COUNT = 256
TREE_COUNT = 3  # Each tree separates a few copies, which the others join.


@dataclass(frozen=True, eq=False)
class _Axis:
    """A continuous column, with the parameters that standardize it."""

    feature: Array
    median: float
    scale: float
    resolution: float  # the typical step between distinct values, after standardization

    def standardize_rows(self, rows: Array) -> Array:
        limit = MAX_STANDARDIZED_VALUE * self.scale
        return np.nan_to_num((self.feature[rows] - self.median).clip(-limit, limit) / self.scale)


@dataclass(frozen=True, eq=False)
class _NoiseModel:
    """What the probe found: the axes on which copies are close, and how close and numerous they are."""

    axes: list[_Axis]
    dimension: float
    copied_fraction: float
    min_gap_ratio: float
    radius: float
    copy_count: int


def find_noisy_duplicates(features: Sequence[Array], rows: Array, progress: Progress) -> Array:
    """Return pairs of indices into `rows`, of shape (2, pairs), that are close in the continuous `features`.

    The rows of a pair agree in most other features.
    """
    no_pairs = np.zeros((2, 0), np.intp)
    if len(rows) < MIN_ROW_COUNT:
        return no_pairs
    sample_rows = rows[:: len(rows) // SCALE_SAMPLE_SIZE + 1]
    axes = [axis for feature in features if (axis := _fit_axis(feature, sample_rows))]
    if len(axes) < MIN_COLUMN_COUNT:
        return no_pairs
    search = _NeighborSearch(features, rows, sample_rows)
    with limit_blas_threads():
        if (model := search.fit_noise_model(axes)) is None:
            return no_pairs
        cluster_ids = search.find_clusters(model, progress)
    # A larger cluster is a chain through a dense region, and would swallow the groups that other rules find there.
    is_copy = np.bincount(cluster_ids)[cluster_ids] <= max(MAX_COMPONENT_FRACTION * len(rows), MIN_COMPONENT_SIZE_LIMIT)
    return np.array([np.flatnonzero(is_copy), cluster_ids[is_copy]])


class _NeighborSearch:
    """A brute-force search within the leaves of space-partitioning trees, which is near linear in any dimension."""

    def __init__(self, features: Sequence[Array], rows: Array, sample_rows: Array) -> None:
        self.features, self.rows, self.sample_rows = features, rows, sample_rows
        self.max_copy_count = min(MAX_COPY_COUNT, len(rows) // 10)

    @cached_property
    def max_difference_count(self) -> float:
        """The number of features in which copies may differ, by comparison with random pairs of rows."""
        random_pairs = np.random.default_rng(0).choice(self.sample_rows, (2, SCALE_SAMPLE_SIZE))
        return max(1, MAX_DIFFERENCE_FRACTION * float(_count_differences(self.features, random_pairs).mean()))

    def fit_noise_model(self, axes: list[_Axis]) -> _NoiseModel | None:
        """Probe one leaf with all `axes`, and without each partition of them. Return None if few rows have copies."""
        leaf_rows = _select_probe_rows(axes, self.rows)
        points = np.column_stack([axis.standardize_rows(leaf_rows) for axis in axes])
        partitions = np.arange(len(axes)) % PARTITION_COUNT
        models = []
        for omitted_partition in range(-1, partitions.max() + 1):
            if len(indices := np.flatnonzero(partitions != omitted_partition)) >= MIN_COLUMN_COUNT:
                models.append(
                    self._search_probe_leaf([axes[index] for index in indices], points[:, indices], leaf_rows)
                )
        return max(filter(None, models), key=lambda model: model.copied_fraction, default=None)

    def _search_probe_leaf(self, axes: list[_Axis], points: Array, leaf_rows: Array) -> _NoiseModel | None:
        queries = np.random.default_rng(0).permutation(len(points))[:PROBE_QUERY_COUNT]
        squares = _compute_squared_distances(axes, points, queries)
        distances = np.sqrt(np.sort(squares)[:, : 2 * self.max_copy_count + 2])
        # Beyond the copies, twice as many neighbours lie within 2^(1/d) times the distance.
        log_growth = float(np.median(np.log(distances[:, -1] / distances[:, self.max_copy_count])))
        dimension = math.log(2) / max(log_growth, math.log(2) / len(axes))
        counts = _count_copies(distances[:, : self.max_copy_count + 1], dimension, MIN_GAP_RATIO)
        if np.mean(counts > 0) < MIN_COPIED_FRACTION:
            return None
        is_copied = (counts > 0) & self._confirm_pairs(axes, leaf_rows[np.array([queries, squares.argmin(axis=1)])])
        if is_copied.mean() < MIN_COPIED_FRACTION:
            return None
        inner_distances, outer_distances = (distances[is_copied, counts[is_copied] + offset] for offset in (-1, 0))
        # A row that a leaf separates from its copies has narrower gaps too, which lead to another row's copies.
        min_gap_ratio = max(MIN_GAP_RATIO, math.sqrt(np.median(outer_distances / inner_distances)))
        radius = np.quantile(inner_distances, COPY_QUANTILE)
        copy_count = np.quantile(counts[is_copied], COPY_QUANTILE)
        return _NoiseModel(axes, dimension, float(is_copied.mean()), min_gap_ratio, float(radius), int(copy_count))

    def find_clusters(self, model: _NoiseModel, progress: Progress) -> Array:
        """Return, for each of `rows`, the index of the first row that it is linked with."""
        points = np.column_stack([axis.standardize_rows(self.rows) for axis in model.axes])
        rng, all_pairs = np.random.default_rng(0), []
        for tree_index in range(TREE_COUNT if len(points) > LEAF_ROW_COUNT else 1):
            for leaf in _iter_leaves(points, np.arange(len(points)), rng):
                progress("Finding duplicates", tree_index / TREE_COUNT)
                squares = _compute_squared_distances(model.axes, points[leaf], np.arange(len(leaf)))
                sorted_squares = np.sort(squares)[:, : self.max_copy_count + 1]
                distances = np.sqrt(sorted_squares)
                near_counts = np.count_nonzero(distances[:, : model.copy_count] <= model.radius, axis=1)
                counts = np.maximum(_count_copies(distances, model.dimension, model.min_gap_ratio), near_counts)
                limits = np.where(counts > 0, sorted_squares[np.arange(len(leaf)), counts - 1], -1)
                pairs = np.array(np.nonzero(squares <= limits[:, None]))
                pairs = pairs[:, self._confirm_pairs(model.axes, self.rows[leaf[pairs]])]
                all_pairs.append(np.array([leaf, leaf[find_connected_components(len(leaf), pairs)]]))
        return find_connected_components(len(points), np.hstack(all_pairs))

    def _confirm_pairs(self, axes: list[_Axis], row_pairs: Array) -> Array:
        """Return a mask of the `row_pairs` that differ in few of the features outside `axes`."""
        axis_ids = {id(axis.feature) for axis in axes}
        other_features = [feature for feature in self.features if id(feature) not in axis_ids]
        return _count_differences(other_features, row_pairs) <= self.max_difference_count


def _count_differences(features: Sequence[Array], row_pairs: Array) -> Array:
    """Return the number of `features` in which each of `row_pairs` differs. NaN is no difference."""
    counts = np.zeros(row_pairs.shape[1], int)
    for feature in features:
        first, second = feature[row_pairs]
        counts += (first < second) | (first > second)
    return counts


def _fit_axis(feature: Array, sample_rows: Array) -> _Axis | None:
    """Return None unless `feature` is continuous."""
    if feature.dtype.kind != "f":
        return None
    sample = feature[sample_rows]
    sample = np.sort(sample[np.isfinite(sample)])
    values, counts = np.unique(sample, return_counts=True)
    if len(values) < MIN_DISTINCT_VALUE_COUNT or len(sample) - counts.max() < (1 - MAX_MODE_FRACTION) * len(
        sample_rows
    ):
        return None
    tail_count = len(sample) // 20  # The range without the tails ignores outliers.
    scale = float(sample[-tail_count - 1] - sample[tail_count])
    return _Axis(feature, float(sample[len(sample) // 2]), scale, float(np.median(np.diff(values))) / scale)


def _select_probe_rows(axes: list[_Axis], rows: Array) -> Array:
    """Return the `rows` in one box. Unlike a random sample, it keeps copies together and has the table's density."""
    rng, depth = np.random.default_rng(0), 0
    while len(rows) > PROBE_ROW_COUNT:
        values = axes[depth % len(axes)].feature[rows]
        sample = np.sort(values[:: len(rows) // PROBE_ROW_COUNT])
        is_selected = (values < sample[len(sample) // 2]) == (rng.random() < 0.5)
        # Tied or missing values allow no even split.
        rows = rows[is_selected] if 0.25 < is_selected.mean() < 0.75 else rows[: len(rows) // 2]
        depth += 1
    return rows


def _iter_leaves(points: Array, indices: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the leaves of a random projection tree over `points[indices]`."""
    if len(indices) <= LEAF_ROW_COUNT:
        yield indices
        return
    middle = len(indices) // 2
    order = np.argpartition(points[indices] @ rng.standard_normal((points.shape[1],)), middle)
    for half in np.split(indices[order], [middle]):
        yield from _iter_leaves(points, half, rng)


def _compute_squared_distances(axes: list[_Axis], points: Array, queries: Array) -> Array:
    """Return an array of shape (queries, points), which is infinite from a query to itself."""
    norms = np.square(points).sum(axis=1)
    squares = points[queries] @ (-2 * points.T)
    squares += norms
    squares += norms[queries, None]
    # Rounded values tie by chance, so no distance is less than the resolution.
    np.maximum(squares, sum(axis.resolution**2 for axis in axes) / 2, out=squares)
    squares[np.arange(len(queries)), queries] = np.inf
    return np.asarray(squares)


def _count_copies(distances: Array, dimension: float, min_ratio: float) -> Array:
    """Return the number of neighbours before the widest significant gap in each row of sorted `distances`, or 0."""
    ratios = distances[:, 1:] / distances[:, :-1]
    min_ratios = np.maximum(min_ratio, MAX_GAP_CHANCE ** (-1 / (dimension * np.arange(1, distances.shape[1]))))
    ratios[ratios < min_ratios] = 0
    return np.where(ratios.any(axis=1), ratios.argmax(axis=1) + 1, 0)
