"""Reading of bytes from files, .gz and .zip archives, and directories."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from nbgui.errors import InputError
from nbgui.io.decoding import build_encoding_notes, detect_unambiguous_encoding, iter_decoded_chunks
from nbgui.progress import Progress, ignore_progress

READ_CHUNK_SIZE = 1 << 19
MAX_UNCOMPRESSED_SIZE = 2 * 10**9
GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\3\4"
SYSTEM_FILE_NAMES = ("thumbs.db", "desktop.ini")
_UTF8_NAME_FLAG, _ENCRYPTED_FLAG = 0x800, 1  # bits of ZipInfo.flag_bits


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert I/O, decompression and memory errors to an InputError for `path`."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"the file is cut off or damaged ({error})", path) from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror or error})", path) from error
    except MemoryError as error:
        raise InputError("too large for the available memory", path) from error


def make_size_limit_error(path: Path, limit: int) -> InputError:
    return InputError(f"holds more than {limit / 1e9:g} GB when unpacked, which is the limit", path)


def check_uncompressed_size(archive: zipfile.ZipFile, path: Path, limit: int) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > limit:
        raise make_size_limit_error(path, limit)


def _is_ignored_name(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_readme = len(parts) == 1 and re.fullmatch(r"(?i)(readme|licen[cs]e)(\.\w+)?", name)
    if len(parts) > 2 and parts[-2] in ("cur", "new"):  # Maildir++ names its mailboxes with a leading period.
        parts = (*parts[:-3], parts[-3].removeprefix("."), *parts[-2:])
    return bool(is_readme) or any(part.startswith(".") or part == "__MACOSX" for part in parts)


def _is_system_file(name: str) -> bool:
    return PurePosixPath(name).name.lower() in SYSTEM_FILE_NAMES


def list_zip_entries(archive: zipfile.ZipFile, path: Path) -> dict[str, zipfile.ZipInfo]:
    """Return the archive's files by name, in sorted order.

    Names are too short for encoding detection. Those without the UTF-8 flag are decoded as UTF-8 or else GB2312 if
    all are valid in it, and otherwise as cp437, the zip default.
    """
    entries = archive.infolist()
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
        raise InputError("the archive needs a password; unpack it first", path)
    unflagged_names = [entry.filename for entry in entries if not entry.flag_bits & _UTF8_NAME_FLAG]
    decoded_names: dict[str, str] = {}
    for encoding in ("gb2312", "utf-8"):
        with suppress(UnicodeError):
            decoded_names = {name: name.encode("cp437").decode(encoding) for name in unflagged_names}
    entries_by_name = {decoded_names.get(entry.filename, entry.filename).replace("\\", "/"): entry for entry in entries}
    return {
        name: entries_by_name[name]
        for name in sorted(entries_by_name)
        if not name.endswith("/") and not _is_ignored_name(name)
    }


def list_data_entries(archive: zipfile.ZipFile, path: Path) -> list[zipfile.ZipInfo]:
    return [entry for name, entry in list_zip_entries(archive, path).items() if not _is_system_file(name)]


def _list_directory_files(path: Path) -> list[str]:
    # A class directory may be a symbolic link, which path.rglob would not follow.
    files = (file for entry in path.iterdir() for file in (entry.rglob("*") if entry.is_dir() else [entry]))
    names = (file.relative_to(path).as_posix() for file in files if not file.is_dir())
    return sorted(name for name in names if not _is_ignored_name(name))


def iter_collection_files(path: Path, progress: Progress) -> Iterator[tuple[str, bytes | None]]:
    """Yield (name, content) for each file in a zip or directory. Content is None for system and unreadable files."""
    with translate_read_errors(path), ExitStack() as stack:
        if path.is_dir():
            archive, entries, names = None, {}, _list_directory_files(path)
            if sum((path / name).lstat().st_size for name in names) > MAX_UNCOMPRESSED_SIZE:
                raise make_size_limit_error(path, MAX_UNCOMPRESSED_SIZE)
        else:
            archive = stack.enter_context(zipfile.ZipFile(path))
            check_uncompressed_size(archive, path, MAX_UNCOMPRESSED_SIZE)
            entries = list_zip_entries(archive, path)
            names = list(entries)
        for index, name in enumerate(names):
            progress(f"Reading {path.name}", index / len(names))
            try:
                content = archive.read(entries[name]) if archive else (path / name).read_bytes()
            except OSError:
                content = None
            yield name, None if _is_system_file(name) else content


def read_head(path: Path) -> bytes:
    """Return the first chunk of the uncompressed content of `path`."""
    with closing(iter_file_chunks(path, ignore_progress)) as chunks:
        return next(chunks)


def decompress_gzip_members(
    files: Iterable[tuple[str, bytes | None]], path: Path
) -> Iterator[tuple[str, bytes | None]]:
    """Decompress the gzip files among the (name, content) pairs of the collection `path`. A damaged one has None."""
    remaining_size = MAX_UNCOMPRESSED_SIZE
    for name, content in files:
        if content and content.startswith(GZIP_MAGIC):
            buffer = io.BytesIO()
            try:
                with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
                    while chunk := stream.read(READ_CHUNK_SIZE):
                        if (remaining_size := remaining_size - buffer.write(chunk)) < 0:
                            raise make_size_limit_error(path, MAX_UNCOMPRESSED_SIZE)
            except EOFError, zlib.error, gzip.BadGzipFile:
                yield name, None
            else:
                yield name, buffer.getvalue()
        else:
            yield name, content


def iter_file_chunks(path: Path, progress: Progress, limit: int | None = None) -> Generator[bytes]:
    """Yield the uncompressed content of `path`. `limit` is in bytes, and defaults to `MAX_UNCOMPRESSED_SIZE`."""
    limit = limit or MAX_UNCOMPRESSED_SIZE
    with translate_read_errors(path), ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        stream: IO[bytes] | gzip.GzipFile = file
        if file.peek(2).startswith(GZIP_MAGIC):
            stream = stack.enter_context(gzip.GzipFile(fileobj=file))
        elif file.peek(4).startswith(ZIP_MAGIC):
            archive = stack.enter_context(zipfile.ZipFile(file))
            if len(entries := list_data_entries(archive, path)) != 1:
                raise InputError(f"the archive holds {len(entries)} files; unpack it and open the one you want", path)
            stream = stack.enter_context(archive.open(entries[0]))
        file_size, uncompressed_size = path.stat().st_size, 0
        while chunk := stream.read(READ_CHUNK_SIZE):
            uncompressed_size += len(chunk)
            fraction_read = min(1, file.tell() / file_size) if file_size else 1
            # Extrapolate the compression ratio, to reject an oversized archive before it exhausts memory.
            if uncompressed_size > limit / 20 and uncompressed_size > limit * fraction_read:
                raise make_size_limit_error(path, limit)
            progress(f"Reading {path.name}", fraction_read)
            yield chunk
        if not uncompressed_size:
            raise InputError("the file is empty", path)


def read_bytes(path: Path, progress: Progress, limit: int | None = None) -> bytes:
    """Return the joined chunks of `iter_file_chunks`."""
    with translate_read_errors(path):
        # Preallocate: joining the chunks would double peak memory, and reallocation would block the GUI thread.
        content = io.BytesIO(bytes(min(path.stat().st_size, limit or MAX_UNCOMPRESSED_SIZE)))
        content.writelines(iter_file_chunks(path, progress, limit))
        content.truncate()
        return content.getvalue()


def read_utf8(path: Path, progress: Progress, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """Return a text file's content as UTF-8, and a note if it has another encoding."""
    raw = read_bytes(path, progress)
    encoding = encoding or detect_unambiguous_encoding(raw, path)
    # BytesIO is copy-on-write, so `raw` is copied only if a re-encoded chunk differs from it.
    content = io.BytesIO(raw)
    for text in iter_decoded_chunks(raw, path, encoding):
        progress("Decoding", min(content.tell() / len(raw), 1))
        chunk = text.encode()
        if raw.startswith(chunk, content.tell()):
            content.seek(len(chunk), io.SEEK_CUR)
        else:
            content.write(chunk)
    content.truncate()
    return content.getvalue(), build_encoding_notes(raw, encoding)
