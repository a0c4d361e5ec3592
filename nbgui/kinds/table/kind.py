"""The table data kind."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgui.errors import InputError
from nbgui.io.conversion import to_sheet
from nbgui.io.format_detection import FileFormat
from nbgui.io.header import KnownTerms
from nbgui.io.layout import LayoutHints
from nbgui.io.sheet import Sheet
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.columns import TableRows
from nbgui.kinds.table.reader import read_prediction_dataset, read_training_dataset
from nbgui.kinds.table.trainer import TextbookTrainer
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, FitFunction, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import TrainingOptions
from nbgui.pipeline.queries import Query
from nbgui.pipeline.tabular_file import read_tabular_file
from nbgui.progress import Progress
lazy from nbgui.kinds.table.auto_trainer import AutoTrainer

MIN_AUTO_ROW_COUNT = 40


class TableKind(DataKind[TableRows]):
    name = "table"

    def read_file(self, path: Path, file_format: FileFormat, context: ReadContext) -> Sheet:
        if file_format == FileFormat.COLLECTION:
            raise InputError("this is a collection of files, not one table", path, kind="text")
        known_terms = KnownTerms()
        if isinstance(classifier := context.classifier, TableClassifier):
            values = (value for column in classifier.columns for value in column.values or ())
            known_terms = KnownTerms.from_names_and_values(
                classifier.training_column_names, (*values, *classifier.classes)
            )
        # If the header is a single known column name, a comma below it is a decimal mark.
        hints = LayoutHints(
            known_terms=known_terms,
            is_single_column=lambda lines, _: lines[0].strip().casefold() in known_terms.column_names,
        )
        return read_tabular_file(path, file_format, context, hints)

    def read_values(self, values: Any, context: ReadContext) -> Sheet:
        return to_sheet(values)

    def read_sheet(self, sheet: Sheet, context: ReadContext) -> Dataset[TableRows]:
        if isinstance(context.classifier, TableClassifier):
            return read_prediction_dataset(sheet, context, context.classifier)
        return read_training_dataset(sheet, context)

    def select_model_name(self, dataset: Dataset[TableRows], options: TrainingOptions) -> str:
        has_textbook_options = self.get_effective_options(options, "auto") != replace(options, model="auto")
        return "auto" if len(dataset) >= MIN_AUTO_ROW_COUNT and not has_textbook_options else "textbook"

    def build_trainer(self, dataset: Dataset[TableRows], options: TrainingOptions, progress: Progress) -> FitFunction:
        if options.model == "textbook":
            return TextbookTrainer(dataset, options, progress)
        return AutoTrainer(dataset, options, progress)

    def make_query(self, examples: TableRows, row: int) -> Query:
        return examples.format_cells(row)

    def make_examples(self, query: Query | None, classifier: Classifier) -> TableRows:
        assert isinstance(classifier, TableClassifier)
        cells = query if isinstance(query, Mapping) else {}
        row = tuple(cells.get(column.name, "").strip() for column in classifier.columns)
        return TableRows.from_cells(classifier.columns, row, classifier.missing_values)


KIND = TableKind()
