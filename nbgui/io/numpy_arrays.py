"""Reader for NumPy's .npy and .npz files."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.io.streams import MAX_UNCOMPRESSED_SIZE, check_uncompressed_size, read_bytes, translate_read_errors
from nbgui.progress import Progress


class LabeledArrays(NamedTuple):
    examples: NDArray[Any]
    labels: NDArray[Any] | None


def read_arrays(path: Path, progress: Progress) -> tuple[LabeledArrays, LabeledArrays | None]:
    """Return the training arrays, and the test arrays if the file has any, as Keras's mnist.npz does."""
    with translate_read_errors(path):
        try:
            arrays = _load_arrays(path, progress)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"not an array of plain values, or a damaged one ({error})", path) from error
    test_arrays = {name: array for name, array in arrays.items() if re.search("(?i)test", name)}
    training_arrays = {name: array for name, array in arrays.items() if not re.search("(?i)test|val", name)}
    if test_arrays and training_arrays:
        return _build_labeled_arrays(training_arrays, path), _build_labeled_arrays(test_arrays, path)
    return _build_labeled_arrays(arrays, path), None


def _load_arrays(path: Path, progress: Progress) -> dict[str, NDArray[Any]]:
    if not zipfile.is_zipfile(path):
        return {"": np.load(io.BytesIO(read_bytes(path, progress)), allow_pickle=False)}
    with zipfile.ZipFile(path) as archive:
        check_uncompressed_size(archive, path, MAX_UNCOMPRESSED_SIZE)
    with path.open("rb") as file, np.load(file, allow_pickle=False) as npz_file:
        return dict(npz_file)


def _build_labeled_arrays(arrays: dict[str, NDArray[Any]], path: Path) -> LabeledArrays:
    """Take the largest array as the examples, and the other one, if any, as their labels."""
    examples, *others = sorted(arrays.values(), key=lambda array: -array.size)
    labels = [array.ravel() for array in others if array.shape[:1] == (array.size,) == examples.shape[:1]]
    if len(others) > 1 or len(labels) != len(others) or not examples.ndim:
        description = format_list([f"{name} {array.shape}" for name, array in arrays.items()])
        raise InputError(f"holds {description}; expected an array of examples and one of their labels", path)
    return LabeledArrays(examples, labels[0] if labels else None)
