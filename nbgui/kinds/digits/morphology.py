"""Morphology and statistics on uint8 and boolean images.

The rank filters double their window at each step, which NumPy vectorizes; scipy.ndimage's are about 10 times slower.
"""

import numpy as np
lazy from scipy import ndimage

from nbgui.bayes.model import Array

type Region = tuple[slice, slice]
type WindowShape = tuple[int, int]  # height, width

_EIGHT_CONNECTIVITY = np.ones((3, 3), bool)


def _reduce_windows(operation: np.ufunc, image: Array, shape: WindowShape) -> Array:
    """Reduce every window that lies inside `image` with the idempotent `operation`."""
    for axis, size in enumerate(shape):
        covered = 1
        while covered < size:
            step = min(covered, size - covered)
            image = operation(image[:, step:], image[:, :-step]) if axis else operation(image[step:], image[:-step])
            covered += step
    return image


def pad_with_zeros(image: Array, row_count: int, column_count: int) -> Array:
    """Equivalent to `np.pad`, whose overhead exceeds the work on a small image."""
    height, width = image.shape
    padded = np.zeros((height + 2 * row_count, width + 2 * column_count), image.dtype)
    padded[row_count : row_count + height, column_count : column_count + width] = image
    return padded


def compute_dilation(image: Array, shape: WindowShape) -> Array:
    """Return the maximum over a centered window, whose sides must be odd."""
    return _reduce_windows(np.maximum, pad_with_zeros(image, shape[0] // 2, shape[1] // 2), shape)


def open_image(image: Array, shape: WindowShape) -> Array:
    """Remove the bright features that a window of `shape` does not fit into."""
    if shape[0] > image.shape[0] or shape[1] > image.shape[1]:
        return np.zeros_like(image)
    eroded = _reduce_windows(np.minimum, image, shape)
    return _reduce_windows(np.maximum, pad_with_zeros(eroded, shape[0] - 1, shape[1] - 1), shape)


def close_image(image: Array, size: int) -> Array:
    """Remove dark features narrower than `size`. The border extends outward, so a dark margin of any width stays."""
    padded = np.pad(image, size - 1, mode="edge")
    return _reduce_windows(np.minimum, _reduce_windows(np.maximum, padded, (size, size)), (size, size))


def label_components(mask: Array) -> tuple[Array, list[Region]]:
    """Return the labels of the 8-connected components, from 1, and each component's bounding region."""
    labels, count = ndimage.label(mask, _EIGHT_CONNECTIVITY)
    return labels, ndimage.find_objects(labels, count) if count else []


def count_components(mask: Array) -> int:
    return int(ndimage.label(mask, _EIGHT_CONNECTIVITY)[1])


def get_region_shape(region: Region) -> tuple[int, int]:
    return region[0].stop - region[0].start, region[1].stop - region[1].start


def get_border_pixels(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def compute_weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    cumulative_weights = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)]])


def compute_quantiles(values: Array, fractions: list[float]) -> list[int]:
    """Return quantiles of the uint8 `values` from their histogram."""
    cumulative_counts = np.cumsum(np.bincount(values.ravel(), minlength=256))
    return list(np.searchsorted(cumulative_counts, np.multiply(fractions, values.size)).tolist())
