"""The base class of likelihood blocks that score a word by its subwords, out-of-vocabulary words included."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nbgui.bayes.model import Array, Block
from nbgui.bayes.multinomial import SparseMatrix, drop_empty_columns, make_row_batches, slice_rows
from nbgui.progress import Progress


@dataclass(frozen=True, eq=False)
class SubwordFeatures:
    """Features in factored form: `values`, times a matrix of words × subwords that a subclass adds."""

    values: SparseMatrix  # texts × words

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, values=slice_rows(self.values, rows) if isinstance(rows, slice) else self.values[rows])


class SubwordBlock[Features: SubwordFeatures](Block[Features]):
    @property
    @abstractmethod
    def intercept(self) -> Array:
        """The score of an empty text in each class."""

    @abstractmethod
    def encode(self, counts: SparseMatrix, words: Sequence[str], variant: str, progress: Progress) -> Features:
        """Return the features of `counts` (texts × `words`)."""

    @abstractmethod
    def score_words(self, features: Features, word_ids: Array) -> Array:
        """Return the summed scores of each word's subwords, as `word_ids` × classes."""

    def compute_log_likelihood(self, features: Features) -> Array:
        batches = make_row_batches(len(self.intercept), features.values)
        compacted = (drop_empty_columns(features[rows].values) for rows in batches)
        scores = np.vstack([values @ self.score_words(features, word_ids) for word_ids, values in compacted])
        scores += self.intercept
        return scores

    def compute_terms(self, features: Features, classes: list[int]) -> Array:
        """Return one term per stored entry of `features.values`, in storage order, without the intercept."""
        return features.values.data[:, None] * self.score_words(features, features.values.indices)[:, classes]
