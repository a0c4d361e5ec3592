"""Atomic file replacement: a failed write leaves the previous file intact."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import product, starmap
from pathlib import Path
from typing import BinaryIO

from nbgui.errors import InputError


def _is_device(path: Path) -> bool:
    """Return whether `path` is a pipe or device, which must not be replaced. Windows' NUL is matched by name."""
    return str(path).lower() == os.devnull or (path.exists() and not path.is_file())


def validate_output_path(output: Path, input_paths: Iterable[Path]) -> None:
    """Raise InputError if `output` is one of `input_paths` or lies inside one."""
    if _is_device(output):
        return
    target = output.resolve()
    for source in input_paths:
        # A class directory may be a symbolic link to another location.
        links = [entry for entry in source.iterdir() if entry.is_symlink()] if source.is_dir() else []
        if any(starmap(_is_same_file, product((target, *target.parents), (source, *links)))):
            raise InputError(f"would overwrite or alter the input {source.name}; choose another path", output)


def _is_same_file(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return False


@contextmanager
def write_atomically(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` on success. The permission bits `mode` apply only if `path` is new."""
    temporary_path = None
    try:
        if _is_device(path):
            yield (content := io.BytesIO())  # A zip records offsets from tell(), which a device misreports.
            path.write_bytes(content.getbuffer())
            return
        target = path.resolve()
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(0, "the file is read-only")
        temporary_path = target.with_name(f".nbgui-{os.urandom(4).hex()}.tmp")
        temporary_path.touch(mode, exist_ok=False)
        if target.exists():
            temporary_path.chmod(target.stat().st_mode)
        with temporary_path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    except OSError as error:
        message = f"could not be saved ({error.strerror or error}); any earlier file is unchanged"
        raise InputError(message, path) from error
    finally:
        if temporary_path:
            with suppress(OSError):
                temporary_path.unlink()
