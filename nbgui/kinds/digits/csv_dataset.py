"""Conversion of a parsed pixel CSV to a dataset, in which each side column is a pixel, the label or metadata."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.io.cells import is_number, make_match_key
from nbgui.io.column_names import score_label_name
from nbgui.io.decoding import decode_text
from nbgui.io.layout import TableLayout
from nbgui.kinds.digits.column_inference import (
    DRAWING_COLUMN_NAMES,
    find_named_pixel_columns,
    get_column_index,
    infer_first_pixel_column,
    infer_label_column,
)
from nbgui.kinds.digits.csv_body import CsvBody
from nbgui.kinds.digits.csv_layout import find_pixels_by_name, infer_pixel_count, list_side_columns
from nbgui.kinds.digits.csv_parser import describe_pixel_error, parse_number
from nbgui.kinds.digits.images import DigitImages, MetadataColumn, build_image_dataset
from nbgui.kinds.digits.resizing import normalize_images
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels

HEADER_NOTE = "The first row is a header."


def build_csv_dataset(body: CsvBody, layout: TableLayout, path: Path, context: ReadContext) -> Dataset[DigitImages]:
    side_columns, notes = _decode_side_columns(body, layout, path, context)
    side_values = {index: _parse_numbers(column) for index, column in side_columns.items()}
    names = _get_decoded_names(layout, side_columns)

    label_option = context.read_options.label
    explicit_index = None if label_option is None else get_column_index(names, layout.column_count, label_option, path)
    pixel_indices = find_pixels_by_name(layout) or _infer_pixel_columns(body, names, side_values, explicit_index, path)
    metadata_indices = sorted(set(range(layout.column_count)) - set(pixel_indices))
    has_label_at_edge = names and any(score_label_name(names[pixel_indices[edge]]) for edge in (0, -1))
    if explicit_index in pixel_indices or has_label_at_edge:
        cause = f"the label must stand before or after {len(pixel_indices)} pixels, and lies among them"
        raise InputError(cause, path)
    for index in sorted(set(side_columns) - set(metadata_indices)):
        _store_pixel_column(body, index, side_columns[index], side_values[index], path)
    metadata_values = {index: side_values[index] for index in metadata_indices}
    label_index = infer_label_column(names, layout.column_count, metadata_values, explicit_index, path)

    notes += layout.notes
    if names:
        notes.append(HEADER_NOTE)
    start, stop = pixel_indices[0], pixel_indices[0] + len(pixel_indices)
    if pixel_indices == list(range(start, stop)):
        images = body.cells[:, start:stop]  # a view, to avoid a copy
    else:
        images = body.cells.take(pixel_indices, axis=1)
        notes.append("The pixels were put in the order of their names.")
    unused_indices = [index for index in metadata_indices if index != label_index]
    notes += [f"Column {index + 1} is neither pixels nor the label, and is not used." for index in unused_indices]
    images, resizing_notes = normalize_images(images, context.progress)
    notes += body.pixel_range.notes + resizing_notes
    metadata = {index: side_columns[index] for index in metadata_indices}
    if label_index is None:
        return build_image_dataset(images, None, list(metadata.values()), str(path), "", notes)

    label_column = metadata[label_index]
    # In a drawing set, “?” is a class, not a missing marker.
    symbols = ["?"] if context.missing_values is None and tuple(names or ()) == DRAWING_COLUMN_NAMES else []
    labels = Labels.from_codes(
        label_column.values, label_column.codes, str(path), context.missing_values, [*context.classes, *symbols]
    )
    metadata[label_index] = label_column._replace(name=label_column.name or "label")
    label_name = label_column.name or f"column {label_index + 1}"
    dataset = build_image_dataset(images, labels, list(metadata.values()), str(path), label_name, notes)
    return replace(dataset, missing_values=context.missing_values)


def _decode_side_columns(
    body: CsvBody, layout: TableLayout, path: Path, context: ReadContext
) -> tuple[dict[int, MetadataColumn], list[str]]:
    """Return the side columns as text, keyed by column index, and the notes on their encoding."""
    raw_columns = {}
    for position, index in enumerate(list_side_columns(layout)):
        cells = np.concatenate([block[:, position] for block in body.side_blocks])
        values, codes = np.unique(cells.astype(str) if cells.dtype == object else cells, return_inverse=True)
        name = layout.column_names[index] if layout.column_names else ""
        raw_columns[index] = name, [_strip_quotes(str(value)) for value in values.tolist()], codes

    # Decode all strings together: a single one is too short for encoding detection.
    distinct_cells = {cell for name, spellings, _ in raw_columns.values() for cell in (name, *spellings)}
    strings = sorted(cell for cell in distinct_cells if cell and not is_number(cell))
    raw_bytes = "\n".join(strings).encode("latin-1")
    text, notes = decode_text(raw_bytes, path, context.read_options.encoding) if strings else ("", ())
    decoded_strings = dict(zip(strings, text.split("\n"), strict=False))

    def decode_cell(cell: str) -> str:
        if is_number(cell) and "e" in cell.lower():  # numpy's savetxt writes the label 7 as 7.000000000000000000e+00.
            return make_match_key(cell)
        return decoded_strings.get(cell, cell).strip()

    columns = {
        index: MetadataColumn("" if is_number(name) else decode_cell(name), list(map(decode_cell, spellings)), codes)
        for index, (name, spellings, codes) in raw_columns.items()
    }
    return columns, list(notes)


def _strip_quotes(cell: str) -> str:
    """Strip quotes and blanks, except from a single quotation mark, which is a valid label."""
    return cell if cell == '"' else cell.strip(' \t"')


def _parse_numbers(column: MetadataColumn) -> Array:
    return np.array([parse_number(str(value)) for value in column.values])[column.codes]


def _get_decoded_names(layout: TableLayout, side_columns: dict[int, MetadataColumn]) -> list[str] | None:
    if not layout.column_names:
        return None
    decoded_names = {index: column.name for index, column in side_columns.items() if column.name}
    return [decoded_names.get(index, name) for index, name in enumerate(layout.column_names)]


def _infer_pixel_columns(
    body: CsvBody, names: list[str] | None, side_values: dict[int, Array], label_index: int | None, path: Path
) -> list[int]:
    """Return the indices of the consecutive pixel columns. `side_values` holds the side columns as numbers."""
    pixel_count = infer_pixel_count(body.cells.shape[1])
    named_indices = find_named_pixel_columns(names) if names else None
    if named_indices is not None and len(named_indices) < pixel_count:
        raise InputError(f"has {len(named_indices)} columns named as pixels, expected {pixel_count}", path)
    extra_count = len(side_values) // 2
    inner_values = body.cells[:, extra_count : extra_count + 2], body.cells[:, pixel_count - 2 : pixel_count]
    side_matrix = np.array(list(side_values.values())).reshape(len(side_values), len(body.cells)).T
    scaled_values = np.rint(body.pixel_range.rescale_values(side_matrix))
    start = infer_first_pixel_column(scaled_values, inner_values, pixel_count, label_index, path)
    return list(range(start, start + pixel_count))


def _store_pixel_column(body: CsvBody, index: int, column: MetadataColumn, values: Array, path: Path) -> None:
    """Validate and rescale a side pixel column like the inner ones, and store it in `body.cells`."""
    if (is_invalid := ~body.pixel_range.contains_values(values)).any():
        row = int(is_invalid.argmax())
        cell = str(column.values[column.codes[row]])
        raise InputError(f"column {index + 1}: {describe_pixel_error(cell, body.pixel_range)}", path, row=row + 1)
    body.cells[:, index] = np.rint(body.pixel_range.rescale_values(values))
