"""Column pairs: their within-class dependence, and the decision surface of a two-column model."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from nbgui.bayes.bins import Axis, CategoryAxis, ColumnFeatures, IntervalAxis
from nbgui.bayes.decision import get_confidence, predict_classes
from nbgui.bayes.histograms import Histogram
from nbgui.bayes.likelihoods import Gaussian
from nbgui.bayes.model import Array
from nbgui.kinds.table.columns import TableRows
from nbgui.kinds.table.feature_importance import AxisScale, FeatureImportance
from nbgui.kinds.table.kind import KIND
from nbgui.pipeline.labels import Labels
from nbgui.progress import Progress

MAX_COMPARED_COLUMN_COUNT = 24
ROWS_PER_CELL = 5
MAX_CATEGORY_COUNT = 30
MARGIN_FRACTION = 0.08
MAX_GRID_RESOLUTION = 120
MAX_GRID_SCORE_COUNT = 1_000_000  # points × classes


@dataclass(frozen=True)
class PairDependence:
    columns: tuple[int, ...]
    strength: float  # within a class, from 0 to 1, on the scale of a correlation
    is_interaction: bool


def compute_dependences(importance: FeatureImportance, progress: Progress) -> list[PairDependence]:
    """Measure all pairs of the most important columns and the classifier's interaction pairs, strongest first."""
    classifier, rows = importance.classifier, importance.sample_indices
    interaction_pairs = set(classifier.interaction_pairs)
    top_columns = importance.plottable_columns[:MAX_COMPARED_COLUMN_COUNT]
    pairs = sorted(interaction_pairs.union(combinations(sorted(top_columns), 2)))
    labels, class_count = importance.dataset.require_labels().codes[rows].astype(np.intp), len(classifier.classes)
    features = ColumnFeatures(classifier.encode(importance.dataset.examples[rows]).features)
    bin_count = int(np.clip(np.sqrt(len(rows) / class_count / ROWS_PER_CELL), 2, 10))

    def fit_axis(index: int) -> Axis:
        if classifier.columns[index].values is None:
            return IntervalAxis.fit(index, features.get_column(index), bin_count)
        return CategoryAxis.fit(index, features.get_column(index), MAX_CATEGORY_COUNT)

    axes = {index: fit_axis(index) for index in set().union(*pairs)}
    dependences: list[PairDependence] = []
    for pair in pairs:
        progress("Comparing columns", len(dependences) / len(pairs))
        histogram = Histogram.fit(tuple(axes[index] for index in pair), 0, features, labels, class_count)
        dependences.append(PairDependence(pair, histogram.dependence, pair in interaction_pairs))
    return sorted(dependences, key=lambda dependence: -dependence.strength)


@dataclass(frozen=True, eq=False)
class DecisionSurface:
    """The predictions of a two-column model on a grid. Pairs are ordered (x, y)."""

    scales: tuple[AxisScale, AxisScale]
    points: Array  # sampled rows × 2, NaN for a value that is missing or not on the axis
    labels: Array
    y_pred: Array  # y bins × x bins
    confidence: Array
    gaussians: tuple[Gaussian, ...]  # the textbook model's x and y likelihoods; empty unless both columns are numeric

    @classmethod
    def from_columns(cls, importance: FeatureImportance, x_index: int, y_index: int, progress: Progress) -> Self:
        dataset, rows, classifier = importance.dataset, importance.sample_indices, importance.classifier
        columns, features = zip(*map(importance.get_training_column, (x_index, y_index)), strict=True)
        sample = TableRows(columns, features)[rows]
        labels, class_count = dataset.require_labels().codes[rows], len(classifier.classes)
        pair_dataset = replace(dataset, examples=sample, labels=Labels(dataset.require_labels().classes, labels))
        pair_classifier = KIND.build_trainer(pair_dataset, classifier.options, progress)(pair_dataset.labeled_rows)

        x_scale, y_scale = (
            scale.with_margin(MARGIN_FRACTION)
            for scale in map(AxisScale.from_feature, columns, sample.features, strict=True)
        )
        resolution = min(MAX_GRID_RESOLUTION, int((MAX_GRID_SCORE_COUNT / class_count) ** 0.5))
        grid = np.meshgrid(x_scale.compute_bin_centers(resolution)[1], y_scale.compute_bin_centers(resolution)[1])
        grid_rows = TableRows(columns, tuple(feature.ravel() for feature in grid))
        probabilities = pair_classifier.predict_proba(grid_rows, progress)
        y_pred = predict_classes(probabilities, classifier.loss_matrix)

        points = np.column_stack([x_scale.to_positions(sample.features[0]), y_scale.to_positions(sample.features[1])])
        gaussians: tuple[Gaussian, ...] = ()
        if x_scale.category_codes is None and y_scale.category_codes is None:
            labeled_rows, ddof = dataset.labeled_rows, int(classifier.options.sample_variance)
            gaussians = tuple(
                Gaussian.fit(feature[labeled_rows], dataset.require_labels().codes[labeled_rows], class_count, ddof)
                for feature in features
            )
        shape = grid[0].shape
        confidence = get_confidence(probabilities, y_pred)
        return cls((x_scale, y_scale), points, labels, y_pred.reshape(shape), confidence.reshape(shape), gaussians)
