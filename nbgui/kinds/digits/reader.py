"""Read a pixel CSV in three steps: detect the layout, parse the body and build the dataset."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from nbgui.errors import InputError
from nbgui.io.decoding import decode_text
from nbgui.io.layout import TableLayout
from nbgui.io.streams import iter_file_chunks, translate_read_errors
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.csv_body import read_csv_body
from nbgui.kinds.digits.csv_dataset import build_csv_dataset
from nbgui.kinds.digits.csv_layout import detect_pixel_layout
from nbgui.kinds.digits.images import DigitImages
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset

MAX_FILE_BYTES = 60 * 10**9
MAX_LINE_BYTES = 1 << 20
MIN_HEAD_BYTES = 100_000

# Opens a table's text as blocks in an ASCII-compatible encoding. It is called again to locate an error.
type BlockStreamFactory = Callable[[], Generator[bytes]]


def iter_file_blocks(path: Path, context: ReadContext) -> Generator[bytes]:
    with closing(iter_file_chunks(path, context.progress, MAX_FILE_BYTES)) as blocks:
        first_block = next(blocks)
        if b"\0" not in first_block:  # Only UTF-16 and UTF-32, which contain NUL bytes, need transcoding.
            yield first_block.removeprefix(b"\xef\xbb\xbf")
            yield from blocks
            return
        # Reject a binary file before reading all of it.
        decode_text(first_block, path, context.read_options.encoding)
        text, _ = decode_text(b"".join([first_block, *blocks]), path, context.read_options.encoding)
        yield text.encode()


def read_pixel_table(open_stream: BlockStreamFactory, path: Path, context: ReadContext) -> Dataset[DigitImages]:
    with translate_read_errors(path), closing(open_stream()) as blocks:
        line_blocks = _iter_line_blocks(blocks, path)
        head = next(line_blocks)
        if len(head) < MIN_HEAD_BYTES:  # The first block may contain only the header.
            head += next(line_blocks, b"")
        layout, allowed_range = detect_pixel_layout(head, path, context)
        first_rows = head.split(b"\n", layout.first_data_line - 1)[-1]
        body = read_csv_body(chain([first_rows], line_blocks), layout, allowed_range, path)
        try:
            return build_csv_dataset(body, layout, path, context)
        except InputError as error:
            if error.row:
                error.line, error.row = _find_line_number(error.row, open_stream, layout, path), None
            raise


def _iter_line_blocks(blocks: Iterator[bytes], path: Path) -> Iterator[bytes]:
    """Yield blocks that end at a line break, with line terminators normalized to LF."""
    partial_line = line_terminator = b""
    for block in blocks:
        line_terminator = line_terminator or (b"\n" if b"\n" in block else b"\r")
        block = block.replace(b"\r", b"" if line_terminator == b"\n" else b"\n")
        if end := block.rfind(b"\n") + 1:
            yield b"".join([partial_line, memoryview(block)[:end]])
            partial_line = b""
        partial_line += block[end:]
        if len(partial_line) > MAX_LINE_BYTES:
            raise InputError(f"has a line of over a million characters; expected {PIXEL_COUNT} pixels a line", path)
    yield partial_line + b"\n"


def _find_line_number(row: int, open_stream: BlockStreamFactory, layout: TableLayout, path: Path) -> int | None:
    """Return the line number of data row `row` (from 1). Rereads the file, since parsing does not track blank lines."""
    with closing(open_stream()) as blocks:
        lines = enumerate(chain.from_iterable(map(bytes.splitlines, _iter_line_blocks(blocks, path))), 1)
        data_line_numbers = (
            number for number, line in lines if number >= layout.first_data_line and line.strip(b",;|\t ")
        )
        return next(islice(data_line_numbers, row - 1, None), None)
