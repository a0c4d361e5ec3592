"""Edge features of the styles model: one bit per gradient direction and grid cell of the deskewed image."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT

DIRECTION_COUNT = 8
# The constants below were tuned on rows held out from MNIST's training set.
GRADIENT_GRID_SIZE, CELLS_PER_AXIS, CELL_STRIDE, CELL_SIGMA = 22, 10, 2.1, 1.1
EDGE_THRESHOLD = 40.0
# Target standard deviations of the foreground, in pixels. Width is only partly normalized, so a 1 stays narrow.
TARGET_STD_Y, TARGET_STD_X, WIDTH_EXPONENT = 5.6, 4.4, 0.75
EDGE_BIT_COUNT = DIRECTION_COUNT * CELLS_PER_AXIS * CELLS_PER_AXIS


def _make_centered_axis(length: int) -> Array:
    return np.arange(length, dtype=np.float32) - np.float32((length - 1) / 2)


_AXIS = _make_centered_axis(IMAGE_SIZE)
_MOMENT_BASIS = np.vander(_AXIS, 3, increasing=True).astype(np.float32)
_CELL_CENTERS = CELL_STRIDE * _make_centered_axis(CELLS_PER_AXIS)
_POOLING_WEIGHTS = np.exp(-0.5 * ((_make_centered_axis(GRADIENT_GRID_SIZE) - _CELL_CENTERS[:, None]) / CELL_SIGMA) ** 2)
_POOLING_WEIGHTS /= _POOLING_WEIGHTS.sum(axis=1, keepdims=True)
SUBPIXEL_COUNT = 16
_SUBPIXEL_POSITIONS = np.arange(SUBPIXEL_COUNT * (IMAGE_SIZE - 1) + 1, dtype=np.float32) / SUBPIXEL_COUNT
# Row i holds the weights that interpolate an image axis at _SUBPIXEL_POSITIONS[i].
_INTERPOLATION_WEIGHTS = np.maximum(0, 1 - np.abs(_SUBPIXEL_POSITIONS[:, None] - (_AXIS - _AXIS[0])))


def _get_interpolation_matrices(positions: Array) -> Array:
    """Return matrices that linearly interpolate an image axis at `positions`, in pixels from its center."""
    nearest = np.rint((positions - _AXIS[0]) * SUBPIXEL_COUNT).astype(int)
    return _INTERPOLATION_WEIGHTS.take(nearest, axis=0, mode="clip")


def _estimate_deskew_transform(images: Array) -> tuple[Array, Array, Array]:
    """Return the per-row shifts that remove the slant and the y and x resampling matrices, from image moments."""
    row_moments = images.reshape(-1, IMAGE_SIZE) @ _MOMENT_BASIS
    row_mass, first_moments, second_moments = row_moments.T.reshape(3, -1, IMAGE_SIZE)
    mass = row_mass.sum(axis=1, keepdims=True) + np.float32(1e-6)

    def compute_mean(row_sums: Array) -> Array:
        return row_sums.sum(axis=1, keepdims=True) / mass

    mean_x, mean_y = compute_mean(first_moments), compute_mean(row_mass * _AXIS)
    var_y = compute_mean(row_mass * (_AXIS - mean_y) ** 2) + 0.1
    covariance = compute_mean(first_moments * (_AXIS - mean_y))
    slant = np.clip(covariance / var_y, -1.2, 1.2)
    var_x = np.maximum(compute_mean(second_moments) - mean_x * mean_x - slant * covariance, 0) + 0.1  # after deskewing
    shifts = np.clip(mean_x + slant * (_AXIS - mean_y), -IMAGE_SIZE / 2, IMAGE_SIZE / 2)
    grid = _make_centered_axis(GRADIENT_GRID_SIZE + 2)
    y_sampler = _get_interpolation_matrices(mean_y + grid * np.sqrt(var_y) / TARGET_STD_Y)
    x_sampler = _get_interpolation_matrices(grid * (np.sqrt(var_x) / TARGET_STD_X) ** WIDTH_EXPONENT)
    return shifts, y_sampler, x_sampler


def _deskew_images(images: Array) -> Array:
    """Return deskewed and size-normalized images, shape (size, size, image_count), size = GRADIENT_GRID_SIZE + 2."""
    images = images.reshape(-1, IMAGE_SIZE, IMAGE_SIZE).astype(np.float32)
    shifts, y_sampler, x_sampler = _estimate_deskew_transform(images)
    margin = IMAGE_SIZE // 2 + 1
    padded = np.zeros((shifts.size, IMAGE_SIZE + 2 * margin), np.float32)
    padded[:, margin:-margin] = images.reshape(-1, IMAGE_SIZE)
    # A fractional shift interpolates between the two nearest integer shifts.
    windows = sliding_window_view(padded, IMAGE_SIZE, axis=1)
    integer_shifts = np.floor(shifts).ravel()
    rows, starts = np.arange(shifts.size), integer_shifts.astype(int) + margin
    left, right = windows[rows, starts], windows[rows, starts + 1]
    sheared = (left + (right - left) * (shifts.ravel() - integer_shifts)[:, None]).reshape(images.shape)
    # The image axis goes last, so that later operations run over long contiguous rows.
    return np.ascontiguousarray((y_sampler @ sheared @ x_sampler.transpose(0, 2, 1)).transpose(1, 2, 0))


def compute_edge_bits(images: Array) -> Array:
    """Return a boolean array of shape (image_count, EDGE_BIT_COUNT)."""
    return _detect_edges(_deskew_images(images))


def deskew_and_compute_bits(images: Array) -> tuple[Array, Array]:
    """Return the deskewed images, shape (image_count, 784), whose means are sharp, and their edge bits."""
    deskewed = _deskew_images(images)
    padded_images = np.zeros((images.size // PIXEL_COUNT, IMAGE_SIZE, IMAGE_SIZE), np.uint8)
    padded_images[:, 2:-2, 2:-2] = deskewed.astype(np.uint8).transpose(2, 0, 1)
    return padded_images.reshape(-1, PIXEL_COUNT), _detect_edges(deskewed)


def _pool_cells(values: Array) -> Array:
    """Pool the first two axes of `values` from GRADIENT_GRID_SIZE to CELLS_PER_AXIS with Gaussian weights."""
    pooled_rows = _POOLING_WEIGHTS @ values.reshape(GRADIENT_GRID_SIZE, -1)
    return _POOLING_WEIGHTS @ pooled_rows.reshape(CELLS_PER_AXIS, GRADIENT_GRID_SIZE, -1)


def _detect_edges(deskewed: Array) -> Array:
    # Sobel gradients.
    diff_x, diff_y = deskewed[:, 2:] - deskewed[:, :-2], deskewed[2:] - deskewed[:-2]
    dx = diff_x[:-2] + diff_x[2:] + 2 * diff_x[1:-1]
    dy = diff_y[:, :-2] + diff_y[:, 2:] + 2 * diff_y[:, 1:-1]
    # Each gradient is decomposed into components along the nearest axis and the nearest diagonal.
    diagonal, antidiagonal = dx + dy, dx - dy
    axial_strength = np.abs(dx) - np.abs(dy)
    diagonal_strength = (np.abs(diagonal) - np.abs(antidiagonal)) * np.float32(0.5**0.5)
    bits = []
    for strength, component in (
        (axial_strength, dx),
        (-axial_strength, dy),
        (diagonal_strength, diagonal),
        (-diagonal_strength, antidiagonal),
    ):
        magnitude = np.maximum(strength, 0)
        forward = _pool_cells(magnitude * (component > 0))
        backward = _pool_cells(magnitude) - forward
        bits += [forward > EDGE_THRESHOLD, backward > EDGE_THRESHOLD]
    return np.ascontiguousarray(np.reshape(bits, (EDGE_BIT_COUNT, -1)).T)


def map_edge_values_to_pixels(values: Array, image: Array) -> Array:
    """Distribute one value per edge bit over that bit's receptive field in `image`, preserving the sum."""
    images = image.reshape(1, IMAGE_SIZE, IMAGE_SIZE).astype(np.float32)
    (shifts,), (y_sampler,), (x_sampler,) = _estimate_deskew_transform(images)
    cell_values = values.reshape(DIRECTION_COUNT, CELLS_PER_AXIS, CELLS_PER_AXIS).sum(axis=0)
    sheared = (_POOLING_WEIGHTS @ y_sampler[1:-1]).T @ cell_values @ (_POOLING_WEIGHTS @ x_sampler[1:-1])
    columns = np.clip(np.arange(IMAGE_SIZE) + np.rint(shifts).astype(int)[:, None], 0, IMAGE_SIZE - 1)
    return np.bincount((np.arange(IMAGE_SIZE)[:, None] * IMAGE_SIZE + columns).ravel(), sheared.ravel(), PIXEL_COUNT)
