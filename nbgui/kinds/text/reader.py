"""Reading of messages from a sheet, or from a directory or zip archive with a subdirectory for each class."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from nbgui.errors import InputError
from nbgui.formatting import format_count, format_list
from nbgui.io.column_names import TEXT_COLUMN_NAMES
from nbgui.io.decoding import decode_text, detect_encoding
from nbgui.io.format_detection import FileFormat, is_binary, is_image
from nbgui.io.header import KnownTerms
from nbgui.io.layout import LayoutHints
from nbgui.io.rows import sample_rows, split_lines
from nbgui.io.sheet import Sheet
from nbgui.io.streams import decompress_gzip_members, iter_collection_files, read_bytes, read_head
from nbgui.kinds.text.mail import extract_html_text, extract_mail_text, is_mail, split_mbox
from nbgui.kinds.text.maildir import MaildirLayout
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.labels import Labels
from nbgui.pipeline.tabular_file import read_tabular_file

MAIL_SUFFIXES = (".eml", ".mbox")
HTML_SUFFIXES = (".html", ".htm")


def read_messages(path: Path, file_format: FileFormat, context: ReadContext, known_terms: KnownTerms) -> Sheet:
    """Read `path` as a sheet. Unlabeled input may also be one message per line, or a single email or HTML page."""
    encoding = context.read_options.encoding
    if file_format == FileFormat.COLLECTION:
        files = decompress_gzip_members(iter_collection_files(path, context.progress), path)
        return _read_collection(files, str(path), encoding)
    has_document_suffix = (
        _strip_archive_suffix(PurePosixPath(path.name)).suffix.lower() in MAIL_SUFFIXES + HTML_SUFFIXES
    )
    if file_format == FileFormat.TEXT and (has_document_suffix or is_mail(read_head(path))):
        return _read_collection([(path.name, read_bytes(path, context.progress))], str(path), encoding)
    hints = LayoutHints(known_terms=known_terms, has_free_text=True)
    if context.classifier and not context.is_labeled and not context.read_options.text:
        hints = replace(hints, is_single_column=partial(_is_single_column, path=path, known_terms=known_terms))
    return read_tabular_file(path, file_format, context, hints)


def read_lines(content: bytes, source: str, encoding: str | None) -> Sheet:
    """Read each line as one message, without parsing separators or quotes."""
    text, notes = decode_text(content, source, encoding)
    return replace(Sheet.from_columns(["text"], [split_lines(text)], source), notes=notes)


def _strip_archive_suffix(path: PurePosixPath) -> PurePosixPath:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".zip") else path


def _is_single_column(lines: list[str], separator: str | None, path: Path, known_terms: KnownTerms) -> bool:
    """Return whether `separator` is punctuation within the messages, as opposed to a column delimiter."""
    if separator is None:
        return True
    rows = [[cell.casefold() for cell in cells] for _, cells in sample_rows(lines, separator)]
    names = known_terms.column_names | TEXT_COLUMN_NAMES
    if not rows or (len(rows[0]) == 1 and rows[0][0] in names):
        return True
    tail_rows = rows[len(rows) // 2 :]
    labels = known_terms.values
    has_id_or_label = all(row[0].isdecimal() or row[0] in labels or row[-1] in labels for row in tail_rows)
    if has_id_or_label or any(len(row) > 1 and names.intersection(row) for row in rows[:5]):
        return False
    if len(set(map(len, tail_rows))) > 1:
        return True
    # In prose, a space follows each separator; in a delimited file, it does not.
    is_prose = sum(line.count(f"{separator} ") == line.count(separator) for line in lines) > 0.7 * len(lines)
    return separator != "\t" and (is_prose or ".csv" not in map(str.lower, path.suffixes))


def _read_collection(files: Iterable[tuple[str, bytes | None]], source: str, encoding: str | None) -> Sheet:
    """Build a sheet with one row per message from (name, content) pairs; directory names become the labels."""
    messages: list[tuple[PurePosixPath, str]] = []
    mail_paths: set[PurePosixPath] = set()
    mbox_paths: set[PurePosixPath] = set()
    skipped: list[str] = []
    encoding_notes: list[str] = []
    image_count = 0
    for name, content in files:
        if content is None or is_binary(content):
            skipped.append(name)
            image_count += is_image(content or b"")
            continue
        path = PurePosixPath(name)
        suffix = _strip_archive_suffix(path).suffix.lower()
        is_mail_file = suffix in MAIL_SUFFIXES or is_mail(content)
        parts = split_mbox(content) if is_mail_file else [content]
        if is_mail_file:
            mail_paths.add(path)
        if suffix == ".mbox" or len(parts) > 1:
            mbox_paths.add(path)
        for message in parts:
            try:
                if is_mail_file:
                    text = extract_mail_text(message)
                else:
                    # The files may differ in encoding, so no option could settle a near tie in one of them.
                    text, notes = decode_text(message, name, encoding or detect_encoding(message))
                    encoding_notes += notes
            except InputError:
                skipped.append(name)
                continue
            text = extract_html_text(text) if suffix in HTML_SUFFIXES else text.rstrip("\0")
            messages.append((path, text))
    maildirs = MaildirLayout(mail_paths)
    messages = [(path, text) for path, text in messages if not maildirs.is_internal_file(path)]
    skipped = [name for name in skipped if not maildirs.is_internal_file(PurePosixPath(name))]
    if image_count > len(messages):
        raise InputError("this holds images", source, kind="digits")
    if not messages:
        raise InputError("holds no text files or mails", source)
    read_notes = [f"{note[:-1]} in {format_count(count, 'file')}." for note, count in Counter(encoding_notes).items()]
    if skipped:
        file_count = format_count(len(skipped), "file")
        read_notes.append(f"Skipped {file_count} that could not be read as text: {format_list(skipped, 5)}.")
    paths, texts = zip(*messages, strict=True)
    # `from_directories` recognizes an mbox by its suffix.
    label_paths = {path: _strip_archive_suffix(path).with_suffix(".mbox") for path in mbox_paths}
    labels = Labels.from_directories([maildirs.get_label_path(label_paths.get(path, path)) for path in paths])
    columns: dict[str, Iterable[object]] = {"file": paths, "label": labels.to_list(), "text": texts}
    if not labels.classes:
        del columns["label"]
    sheet = Sheet.from_columns(list(columns), columns.values(), source)
    return replace(sheet, notes=(*read_notes, *labels.merge_notes))
