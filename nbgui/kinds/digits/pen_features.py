"""Pen features of the styles model: one bit per direction of movement and grid cell of the deskewed drawing."""

import numpy as np

from nbgui.bayes.mixture import StyleCounts, concatenate_style_counts
from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT
from nbgui.kinds.digits.strokes import Strokes, normalize_strokes, resample_stroke, scale_to_digit_box

DIRECTION_COUNT, CELLS_PER_AXIS = 8, 7
PEN_BIT_COUNT = DIRECTION_COUNT * CELLS_PER_AXIS * CELLS_PER_AXIS
# Tuned on held-out Pendigits writers. Lengths are in standard deviations of the strokes unless noted.
RESAMPLING_STEP = 0.8  # in pixels
GRID_HALF_WIDTH, CELL_SIGMA, ACTIVATION_THRESHOLD = 1.9, 0.41, 0.12
TARGET_STD_X, WIDTH_EXPONENT = 4.4, 0.75  # In pixels. Width is only partly normalized, so a 1 stays narrow.

_CELL_CENTERS = np.linspace(-GRID_HALF_WIDTH, GRID_HALF_WIDTH, CELLS_PER_AXIS)


def _split_into_steps(strokes: Strokes) -> tuple[Array, Array]:
    """Resample `strokes` and return each step's midpoint and displacement, both of shape (step_count, 2)."""
    polylines = [resample_stroke(stroke, RESAMPLING_STEP) for stroke in strokes]
    displacements = np.concatenate([np.diff(polyline, axis=0) for polyline in polylines])
    return np.concatenate([polyline[:-1] for polyline in polylines]) + displacements / 2, displacements


def _deskew_steps(midpoints: Array, displacements: Array) -> tuple[Array, Array]:
    """Center the steps, remove their slant and normalize their size."""
    weights = np.hypot(*displacements.T) + 1e-6
    weights /= weights.sum()
    centered = midpoints - weights @ midpoints
    (var_x, covariance), (_, var_y) = (centered.T * weights) @ centered + 0.5 * np.eye(2)
    slant = np.clip(covariance / var_y, -1.2, 1.2)
    std_x = np.sqrt(var_x - slant * covariance)
    matrix = np.array([[1, 0], [-slant, 1]]) * [(TARGET_STD_X / std_x) ** WIDTH_EXPONENT / TARGET_STD_X, var_y**-0.5]
    return centered @ matrix, displacements @ matrix


def _compute_cell_weights(midpoints: Array) -> Array:
    """Return Gaussian weights of shape (step_count, cell_count)."""
    x_weights, y_weights = np.exp(-0.5 * ((midpoints.T[..., None] - _CELL_CENTERS) / CELL_SIGMA) ** 2)
    return (y_weights[:, :, None] * x_weights[:, None, :]).reshape(len(midpoints), -1)


def compute_pen_bits(strokes: Strokes) -> Array:
    """Return a boolean array of shape (PEN_BIT_COUNT,)."""
    midpoints, displacements = _deskew_steps(*_split_into_steps(scale_to_digit_box(strokes)))
    angles = np.arctan2(displacements[:, 1], displacements[:, 0]) * DIRECTION_COUNT / (2 * np.pi)
    # Each step is split between the two nearest directions.
    half_turn = DIRECTION_COUNT / 2
    angle_offsets = (angles - np.arange(DIRECTION_COUNT)[:, None] + half_turn) % DIRECTION_COUNT - half_turn
    lengths = np.maximum(1 - np.abs(angle_offsets), 0) * np.hypot(*displacements.T)
    return (lengths @ _compute_cell_weights(midpoints)).ravel() > ACTIVATION_THRESHOLD


def with_reversed_styles(styles: StyleCounts) -> StyleCounts:
    """Return `styles` followed by a copy of each with opposite directions, as if every stroke were reversed."""
    reversed_counts = np.roll(styles.feature_counts, PEN_BIT_COUNT // 2, axis=1)
    return concatenate_style_counts([styles, styles._replace(feature_counts=reversed_counts)])


def map_pen_values_to_pixels(values: Array, strokes: Strokes) -> Array:
    """Distribute each bit's values over the nearby pixels of the normalized `strokes`, preserving column sums.

    `values` has shape (PEN_BIT_COUNT, column_count), and the result (784, column_count).
    """
    midpoints, displacements = _split_into_steps(normalize_strokes(strokes))
    weights = _compute_cell_weights(_deskew_steps(midpoints, displacements)[0]) + 1e-300
    cell_values = values.reshape(DIRECTION_COUNT, CELLS_PER_AXIS * CELLS_PER_AXIS, -1).sum(axis=0)
    step_values = (weights / weights.sum(axis=0)) @ cell_values
    columns, rows = np.clip(midpoints, 0, IMAGE_SIZE - 1).astype(int).T
    pixel_values = np.zeros((PIXEL_COUNT, values.shape[1]))
    np.add.at(pixel_values, rows * IMAGE_SIZE + columns, step_values)
    return pixel_values
