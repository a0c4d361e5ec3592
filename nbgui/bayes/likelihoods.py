"""Bernoulli, categorical and Gaussian likelihoods."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from nbgui.bayes.model import (
    Array,
    Block,
    CountBlock,
    compute_log,
    decode_log_zeros,
    encode_log_zeros,
    estimate_probability,
)


@dataclass(frozen=True, eq=False)
class Bernoulli(CountBlock[Array]):
    """A likelihood of binary features (examples × features), to which unset features contribute too."""

    feature_counts: Array  # features × classes
    class_sizes: Array

    @cached_property
    def feature_prob(self) -> Array:
        return estimate_probability(self.feature_counts, self.class_sizes, 2, self.alpha)

    @cached_property
    def linear_form(self) -> tuple[Array, Array]:
        """(coef, intercept) such that the log-likelihood is x @ coef + intercept, encoded by `encode_log_zeros`."""
        log_p = encode_log_zeros(compute_log(self.feature_prob))
        log_not_p = encode_log_zeros(compute_log(1 - self.feature_prob))
        return log_p - log_not_p, log_not_p.sum(axis=0)

    def compute_log_likelihood(self, features: Array) -> Array:
        coef, intercept = self.linear_form
        return decode_log_zeros(features @ coef + intercept)

    def compute_terms(self, features: Array, classes: list[int]) -> Array:
        """Return one term per feature, as features × `classes`."""
        feature_prob = self.feature_prob[:, classes]
        return compute_log(np.where(features.T, feature_prob, 1 - feature_prob))


@dataclass(frozen=True, eq=False)
class Categorical(CountBlock[Array]):
    """A likelihood of one column of codes from 0; −1 (missing) and −2 (unseen) contribute 0."""

    category_counts: Array  # values × classes

    @classmethod
    def fit(cls, codes: Array, value_count: int, labels: Array, class_count: int, alpha: float) -> Self:
        counts = np.bincount((codes + np.intp(1)) * class_count + labels, minlength=(value_count + 1) * class_count)
        return cls(alpha, counts.reshape(-1, class_count)[1:])

    @cached_property
    def class_sizes(self) -> Array:
        """The number of rows in each class whose value is not missing."""
        return self.category_counts.sum(axis=0)

    @cached_property
    def feature_prob(self) -> Array:
        return estimate_probability(self.category_counts, self.class_sizes, len(self.category_counts), self.alpha)

    @cached_property
    def _log_table(self) -> Array:
        """log P(value|class), followed by two rows of zeros, which the codes −2 and −1 index."""
        return np.vstack([compute_log(self.feature_prob), np.zeros((2, len(self.class_sizes)))])

    def compute_log_likelihood(self, features: Array) -> Array:
        return self._log_table.take(features, axis=0)


@dataclass(frozen=True, eq=False)
class Gaussian(Block[Array]):
    """A likelihood of one numeric column; NaN (missing) contributes 0."""

    class_sizes: Array
    means: Array
    variances: Array

    @classmethod
    def fit(cls, values: Array, labels: Array, class_count: int, ddof: int = 0) -> Self:
        """Estimate each class's mean and variance; the variance's divisor is n − `ddof`."""
        is_present = ~np.isnan(values)
        values, labels = values[is_present], labels[is_present]
        class_sizes = np.bincount(labels, minlength=class_count)
        center = values.mean() if len(values) else 0.0
        if not len(values) or values.min() == values.max():  # A constant column favors no class.
            return cls(class_sizes, np.full(class_count, center), np.ones(class_count))
        means = center + np.bincount(labels, values - center, class_count) / np.maximum(class_sizes, 1)
        squared_deviations = np.bincount(labels, (values - means[labels]) ** 2, class_count)
        variances = squared_deviations / np.maximum(class_sizes - ddof, 1)
        # A zero variance falls back to a fraction of the column's variance, which keeps the model scale-invariant.
        total_variance = max(values.var(), 1e-300)
        fallback = np.where(class_sizes > 0, total_variance / (class_sizes + 1) ** 2, total_variance)
        return cls(class_sizes, means, np.where(variances > 1e-18 * total_variance, variances, fallback))

    @np.errstate(over="ignore", invalid="ignore")
    def find_fallback_variance_classes(self, classes: list[int], ddof: int) -> list[int]:
        """Return those of `classes` whose zero variance `fit` replaced with the fallback.

        This is not stored, so test whether the column variance that the fallback implies matches the sum of squares.
        """
        sizes = self.class_sizes
        if (self.variances == 1).all() and (self.means == self.means[0]).all():  # a constant column
            return classes
        between = sizes @ (self.means - np.average(self.means, weights=sizes)) ** 2
        within = self.variances * np.maximum(sizes - ddof, 0)
        implied = self.variances * (sizes + 1) ** 2  # the column's variance, if the class uses the fallback
        # Classes that imply the same variance all use the fallback, so their within-class sum of squares is 0.
        is_different = ~np.isclose(implied[classes, None], implied, rtol=1e-9, atol=0)
        sum_of_squares = between + is_different @ within
        is_consistent = np.isclose(sum_of_squares, sizes.sum() * implied[classes], rtol=1e-6, atol=0)
        return list(compress(classes, is_consistent))

    def compute_log_likelihood(self, features: Array) -> Array:
        with np.errstate(over="ignore"):
            squared_distances = np.minimum((features[:, None] - self.means) ** 2 / self.variances, 1e300)
        log_density = -0.5 * (squared_distances + np.log(2 * np.pi * self.variances))
        log_density[np.isnan(features)] = 0
        return log_density
