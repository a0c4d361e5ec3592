"""The text data kind."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from nbgui.errors import InputError
from nbgui.io.column_names import find_columns
from nbgui.io.column_role import ColumnRole
from nbgui.io.conversion import to_sheet
from nbgui.io.format_detection import FileFormat
from nbgui.io.frames import collect_frame
from nbgui.io.header import KnownTerms
from nbgui.io.sheet import Sheet, to_string_array
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.kinds.text.column_inference import infer_columns, infer_split_roles
from nbgui.kinds.text.reader import read_lines, read_messages
from nbgui.kinds.text.texts import Texts
from nbgui.kinds.text.trainer import TextTrainer
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, FitFunction, ParsedOptions, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import OPTION_SPECS, ReadOptions, TrainingOptions
from nbgui.pipeline.queries import Query
from nbgui.pipeline.sheets import build_sheet_dataset
from nbgui.progress import Progress

MIN_AUTO_ROW_COUNT = 40  # labeled or not


class TextKind(DataKind[Texts]):
    name = "text"
    strings_are_examples = True

    def read_file(self, path: Path, file_format: FileFormat, context: ReadContext) -> Sheet:
        known_terms = KnownTerms()
        if isinstance(classifier := context.classifier, TextClassifier):
            known_terms = KnownTerms.from_names_and_values(
                (classifier.label_name, *classifier.text_column_names), classifier.classes
            )
        return read_messages(path, file_format, context, known_terms)

    def read_stream(self, path: Path, context: ReadContext) -> Sheet | Dataset[Texts]:
        if context.is_labeled or context.read_options.text:
            return super().read_stream(path, context)
        return read_lines(path.read_bytes(), str(path), context.read_options.encoding)

    def read_values(self, values: Any, context: ReadContext) -> Sheet | Dataset[Texts]:
        values = collect_frame(values)
        if hasattr(values, "columns") or isinstance(values, Mapping):
            return to_sheet(values)
        texts = list(values)
        if any(isinstance(text, list | tuple | dict | bytes | np.ndarray) for text in texts):
            raise InputError("texts must be a list of strings, with the labels in a list beside it")
        sheet = Sheet.from_columns(["text"], [texts])
        return build_sheet_dataset(sheet, Texts(sheet.columns[0]), None, {}, context)

    def read_sheet(self, sheet: Sheet, context: ReadContext) -> Dataset[Texts]:
        read_options = context.read_options
        if isinstance(context.classifier, TextClassifier) and sheet.has_header:
            read_options = _match_training_columns(sheet, read_options, context.classifier)
        label_error = None
        try:
            label_index, text_indices = infer_columns(sheet, read_options, context.classes, context.is_labeled)
        except InputError as error:
            if context.classifier or read_options.label is not None:
                raise
            # Keywords can replace the labels, so the error is deferred until labels are required.
            label_error, (label_index, text_indices) = error, infer_columns(sheet, read_options, (), False)
        text_columns = [sheet.columns[index] for index in text_indices]
        joined = (
            text_columns[0]
            if len(text_columns) == 1
            else pc.binary_join_element_wise(*text_columns, to_string_array(["\n"])[0])
        )
        roles = dict.fromkeys(text_indices, ColumnRole.TEXT)
        if context.classifier is None:
            roles |= infer_split_roles(sheet, read_options, {label_index, *text_indices})
        column_roles = {sheet.column_names[index]: role for index, role in roles.items()}
        dataset = build_sheet_dataset(sheet, Texts(joined), label_index, column_roles, context)
        return replace(dataset, label_error=label_error) if label_error else dataset

    def parse_options(self, arguments: Mapping[str, Any], is_training: bool = True) -> ParsedOptions:
        """Also accept `no_punctuation`, which is the flag `--no-punctuation` written as a keyword."""
        arguments = dict(arguments)
        if (value := arguments.pop("no_punctuation", None)) is not None:
            punctuation = not replace(OPTION_SPECS["punctuation"], name="no_punctuation").convert_value(value)
            if arguments.get("punctuation") not in (None, punctuation):
                raise InputError(f"no_punctuation={value!r} contradicts punctuation={arguments['punctuation']!r}")
            arguments["punctuation"] = punctuation
        return super().parse_options(arguments, is_training)

    def select_model_name(self, dataset: Dataset[Texts], options: TrainingOptions) -> str:
        return "auto" if options.embeddings or len(dataset) >= MIN_AUTO_ROW_COUNT else "set"

    def build_trainer(self, dataset: Dataset[Texts], options: TrainingOptions, progress: Progress) -> FitFunction:
        return TextTrainer(dataset, options, progress)

    def make_query(self, examples: Texts, row: int) -> Query:
        return examples.get_preview(row)

    def make_examples(self, query: Query | None, classifier: Classifier) -> Texts:
        return Texts(to_string_array([query if isinstance(query, str) else ""]))


def _match_training_columns(sheet: Sheet, read_options: ReadOptions, classifier: TextClassifier) -> ReadOptions:
    """Return `read_options` with the label and text columns that have the names seen in training."""
    label_index, *text_indices = find_columns(
        sheet.column_names, [classifier.label_name, *classifier.text_column_names]
    )
    text_positions = tuple(index + 1 for index in text_indices if index is not None)
    if not read_options.text and 0 < len(text_positions) < len(text_indices):
        raise InputError(
            f"lacks the model's text column {classifier.text_column_names[text_indices.index(None)]}", sheet.source
        )
    if read_options.label is None and label_index is not None:
        read_options = replace(read_options, label=label_index + 1)
    return replace(read_options, text=read_options.text or text_positions)


KIND = TextKind()
