"""The container of models and projects: a zip of one JSON header and plain arrays. It holds no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.io.atomic_write import write_atomically
from nbgui.io.streams import MAX_UNCOMPRESSED_SIZE, check_uncompressed_size, translate_read_errors

Json = Any  # as `json` reads and writes it
# Decompression would dominate the load time of a small model, so arrays up to this total are stored uncompressed.
MAX_UNCOMPRESSED_BYTES = 3 << 20


class Archive:
    def __init__(self, zip_file: zipfile.ZipFile) -> None:
        self.zip_file = zip_file
        self._uncompressed_byte_count = 0

    def write_array(self, array: Array) -> Json:
        name = f"{len(self.zip_file.filelist)}.npy"
        entry: zipfile.ZipInfo | str = name
        if self._uncompressed_byte_count + array.nbytes <= MAX_UNCOMPRESSED_BYTES:
            self._uncompressed_byte_count += array.nbytes
            entry = zipfile.ZipInfo(name)  # Its default compression is ZIP_STORED.
        with self.zip_file.open(entry, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, allow_pickle=False)
        return {"array": name}

    def read_array(self, stored: Json) -> Array:
        with self.zip_file.open(stored["array"]) as member:
            array: Array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # The checksum is verified at the end.
        return array

    def write_header(self, name: str, header: Mapping[str, Json]) -> None:
        self.zip_file.writestr(name, json.dumps(header))


@contextmanager
def create_archive(path: Path, mode: int = 0o666) -> Iterator[Archive]:
    with (
        write_atomically(path, mode) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_file,
    ):
        yield Archive(zip_file)


@contextmanager
def open_archive(path: Path, file_type: str, header_name: str, max_version: int) -> Iterator[tuple[Archive, Json]]:
    """Yield the archive and its header. Any error inside the `with` block is reported as a damaged file."""
    with translate_read_errors(path), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as zip_file:
                check_uncompressed_size(zip_file, path, MAX_UNCOMPRESSED_SIZE)
                header = json.loads(zip_file.read(header_name))
                if header["version"] > max_version:
                    cause = f"saved in format {header['version']} by a newer nbgui; this one reads format {max_version}"
                    raise InputError(cause, path)
                yield Archive(zip_file), header
        except Exception as error:
            if isinstance(error, InputError) and error.source == str(path):
                raise
            raise InputError(f"not an nbgui {file_type}, or a damaged one ({error})", path) from error
