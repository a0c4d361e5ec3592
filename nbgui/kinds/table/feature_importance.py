"""Column importances and per-value effects, both derived from the classifier's contributions."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nbgui.bayes.bins import has_value
from nbgui.bayes.decision import find_runner_up
from nbgui.bayes.model import Array
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import Column, TableRows
from nbgui.kinds.table.diagnostics import sample_rows
from nbgui.pipeline.dataset import Dataset
from nbgui.progress import Progress

MAX_ROW_COUNT = 3000
MAX_CONTRIBUTION_COUNT = 6_000_000  # rows × classes × columns
# Clip contributions: a zero count gives infinite log-odds, and a low-variance Gaussian very large ones.
MAX_ABS_CONTRIBUTION = 20.0
HISTOGRAM_BIN_COUNT = 20
MAX_CATEGORY_COUNT = 15
TAIL_FRACTION = 0.005  # of the values in each tail, excluded from the axis range


@dataclass(frozen=True, eq=False)
class AxisScale:
    """A mapping to axis positions: numbers unchanged, and the most frequent categories to 0, 1, 2…"""

    column: Column
    low: float
    high: float
    category_codes: Array | None  # of the categories that are shown
    bin_count: int = HISTOGRAM_BIN_COUNT  # for a numeric column

    @classmethod
    def from_feature(cls, column: Column, feature: Array) -> Self:
        present_values = feature[has_value(feature)]
        if column.values is not None:
            counts = np.bincount(present_values, minlength=1)
            most_frequent = np.argsort(-counts, kind="stable")[:MAX_CATEGORY_COUNT]
            codes = np.sort(most_frequent[counts[most_frequent] > 0])
            return cls(column, -0.5, max(len(codes), 1) - 0.5, codes)
        quantiles = [TAIL_FRACTION, 1 - TAIL_FRACTION]
        low, high = np.quantile(present_values, quantiles, method="nearest") if len(present_values) else (0.0, 0.0)
        if 0 < high - low < 2 * HISTOGRAM_BIN_COUNT and not (present_values % 1).any():
            # Use one bin per integer, so that no bin falls between two integers.
            return cls(column, float(low - 0.5), float(high + 0.5), None, int(high - low) + 1)
        margin = max(abs(low) / 100, 0.5) if low == high else 0
        return cls(column, float(low - margin), float(high + margin), None)

    def with_margin(self, fraction: float) -> Self:
        margin = fraction * (self.high - self.low) if self.category_codes is None else 0
        return replace(self, low=self.low - margin, high=self.high + margin)

    def to_positions(self, feature: Array) -> Array:
        """Return axis positions, with NaN for a missing value or a category that is not shown."""
        if self.category_codes is None:
            return feature
        return np.where(np.isin(feature, self.category_codes), np.searchsorted(self.category_codes, feature), np.nan)

    def compute_bin_centers(self, bin_count: int) -> tuple[Array, Array]:
        """Return the positions and feature values of `bin_count` equal bins' centers, or of the shown categories."""
        if self.category_codes is not None:
            return np.arange(len(self.category_codes), dtype=float), self.category_codes
        centers = self.low + (self.high - self.low) * (np.arange(bin_count) + 0.5) / bin_count
        return centers, centers


@dataclass(frozen=True, eq=False)
class FeatureEffect:
    """A column's histogram and mean contributions. The last bin holds the rows with a missing value."""

    scale: AxisScale
    bin_centers: Array  # excluding the missing-value bin
    counts: Array  # bins × classes, over all labelled rows
    contributions: Array  # bins × classes: the mean over sampled rows, centered across classes; NaN for an empty bin

    @property
    def bin_width(self) -> float:
        return (self.scale.high - self.scale.low) / max(len(self.bin_centers), 1)


