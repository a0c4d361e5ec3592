"""Supported pixel ranges, and conversion from them to uint8."""

from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError


class PixelRange(NamedTuple):
    minimum: int
    maximum: int

    def __str__(self) -> str:
        return f"from {self.minimum} to {self.maximum}".replace("-", "−")

    def contains_values(self, values: Array | float) -> Array:
        return np.asarray((values >= self.minimum) & (values <= self.maximum))

    def rescale_values(self, values: Array) -> Array:
        """Map `values` linearly from this range to [0, 255]."""
        return (values - self.minimum) * np.float32(255 / (self.maximum - self.minimum))

    @property
    def notes(self) -> list[str]:
        return [] if self == UINT8_RANGE else [f"Pixels run {self}, and are scaled to 255."]


UINT8_RANGE = PixelRange(0, 255)
OPTDIGITS_RANGE = PixelRange(0, 16)
UNIT_RANGE = PixelRange(0, 1)
SIGNED_RANGE = PixelRange(-1, 1)


def infer_allowed_range(sample: Array) -> PixelRange:
    """Return SIGNED_RANGE if `sample` has a negative background, else UINT8_RANGE; isolated negatives are errors."""
    return SIGNED_RANGE if np.count_nonzero(sample < 0) > sample.size / 10 else UINT8_RANGE


def convert_to_uint8(values: Array, allowed_range: PixelRange) -> tuple[Array, Array]:
    """Return `values` as uint8, and a mask of the rows that had fractions in [0, 1] and were rescaled."""
    if allowed_range == SIGNED_RANGE:
        return np.rint(SIGNED_RANGE.rescale_values(values)).astype(np.uint8), np.zeros(len(values), bool)
    rescaled_mask = (values.max(axis=1, initial=0) <= 1) & (values != np.rint(values)).any(axis=1)
    multipliers = np.where(rescaled_mask, np.float32(255), np.float32(1))
    return np.rint(values * multipliers[:, None]).astype(np.uint8), rescaled_mask


def rescale_from_common_range(
    images: Array, rescaled_mask: Array, allowed_range: PixelRange, source: object
) -> PixelRange:
    """Return the range shared by all `images`, and rescale in place the rows that `convert_to_uint8` did not."""
    is_uint8 = not rescaled_mask.any() and images[:100].max(initial=0) > OPTDIGITS_RANGE.maximum
    if allowed_range == SIGNED_RANGE or is_uint8:
        return allowed_range
    row_maxima = np.where(rescaled_mask, 1, images.max(axis=1, initial=0))
    maximum = row_maxima.max(initial=0)
    if maximum > 1 and rescaled_mask.any():
        unit_row, uint8_row = rescaled_mask.argmax() + 1, (row_maxima > 1).argmax() + 1
        message = f"image {unit_row:,} has pixels {UNIT_RANGE} but image {uint8_row:,} {UINT8_RANGE}"
        raise InputError(f"{message}; use one scale", source)
    if not 0 < maximum <= OPTDIGITS_RANGE.maximum:
        return UINT8_RANGE
    pixel_range = UNIT_RANGE if maximum == 1 else OPTDIGITS_RANGE
    lookup_table = np.rint(pixel_range.rescale_values(np.arange(pixel_range.maximum + 1))).astype(np.uint8)
    images[~rescaled_mask] = lookup_table[images[~rescaled_mask]]
    return pixel_range
