"""CSV export that is safe to open in a spreadsheet."""

import codecs
from collections.abc import Generator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from nbgui.io.atomic_write import write_atomically
from nbgui.io.cells import NUMBER_PATTERN
from nbgui.io.sheet import Sheet, StringArray, join_cell_bytes, to_string_array
from nbgui.progress import Progress, ignore_progress, iter_parallel_results, make_batch_slices

FORMULA_PATTERN = r"(?s)'*[=+\-@\t\r]."


def _escape_cells(cells: StringArray) -> StringArray:
    """Prefix formula-like cells with an apostrophe, and quote cells that contain separators or quotes."""
    content = join_cell_bytes(cells)  # One scan of the buffer lets most columns skip the per-cell regexes.
    if any(character in content for character in b"=+-@\t\r"):
        is_numeric = pc.match_substring_regex(cells, f"^{NUMBER_PATTERN}$")
        is_formula = pc.and_not(pc.match_substring_regex(cells, f"^{FORMULA_PATTERN}"), is_numeric)
        cells = pc.if_else(is_formula, pc.binary_replace_slice(cells, 0, 0, "'"), cells)
    # Semicolons and tabs are quoted too, since some locales use them as the separator.
    if any(character in content for character in b'",;\t\r\n'):
        quote, empty = to_string_array(['"', ""])
        quoted = pc.binary_join_element_wise(quote, pc.replace_substring(cells, '"', '""'), quote, empty)
        cells = pc.if_else(pc.match_substring_regex(cells, '[",;\t\r\n]'), quoted, cells)
    return cells


def unescape_formulas(cells: StringArray) -> StringArray:
    """Remove the apostrophe that the export puts before a formula-like cell."""
    if not pc.starts_with(cells, "'").true_count:
        return cells
    return pc.replace_substring_regex(cells, f"^'({FORMULA_PATTERN})", r"\1", max_replacements=1)


def _encode_rows(columns: Sequence[StringArray]) -> bytes:
    comma, newline, empty = pa.array([",", "\n", ""], pa.large_string())
    lines = pc.binary_join_element_wise(*map(_escape_cells, columns), comma)
    return join_cell_bytes(pc.binary_join_element_wise(lines, empty, newline))


def iter_csv_chunks(
    sheet: Sheet, progress: Progress = ignore_progress, include_header: bool = True
) -> Generator[bytes]:
    if include_header:
        yield _encode_rows([to_string_array([name]) for name in sheet.column_names])
    batches = make_batch_slices(len(sheet), 20_000)
    for batch_number, chunk in enumerate(
        iter_parallel_results(lambda rows: _encode_rows(sheet[rows].columns), batches), 1
    ):
        progress("Writing", batch_number / len(batches))
        yield chunk


def save_csv(sheet: Sheet, path: Path, progress: Progress = ignore_progress) -> None:
    with write_atomically(path) as file:
        file.write(codecs.BOM_UTF8)  # Without it, Excel assumes the local code page.
        file.writelines(iter_csv_chunks(sheet, progress))
