"""The files of a static embedding model: a directory, the Hugging Face cache, or a download into that cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

lazy import huggingface_hub
lazy from huggingface_hub import errors as hub_errors
lazy from tqdm import tqdm

from nbgui.errors import InputError
from nbgui.formatting import elide_right
from nbgui.progress import CancelledError, Progress

TOKENIZER_FILE, VECTORS_FILE = "tokenizer.json", "model.safetensors"
MODEL_FILES = (TOKENIZER_FILE, VECTORS_FILE)
DEFAULT_MODEL_SIZE = 31_000_000  # bytes
_REPOSITORY_NAME_PATTERN = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def _find_local_model(name: str) -> Path | None:
    """Return the directory that `name` is, or that the cache has for it; None if it must be downloaded."""
    if (directory := Path(name).expanduser()).is_dir():
        if missing_files := [file for file in MODEL_FILES if not (directory / file).is_file()]:
            raise InputError(f"is not a static embedding model: it has no {' or '.join(missing_files)}", name)
        return directory
    # A mistyped path must not be sent to the network.
    if not _REPOSITORY_NAME_PATTERN.fullmatch(name) or directory.exists():
        raise InputError("is neither a directory nor a name on Hugging Face, which has the form OWNER/MODEL", name)
    paths = [huggingface_hub.try_to_load_from_cache(name, file) for file in MODEL_FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


@contextmanager
def _translate_download_errors(name: str) -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise
    except (hub_errors.RepositoryNotFoundError, hub_errors.RemoteEntryNotFoundError) as error:
        raise InputError("is neither a directory nor a public static embedding model on Hugging Face", name) from error
    except Exception as error:  # The HTTP client's errors have no base class in common with the hub's.
        reason = elide_right(str(error.__cause__ or error).partition("\n")[0], 160)
        cause = f"could not be downloaded ({reason}); check the network, or give a directory that holds the model"
        raise InputError(cause, name) from error


def is_model_available(name: str) -> bool:
    """Return whether the model `name` can be loaded without the network."""
    try:
        return _find_local_model(name) is not None
    except InputError:
        return False


def fetch_download_size(name: str) -> int:
    """Return the size in bytes of the download that the model `name` needs."""
    if _find_local_model(name):
        return 0
    with _translate_download_errors(name):
        urls = (huggingface_hub.hf_hub_url(name, file) for file in MODEL_FILES)
        return sum(huggingface_hub.get_hf_file_metadata(url).size or 0 for url in urls)


def download_model(name: str, progress: Progress) -> Path:
    """Return the directory of the model `name`, downloading it only if it is neither a directory nor cached."""
    if directory := _find_local_model(name):
        return directory
    stage = f"Downloading {name}"

    class ProgressAdapter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, total: float | None = None, initial: float = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=StringIO())

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(stage, min(self.n / self.total, 1) if self.total else 0)

    progress(stage, 0)
    with _translate_download_errors(name):
        huggingface_hub.hf_hub_download(name, TOKENIZER_FILE, tqdm_class=ProgressAdapter)
        return Path(huggingface_hub.hf_hub_download(name, VECTORS_FILE, tqdm_class=ProgressAdapter)).parent
