"""The textbook table classifier, with one likelihood block per column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbgui.bayes.bins import ColumnBlock, ColumnContributions, ColumnFeatures, has_value
from nbgui.bayes.likelihoods import Categorical, Gaussian
from nbgui.bayes.model import Array
from nbgui.formatting import format_count, format_list
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import TableRows
from nbgui.pipeline.classifier import ZERO_LIKELIHOOD_NOTE
from nbgui.pipeline.factors import (
    MAX_FACTOR_COUNT,
    CountEstimate,
    Factor,
    Factorization,
    GaussianDensity,
    select_top_terms,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TextbookClassifier(TableClassifier):
    @property
    def description(self) -> str:
        return f"Textbook naive Bayes on {self.column_summary}, λ = {self.options.exact_smoothing}."

    def _get_block_inputs(self, features: TableRows) -> list[Array | ColumnFeatures]:
        pairs = zip(self.columns, features.features, strict=True)
        return [ColumnFeatures(features.features) if column.is_text else feature for column, feature in pairs]

    def score_batch(self, features: TableRows) -> Array:
        if len(features) == 1:
            return self.naive_bayes.log_prior + self._compute_row_terms(features).sum(axis=0, keepdims=True)
        return self.naive_bayes.compute_joint_log_likelihood(self._get_block_inputs(features))

    def compute_contributions(self, features: TableRows) -> ColumnContributions:
        pairs = zip(self.naive_bayes.blocks, self._get_block_inputs(features), strict=True)
        return {(index,): block.compute_log_likelihood(inputs) for index, (block, inputs) in enumerate(pairs)}

    @cached_property
    def _stacked_gaussians(self) -> tuple[list[int], Gaussian]:
        """The numeric columns' indices, and their blocks stacked into one that takes a value per column."""
        blocks = {index: block for index, block in enumerate(self.naive_bayes.blocks) if isinstance(block, Gaussian)}
        parameters = np.array([(block.class_sizes, block.means, block.variances) for block in blocks.values()])
        return list(blocks), Gaussian(*parameters.reshape(-1, 3, len(self.classes)).swapaxes(0, 1))

    def _compute_row_terms(self, features: TableRows) -> Array:
        """Return a single row's log-likelihoods, columns × classes, with all numeric columns in one vectorized call."""
        terms = np.empty((len(self.columns), len(self.classes)))
        numeric_indices, gaussians = self._stacked_gaussians
        values = np.array([features.features[index][0] for index in numeric_indices])
        terms[numeric_indices] = gaussians.compute_log_likelihood(values)
        pairs = zip(self.naive_bayes.blocks, self._get_block_inputs(features), strict=True)
        for index, (block, block_input) in enumerate(pairs):
            if not isinstance(block, Gaussian):
                terms[index] = block.compute_log_likelihood(block_input)
        return terms

    def compute_terms(self, features: TableRows, class_indices: list[int]) -> tuple[Sequence[str], Array]:
        present_indices = np.flatnonzero(features.first_row_value_mask)
        terms = np.vstack([self.naive_bayes.log_prior, self._compute_row_terms(features)[present_indices]])
        return self.get_column_names(present_indices.tolist()), terms[:, class_indices]

    def build_notes(self, features: TableRows, joint: Array) -> list[str]:
        missing_indices, notes = self.find_missing_and_unseen(features)
        notes += self.format_missing_notes(missing_indices)
        return [ZERO_LIKELIHOOD_NOTE, *notes] if np.isneginf(joint).all() else notes

    def compute_factors(self, features: TableRows, class_indices: list[int]) -> Factorization | None:
        """Return a factor per column. Text columns have too many tokens to show, so they go in the remainder."""
        present_indices = np.flatnonzero(features.first_row_value_mask).tolist()
        non_text_indices = [index for index in present_indices if not self.columns[index].is_text]
        if len(non_text_indices) == len(present_indices) <= MAX_FACTOR_COUNT:
            return Factorization([self._build_factor(index, features, class_indices) for index in present_indices])
        terms = self._compute_row_terms(features)[:, class_indices]
        is_truncated = len(non_text_indices) > MAX_FACTOR_COUNT
        shown_indices = non_text_indices
        if is_truncated:
            top_positions = select_top_terms(terms[non_text_indices], class_indices)[0]
            shown_indices = [non_text_indices[position] for position in top_positions]
        other_indices = sorted(set(present_indices) - set(shown_indices))
        remainder = dict(zip(class_indices, terms[other_indices].sum(axis=0).tolist(), strict=True))
        remainder_name = (
            format_count(len(other_indices), "other column")
            if is_truncated
            else f"the words of {format_list(self.get_column_names(other_indices))}"
        )
        factors = [self._build_factor(index, features, class_indices) for index in shown_indices]
        return Factorization(factors, remainder, remainder_name)

    def build_estimate(self, index: int, value: int, class_index: int) -> CountEstimate:
        block = self.naive_bayes.blocks[index]
        assert isinstance(block, Categorical)
        count, total = int(block.category_counts[value, class_index]), int(block.class_sizes[class_index])
        category_count = len(block.category_counts)
        return CountEstimate(class_index, index, value, count, total, category_count, self.options.exact_smoothing)

    def _build_factor(self, index: int, features: TableRows, class_indices: list[int]) -> Factor:
        column, block, feature = self.columns[index], self.naive_bayes.blocks[index], features.features[index]
        by_class: dict[int, CountEstimate | GaussianDensity] = {}
        if isinstance(block, Gaussian):
            ddof = int(self.options.sample_variance)
            fallback_classes = block.find_fallback_variance_classes(class_indices, ddof)
            (log_densities,) = block.compute_log_likelihood(feature)
            for class_index in class_indices:
                mean, variance = float(block.means[class_index]), float(block.variances[class_index])
                class_size, log_density = int(block.class_sizes[class_index]), float(log_densities[class_index])
                by_class[class_index] = GaussianDensity(
                    float(feature[0]), mean, variance, class_size, ddof, log_density, class_index in fallback_classes
                )
        else:
            for class_index in class_indices:
                by_class[class_index] = self.build_estimate(index, int(feature[0]), class_index)
        return Factor(column.name, column.format_cell(feature, 0), by_class)

    def compute_count_masks(self, estimate: CountEstimate, examples: TableRows) -> tuple[Array, Array]:
        assert estimate.feature_index is not None
        feature = self.encode(examples).features[estimate.feature_index]
        return feature == estimate.value, has_value(feature)

    def validate_state(self) -> None:
        super().validate_state()
        for index, (column, block) in enumerate(zip(self.columns, self.naive_bayes.blocks, strict=True)):
            if column.is_text:
                is_valid = isinstance(block, ColumnBlock) and block.columns == (index,)
            elif column.values is None:
                is_valid = isinstance(block, Gaussian) and bool((block.variances > 0).all())
            else:
                is_valid = isinstance(block, Categorical) and len(block.category_counts) == len(column.values)
            if not is_valid:
                raise ValueError(f"blocks[{index}] is not a valid block for the {column.role} column {column.name!r}")
