"""Posterior probabilities, minimum-loss decisions and calibration."""

import numpy as np

from nbgui.bayes.model import Array

NO_PREDICTION = -1
TIE_TOLERANCE = 1e-11
MAX_COLUMN_MAJOR_CLASS_COUNT = 20


def optimize_memory_layout(scores: Array) -> Array:
    """Return `scores` in column-major order if there are few classes: numpy reduces short rows slowly."""
    return np.asfortranarray(scores) if scores.shape[1] <= MAX_COLUMN_MAJOR_CLASS_COUNT else scores


def compute_posterior(joint: Array) -> Array:
    """Return the softmax of each row of `joint`, or zeros for a row that is all −inf."""
    joint = optimize_memory_layout(joint)
    row_max = joint.max(axis=1, keepdims=True)
    unnormalized = np.exp(joint - np.where(np.isneginf(row_max), 0, row_max))
    return unnormalized / np.maximum(unnormalized.sum(axis=1, keepdims=True), 1)


def find_min_loss_classes(probabilities: Array, loss_matrix: Array | None) -> Array:
    """Return a mask (examples × classes) of the classes with the minimum expected loss.

    `loss_matrix` is true class × predicted class; None means 0-1 loss.
    """
    expected = 1 - probabilities if loss_matrix is None else probabilities @ (loss_matrix / (loss_matrix.max() or 1))
    return expected <= expected.min(axis=1, keepdims=True) + TIE_TOLERANCE


def predict_classes(probabilities: Array, loss_matrix: Array | None) -> Array:
    """Return each row's minimum-loss class, or NO_PREDICTION for a row of zeros. A tie goes to the first class."""
    probabilities = optimize_memory_layout(probabilities)
    y_pred = find_min_loss_classes(probabilities, loss_matrix).argmax(axis=1)
    return np.where(probabilities.any(axis=1), y_pred, NO_PREDICTION)


def get_confidence(probabilities: Array, y_pred: Array) -> Array:
    return probabilities[np.arange(len(y_pred)), y_pred]


def find_runner_up(joint: Array, y_pred: Array) -> Array:
    """Return each row's highest-scoring class other than `y_pred`."""
    scores = np.maximum(joint, np.finfo(joint.dtype).min)
    scores[np.arange(len(y_pred)), y_pred] = -np.inf
    return scores.argmax(axis=1)


def fit_calibration_scale(joint: Array, y_true: Array) -> tuple[float, float]:
    """Return the factor on the held-out scores `joint` that minimizes the log loss, and that loss.

    A single factor for all classes preserves their ranking and keeps explanations additive.
    """
    margins = np.maximum(joint - joint.max(axis=1, keepdims=True), -1e6)
    # As in Platt scaling, n correct predictions justify odds of about n to 1, not certainty.
    label_smoothing = 1 / (len(y_true) + 2)
    rows = np.arange(len(y_true))
    true_margins, rival_margins = margins[rows, y_true], margins[rows, find_runner_up(margins, y_true)]
    target_margin = float(((1 - label_smoothing) * true_margins + label_smoothing * rival_margins).mean())
    # Bisection on the log of the factor. The loss is convex, so its slope changes sign once.
    low, high = -9.0, 9.0
    for _ in range(14):
        middle = (low + high) / 2
        scale = float(np.exp(middle))
        unnormalized = np.exp(np.maximum(scale * margins, -60))
        totals = unnormalized.sum(axis=1)
        expected_margin = ((unnormalized * margins).sum(axis=1) / totals).mean()
        low, high = (middle, high) if expected_margin < target_margin else (low, middle)
    return scale, float(np.log(totals).mean() - scale * target_margin)
