"""A mixture of Bernoulli components (styles) for each class, fitted by hard EM."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nbgui.bayes.likelihoods import Bernoulli
from nbgui.bayes.model import Array, CountBlock
from nbgui.progress import make_batch_slices

# Heavy smoothing while fitting lets rows move between styles.
FITTING_ALPHA = 0.3
MAX_FITTING_ROW_COUNT = 8000
# Adjacent features are correlated, so raw scores are overconfident. Tempering spreads weight over similar styles.
TEMPERATURE = 12.0


class StyleCounts(NamedTuple):
    feature_counts: Array  # styles × features
    style_sizes: Array  # rows per style
    style_classes: Array

    def sort_by_class(self) -> tuple[StyleCounts, Array]:
        """Return the styles sorted by class, and the permutation that sorts them."""
        order = np.argsort(self.style_classes, kind="stable")
        return StyleCounts(*(array[order] for array in self)), order


def concatenate_style_counts(parts: Iterable[StyleCounts]) -> StyleCounts:
    return StyleCounts(*map(np.concatenate, zip(*parts, strict=True)))


def sum_by_style(rows: Array, styles: Array, style_count: int) -> Array:
    """Sum `rows` (examples × features) by style, as styles × features."""
    sums = np.zeros((style_count, rows.shape[1]), np.int32)
    order = np.argsort(styles, kind="stable")
    for style, members in enumerate(np.split(order, np.cumsum(np.bincount(styles, minlength=style_count))[:-1])):
        rows[members].sum(axis=0, dtype=np.int32, out=sums[style])
    return sums


def compute_style_means(rows: Array, styles: Array) -> Array:
    sizes = np.bincount(styles)
    return (sum_by_style(rows, styles, len(sizes)) // sizes[:, None]).astype(rows.dtype)


def _find_nearest_styles(bits: Array, feature_counts: Array, style_sizes: Array) -> Array:
    """Return each row's most probable style, renumbered from 0 so that no style is empty."""
    coef, intercept = Bernoulli(FITTING_ALPHA, feature_counts.T, style_sizes).linear_form
    # Single precision halves the time of the products.
    coef = coef.astype(np.float32)
    intercept = (intercept + np.log(style_sizes)).astype(np.float32)
    batches = make_batch_slices(len(bits), 2000)
    styles = [(bits[rows].astype(np.float32) @ coef + intercept).argmax(axis=1) for rows in batches]
    return np.unique(np.concatenate(styles), return_inverse=True)[1]


def assign_styles(bits: Array, max_style_count: int, rng: np.random.Generator) -> Array:
    """Return each row's style after one EM iteration on a sample; more do not improve held-out accuracy."""
    sample = bits[rng.permutation(len(bits))[:MAX_FITTING_ROW_COUNT]]
    seeds = sample[:max_style_count]
    styles = _find_nearest_styles(sample, seeds, np.ones(len(seeds)))
    style_sizes = np.bincount(styles)
    return _find_nearest_styles(bits, sum_by_style(sample, styles, len(style_sizes)), style_sizes)


def fit_style_counts(
    bits: Array, class_index: int, max_style_count: int, rng: np.random.Generator
) -> tuple[StyleCounts, Array]:
    """Cluster the rows of one class, and return the counts and each row's style."""
    styles = assign_styles(bits, max_style_count, rng)
    sizes = np.bincount(styles)
    return StyleCounts(sum_by_style(bits, styles, len(sizes)), sizes, np.full(len(sizes), class_index)), styles


@dataclass(frozen=True, eq=False)
class BernoulliMixture(CountBlock[Array]):
    """A tempered mixture likelihood. Styles are sorted by class, and every class has at least one."""

    feature_counts: Array  # styles × features
    style_sizes: Array  # rows per style
    style_classes: Array

    @cached_property
    def _style_likelihood(self) -> Bernoulli:
        return Bernoulli(self.alpha, self.feature_counts.T, self.style_sizes)

    @cached_property
    def _log_style_prior(self) -> Array:
        """log P(style|class)."""
        return np.log(self.style_sizes / np.bincount(self.style_classes, self.style_sizes)[self.style_classes])

    @cached_property
    def _linear_form(self) -> tuple[Array, Array]:
        coef, intercept = self._style_likelihood.linear_form
        return coef.astype(np.float32), (intercept + self._log_style_prior).astype(np.float32)

    def compute_style_scores(self, bits: Array) -> Array:
        """Return (log P(style|class) + log P(x|style)) / TEMPERATURE, as examples × styles."""
        coef, intercept = self._linear_form
        scores: Array = bits.astype(np.float32) @ coef
        scores += intercept
        scores /= TEMPERATURE
        return scores

    def compute_log_likelihood(self, features: Array) -> Array:
        return self.pool_style_scores(self.compute_style_scores(features))

    def pool_style_scores(self, scores: Array) -> Array:
        """Return the log-sum-exp of `scores` (examples × styles) within each class, as examples × classes."""
        sizes = np.bincount(self.style_classes)
        starts = np.cumsum(sizes) - sizes
        class_max = np.maximum.reduceat(scores, starts, axis=1)
        shifted = scores - np.repeat(class_max, sizes, axis=1)
        np.exp(np.maximum(shifted, -60, out=shifted), out=shifted)
        return class_max + np.log(np.add.reduceat(shifted, starts, axis=1), dtype=float)

    def compute_terms(self, features: Array, classes: list[int]) -> Array:
        """Return one term per feature and a last one for the style priors, as terms × `classes`.

        With r the responsibility of each style within its class, log Σ exp(score) = Σ r·score − Σ r·log r.
        """
        scores = self.compute_style_scores(features)[0].astype(float)
        columns = []
        for class_index in classes:
            styles = np.flatnonzero(self.style_classes == class_index)
            styles = styles[scores[styles] > scores[styles].max() - 12]  # The others are negligible.
            responsibilities = np.exp(scores[styles] - scores[styles].max())
            responsibilities /= responsibilities.sum()
            feature_terms = (
                self._style_likelihood.compute_terms(features, styles.tolist()) @ responsibilities / TEMPERATURE
            )
            style_prior_term = responsibilities @ (
                self._log_style_prior[styles] / TEMPERATURE - np.log(responsibilities)
            )
            columns.append(np.append(feature_terms, style_prior_term))
        return np.column_stack(columns)

    def with_added_styles(self, added: Iterable[StyleCounts]) -> tuple[Self, Array]:
        """Return a copy that includes `added`, and the permutation that sorts existing and added styles by class."""
        existing = StyleCounts(self.feature_counts, self.style_sizes, self.style_classes)
        styles, order = concatenate_style_counts([existing, *added]).sort_by_class()
        return replace(self, **styles._asdict()), order

    def validate_counts(self, feature_count: int, class_count: int) -> None:
        """Raise ValueError if the counts are inconsistent with each other or with the given dimensions."""
        if self.feature_counts.shape[1] != feature_count:
            raise ValueError(f"feature_counts has {self.feature_counts.shape[1]} columns, expected {feature_count}")
        if (self.feature_counts > self.style_sizes[:, None]).any():
            raise ValueError("feature_counts exceeds style_sizes")
        is_sorted = (np.diff(self.style_classes) >= 0).all()
        if not is_sorted or not np.array_equal(np.unique(self.style_classes), np.arange(class_count)):
            raise ValueError(f"style_classes must be sorted and cover the classes 0 to {class_count - 1}")
