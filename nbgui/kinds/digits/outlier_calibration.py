"""Lower the confidence of predictions for outliers, which fit no style.

Naive Bayes only compares classes, so a letter can be far more like one digit than like any other. An outlier's scores
are therefore multiplied by a factor below 1. All classes share it, so their ranking stays and the terms still add up.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nbgui.bayes.decision import fit_calibration_scale
from nbgui.bayes.model import Array

INLIER_QUANTILE = 0.99  # fraction of held-out rows that count as inliers


def compute_normalized_nll(log_likelihood: Array, bits: Array) -> Array:
    """Return the best class's negative log-likelihood divided by √(set bits), which offsets a symbol's complexity."""
    return -log_likelihood.max(axis=1) / np.sqrt(np.maximum(np.count_nonzero(bits, axis=1), 1))


def compute_max_log_odds(outlier_scores: Array) -> Array:
    """Return the cap on the log-odds between the top two classes; an outlier score of 1 gives a probability of 0.9.

    Above 1 the cap falls slowly, because most outlying digits are still classified correctly. Below 1 it rises steeply
    and soon has no effect. The constants were tuned on rows held out from MNIST's training set, and on letters.
    """
    outlier_scores = np.clip(outlier_scores, 0.1, 1000)
    return 1.7 / outlier_scores + 0.5 / outlier_scores**10


@dataclass(frozen=True)
class OutlierCalibration:
    """An example's outlier score is its normalized NLL divided by `nll_threshold`; above 1 it is an outlier."""

    nll_threshold: float = 4.0  # Without held-out rows: roughly the maximum for a drawing like a training image.
    min_total_intensity: float = 0.0
    is_fitted: bool = False

    def fit_threshold(self, normalized_nlls: Array) -> Self:
        """Fit `nll_threshold` to held-out rows, with a margin for small samples, which underestimate the quantile."""
        threshold = np.quantile(normalized_nlls, INLIER_QUANTILE) * (1 + 5 / len(normalized_nlls))
        return replace(self, nll_threshold=max(float(threshold), 1e-3), is_fitted=True)

    def compute_shrinkage(self, joint: Array, outlier_scores: Array) -> Array:
        """Return the factor in (0, 1] for each row of `joint` that limits its log-odds to `compute_max_log_odds`."""
        if not self.is_fitted:
            return np.ones(len(joint))
        second, best = np.sort(joint, axis=1)[:, -2:].T
        log_odds = np.minimum(best - second, 1e6)  # Infinite in a fold with one class.
        return 1 / np.maximum(log_odds / compute_max_log_odds(outlier_scores), 1)

    @property
    def max_outlier_confidence(self) -> float:
        return float(1 / (1 + np.exp(-compute_max_log_odds(np.ones(1))[0]))) if self.is_fitted else 1.0

    def fit_score_scale(self, joint: Array, outlier_scores: Array, y_true: Array) -> float:
        """Return the scale of the held-out scores `joint` that gives calibrated probabilities after shrinkage."""
        scale = 1.0
        for _ in range(3):  # Fixed-point iteration, because the shrinkage depends weakly on the scale.
            scaled = scale * joint
            scale *= fit_calibration_scale(scaled * self.compute_shrinkage(scaled, outlier_scores)[:, None], y_true)[0]
        return scale
