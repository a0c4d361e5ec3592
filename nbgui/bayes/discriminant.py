"""Gaussian likelihoods with a covariance that all classes share, whose scores are linear in the features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbgui.bayes.model import Array
from nbgui.bayes.multinomial import Multinomial
from nbgui.progress import limit_blas_threads

SHRINKAGE_ROW_COUNT = 1000  # With this many rows, the identity has the same weight as the sample covariance.
MIN_SHRINKAGE = 0.1


def compute_whitening(deviations: Array, shrinkage: float, min_variance: float = 0) -> Array:
    """Return W with WWᵀ = (Σ + shrinkage · mean variance · I)⁻¹, where Σ is the covariance of centred `deviations`."""
    variances, axes = np.linalg.eigh((deviations.T @ deviations).astype(float) / max(len(deviations), 1))
    return axes / np.sqrt(variances.clip(0) + shrinkage * max(variances.mean(), min_variance, 1e-6))


@limit_blas_threads()
def fit_linear_discriminant(vectors: Array, labels: Array, class_count: int) -> tuple[Array, Array]:
    """Return the coefficients (dimensions × classes) and offsets of log P(x|y), up to a term that y does not affect."""
    sizes, sums = np.bincount(labels, minlength=class_count), np.zeros((class_count, vectors.shape[1]))
    np.add.at(sums, labels, vectors)
    center = sums.sum(axis=0) / max(len(labels), 1)
    means = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], center)
    shrinkage = max(SHRINKAGE_ROW_COUNT / max(len(labels), 1), MIN_SHRINKAGE)
    # With one row in each class, the variance within classes is 0, and would make every score extreme.
    min_variance = float(sizes @ np.square(means - center).sum(axis=1)) / max(vectors.size, 1) / 2
    whitening = compute_whitening(vectors - means.astype(np.float32)[labels], shrinkage, min_variance)
    coefficients = whitening @ (whitening.T @ (means - center).T)
    return coefficients, -np.einsum("cd,dc->c", means + center, coefficients) / 2


def compute_directions(sums: Array, sizes: Array, center: Array) -> Array:
    """Return the unit vector from `center` to each class's mean, as features × classes; zeros for an empty class."""
    deviations = (sums / np.maximum(sizes, 1e-9) - center[:, None]) * (sizes > 0)
    return deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-9)


@dataclass(frozen=True, eq=False)
class SparseGaussian(Multinomial):
    """Spherical Gaussians whose means are at equal distances from `center`, toward the classes' mean texts.

    Equal distances keep a class with few rows, whose mean is noisy and so far from `center`, from dominating.
    """

    center: Array  # one per feature
    offsets: Array  # one per class

    @cached_property
    def directions(self) -> Array:
        return compute_directions(self.feature_counts.toarray(), self.class_sizes, self.center)

    @cached_property
    def intercept(self) -> Array:
        return self.offsets

    def get_coefficients(self, columns: Array) -> Array:
        return self.directions[columns]
