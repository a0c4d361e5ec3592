"""Classification metrics."""

import math

import numpy as np

from nbgui.bayes.decision import NO_PREDICTION
from nbgui.bayes.model import Array

type Label = str | int | float
Z_95 = 1.959964


def compute_wilson_interval(proportion: float, trial_count: float) -> tuple[float, float]:
    """Return the 95 % Wilson score interval of a binomial proportion."""
    shrinkage = Z_95**2 / trial_count
    center = (proportion + shrinkage / 2) / (1 + shrinkage)
    half_width = math.sqrt(shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4) / (1 + shrinkage)
    return max(min(center - half_width, proportion), 0), min(max(center + half_width, proportion), 1)


def compute_macro_f1(y_true: Array, y_pred: Array, class_count: int) -> float:
    """Return the mean F1 score of the classes that occur in `y_true` or `y_pred`."""
    true_positives = np.bincount(y_true[y_true == y_pred], minlength=class_count)
    predicted_counts = np.bincount(y_pred[y_pred != NO_PREDICTION], minlength=class_count)
    totals = np.bincount(y_true, minlength=class_count) + predicted_counts
    return float((2 * true_positives[totals > 0] / totals[totals > 0]).mean())


def compute_roc_auc(scores: Array, is_positive: Array, weights: Array | None = None) -> float:
    """Return the probability that a positive row scores above a negative one, counting a tie as one half.

    `weights` has a weight for each row, and is equal for all positive rows.
    """
    negatives = np.sort(scores[~is_positive])
    positives = np.sort(scores[is_positive])
    below, up_to = np.searchsorted(negatives, positives, "left"), np.searchsorted(negatives, positives, "right")
    if weights is None:
        return float((below + up_to).mean() / 2 / len(negatives))
    totals = np.append(0, weights[~is_positive][np.argsort(scores[~is_positive])].cumsum())
    return float((totals[below] + totals[up_to]).mean() / 2 / totals[-1])
