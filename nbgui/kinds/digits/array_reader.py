"""Read images from array files: MNIST's IDX format and NumPy's formats."""

import math
import re
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.io.numpy_arrays import LabeledArrays, read_arrays
from nbgui.io.streams import read_bytes
from nbgui.kinds.digits import MAX_IMAGE_COUNT, PIXEL_COUNT
from nbgui.kinds.digits.images import DigitImages, build_image_dataset, convert_to_pixels
from nbgui.kinds.digits.resizing import is_supported_pixel_count
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels
from nbgui.progress import Progress

NO_LABEL_FILE_NOTE = "No label file was found in the same directory."
# The magic number is followed by the length of each dimension as a big-endian uint32.
IDX_NDIM_BY_MAGIC = {b"\0\0\x08\x03": 3, b"\0\0\x08\x01": 1}
LABEL_FILE_SUBSTITUTIONS = (r"(?<![a-z])x(?![a-z])", "y"), ("images", "labels")  # X_train.npy → y_train.npy


def build_array_dataset(arrays: LabeledArrays, path: Path, context: ReadContext) -> Dataset[DigitImages]:
    pixels, notes = convert_to_pixels(arrays.examples, path)
    if arrays.labels is None:
        return build_image_dataset(pixels, source=str(path), notes=[*notes, NO_LABEL_FILE_NOTE])
    if len(arrays.labels) != len(pixels):
        raise InputError(f"has {len(pixels):,} images but {len(arrays.labels):,} labels", path)
    values, codes = np.unique(arrays.labels, return_inverse=True)
    spellings = [str(value).removesuffix(".0") for value in values.tolist()]
    labels = Labels.from_codes(spellings, codes, str(path), context.missing_values, context.classes)
    return build_image_dataset(pixels, labels, source=str(path), label_name="the array of labels", notes=notes)


def _find_sibling_file(path: Path, *substitutions: tuple[str, str]) -> Path | None:
    """Return the file in `path`'s directory whose name results from one of the regex `substitutions`, or None."""

    def normalize_name(file: Path) -> str:
        return file.name.lower().removesuffix(".gz").replace(".", "-")

    name = normalize_name(path)
    expected_names = {re.sub(pattern, replacement, name) for pattern, replacement in substitutions} - {name}
    files = sorted(path.parent.iterdir())
    return next((file for file in files if normalize_name(file) in expected_names and file.is_file()), None)


def _contains_only_pixels(table: Array) -> bool:
    """Return whether each row of `table` is an image, or the whole table is one image."""
    row_count, column_count = table.shape
    is_single_image = row_count == column_count and is_supported_pixel_count(table.size)
    return is_single_image or is_supported_pixel_count(column_count)


def read_numpy(path: Path, context: ReadContext) -> Dataset[DigitImages] | Array:
    """Read a .npy or .npz file. Return an unlabelled 2-D array unchanged if it also has non-pixel columns.

    If the file has a test split and `context.classifier` is set, return only that split.
    """
    train, test = read_arrays(path, context.progress)
    if test is not None:
        test_dataset = build_array_dataset(test, path, context)
        test_dataset = replace(test_dataset, notes=(*test_dataset.notes, "Took the file's own test set."))
        if context.classifier:
            return test_dataset
        return replace(build_array_dataset(train, path, context), test_dataset=test_dataset)
    if train.labels is None and train.examples.ndim == 2 and not _contains_only_pixels(train.examples):
        return train.examples
    if train.labels is None and (label_path := _find_sibling_file(path, *LABEL_FILE_SUBSTITUTIONS)):
        labels = read_arrays(label_path, context.progress)[0].examples.ravel()
        dataset = build_array_dataset(LabeledArrays(train.examples, labels), path, context)
        return replace(dataset, companion_paths=(label_path,))
    return build_array_dataset(train, path, context)


def read_idx(path: Path, context: ReadContext) -> Dataset[DigitImages]:
    """Read an IDX pair such as train-images-idx3-ubyte and its labels; `path` may be either file."""
    sibling_path = _find_sibling_file(path, ("labels-idx1", "images-idx3"), ("images-idx3", "labels-idx1"))
    arrays = [_read_idx_array(file, context.progress) for file in (path, sibling_path) if file]
    images, *label_arrays = sorted(arrays, key=lambda array: -array.ndim)
    if images.ndim != 3 or any(array.shape != images.shape[:1] for array in label_arrays):
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise InputError(f"found arrays of shape {shapes}, expected images with a label each", path)
    dataset = build_array_dataset(LabeledArrays(images, label_arrays[0] if label_arrays else None), path, context)
    return replace(dataset, companion_paths=(sibling_path,) if sibling_path else ())


def _read_idx_array(path: Path, progress: Progress) -> Array:
    content = read_bytes(path, progress, MAX_IMAGE_COUNT * PIXEL_COUNT)
    ndim = IDX_NDIM_BY_MAGIC.get(bytes(content[:4]), 0)
    header_size = 4 + 4 * ndim
    if not ndim or len(content) <= header_size:
        raise InputError("not an IDX file of images or labels", path)
    shape = struct.unpack(f">{ndim}I", content[4:header_size])
    if math.prod(shape) != len(content) - header_size:
        message = f"cut off or damaged: found {len(content) - header_size:,} bytes, expected {math.prod(shape):,}"
        raise InputError(message, path)
    return np.frombuffer(content, np.uint8, offset=header_size).reshape(shape)
