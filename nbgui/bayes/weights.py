"""Non-negative weights for additive terms, fitted to the log loss of held-out scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from nbgui.bayes.model import Array
from nbgui.progress import Progress

L2_PENALTY = 6.0
L1_PENALTY = 0.5
REFERENCE_BRIER_SCORE = 0.3  # the Brier score at which the penalties have their stated size
MIN_PENALTY_SCALE = 0.08


class WeightOptimizer:
    """An incremental elastic-net logistic regression on terms of shape classes × rows."""

    def __init__(self, log_prior: Array, labels: Array) -> None:
        self.weights = np.zeros(0)
        self.penalty_scale = 1.0  # multiplies both penalties; follows the Brier score
        self._log_prior = log_prior.astype(np.float32)[:, None]
        self._true_indices = labels * len(labels) + np.arange(len(labels))  # indices into a flattened term
        self._terms = self._term_buffer = np.zeros((0, len(log_prior), len(labels)), np.float32)
        self._prior_loss = self._update_probabilities()
        self.total_gain = 0.0  # the decrease in log loss from the prior alone to the current weights

    def allocate_terms(self, max_term_count: int) -> None:
        """Reserve the buffer before `add_terms`. Its pages are committed only when written, and it is never copied."""
        self._term_buffer = np.empty((max_term_count, *self._terms.shape[1:]), np.float32)

    def estimate_gain(self, term: Array) -> float:
        """Return the decrease in loss from one Newton step on the weight of the candidate `term`."""
        slope = max(-float(np.vdot(term, self._residual)), 0)
        return slope**2 / (2 * self._compute_curvature(term))

    def add_terms(self, terms: Sequence[Array], progress: Progress, stage: str) -> None:
        """Append `terms` and refit all weights, reporting progress under the name `stage`."""
        for term in terms:
            progress(stage, 0)
            self._terms = self._term_buffer[: len(self._terms) + 1]
            self._terms[-1] = term
        if not len(self._terms):
            return
        flat_terms = self._terms.reshape(len(self._terms), -1)
        # Diagonal preconditioning: L-BFGS needs far fewer steps when the curvature is equal in all directions.
        scale = np.empty(len(flat_terms))
        for index, term in enumerate(self._terms):
            progress(stage, 0)
            scale[index] = self._compute_curvature(term) ** -0.5
        ridge, lasso = L2_PENALTY * self.penalty_scale, L1_PENALTY * self.penalty_scale
        step_count = 0

        def compute_objective(scaled_weights: Array) -> tuple[float, Array]:
            nonlocal step_count
            step_count += 1
            progress(stage, step_count / (step_count + 20))
            self.weights = weights = scaled_weights * scale
            loss = self._update_probabilities() + ridge / 2 * weights @ weights + lasso * weights.sum()
            gradient = flat_terms @ self._residual.ravel() + ridge * weights + lasso
            return loss, gradient * scale

        initial = np.concatenate([self.weights, np.zeros(len(terms))]) / scale
        bounds = [(0, None)] * len(flat_terms)
        options = {"maxiter": 40, "ftol": 1e-5}
        result = minimize(compute_objective, initial, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        self.weights = result.x * scale
        self.total_gain = self._prior_loss - self._update_probabilities()
        # Spurious gains grow with the error, so scale the penalties by the Brier score, as ridge does by variance.
        brier = float(np.vdot(self._residual, self._residual)) / len(self._true_indices)
        self.penalty_scale = brier / REFERENCE_BRIER_SCORE + MIN_PENALTY_SCALE

    def _update_probabilities(self) -> float:
        """Recompute the probabilities and residuals for the current weights, and return the log loss."""
        scores = np.tensordot(self.weights.astype(np.float32), self._terms, 1) + self._log_prior
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -40))  # Subnormal numbers are slow.
        total = odds.sum(axis=0)
        self._probabilities = odds / total
        self._residual = self._probabilities.copy()
        self._residual.ravel()[self._true_indices] -= 1
        return float(np.log(total).sum(dtype=float) - scores.take(self._true_indices).sum(dtype=float))

    def _compute_curvature(self, term: Array) -> float:
        """Return the second derivative of the penalized loss with respect to the weight of `term`."""
        centered = term - (term * self._probabilities).sum(axis=0)
        return float(np.vdot(centered * self._probabilities, centered)) + L2_PENALTY * self.penalty_scale
