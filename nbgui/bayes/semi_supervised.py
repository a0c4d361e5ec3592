"""Expectation maximization (EM) over unlabeled rows, after Nigam et al. The constants are tuned on training files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import log_softmax

from nbgui.bayes.decision import compute_posterior
from nbgui.bayes.discriminant import compute_directions
from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import SparseMatrix
from nbgui.bayes.splits import assign_folds

FOLD_COUNT = 5
SCORE_SPREAD = 3.0  # the standard deviation of the scores in the E step
MAX_UNLABELED_WEIGHT = 2000  # of all unlabeled rows together, in labeled rows
PRIOR_PSEUDOCOUNT = 3.0  # for each class
SEED_WEIGHT = 10.0  # of the responsibilities that keywords give, in labeled rows for each class
MATCHING_STEP_COUNT, MATCHING_ROW_COUNT = 12, 1500
DEFAULT_SCALE, MIN_SCALE = 0.7, 0.01  # of the calibration
SCALE_PENALTY = 10.0  # the precision of the calibration scale's Gaussian prior
MAX_EXCESS_LOSS = 4.0  # Held-out scores whose total log loss exceeds the prior's by more than this are uninformative.
KEYWORD_STEP_COUNT, KEYWORD_PSEUDOCOUNT = 8, 50.0
LOG_ZERO_OFFSET = -50.0

type Matrix = Array | SparseMatrix


@dataclass(frozen=True, eq=False)
class FeatureGroup:
    """The features of one likelihood block."""

    labeled: Matrix  # rows × features
    unlabeled: Matrix
    weight: float = 1.0
    adjust_sums: Callable[[Array], Array] = lambda sums: sums  # adds pseudo-counts to sums (features × classes)

    @cached_property
    def center(self) -> Array:
        row_count = self.labeled.shape[0] + self.unlabeled.shape[0]
        return (self.labeled.sum(axis=0) + self.unlabeled.sum(axis=0)) / row_count


class LinearModel(NamedTuple):
    """Scores of the form `offsets` + Σ weight · x · directions, with one term for each feature group."""

    class_sizes: Array  # the total weight of each class's rows
    sums: list[Array]  # features × classes, before `adjust_sums`
    weights: list[float]
    offsets: Array
    labeled_scores: Array
    unlabeled_scores: Array


def match_class_fractions(scores: Array, fractions: Array) -> Array:
    """Return class offsets under which the mean posterior of `scores` (rows × classes) approaches `fractions`."""
    odds, factors = compute_posterior(scores[:: len(scores) // MATCHING_ROW_COUNT + 1]) + 1e-12, np.sign(fractions)
    for _ in range(MATCHING_STEP_COUNT):  # Sinkhorn's iteration
        factors = fractions * len(odds) / ((1 / (odds @ factors)) @ odds)
    return np.log(np.maximum(factors / factors.max(), np.exp(LOG_ZERO_OFFSET)))


def fit_from_keywords(presence: SparseMatrix, seed_counts: Array) -> Array:
    """Return the class responsibilities of the rows of `presence` (rows × features), by multinomial EM.

    `seed_counts` (features × classes) is nonzero for the features that indicate a class.
    """
    matches = presence @ seed_counts
    responsibilities = matches / np.maximum(matches.sum(axis=1, keepdims=True), 1)
    fractions = np.ones(seed_counts.shape[1])
    for _ in range(KEYWORD_STEP_COUNT):
        counts = presence.T @ responsibilities + KEYWORD_PSEUDOCOUNT * seed_counts + 1e-9
        counts += counts.sum(axis=0) / counts.sum(axis=0).mean()  # Equal smoothing would favor the largest class.
        responsibilities = compute_posterior(presence @ np.log(counts / counts.sum(axis=0)) + np.log(fractions))
        fractions = responsibilities.sum(axis=0) + 1
    return responsibilities


def _compute_spread(scores: Array) -> float:
    return float((scores - scores.mean(axis=1, keepdims=True)).std()) or 1.0


def _fit_scale_and_offsets(scores: Array, labels: Array, offset_count: int) -> tuple[float, Array, float]:
    """Return the scale and offsets that minimize the penalized log loss of held-out `scores`, and the unpenalized loss.

    `offset_count` is the number of classes, or 1 to fit the scale alone.
    """
    indicators = np.eye(scores.shape[1])[labels]

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        log_posterior = log_softmax(parameters[0] * scores + parameters[1:], axis=1)
        return -float(np.vdot(log_posterior, indicators)), np.exp(log_posterior) - indicators

    def compute_objective(parameters: Array) -> tuple[float, Array]:
        loss, residuals = compute_loss(parameters)
        gradient = np.append(np.vdot(residuals, scores), residuals.sum(axis=0) if offset_count > 1 else 0)
        penalty_gradient = precisions * (parameters - initial)
        return loss + penalty_gradient @ (parameters - initial) / 2, gradient + penalty_gradient

    initial = np.append(DEFAULT_SCALE, np.zeros(offset_count))
    precisions = np.append(SCALE_PENALTY, np.ones(offset_count))
    bounds = [(MIN_SCALE, None), *[(None, None)] * offset_count]
    parameters = minimize(compute_objective, initial, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(parameters[0]), parameters[1:], compute_loss(parameters)[0]


@dataclass(frozen=True, eq=False)
class SemiSupervisedFitter:
    """Fits class means to labeled rows, takes one EM step, and calibrates the result by cross-validation."""

    groups: Sequence[FeatureGroup]
    labels: Array
    group_ids: Array  # Labeled rows with equal values share a fold.
    class_count: int
    seed: Array | None  # the unlabeled rows' responsibilities from keywords
    check_cancelled: Callable[[], None]

    def fit(self) -> LinearModel:
        sizes = np.bincount(self.labels, minlength=self.class_count)
        pseudocounts = PRIOR_PSEUDOCOUNT * (sizes > 0)
        if self.seed is not None:
            pseudocounts = SEED_WEIGHT * self.class_count * self.seed.mean(axis=0) + 1e-3
        fractions = (sizes + pseudocounts) / (sizes + pseudocounts).sum()
        all_rows = np.ones(len(self.labels), bool)
        if sizes.all():
            # Uncertainty sampling biases the labels' frequencies but not P(y|x), so average that over unlabeled rows.
            scale, offsets, _ = _fit_scale_and_offsets(*self._cross_validate(self._fit_initial, fractions), len(sizes))
            posterior = compute_posterior(scale * self._fit_initial(all_rows, fractions).unlabeled_scores + offsets)
            fractions = (sizes.sum() * posterior.mean(axis=0) + pseudocounts) / (sizes + pseudocounts).sum()
        model = self._fit_with_em_step(all_rows, fractions)
        scores, y_true = self._cross_validate(self._fit_with_em_step, fractions)
        scale, _, loss = _fit_scale_and_offsets(scores, y_true, 1)
        offsets, log_fractions = scale * model.offsets, np.log(np.maximum(fractions, np.exp(LOG_ZERO_OFFSET)))
        if loss + log_fractions[y_true].sum() > MAX_EXCESS_LOSS:  # A small scale must give the prior, not 1 / classes.
            offsets += max(1 - scale, 0) * log_fractions
        return model._replace(weights=[scale * weight for weight in model.weights], offsets=offsets)

    def _cross_validate(self, fit: Callable[[Array, Array], LinearModel], fractions: Array) -> tuple[Array, Array]:
        """Return the held-out scores and the labels of the rows whose class the other folds have."""
        scores, is_scored = np.zeros((len(self.labels), self.class_count)), np.zeros(len(self.labels), bool)
        folds = assign_folds(self.labels, FOLD_COUNT, self.group_ids) if len(self.labels) else self.labels
        for is_held_out in (folds == fold for fold in np.unique(folds)):
            is_fitted = np.isin(self.labels, self.labels[~is_held_out]) | (self.seed is not None)
            if (is_held_out & is_fitted).any():
                scores[is_held_out] = fit(~is_held_out, fractions).labeled_scores[is_held_out]
                is_scored |= is_held_out & is_fitted
        return scores[is_scored], self.labels[is_scored]

    def _fit_initial(self, train_mask: Array, fractions: Array) -> LinearModel:
        return self._fit_class_means(train_mask, self.seed, SEED_WEIGHT * self.class_count, fractions)

    def _fit_with_em_step(self, train_mask: Array, fractions: Array) -> LinearModel:
        responsibilities = self.seed
        if train_mask.any():
            responsibilities = compute_posterior(self._fit_initial(train_mask, fractions).unlabeled_scores)
        return self._fit_class_means(train_mask, responsibilities, MAX_UNLABELED_WEIGHT, fractions)

    def _fit_class_means(
        self, train_mask: Array, responsibilities: Array | None, max_weight: float, fractions: Array
    ) -> LinearModel:
        """The M step. The unlabeled rows have a total weight of at most `max_weight`."""
        self.check_cancelled()
        indicators = np.eye(self.class_count, dtype=np.float32)[self.labels] * train_mask[:, None]
        sizes, sums = indicators.sum(axis=0), [group.labeled.T @ indicators for group in self.groups]
        if responsibilities is not None:
            row_weights = np.ascontiguousarray(responsibilities * min(1, max_weight / len(responsibilities)), "f4")
            sizes = sizes + row_weights.sum(axis=0)
            sums = [total + group.unlabeled.T @ row_weights for total, group in zip(sums, self.groups, strict=True)]
        weights, labeled_scores, scores, offsets = [], np.zeros(1), np.zeros(1), np.zeros(1)
        for group, total in zip(self.groups, sums, strict=True):
            directions = compute_directions(group.adjust_sums(total), sizes, group.center)
            center_scores = group.center @ directions
            group_scores = group.unlabeled @ directions - center_scores
            weights.append(weight := group.weight / _compute_spread(group_scores))
            labeled_scores = labeled_scores + weight * (group.labeled @ directions - center_scores)
            scores, offsets = scores + weight * group_scores, offsets - weight * center_scores
        scale = SCORE_SPREAD / _compute_spread(scores)
        shifts = match_class_fractions(scale * scores, fractions * (sizes > 0))
        offsets, labeled_scores, scores = (scale * values + shifts for values in (offsets, labeled_scores, scores))
        return LinearModel(sizes, sums, [scale * weight for weight in weights], offsets, labeled_scores, scores)
