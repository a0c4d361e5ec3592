"""Opening files for a session, and converting a session to and from a project's tab."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgui.assets import is_asset
from nbgui.errors import InputError
from nbgui.formatting import format_count
from nbgui.io.format_detection import FileFormat, detect_format
from nbgui.io.streams import translate_read_errors
from nbgui.persistence.model_file import read_model
from nbgui.persistence.project_file import SavedSource, SavedTab
from nbgui.pipeline.data_kind import DataKind, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.label_edits import find_label_edits, select_applicable_edits, with_labels
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.source import DataSource, ModelSource, concatenate_rows, open_files
from nbgui.pipeline.training import TrainingInputs
from nbgui.session.state import Session
lazy from nbgui.io.sheet import concatenate_sheets
lazy from nbgui.pipeline.pasted_text import parse_pasted_text
lazy from nbgui.session.appending import add_missing_columns, make_roles_explicit


def compute_checksum(path: Path) -> int:
    """Return the CRC-32 of a file's content, or of a directory's file names and sizes.

    Unlike a modification time, it is preserved by copying.
    """
    if is_asset(path):
        return 0
    with translate_read_errors(path):
        if path.is_dir():
            files = (file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
            listing = sorted((file.relative_to(path).as_posix(), file.stat().st_size) for file in files)
            return zlib.crc32(ascii(listing).encode())
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
        return checksum


def open_source(kind: DataKind, paths: Sequence[Path], context: ReadContext) -> DataSource:
    """Open data files or a saved model."""
    paths = [path.absolute() for path in paths]
    if detect_format(paths[0]) == FileFormat.MODEL and context.classifier is None:
        saved = read_model(paths[0])
        if saved.classifier.kind_name != kind.name:
            raise InputError("this is a model for other data", paths[0], kind=saved.classifier.kind_name)
        source: DataSource = ModelSource(saved_model=saved, paths=(paths[0],))
    else:
        source = open_files(kind, paths, context)
    return replace(source, checksums=tuple(map(compute_checksum, source.paths)))


def append_file(
    kind: DataKind, source: DataSource, path: Path, context: ReadContext, dataset: Dataset | None = None
) -> DataSource:
    """Return `source` with the rows of `path` appended. Edits are preserved.

    `dataset`, which was read from `source`, tells which columns `path` may lack.
    """
    added = open_source(kind, [path], context)
    if source.rows is None or added.rows is None:
        raise InputError("a saved model holds counts, and no rows that could be added together", path)
    rows = source.rows
    if dataset is not None and (sheet := source.sheet) is not None and added.sheet is not None:
        completed = add_missing_columns(added.sheet, sheet, dataset)
        source = replace(source, read_options=make_roles_explicit(source.read_options, dataset, completed, sheet))
        if completed is not added.sheet:  # The files alone would not give this sheet, so the rows count as an edit.
            return source.with_rows(concatenate_rows(kind, [sheet, completed]))
    original_content = (
        None if source.original_content is None else concatenate_rows(kind, [source.original_content, added.rows])
    )
    joined = replace(source, rows=concatenate_rows(kind, [rows, added.rows]), original_content=original_content)
    if not source.paths:  # A project stores typed rows in full, so the path is not needed.
        return joined
    if joined.sheet is None and added.read_options != source.read_options:
        raise InputError(f"needs other reading options than {source.name}, so the two cannot train as one", path)
    if joined.sheet is not None and added.read_options.layout_options != source.read_options.layout_options:
        # One set of options could not read both files again, so the added rows count as an edit.
        return source.with_rows(joined.sheet)
    return replace(joined, paths=source.paths + added.paths, checksums=source.checksums + added.checksums)


def read_pasted_text(kind: DataKind, source: DataSource, text: str) -> DataSource:
    """Return `source`, whose sheet is empty, with the rows and roles that opening `text` as a file would give."""
    assert source.sheet is not None
    names, text_names = source.sheet.column_names, source.read_options.text
    sheet = parse_pasted_text(kind, text)
    if text_names and len(sheet.columns) == 1:  # These are messages whose labels are yet to be typed.
        cells = [[cell] for cell in sheet.columns[0].to_pylist()]
        return source.with_rows(source.sheet.with_cells(0, source.sheet.get_column_index(text_names[0]), cells))
    if not text_names and not sheet.has_header and len(sheet.columns) <= len(names):  # The user named the columns.
        return source.with_rows(
            concatenate_sheets([source.sheet, sheet.with_column_names(names[: len(sheet.columns)])])
        )
    return replace(source.with_rows(sheet), read_options=ReadOptions())


def to_saved_tab(session: Session) -> SavedTab | None:
    def to_saved_source(source: DataSource) -> SavedSource:
        edited_rows = source.sheet if source.is_edited or not source.paths else None
        original, rows = source.original_content, source.rows
        return SavedSource(
            source.paths,
            source.checksums,
            source.read_options,
            source.title,
            edited_rows,
            source.has_uncertainty_sampled_rows,
            find_label_edits(original, rows) if isinstance(original, Dataset) and isinstance(rows, Dataset) else (),
        )

    if (inputs := session.inputs) is None:
        return None
    test_source = to_saved_source(inputs.test_source) if inputs.test_source else None
    source = to_saved_source(inputs.source)
    adjustments = session.costs, session.user_examples
    return SavedTab(
        session.kind.name,
        source,
        test_source,
        inputs.options,
        *adjustments,
        session.query,
        session.review_state,
        session.priors,
        session.page_table,
    )


def restore_inputs(kind: DataKind, tab: SavedTab, context: ReadContext) -> tuple[TrainingInputs, list[str]]:
    """Return the inputs of `tab`, and a warning for each file that has moved or changed."""
    source, warnings = _restore_source(kind, tab.source, context)
    test_source = None
    if tab.test:
        try:
            test_source, test_warnings = _restore_source(kind, tab.test, context)
            warnings += test_warnings
        except InputError as error:
            warnings.append(f"The test data {error.source} {error.cause}, and is left out.")
    source = replace(source, has_uncertainty_sampled_rows=tab.source.has_uncertainty_sampled_rows)
    return TrainingInputs(source, tab.training_options, test_source), warnings


def _reopen_files(kind: DataKind, saved: SavedSource, context: ReadContext) -> DataSource:
    """Open the files of `saved`. Format 1 implied the first worksheet and encoding of an ambiguous file."""
    try:
        return open_source(kind, saved.paths, replace(context, read_options=saved.read_options))
    except InputError as error:
        implied_options: dict[str, Any] = {
            option: values[0]
            for option, values, _ in error.suggestions
            if option in ("sheet", "encoding") and values and getattr(saved.read_options, option) is None
        }
        if not implied_options or tuple(map(compute_checksum, saved.paths)) != saved.checksums:
            raise
    return _reopen_files(kind, replace(saved, read_options=replace(saved.read_options, **implied_options)), context)


def _restore_source(kind: DataKind, saved: SavedSource, context: ReadContext) -> tuple[DataSource, list[str]]:
    rows = saved.rows
    if rows is None:
        source = _reopen_files(kind, saved, context)
        has_changed = source.checksums != saved.checksums
        warnings = [f"{source.name} has changed since it was last open, and was read anew."] if has_changed else []
        if saved.label_edits and isinstance(dataset := source.rows, Dataset):
            labels_by_row = select_applicable_edits(dataset, saved.label_edits)
            if lost_count := len(saved.label_edits) - len(labels_by_row):
                warnings.append(f"It no longer has the images of {format_count(lost_count, 'corrected label')}.")
            source = source.with_rows(with_labels(dataset, labels_by_row, dataset)) if labels_by_row else source
        return source, warnings
    stored_source = DataSource(rows, saved.paths, saved.read_options, saved.checksums, rows[:0], saved.title)
    if not saved.paths:
        return stored_source, []
    try:
        source = _reopen_files(kind, saved, context)
    except InputError:
        return stored_source, [
            f"{stored_source.name} has moved or cannot be read. Your edited rows are here; save them to keep them."
        ]
    if source.checksums != saved.checksums:
        return stored_source, [
            f"{stored_source.name} has changed since you edited it. These are your rows, without those changes."
        ]
    return source.with_rows(replace(rows, source=str(saved.paths[0]))), []
