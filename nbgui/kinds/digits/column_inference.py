"""Inference of the label, ID and pixel columns of a pixel table."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.column_names import find_column, find_output_columns
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.pipeline.label_column import select_label_column

DRAWING_COLUMN_NAMES = ("label", *(f"pixel{number}" for number in range(PIXEL_COUNT)))  # a drawing set's header
ID_COLUMN_PATTERN = r"|unnamed: ?\d+|index|rownames|x|(image|img|row)?[ _]?id|file(name)?|usage"


def find_named_pixel_columns(names: Sequence[str]) -> list[int] | None:
    """Return the indices of the `names` that differ only in their numbers, sorted by those numbers.

    Return None unless they are the majority.
    """
    templates = [re.sub(r"\d+", "#", name.casefold()) for name in names]
    pixel_template, count = Counter(templates).most_common(1)[0]
    # pandas renames repeated header values to 0.1, 0.2 and so on.
    if "#" not in pixel_template or pixel_template == "#.#" or count <= len(names) / 2:
        return None
    pixel_indices = [index for index, template in enumerate(templates) if template == pixel_template]
    return sorted(pixel_indices, key=lambda index: list(map(int, re.findall(r"\d+", names[index]))))


def _compute_intensity_histogram(values: Array) -> Array:
    """Return the fractions of `values` that are 0, up to 63, up to 255, and outside the pixel range."""
    is_pixel = (values >= 0) & (values <= 255)
    bins = np.where(is_pixel, (values > 0).astype(int) + (values > 63), 3)
    return np.bincount(bins.ravel(), minlength=4) / bins.size


def infer_first_pixel_column(
    outer_values: Array, inner_values: tuple[Array, Array], pixel_count: int, label_index: int | None, source: object
) -> int:
    """Infer the index of the first of `pixel_count` consecutive pixel columns from the cell values.

    `outer_values` (rows × columns, NaN for text) holds the left and then the right outer columns, and `inner_values`
    the known pixel columns adjacent to each side. Both are scaled to the range 0 to 255.
    """
    extra_count = outer_values.shape[1] // 2
    if not extra_count:
        return 0
    starts = [
        start
        for start in range(extra_count + 1)
        if label_index is None or not start <= label_index < start + pixel_count
    ]
    # In small images even corner pixels can be nonzero, but a column of background is still not a label.
    background = 255 if np.median(inner_values) == 255 else 0
    metadata_indices = {start: [*range(start), *range(extra_count + start, 2 * extra_count)] for start in starts}
    foreground_fractions = {start: np.mean(outer_values[:, metadata_indices[start]] != background) for start in starts}
    if max(foreground_fractions.values(), default=0) > 0.5:
        starts = [start for start in starts if foreground_fractions[start]]
    if len(starts) <= 1:
        return starts[0] if starts else 0
    # A corner pixel has the same intensity distribution as its neighbours; a label does not.
    inner_histograms = list(map(_compute_intensity_histogram, inner_values))
    distances = [
        np.abs(_compute_intensity_histogram(column) - inner_histograms[index // extra_count]).sum()
        for index, column in enumerate(outer_values.T)
    ]
    costs = {
        start: sum(distances[start:extra_count]) + sum(distances[extra_count : extra_count + start]) for start in starts
    }
    best_start, second_start = sorted(starts, key=lambda start: (costs[start], -start))[:2]
    if costs[best_start] > costs[second_start] / 2 > 0:
        suggestion = OptionSuggestion("label", ["1", str(pixel_count + extra_count)])
        raise InputError("the label could be the first column or the last", source, suggestion)
    return best_start


def get_column_index(names: Sequence[str] | None, column_count: int, name_or_number: str | int, source: object) -> int:
    """Resolve a column's name or 1-based number. `names` is None for a file without a header."""
    if (index := find_column(names or [""] * column_count, name_or_number)) is None:
        cause = f"there is no column “{name_or_number}” among the {column_count}; give its name or its number from 1"
        raise InputError(cause, source)
    return index


def infer_label_column(
    names: Sequence[str] | None,
    column_count: int,
    metadata_values: dict[int, Array],
    explicit_index: int | None,
    source: object,
) -> int | None:
    """Select the label among the non-pixel columns, or return None if all are IDs.

    `metadata_values` maps each such column's index to its cells as numbers.
    """

    def is_id_column(index: int) -> bool:
        values = metadata_values[index]
        if names and re.fullmatch(ID_COLUMN_PATTERN, names[index].casefold()):
            return True
        # Ten rows labelled 0 to 9 are consecutive too, so a short sequence is an ID only beside another candidate.
        return len(values) > (1 if len(metadata_values) > 1 else 100) and bool((np.diff(values) == 1).all())

    output_indices = find_output_columns(names or ())
    return select_label_column(
        names or [""] * column_count,
        [index for index in metadata_values if index not in output_indices],
        [lambda index: not is_id_column(index)],
        source,
        explicit_index=explicit_index,
        max_name_score=1,  # Any two label-like names are ambiguous.
    ).column_index
