"""The `auto` classifier: a weighted sum of likelihood blocks, each over one or more columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.bayes.bins import ColumnBlock, ColumnContributions, ColumnFeatures, IntervalAxis
from nbgui.bayes.clusters import ClusterMixture
from nbgui.bayes.decision import find_runner_up
from nbgui.bayes.histograms import Histogram
from nbgui.bayes.model import Array
from nbgui.bayes.student_t import MultivariateStudentT
from nbgui.formatting import format_count, format_list, join_with_and
from nbgui.io.sheet import StringArray, concatenate_strings, to_string_array
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import TableRows
from nbgui.progress import Progress, limit_blas_threads, make_batch_slices, map_in_parallel

CONTRIBUTION_EPSILON = 1e-9  # Smaller contributions are rounding error.
TOP_COLUMN_COUNT = 3
CONTRIBUTION_BATCH_SIZE = 1_000_000  # rows × classes × columns


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AutoClassifier(TableClassifier):
    @cached_property
    def blocks(self) -> list[ColumnBlock]:
        return [block for block in self.naive_bayes.blocks if isinstance(block, ColumnBlock)]

    @property
    def interaction_pairs(self) -> list[tuple[int, ...]]:
        return [block.columns for block in self.blocks if isinstance(block, Histogram) and len(block.axes) == 2]

    @property
    def description(self) -> str:
        pair_count = len(self.interaction_pairs)
        components = [f"{format_count(pair_count, 'pair')} of columns"] if pair_count else []
        if any(isinstance(block, MultivariateStudentT) for block in self.blocks):
            components.append("the correlations of numbers")
        if any(isinstance(block, ClusterMixture) for block in self.blocks):
            components.append("clusters of similar rows")
        suffix = f", with {join_with_and(components)}" if components else ""
        return f"Weighted naive Bayes on {self.column_summary}{suffix}."

    def score_batch(self, features: TableRows) -> Array:
        if not self.blocks or not len(features):
            return np.tile(self.naive_bayes.log_prior, (len(features), 1))
        return self.naive_bayes.compute_joint_log_likelihood([ColumnFeatures(features.features)] * len(self.blocks))

    def compute_contributions(self, features: TableRows) -> ColumnContributions:
        if not len(features):
            return {}
        column_features = ColumnFeatures(features.features)
        totals: ColumnContributions = {}
        for index, block in enumerate(self.blocks):
            for columns, contribution in block.compute_contributions(column_features).items():
                totals[columns] = totals.get(columns, 0) + self.naive_bayes.get_block_weight(index) * contribution
        return dict(sorted(totals.items()))

    def _compute_informative_contributions(self, features: TableRows) -> ColumnContributions:
        """Return the contributions to a single row that differ between classes."""
        return {
            columns: contribution
            for columns, contribution in self.compute_contributions(features).items()
            if np.ptp(contribution) > CONTRIBUTION_EPSILON
        }

    def compute_terms(self, features: TableRows, class_indices: list[int]) -> tuple[Sequence[str], Array]:
        contributions = self._compute_informative_contributions(features)
        terms = np.vstack([self.naive_bayes.log_prior, *contributions.values()])
        return list(map(self.format_contribution_name, contributions)), terms[:, class_indices]

    def build_notes(self, features: TableRows, joint: Array) -> list[str]:
        missing_indices, notes = self.find_missing_and_unseen(features)
        if not missing_indices:
            return notes
        informative_indices = set().union(*self._compute_informative_contributions(features))
        notes += self.format_missing_notes([index for index in missing_indices if index not in informative_indices])
        if informative_missing := [index for index in missing_indices if index in informative_indices]:
            names = format_list(self.get_column_names(informative_missing), 6)
            notes.append(f"Unknown, and compared with the training rows that lacked it too: {names}.")
        return notes

    def build_output_columns(
        self, features: TableRows, joint: Array, y_pred: Array, progress: Progress
    ) -> dict[str, StringArray]:
        def format_batch(rows: slice) -> StringArray:
            return self._format_top_columns(features[rows], y_pred[rows], find_runner_up(joint[rows], y_pred[rows]))

        batch_size = CONTRIBUTION_BATCH_SIZE // len(self.columns) // len(self.classes) + 1
        batches = make_batch_slices(len(features), batch_size)
        with limit_blas_threads():
            names = map_in_parallel(format_batch, batches, progress, "Finding the deciding columns")
        return {"columns": concatenate_strings(names)}

    def _format_top_columns(self, features: TableRows, y_pred: Array, runner_up: Array) -> StringArray:
        """Join, for each row, the names of the columns and pairs that most favour `y_pred` over `runner_up`."""
        contributions = self.compute_contributions(features)
        rows = np.arange(len(features))
        names = to_string_array(["", *map(self.format_contribution_name, contributions)])
        # The sentinel has the empty name, and is the maximum once no positive margin remains.
        sentinel = np.full(len(rows), CONTRIBUTION_EPSILON)
        term_margins = (scores[rows, y_pred] - scores[rows, runner_up] for scores in contributions.values())
        margins = np.column_stack([sentinel, *term_margins])
        top_names: list[StringArray] = []
        for rank in range(TOP_COLUMN_COUNT):
            top_indices = margins.argmax(axis=1)
            # The join skips nulls but drops all-null rows, so the first name is never null.
            top_names.append(names.take(pa.array(top_indices, mask=(top_indices == 0) & (rank > 0))))
            margins[rows, top_indices] = np.where(top_indices == 0, CONTRIBUTION_EPSILON, 0)
        return pc.binary_join_element_wise(*top_names, to_string_array([", "])[0], null_handling="skip")

    def validate_state(self) -> None:
        super().validate_state()
        for index in (index for block in self.blocks for index in block.columns):
            if index not in range(len(self.columns)):
                raise ValueError(f"a block has column index {index}, expected 0 to {len(self.columns) - 1}")
        for block in self.blocks:
            if isinstance(block, ClusterMixture) and block.class_count != len(self.classes):
                raise ValueError(f"class_count is {block.class_count}, expected {len(self.classes)}")
            if (
                isinstance(block, Histogram | ClusterMixture)
                and not block.bandwidth
                and IntervalAxis in map(type, block.axes)
            ):
                raise ValueError("bandwidth must be > 0 for a block with intervals")
        # Scoring a row detects counts that do not match their bins.
        missing_row = TableRows.from_cells(self.columns, ("",) * len(self.columns), None)
        contributions = self.compute_contributions(missing_row)
        if not all(np.isfinite(contribution).all() for contribution in contributions.values()):
            raise ValueError("the block counts give a non-finite contribution")
