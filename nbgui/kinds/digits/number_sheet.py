"""Predictions with a row for each number in a picture, as `nbgui predict --per-number` writes them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nbgui.io.sheet import Sheet, format_probabilities, to_string_array
from nbgui.kinds.digits.classifier import DigitClassifier
from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.page import Page
from nbgui.kinds.digits.page_assembly import describe_unread_ink
from nbgui.pipeline.dataset import Dataset
from nbgui.progress import Progress


class NumberRecord(NamedTuple):
    """One number. For a page without a number, `note` gives the reason and the fields after `page` are None."""

    file: str
    page: int
    row: int | None = None
    column: int | None = None
    prediction: str | None = None
    confidence: float | None = None
    note: str = ""


COLUMN_NAMES = NumberRecord._fields


def iter_number_records(
    classifier: DigitClassifier, dataset: Dataset[DigitImages], progress: Progress
) -> Iterator[NumberRecord]:
    """A row of pixels counts as one number."""
    features = classifier.encode(dataset.examples, progress)
    batch = classifier.predict_batch(features, progress)
    notes = classifier.build_output_columns(features, batch.joint, batch.y_pred, progress)["note"].to_pylist()
    input_sheet = dataset.get_sheet()
    has_file_names = input_sheet.column_names == ("file",)
    for row, label in enumerate(batch.to_list()):
        file_name = input_sheet.get_cell(row, 0) if has_file_names else dataset.source_name
        if transcription := features.transcriptions.get(row):
            yield from _iter_page_records(file_name, transcription.pages)
        elif label is None:
            yield NumberRecord(file_name, 1, note=notes[row])
        else:
            yield NumberRecord(file_name, 1, 1, 1, str(label), float(batch.confidence[row]), notes[row])


def build_number_sheet(classifier: DigitClassifier, dataset: Dataset[DigitImages], progress: Progress) -> Sheet:
    """Return `iter_number_records` as text, with an empty cell for None."""
    *values, confidences, notes = zip(*iter_number_records(classifier, dataset, progress), strict=True)
    text_columns = (to_string_array(["" if value is None else str(value) for value in column]) for column in values)
    probabilities = np.array(confidences, float)  # None becomes NaN.
    confidence_column = format_probabilities(np.nan_to_num(probabilities), ~np.isnan(probabilities))
    return Sheet(COLUMN_NAMES, (*text_columns, confidence_column, to_string_array(notes)))


def _iter_page_records(file_name: str, pages: Sequence[Page]) -> Iterator[NumberRecord]:
    for page_number, page in enumerate(pages, 1):
        if not page.numbers:
            yield NumberRecord(file_name, page_number, note=page.note)
        for number in page.numbers:
            unread_note = describe_unread_ink(page.unread_ink) if number is page.numbers[0] else ""
            note = f"{number.note} {unread_note}".strip()
            yield NumberRecord(file_name, page_number, number.row, number.column, number.text, number.confidence, note)
