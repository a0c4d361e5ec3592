"""The factors of a textbook model's product for one example, with the counts behind each."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from nbgui.bayes.model import Array

MAX_FACTOR_COUNT = 40  # A longer product is shown as a sum of logarithms.
TOP_FACTOR_COUNT = 10


@dataclass(frozen=True)
class CountEstimate:
    """A probability estimated as (count + smoothing) / (total + category_count × smoothing)."""

    class_index: int
    feature_index: int | None  # a column, word or pixel; None for the prior
    value: int  # a category, or 1 for present and 0 for absent
    count: int
    total: int
    category_count: int
    smoothing: Fraction
    unit: str = "row"  # what is counted

    @cached_property
    def probability(self) -> Fraction:
        smoothing = self.smoothing or Fraction(not self.total)  # 0/0 becomes the uniform distribution.
        return (self.count + smoothing) / (self.total + self.category_count * smoothing)


@dataclass(frozen=True)
class GivenPrior:
    """A prior that follows from the user's priors instead of from counts."""

    probability: Fraction
    is_named: bool  # If not, the class has a part of what the named classes leave.


@dataclass(frozen=True)
class GaussianDensity:
    """A Gaussian density evaluated at `x`."""

    x: float
    mean: float
    variance: float
    count: int
    ddof: int
    log_density: float
    is_fallback_variance: bool = False  # whether `variance` replaces an estimate of 0


@dataclass(frozen=True)
class Factor:
    name: str
    value: str | None  # None for a word that is present
    by_class: dict[int, CountEstimate | GaussianDensity]
    exponent: int = 1


@dataclass(frozen=True)
class Factorization:
    factors: list[Factor]
    log_remainder: dict[int, float] | None = None  # the log of all the other factors' product, by class
    remainder_name: str = ""
    notes: tuple[str, ...] = ()


def select_top_terms(terms: Array, class_indices: list[int]) -> tuple[list[int], dict[int, float]]:
    """Return the indices of the terms that best separate the first two classes, and each class's sum of the rest."""
    clipped_terms = terms.clip(-1e300)
    order = np.argsort(-np.abs(clipped_terms[:, 0] - clipped_terms[:, 1]), kind="stable")
    remainder = terms[order[TOP_FACTOR_COUNT:]].sum(axis=0)
    return order[:TOP_FACTOR_COUNT].tolist(), dict(zip(class_indices, remainder.tolist(), strict=True))
