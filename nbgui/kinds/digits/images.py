"""The examples of the digits kind, and conversion of arrays to 28×28 uint8 images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT
from nbgui.kinds.digits.page import convert_to_drawing
from nbgui.kinds.digits.pixel_ranges import (
    OPTDIGITS_RANGE,
    convert_to_uint8,
    infer_allowed_range,
    rescale_from_common_range,
)
from nbgui.kinds.digits.resizing import (
    EXPECTED_SIZE_DESCRIPTION,
    has_spatial_correlation,
    is_supported_pixel_count,
    normalize_images,
)
from nbgui.kinds.digits.strokes import Handwriting, Strokes, render_strokes
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels
from nbgui.pipeline.queries import Drawing
from nbgui.progress import Progress, make_batch_slices, map_in_parallel
lazy from nbgui.io.sheet import Sheet, make_unique_names, to_string_array

# Powers of a large odd constant, for a polynomial hash of an image's 64-bit words.
_HASH_MULTIPLIERS = np.cumprod(np.full(PIXEL_COUNT // 8, 0x9E3779B97F4A7C15, np.uint64))


@dataclass(frozen=True, eq=False)
class DigitImages:
    pixels: Array  # uint8, shape (image_count, 784)
    # The source of each image, or () if none has one. Handwriting can contain several symbols, unlike a pixel row.
    handwriting: tuple[Handwriting | None, ...] = ()

    @classmethod
    def from_drawings(cls, *drawings: Drawing) -> Self:
        pixels, handwriting = zip(*map(_render_drawing, drawings), strict=True)
        return cls(np.array(pixels), handwriting)

    @classmethod
    def from_handwriting(cls, handwriting: Sequence[Handwriting]) -> Self:
        pixels = np.array([symbol.image for symbol in handwriting], np.uint8).reshape(-1, PIXEL_COUNT)
        return cls(pixels, tuple(handwriting))

    @classmethod
    def from_parts(cls, parts: Sequence[DigitImages]) -> Self:
        pixels = np.vstack([part.pixels for part in parts])
        if not any(part.handwriting for part in parts):
            return cls(pixels)
        return cls(pixels, tuple(item for part in parts for item in part.handwriting or [None] * len(part)))

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, rows: Array | slice) -> Self:
        handwriting = tuple(self.handwriting[row] for row in np.arange(len(self))[rows]) if self.handwriting else ()
        return type(self)(self.pixels[rows], handwriting)

    @cached_property
    def score_cache(self) -> WeakKeyDictionary[object, Any]:
        """Cached scores of these images, keyed by classifier."""
        return WeakKeyDictionary()

    @property
    def strokes_by_row(self) -> dict[int, Strokes]:
        """The pen strokes of each row that was drawn."""
        return {
            row: handwriting.components
            for row, handwriting in enumerate(self.handwriting)
            if handwriting and handwriting.is_drawn and handwriting.components
        }

    def get_drawing(self, row: int) -> Drawing:
        handwriting = self.handwriting[row] if self.handwriting else None
        if handwriting is None:
            return Drawing(image=self.pixels[row].copy())
        return convert_to_drawing(handwriting)

    def compute_fingerprints(self, progress: Progress) -> Array:
        def hash_batch(rows: slice) -> Array:
            words = np.array(self.pixels[rows], order="C").view(np.uint64)
            words ^= words >> np.uint64(32)
            return words @ _HASH_MULTIPLIERS

        batches = make_batch_slices(len(self), 1000)
        return np.concatenate(map_in_parallel(hash_batch, batches, progress, "Finding duplicates"))

    def get_preview(self, row: int) -> Array:
        return self.pixels[row].reshape(IMAGE_SIZE, IMAGE_SIZE)


def _render_drawing(drawing: Drawing) -> tuple[Array, Handwriting | None]:
    """Return the pixels of `drawing`, and its handwriting if it is to be segmented."""
    if drawing.image is not None:
        return drawing.image, None
    handwriting = Handwriting(drawing.skeletons or drawing.strokes, is_drawn=not drawing.skeletons)
    if drawing.is_preprocessed:
        return handwriting.image, handwriting
    image = render_strokes(drawing.strokes, normalize=False) if handwriting.is_drawn else handwriting.image
    return image, None


class MetadataColumn(NamedTuple):
    """A dictionary-encoded non-pixel column."""

    name: str
    values: Sequence[Label]
    codes: Array  # index into `values` for each row


def build_image_dataset(
    pixels: Array,
    labels: Labels | None = None,
    columns: Sequence[MetadataColumn] = (),
    source: str = "",
    label_name: str = "",
    notes: Sequence[str] = (),
) -> Dataset[DigitImages]:
    def build_sheet() -> Sheet:
        sheet_columns = columns
        if labels and not columns:
            sheet_columns = [MetadataColumn("label", [*labels.classes, ""], labels.codes)]
        # The modulo maps code -1 (unlabelled) to the last value.
        cells = tuple(
            to_string_array(column.values).take(column.codes % np.intp(len(column.values))) for column in sheet_columns
        )
        return Sheet(make_unique_names([column.name for column in sheet_columns]), cells)

    return Dataset(DigitImages(pixels), labels, build_sheet, source, label_name, tuple(notes))


def transpose_images(dataset: Dataset[DigitImages]) -> Dataset[DigitImages]:
    """Transpose the images of `dataset` and of its test set, for files in column-major order."""
    pixels = dataset.examples.pixels.reshape(-1, IMAGE_SIZE, IMAGE_SIZE).transpose(0, 2, 1).reshape(-1, PIXEL_COUNT)
    notes = (*dataset.notes, "The images are stored column by column, as EMNIST's are, and were transposed.")
    return replace(
        dataset,
        examples=DigitImages(pixels),
        notes=notes,
        test_dataset=dataset.test_dataset and transpose_images(dataset.test_dataset),
    )


def _flatten_images(numbers: Array, source: object) -> Array:
    """Reshape square or flat images to (image_count, pixel_count)."""
    shape = numbers.shape
    is_square = len(shape) > 1 and shape[-1] == shape[-2] and is_supported_pixel_count(shape[-1] ** 2)
    is_flat = len(shape) > 0 and is_supported_pixel_count(shape[-1])
    if is_square and is_flat and len(shape) == 2:  # Ambiguous: one 64×64 image, or 64 flat 8×8 images.
        is_square = not has_spatial_correlation(numbers.astype(np.float32))
    if not (is_square or is_flat):
        raise InputError(f"got an array of shape {shape}, expected {EXPECTED_SIZE_DESCRIPTION}, for each image", source)
    return numbers.reshape(-1, shape[-1] ** 2 if is_square else shape[-1])


def convert_to_pixels(values: ArrayLike, source: object = "") -> tuple[Array, list[str]]:
    """Return `values` as uint8 pixels of shape (image_count, 784), and notes on any rescaling or resizing."""
    try:
        numbers = np.asarray(values)
        numbers = numbers if numbers.dtype == np.uint8 else numbers.astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"images must be an array of numbers ({error})", source) from error
    numbers = _flatten_images(numbers.squeeze(), source)
    if numbers.dtype == np.uint8 and numbers[:100].max(initial=0) > OPTDIGITS_RANGE.maximum:
        return normalize_images(numbers)
    allowed_range = infer_allowed_range(numbers[:100])
    if not (is_valid := allowed_range.contains_values(numbers)).all():
        row, column = np.argwhere(~is_valid)[0]
        raise InputError(f"image {row + 1:,}: {numbers[row, column]:g} is not a pixel {allowed_range}", source)
    pixels, rescaled_mask = convert_to_uint8(numbers, allowed_range)
    pixel_range = rescale_from_common_range(pixels, rescaled_mask, allowed_range, source)
    pixels, notes = normalize_images(pixels)
    return pixels, pixel_range.notes + notes
