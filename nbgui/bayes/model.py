"""Naive Bayes: a prior plus a sum of weighted likelihood blocks. Counts are stored, and probabilities derived."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def estimate_probability(count: Array, total: Array | np.number, value_count: int, alpha: float) -> Array:
    """Return the Dirichlet posterior mean, (count + α) / (total + value_count·α).

    Where `total` is 0 and α = 0, return the limit 1 / value_count.
    """
    pseudocount = alpha or np.where(total > 0, 0.0, 1.0)
    return (count + pseudocount) / (total + value_count * pseudocount)


def compute_log(values: Array) -> Array:
    """Return log(values), with −inf and no warning for 0."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def encode_log_zeros(logs: Array) -> Array:
    """Replace −inf with the imaginary unit, so that sums count the zeros and 0·log 0 is 0 rather than NaN."""
    return np.where(np.isneginf(logs), 1j, logs) if logs.size and logs.min() == -np.inf else logs


def decode_log_zeros(sums: Array) -> Array:
    """Convert sums of `encode_log_zeros` values to real logs: −inf wherever a zero was counted."""
    return np.where(sums.imag > 0, -np.inf, sums.real) if np.iscomplexobj(sums) else sums


class Block[Features = Any](ABC):
    """The class-conditional likelihood of a group of features. `Features` has one row per example."""

    @abstractmethod
    def compute_log_likelihood(self, features: Features) -> Array:
        """Return log P(x|y) as examples × classes."""

    def compute_terms(self, features: Features, classes: list[int]) -> Array:
        """Decompose a single example's log-likelihood into additive terms, as terms × `classes`."""
        return self.compute_log_likelihood(features)[:, classes]

    def with_smoothing(self, alpha: float) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class CountBlock[Features = Any](Block[Features]):
    """A block whose probabilities are estimated from counts with the pseudocount `alpha` (λ in textbooks)."""

    alpha: float

    def with_smoothing(self, alpha: float) -> Self:
        return replace(self, alpha=alpha)


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    class_sizes: Array
    prior_alpha: float | None  # None makes the prior uniform
    blocks: tuple[Block, ...]
    weights: tuple[float, ...] | None = None  # one per block; None means 1 for all
    prior_weight: float = 1.0

    @cached_property
    def log_prior(self) -> Array:
        """The weighted log P(y); −inf for a class with no examples, as can occur in a fold."""
        sizes = np.ones(len(self.class_sizes)) if self.prior_alpha is None else self.class_sizes
        prior = estimate_probability(sizes, sizes.sum(), len(sizes), self.prior_alpha or 0)
        return np.where(self.class_sizes > 0, self.prior_weight * compute_log(prior), -np.inf)

    def get_block_weight(self, block_index: int) -> float:
        return 1.0 if self.weights is None else self.weights[block_index]

    def compute_joint_log_likelihood(self, features: Sequence[object]) -> Array:
        """Return log P(y) + log P(x|y). `features` has one entry per block; None skips that block."""
        joint = self.log_prior[None]
        for index, (block, block_features) in enumerate(zip(self.blocks, features, strict=True)):
            if block_features is not None:
                scores = block.compute_log_likelihood(block_features)
                joint = joint + (scores if self.weights is None else self.weights[index] * scores)
        return joint

    def compute_terms(self, block_index: int, features: object, classes: list[int]) -> Array:
        return self.get_block_weight(block_index) * self.blocks[block_index].compute_terms(features, classes)

    def with_smoothing(self, alpha: float, smooth_prior: bool) -> Self:
        prior_alpha = None if self.prior_alpha is None else alpha * smooth_prior
        blocks = tuple(block.with_smoothing(alpha) for block in self.blocks)
        return replace(self, prior_alpha=prior_alpha, blocks=blocks)


def sum_bits_by_class(bits: Array, labels: Array, class_count: int) -> Array:
    """Count the set entries of `bits` (examples × features) in each class, as features × classes."""
    counts = np.zeros((class_count, bits.shape[1]), np.int64)
    order = np.argsort(labels, kind="stable")
    present_labels, starts = np.unique(labels[order], return_index=True)
    for label, members in zip(present_labels, np.split(order, starts)[1:], strict=True):
        for start in range(0, len(members), 255):  # uint8 sums are fastest, and 255 rows cannot overflow.
            counts[label] += bits[members[start : start + 255]].view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts.T
