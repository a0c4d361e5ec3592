"""Table trainers. The constructor does the work shared by all folds, and a call fits the given rows."""

from dataclasses import replace

import numpy as np

from nbgui.bayes.likelihoods import Categorical, Gaussian
from nbgui.bayes.model import Array, Block, NaiveBayes
from nbgui.errors import InputError
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import Column, TableRows
from nbgui.kinds.table.textbook_classifier import TextbookClassifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import TrainingOptions
from nbgui.progress import Progress, map_in_parallel
lazy from nbgui.kinds.table.text_column import TextColumnTrainer

MAX_COUNT_TABLE_SIZE = 20_000_000  # categories × classes


class TableTrainer:
    def __init__(self, dataset: Dataset[TableRows], options: TrainingOptions, progress: Progress) -> None:
        self.dataset, self.options, self.progress = dataset, options, progress
        self.columns, self.features = dataset.examples.columns, dataset.examples.features
        self.labels, self.class_count = dataset.require_labels().codes, len(dataset.require_labels().classes)
        category_count = sum(len(column.values or ()) for column in self.columns)
        if category_count * self.class_count > MAX_COUNT_TABLE_SIZE:
            cause = (
                f"{category_count:,} categories in {self.class_count:,} classes need more than "
                f"{MAX_COUNT_TABLE_SIZE:,} counts, which is the limit; leave out the columns with the most values"
            )
            raise InputError(cause, dataset.source_name)

    def _build_text_trainer(self, index: int, ngrams: int) -> TextColumnTrainer:
        return TextColumnTrainer(index, self.features[index], self.labels, self.class_count, ngrams, self.progress)

    def _build_classifier(
        self, classifier_type: type[TableClassifier], naive_bayes: NaiveBayes, columns: tuple[Column, ...]
    ) -> TableClassifier:
        used_positions = {column.position for column in columns}
        return classifier_type(
            classes=self.dataset.require_labels().classes,
            options=self.options,
            naive_bayes=naive_bayes,
            label_name=self.dataset.label_name,
            missing_values=self.dataset.missing_values,
            columns=columns,
            unused_text_columns=tuple(column for column in self.columns if column.position not in used_positions),
            training_column_names=self.dataset.get_sheet().column_names,
        )


class TextbookTrainer(TableTrainer):
    def __init__(self, dataset: Dataset[TableRows], options: TrainingOptions, progress: Progress) -> None:
        super().__init__(dataset, options, progress)
        self.used_column_indices = [index for index, column in enumerate(self.columns) if not column.is_optional]
        self.text_trainers = {
            index: self._build_text_trainer(index, ngrams=1)
            for index in self.used_column_indices
            if self.columns[index].is_text
        }

    def __call__(self, rows: Array) -> TableClassifier:
        labels, alpha = self.labels[rows], self.options.alpha

        def fit_column(index: int) -> tuple[Column, Block]:
            column = self.columns[index]
            if index in self.text_trainers:
                block = self.text_trainers[index].fit(rows, "bag", alpha)
                return column, replace(block, column=self.used_column_indices.index(index))
            feature = self.features[index][rows]
            if column.values is None:
                return column, Gaussian.fit(feature, labels, self.class_count, ddof=int(self.options.sample_variance))
            counts = Categorical.fit(feature, len(column.values), labels, self.class_count, alpha).category_counts
            # A category that is absent from `rows` must not count in the smoothing denominator.
            seen_codes = np.flatnonzero(counts.any(axis=1))
            if len(seen_codes) < len(counts):
                column = replace(column, values=tuple(column.values[code] for code in seen_codes))
            return column, Categorical(alpha, counts[seen_codes])

        is_small = self.dataset.get_sheet().is_small
        fitted_columns = map_in_parallel(fit_column, self.used_column_indices, self.progress, "Counting", is_small)
        columns, blocks = zip(*fitted_columns, strict=True)
        naive_bayes = NaiveBayes(np.bincount(labels, minlength=self.class_count), self.options.prior_alpha, blocks)
        return self._build_classifier(TextbookClassifier, naive_bayes, columns)
