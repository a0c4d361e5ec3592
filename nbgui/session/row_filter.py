"""Filtering and sorting of predicted rows, vectorized by column to scale to a million rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbgui.bayes.model import Array
from nbgui.io.cells import NUMERIC_MISSING_MARKERS
from nbgui.io.sheet import StringArray, to_string_array
from nbgui.pipeline.predictions import Predictions
from nbgui.progress import Progress

FULL_CONFIDENCE_RANGE = (0.0, np.inf)


@dataclass(frozen=True)
class RowFilter:
    search_text: str = ""  # a case-insensitive substring of any input cell
    predicted_class: int | None = None  # a class index
    confidence_range: tuple[float, float] = FULL_CONFIDENCE_RANGE  # half-open: [lower, upper)
    sort_column: str = "confidence"  # a column's name
    is_descending: bool = False

    def select_rows(self, predictions: Predictions, progress: Progress) -> Array:
        lower_bound, upper_bound = self.confidence_range
        mask = (predictions.confidence >= lower_bound) & (predictions.confidence < upper_bound)
        if self.predicted_class is not None:
            mask &= predictions.y_pred == self.predicted_class
        if self.search_text:
            mask &= _match_rows(self.search_text, predictions, progress)
        rows, sheet = np.flatnonzero(mask), predictions.combined_sheet
        progress("Sorting", 0)
        if self.sort_column == "confidence":  # Its cells are rounded, and empty for the rows with no prediction.
            keys = pa.array(predictions.confidence[rows])
        else:
            keys = _build_sort_keys(sheet.columns[sheet.get_column_index(self.sort_column)].take(rows))
        return rows[pc.array_sort_indices(keys, "descending" if self.is_descending else "ascending").to_numpy()]


def _match_rows(text: str, predictions: Predictions, progress: Progress) -> Array:
    mask, columns = np.zeros(len(predictions.y_pred), bool), predictions.input_sheet.columns
    for index, column in enumerate(columns):
        progress("Filtering", index / len(columns))
        mask |= pc.match_substring(column, text, ignore_case=True).to_numpy(zero_copy_only=False)
    return mask


def _build_sort_keys(cells: StringArray) -> pa.Array:
    """Return numeric keys if all cells are numbers, else lowercase text. Missing cells are null and sort last."""
    try:
        return pc.if_else(pc.is_in(cells, to_string_array(NUMERIC_MISSING_MARKERS)), None, cells).cast(pa.float64())
    except pa.ArrowInvalid:
        return pc.if_else(pc.equal(cells, ""), None, pc.utf8_lower(cells))
