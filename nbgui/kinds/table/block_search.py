"""Selection and weighting of the `auto` model's blocks by leave-one-out log loss."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nbgui.bayes.bins import Axis, CategoryAxis, ColumnBlock, ColumnFeatures, IntervalAxis, has_value
from nbgui.bayes.clusters import ClusterMixture
from nbgui.bayes.histograms import Histogram
from nbgui.bayes.model import Array, NaiveBayes, compute_log, estimate_probability
from nbgui.bayes.student_t import MultivariateStudentT
from nbgui.bayes.weights import WeightOptimizer
from nbgui.progress import Progress, iter_parallel_results

CLUSTER_STAGE = "Finding similar rows"
PRIOR_ALPHA = 0.5
FINE_BIN_COUNT = 48
BANDWIDTHS = (0.03, 0.15)  # The narrow kernel fits steps, and the wide one smooth trends.
FALSE_DISCOVERY_RATE = 0.5
MIN_CATEGORICAL_GAIN_RATIO = 1.5  # categorical gain / numeric gain above which integers are category codes

# Joint (multi-column) blocks use coarser bins.
COARSE_BIN_COUNT = 10
COARSE_CATEGORY_COUNT = 30
COARSE_BANDWIDTH = 0.09
PAIR_ROUND_COUNT = 3
PAIRS_PER_ROUND = 12
MIN_GAIN = 3.5
CLUSTERS_PER_CLASS = 400
MIN_INFORMATIVE_GAIN = 2.0  # A noise column rarely exceeds this gain.
MAX_MISSING_FRACTION = 0.25  # per column of the Student t block

# Shrinkage toward the prior. Gains and log Bayes factors are in nats.
STRONG_LOG_BAYES_FACTOR = 3.0  # odds of 20 to 1 against noise, from which the weights are not shrunk
SHRINKAGE_POWER = 1.5  # above 1, because noise often reaches a log Bayes factor of 1
MAX_CHANCE_GAIN = 5.0  # Weights fitted to noise rarely gain more than this plus the following for each column.
MAX_CHANCE_GAIN_PER_COLUMN = 0.5

# Limits on time and memory for any table shape.
MAX_TERM_CELL_COUNT = 150_000  # classes × sampled rows
MIN_SAMPLE_ROW_COUNT = 500
MAX_SEARCH_CELL_COUNT = 30_000_000  # summed over the candidate terms of one step
MAX_TERM_COUNT = 300
MAX_HISTOGRAM_CELL_COUNT = 1_000_000
MAX_JOINT_COLUMN_COUNT = 64
MAX_JOINT_ROW_COUNT = 150_000  # rows that joint blocks are fitted on
MAX_CLUSTER_COUNT = 3000
MAX_CLUSTER_CELL_COUNT = 50_000_000  # rows × clusters
MAX_MOMENT_CELL_COUNT = 100_000
MIN_PARALLEL_CELL_COUNT = 100_000  # classes × sampled rows


@dataclass(frozen=True)
class ColumnCandidate:
    """A column index and its permitted encodings. An integer column may permit both."""

    column: int
    is_numeric: bool
    is_categorical: bool


@dataclass(frozen=True, eq=False)
class ScoredBlock:
    block: ColumnBlock
    scores: Array  # leave-one-out scores, classes × sampled rows
    gain: float = 0.0  # estimated against the model at the term's last evaluation


def _fit_coarse_axis(column: int, values: Array, is_numeric: bool) -> Axis:
    if is_numeric:
        return IntervalAxis.fit(column, values, COARSE_BIN_COUNT)
    return CategoryAxis.fit(column, values, COARSE_CATEGORY_COUNT)


class BlockSearch:
    """Greedy block selection. Single-column blocks count every row; selection and weighting use a row sample."""

    def __init__(self, features: ColumnFeatures, labels: Array, class_count: int, progress: Progress) -> None:
        self.features = features
        self.labels = labels.astype(np.intp)
        self.class_count = class_count
        self.progress = progress
        shuffled_rows = np.random.default_rng(0).permutation(len(labels))[:MAX_JOINT_ROW_COUNT]
        self.joint_features = features.take_rows(shuffled_rows)  # Joint blocks are fitted on these rows.
        self.joint_labels = self.labels[shuffled_rows]
        self.sample_indices = shuffled_rows[: max(MAX_TERM_CELL_COUNT // class_count, MIN_SAMPLE_ROW_COUNT)]
        self.sample_features = features.take_rows(self.sample_indices)  # Weights are fitted on these rows.
        self.sample_labels = self.labels[self.sample_indices]
        term_cell_count = class_count * len(self.sample_indices)
        self.max_term_count = int(np.clip(MAX_SEARCH_CELL_COUNT // term_cell_count, 10, MAX_TERM_COUNT))
        self.class_row_counts = np.bincount(labels, minlength=class_count)
        prior = estimate_probability(self.class_row_counts, self.class_row_counts.sum(), class_count, PRIOR_ALPHA)
        self.weights = WeightOptimizer(compute_log(prior), self.sample_labels)
        self.blocks: list[ColumnBlock] = []

    def run(
        self,
        candidates: Sequence[ColumnCandidate],
        text_terms: Sequence[ScoredBlock],
        optional_terms: Sequence[ScoredBlock],
    ) -> NaiveBayes:
        """Fit the model. Text terms are precomputed; each of `optional_terms` is added only if its gain is enough."""
        max_joint_term_count = len(text_terms) + len(optional_terms) + 2  # plus the cluster and Student t terms
        self.weights.allocate_terms(self.max_term_count + max_joint_term_count + PAIR_ROUND_COUNT * PAIRS_PER_ROUND)
        all_single_terms = chain.from_iterable(self._map_with_progress(self._fit_single_terms, candidates, "Counting"))
        single_terms = heapq.nlargest(self.max_term_count, all_single_terms, key=lambda term: term.gain)
        column_gains: dict[tuple[int, ...], float] = {}
        for term in (*single_terms, *text_terms, *optional_terms):
            gain = term.gain or self.weights.estimate_gain(term.scores)
            column_gains[term.block.columns] = max(gain, column_gains.get(term.block.columns, 0))
        self._add_terms(_select_significant_terms(single_terms, len(candidates)), "Weighing columns")
        axes = self._fit_coarse_axes(single_terms)
        # An uninformative text column gets a small weight by chance, which would make it required at prediction.
        useful_terms = [term for term in optional_terms if self.weights.estimate_gain(term.scores) > self._min_gain]
        joint_terms = [*text_terms, *useful_terms]
        if len(axes) > 1:
            joint_terms += [*self._select_cluster_terms(axes, single_terms), *self._fit_student_t_terms(axes)]
        self._add_terms(joint_terms, "Weighing columns")
        self._select_pairs(list(self._iter_pair_terms(axes)))
        shrinkage = _compute_shrinkage(list(column_gains.values()), len(candidates), self.weights.total_gain)
        weights = shrinkage * self.weights.weights
        used_indices = np.flatnonzero(weights)
        blocks = tuple(self.blocks[index] for index in used_indices)
        block_weights = tuple(weights[used_indices].tolist())
        return NaiveBayes(self.class_row_counts, PRIOR_ALPHA, blocks, block_weights)

    @property
    def _min_gain(self) -> float:
        return MIN_GAIN * self.weights.penalty_scale

    def _add_terms(self, terms: Sequence[ScoredBlock], stage: str) -> None:
        self.blocks += [term.block for term in terms]
        self.weights.add_terms([term.scores for term in terms], self.progress, stage)

    def _fit_histogram_term(self, axes: tuple[Axis, ...], bandwidth: float) -> ScoredBlock:
        features, labels = (self.features, self.labels) if len(axes) == 1 else (self.joint_features, self.joint_labels)
        block = Histogram.fit(axes, bandwidth, features, labels, self.class_count)
        scores = block.score_leave_one_out(self.sample_features, self.sample_labels)
        return ScoredBlock(block, scores, self.weights.estimate_gain(scores))

    def _map_with_progress[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], stage: str
    ) -> Iterator[Result]:
        """Yield results lazily, so that the caller need not keep all of them in memory."""
        is_small = len(self.sample_indices) * self.class_count < MIN_PARALLEL_CELL_COUNT
        for index, result in enumerate(map(function, items) if is_small else iter_parallel_results(function, items)):
            self.progress(stage, index / len(items))
            yield result

    def _fit_single_terms(self, candidate: ColumnCandidate) -> list[ScoredBlock]:
        terms = []
        if candidate.is_numeric:
            values = self.joint_features.get_column(candidate.column)
            intervals = IntervalAxis.fit(candidate.column, values, FINE_BIN_COUNT)
            if len(intervals.edges) <= 1:  # With two bins, neither smoothing nor order matters.
                return [self._fit_histogram_term((intervals,), BANDWIDTHS[0])]
            terms += [self._fit_histogram_term((intervals,), bandwidth) for bandwidth in BANDWIDTHS]
        if candidate.is_categorical:
            values = self.features.get_column(candidate.column)
            categories = CategoryAxis.fit(candidate.column, values, MAX_HISTOGRAM_CELL_COUNT // self.class_count)
            terms.append(self._fit_histogram_term((categories,), bandwidth=0))
        return terms

    def _fit_coarse_axes(self, single_terms: Sequence[ScoredBlock]) -> list[Axis]:
        """Return a coarse axis for each non-constant column, in descending order of importance."""
        weights = dict(zip(self.blocks, self.weights.weights, strict=True))
        importances: dict[int, float] = {}
        best_gains: dict[int, tuple[float, bool]] = {}  # column index → (highest gain, is_numeric)
        for term in single_terms:
            self.progress("Weighing columns", 1)
            assert isinstance(term.block, Histogram)
            (axis,) = term.block.axes
            # The 0.1 offset keeps zero-weight columns, which may still be informative in a pair.
            importance = (weights.get(term.block, 0) + 0.1) * (term.scores - term.scores.mean(axis=0)).std()
            importances[axis.column] = importances.get(axis.column, 0) + importance
            is_numeric = isinstance(axis, IntervalAxis)
            gain = (term.gain + MIN_GAIN) * (MIN_CATEGORICAL_GAIN_RATIO if is_numeric else 1)
            best_gains[axis.column] = max(best_gains.get(axis.column, (0, False)), (gain, is_numeric))
        axes = []
        for column in heapq.nlargest(MAX_JOINT_COLUMN_COUNT, importances, key=importances.__getitem__):
            self.progress("Weighing columns", 1)
            axis = _fit_coarse_axis(column, self.joint_features.get_column(column), is_numeric=best_gains[column][1])
            if np.ptp(self.joint_features.get_bins(axis)):
                axes.append(axis)
        return axes

    def _select_cluster_terms(self, axes: Sequence[Axis], single_terms: Sequence[ScoredBlock]) -> list[ScoredBlock]:
        """Cluster the informative columns and all columns, and return at most one term, the one with the higher gain.

        Noise columns distort row similarity, but a column that is uninformative alone may be informative jointly.
        """
        informative_columns = {term.block.columns[0] for term in single_terms if term.gain > MIN_INFORMATIVE_GAIN}
        axis_sets = dict.fromkeys([tuple(axis for axis in axes if axis.column in informative_columns), tuple(axes)])
        terms = [self._fit_cluster_term(axis_set) for axis_set in axis_sets if len(axis_set) > 1]
        return heapq.nlargest(1, terms, key=lambda term: self.weights.estimate_gain(term.scores))

    def _fit_cluster_term(self, axes: tuple[Axis, ...]) -> ScoredBlock:
        max_count = min(
            CLUSTERS_PER_CLASS * self.class_count, MAX_CLUSTER_COUNT, MAX_CLUSTER_CELL_COUNT // len(self.labels) + 2
        )
        block, clusters = ClusterMixture.fit(
            axes,
            COARSE_BANDWIDTH,
            self.joint_features,
            self.joint_labels,
            self.class_count,
            max_count,
            self.progress,
            CLUSTER_STAGE,
        )
        # The sampled rows are a prefix of the joint rows.
        scores = block.score_leave_one_out(
            self.sample_features, clusters[: len(self.sample_indices)], self.progress, CLUSTER_STAGE
        )
        return ScoredBlock(block, scores)

    def _fit_student_t_terms(self, axes: Sequence[Axis]) -> list[ScoredBlock]:
        numeric_columns = [axis.column for axis in axes if isinstance(axis, IntervalAxis)]
        dense_columns = [
            column
            for column in numeric_columns
            if has_value(self.sample_features.get_column(column)).mean() > 1 - MAX_MISSING_FRACTION
        ]
        columns = tuple(dense_columns[: int((MAX_MOMENT_CELL_COUNT / self.class_count) ** 0.5)])
        if len(columns) < 2:
            return []
        block = MultivariateStudentT.fit(columns, self.sample_features, self.sample_labels, self.class_count)
        scores = block.score_out_of_fold(
            self.sample_features, self.sample_labels, self.progress, "Measuring correlations"
        )
        return [ScoredBlock(block, scores)]

    def _iter_pair_terms(self, axes: Sequence[Axis]) -> Iterator[ScoredBlock]:
        pairs = [(first, second) for rank, second in enumerate(axes) for first in axes[:rank]][: self.max_term_count]
        sorted_pairs = [tuple(sorted(pair, key=lambda axis: axis.column)) for pair in pairs]
        return self._map_with_progress(
            lambda pair: self._fit_histogram_term(pair, COARSE_BANDWIDTH), sorted_pairs, "Counting pairs"
        )

    def _select_pairs(self, pairs: list[ScoredBlock]) -> None:
        for _ in range(PAIR_ROUND_COUNT):
            pairs.sort(key=lambda term: -term.gain)
            selected_terms = [term for term in pairs[:PAIRS_PER_ROUND] if term.gain > self._min_gain]
            self._add_terms(selected_terms, "Weighing pairs")  # Even with no terms, this updates the penalties.
            if not selected_terms:
                return
            del pairs[: len(selected_terms)]
            for index, term in enumerate(pairs):
                self.progress("Choosing pairs", index / len(pairs))
                pairs[index] = replace(term, gain=self.weights.estimate_gain(term.scores))


def _compute_shrinkage(column_gains: Sequence[float], column_count: int, total_gain: float) -> float:
    """Return the factor on all weights, from 0 if the columns look like noise to 1 if they clearly do not.

    The weights are fitted on the rows that selected the terms, so among many columns they fit chance patterns.
    `column_gains` holds the best single-column gains; any others of the `column_count` columns count as 0.
    """
    gains = np.pad(column_gains, (0, max(column_count - len(column_gains), 0)))
    # The mean likelihood ratio of the columns is a Bayes factor for one informative column against none.
    single_column_evidence = np.logaddexp.reduce(gains) - np.log(len(gains))
    # Columns that are informative only together show in the total gain.
    joint_evidence = total_gain - MAX_CHANCE_GAIN - MAX_CHANCE_GAIN_PER_COLUMN * len(column_gains)
    evidence = max(single_column_evidence, joint_evidence)
    return float(np.clip(evidence / STRONG_LOG_BAYES_FACTOR, 0, 1) ** SHRINKAGE_POWER)


def _select_significant_terms(ranked_terms: Sequence[ScoredBlock], column_count: int) -> Sequence[ScoredBlock]:
    """Keep the top terms by the Benjamini–Hochberg procedure, since among many columns some gain by chance."""
    p_values = np.exp(-np.array([term.gain for term in ranked_terms]))
    ranks = np.arange(1, len(ranked_terms) + 1)
    return ranked_terms[: int(ranks[p_values * column_count <= FALSE_DISCOVERY_RATE * ranks].max(initial=1))]
