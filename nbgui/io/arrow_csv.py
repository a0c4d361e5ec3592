"""Fast path for strictly valid CSV, using Arrow's parser."""

from functools import partial
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nbgui.io.rows import SINGLE_COLUMN_SEPARATOR
from nbgui.io.sheet import StringArray
from nbgui.progress import Progress, compute_chunk_size, map_in_parallel

PARSE_CHUNK_SIZE = 1 << 21
MIN_CHUNK_SIZE_PER_COLUMN = 1000  # A chunk has overhead per column, so wide tables use larger chunks.


class _InvalidQuotingError(Exception):
    pass


def _find_chunk_boundaries(content: bytes, start: int, has_quoting: bool, chunk_size: int) -> list[int]:
    """Return the offsets of line ends outside quotes, at least `chunk_size` bytes apart.

    After a stray quote, an offset may lie inside quotes; that chunk then fails `check_quotes`.
    """
    boundaries = [start]
    while end := content.find(b"\n", boundaries[-1] + chunk_size) + 1:
        has_quotes = has_quoting and content.find(b'"', boundaries[-1], end) >= 0
        quote_count = content.count(b'"', boundaries[-1], end) if has_quotes else 0
        while quote_count % 2 and (quote_offset := content.find(b'"', end)) >= 0:
            if not (line_end := content.find(b"\n", quote_offset) + 1):
                break
            quote_count, end = quote_count + content.count(b'"', quote_offset, line_end), line_end
        boundaries.append(end)
    return sorted({*boundaries, len(content)})


def parse_strict_csv(
    content: bytes, start: int, separator: str, column_count: int, progress: Progress
) -> list[StringArray] | None:
    """Parse UTF-8 `content` from byte `start` into chunked columns. Return None if any row is malformed."""
    names, buffer = [str(index) for index in range(column_count)], pa.py_buffer(content)

    def check_quotes(chunk: pa.Buffer, forbidden_in_quotes: str) -> None:
        cell_pattern = f'(?:"(?:[^"{forbidden_in_quotes}]|"")*"| *(?:[^" {separator}\r\n][^{separator}\r\n]*)?)'
        text = pa.LargeStringArray.from_buffers(1, pa.array([0, len(chunk)], pa.int64()).buffers()[1], chunk)
        if not pc.match_substring_regex(text, f"^(?:{cell_pattern}[{separator}\r\n])*{cell_pattern}$")[0].as_py():
            raise _InvalidQuotingError

    def parse_chunk(bounds: tuple[int, int], forbidden_in_quotes: str | None) -> pa.Table:
        has_quotes = forbidden_in_quotes is not None and content.find(b'"', *bounds) >= 0
        chunk = buffer[slice(*bounds)]
        if has_quotes:
            check_quotes(chunk, forbidden_in_quotes or "")
        return csv.read_csv(
            pa.BufferReader(chunk),
            csv.ReadOptions(column_names=names, block_size=min(len(chunk) + 1, 1 << 30), use_threads=False),
            csv.ParseOptions(delimiter=separator, quote_char=has_quotes and '"', newlines_in_values=has_quotes),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )

    # Each quoting mode lists the characters forbidden inside quotes; None treats quotes as literal text.
    # A TSV file is first tried as one row per line, which succeeds if every line has the same number of tabs.
    quoting_modes: dict[str, list[str | None]] = {SINGLE_COLUMN_SEPARATOR: [None], "\t": ["\t\r\n", None, ""]}
    chunk_size = max(compute_chunk_size(len(content), PARSE_CHUNK_SIZE), column_count * MIN_CHUNK_SIZE_PER_COLUMN)
    for forbidden_in_quotes in quoting_modes.get(separator, [""]):
        chunk_bounds = list(pairwise(_find_chunk_boundaries(content, start, forbidden_in_quotes == "", chunk_size)))
        parser = partial(parse_chunk, forbidden_in_quotes=forbidden_in_quotes)
        try:
            return list(pa.concat_tables(map_in_parallel(parser, chunk_bounds, progress, "Reading rows")).columns)
        except _InvalidQuotingError, pa.ArrowInvalid:
            continue
    return None
