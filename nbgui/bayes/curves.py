"""ROC and precision-recall curves of one class against the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbgui.bayes.model import Array

MIN_THRESHOLD = 1e-6  # Bounds the cost ratio at about a million.


@dataclass(frozen=True, eq=False)
class ThresholdCurve:
    """Decreasing `thresholds`, with the counts, or total weights, of rows that score at or above each."""

    thresholds: Array
    true_positives: Array
    false_positives: Array

    @classmethod
    def from_scores(cls, scores: Array, is_positive: Array, weights: Array | None = None) -> Self:
        order = np.argsort(-scores, kind="stable")
        run_ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
        true_positives, false_positives = (
            np.cumsum((mask if weights is None else mask * weights)[order])[run_ends]
            for mask in (is_positive, ~is_positive)
        )
        thresholds = np.append(np.inf, scores[order][run_ends])
        return cls(thresholds, np.append(0, true_positives), np.append(0, false_positives))

    @property
    def recall(self) -> Array:
        return self.true_positives / (self.true_positives[-1] or 1)

    @property
    def false_positive_rate(self) -> Array:
        return self.false_positives / (self.false_positives[-1] or 1)

    @property
    def precision(self) -> Array:
        predicted_positives = self.true_positives + self.false_positives
        return np.divide(
            self.true_positives, predicted_positives, out=np.ones(len(self.thresholds)), where=predicted_positives > 0
        )

    def compute_costs(self, index: int) -> tuple[float, float]:
        """Return the false positive and false negative costs whose minimum-loss decision is the point `index`."""
        upper = min(float(self.thresholds[index]), 1)
        lower = float(self.thresholds[index + 1]) if index + 1 < len(self.thresholds) else 0
        threshold = min(max((upper + lower) / 2, MIN_THRESHOLD), 1 - MIN_THRESHOLD)
        ratio = max(threshold / (1 - threshold), (1 - threshold) / threshold)
        for digit_count in range(2, 10):  # Use the fewest significant digits that keep the threshold in range.
            rounded = float(f"{ratio:.{digit_count}g}")
            costs = (rounded, 1.0) if threshold > 0.5 else (1.0, rounded)
            if lower < costs[0] / sum(costs) < upper:
                break
        return costs