@dataclass(frozen=True, eq=False)
class FeatureImportance:
    classifier: TableClassifier
    dataset: Dataset[TableRows]
    sample_indices: Array  # row indices into `dataset`
    contributions: dict[int, Array]  # column index → sampled rows × classes; excludes pairs
    importances: Array  # per column: mean |contribution| to prediction versus runner-up, plus half of each pair's

    @classmethod
    def from_classifier(cls, classifier: TableClassifier, dataset: Dataset[Any], progress: Progress) -> Self:
        row_budget = MAX_CONTRIBUTION_COUNT // len(classifier.classes) // len(classifier.columns)
        rows = sample_rows(dataset, int(np.clip(row_budget, 50, MAX_ROW_COUNT)))
        features = classifier.encode(dataset.examples[rows])
        joint = classifier.compute_joint_log_likelihood(features, progress)
        y_pred = joint.argmax(axis=1)
        runner_up = find_runner_up(joint, y_pred)
        importances = np.zeros(len(classifier.columns))
        single_contributions = {}
        for columns, contribution in classifier.compute_contributions(features).items():
            progress("Ranking columns", 0.5)
            finite_contribution = np.maximum(contribution, -1e300)
            row_indices = np.arange(len(rows))
            margins = finite_contribution[row_indices, y_pred] - finite_contribution[row_indices, runner_up]
            importances[list(columns)] += np.minimum(np.abs(margins), MAX_ABS_CONTRIBUTION).mean() / len(columns)
            if len(columns) == 1:
                log_ratios = finite_contribution - finite_contribution.max(axis=1, keepdims=True)
                log_ratios = np.maximum(log_ratios, -MAX_ABS_CONTRIBUTION)
                single_contributions[columns[0]] = log_ratios - log_ratios.mean(axis=1, keepdims=True)
        return cls(classifier, dataset, rows, single_contributions, importances)

    @property
    def ranked_columns(self) -> list[int]:
        """The classifier's column indices, in descending order of importance."""
        return list(map(int, np.argsort(-self.importances, kind="stable")))

    @property
    def plottable_columns(self) -> list[int]:
        """`ranked_columns` without the text columns."""
        return [index for index in self.ranked_columns if not self.classifier.columns[index].is_text]

    def get_training_column(self, index: int) -> tuple[Column, Array]:
        """Return the dataset's column and feature that correspond to the classifier's column `index`."""
        examples, position = self.dataset.examples, self.classifier.columns[index].position
        data_index = [column.position for column in examples.columns].index(position)
        return examples.columns[data_index], examples.features[data_index]

    def compute_effect(self, index: int) -> FeatureEffect:
        column, feature = self.get_training_column(index)
        scale = AxisScale.from_feature(column, feature[self.sample_indices])
        bin_centers, _ = scale.compute_bin_centers(scale.bin_count)
        bin_count, class_count = len(bin_centers) + 1, len(self.classifier.classes)

        def assign_bins(rows: Array) -> Array:
            """Categories that are not shown go to an overflow bin after the missing-value bin."""
            fraction = (scale.to_positions(feature[rows]) - scale.low) / (scale.high - scale.low)
            bins = np.clip(fraction * len(bin_centers), 0, max(len(bin_centers) - 1, 0))
            return np.where(np.isnan(bins), bin_count - 1 + has_value(feature[rows]), bins).astype(np.intp)

        labeled_rows = self.dataset.labeled_rows
        flat_indices = assign_bins(labeled_rows) * class_count + self.dataset.require_labels().codes[labeled_rows]
        counts = np.bincount(flat_indices, minlength=(bin_count + 1) * class_count).reshape(-1, class_count)
        bins = assign_bins(self.sample_indices)
        sums = np.zeros((bin_count + 1, class_count))
        np.add.at(sums, bins, self.contributions.get(index, 0.0))
        sample_counts = np.bincount(bins, minlength=bin_count + 1)[:, None]
        mean_contributions = np.where(sample_counts > 0, sums / np.maximum(sample_counts, 1), np.nan)
        return FeatureEffect(scale, bin_centers, counts[:bin_count], mean_contributions[:bin_count])
