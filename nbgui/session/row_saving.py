"""Saving a source's edited rows as CSV."""

import codecs
from pathlib import Path

from nbgui.errors import InputError
from nbgui.io.atomic_write import write_atomically
from nbgui.io.csv_patch import SAVE_AS_ADVICE, patch_csv
from nbgui.io.csv_writer import iter_csv_chunks, save_csv
from nbgui.kinds.digits.drawing_set import DrawingSet
from nbgui.kinds.digits.images import DigitImages
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.source import DataSource
from nbgui.progress import Progress, make_batch_slices
from nbgui.session.loading import compute_checksum

IMAGE_BATCH_SIZE = 2000


def write_edited_rows(
    kind: DataKind, source: DataSource, path: Path, overwrites_source: bool, progress: Progress
) -> None:
    """Write the sheet of `source` to `path` in the dialect of its file.

    If that is impossible, raise InputError if `overwrites_source`, and otherwise write standard CSV.
    """
    if isinstance(source.rows, Dataset):
        _write_images(source.rows, path, progress)
        return
    assert source.sheet is not None
    content = None
    if overwrites_source or [source_path.suffix.lower() for source_path in source.paths] == [path.suffix.lower()]:
        try:
            content = _patch_source_file(kind, source, progress)
        except InputError:
            if overwrites_source:
                raise
    if content is None:
        save_csv(source.sheet, path, progress)
        return
    with write_atomically(path) as file:
        file.write(content)


def _write_images(dataset: Dataset, path: Path, progress: Progress) -> None:
    """Write a label and 784 pixels in each row, in batches, since a sheet of all the pixels could fill the memory."""
    assert isinstance(dataset.examples, DigitImages)
    labels = tuple(map(str, dataset.require_labels().to_list()))
    with write_atomically(path) as file:
        file.write(codecs.BOM_UTF8)
        for rows in make_batch_slices(len(dataset), IMAGE_BATCH_SIZE):
            progress("Writing", rows.start / len(dataset))
            sheet = DrawingSet(labels[rows], dataset.examples.pixels[rows]).sheet
            file.writelines(iter_csv_chunks(sheet, include_header=not rows.start))


def _patch_source_file(kind: DataKind, source: DataSource, progress: Progress) -> bytes:
    assert source.sheet is not None
    (path,) = source.paths
    if (compute_checksum(path),) != source.checksums:
        raise InputError(f"has changed since it was opened; {SAVE_AS_ADVICE}", path)
    original = source.sheet if source.original_content is None else source.original_content
    if isinstance(original, Dataset):
        original = kind.to_sheet(original)
    return patch_csv(path, original, source.sheet, source.read_options.encoding, progress)
