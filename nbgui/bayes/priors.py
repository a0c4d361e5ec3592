"""A change of the class priors: its effect on the posterior, and the weights that it gives to scored rows."""

import numpy as np

from nbgui.bayes.model import Array

SUM_TOLERANCE = 1e-9


def resolve_priors(given: dict[int, float], estimates: Array) -> Array:
    """Return every class's prior. The classes not in `given` divide the rest in proportion to `estimates`.

    If there is no rest, as for a class that was added later, they keep their estimates. A class whose estimate is 0
    has no likelihood, and keeps a prior of 0. The result is normalized.
    """
    priors = estimates.copy()
    priors[list(given)] = 0
    if (rest := 1 - sum(given.values())) > SUM_TOLERANCE and priors.any():
        priors *= rest / priors.sum()
    priors[list(given)] = list(given.values())
    priors[estimates == 0] = 0
    return priors / priors.sum()


def adjust_posterior(posterior: Array, prior_ratios: Array) -> Array:
    """Multiply each class's column by its ratio of new to old prior, and normalize. A row of zeros is unchanged."""
    weighted = posterior * prior_ratios
    totals = weighted.sum(axis=1, keepdims=True)
    return weighted / np.where(totals > 0, totals, 1)


def compute_class_weights(priors: Array, support: Array) -> Array:
    """Return the weight of a row of each class, such that the weighted `support` is proportional to `priors`.

    The weighted rows have the same total. Classes past the end of `priors` have a weight of 1.
    """
    weights, known_support = np.ones(len(support)), support[: len(priors)]
    if total_prior := priors[known_support > 0].sum():
        weights[: len(priors)] = priors / total_prior * known_support.sum() / np.maximum(known_support, 1)
    return weights


def compute_effective_size(weights: Array) -> float:
    """Return Kish's effective sample size, (Σw)² / Σw²."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
