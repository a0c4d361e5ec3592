"""Data augmentation: random distortions that imitate the variation between writers."""

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT
from nbgui.kinds.digits.strokes import Strokes, scale_to_digit_box


def distort_image(image: Array, copy_count: int, rng: np.random.Generator) -> Array:
    """Return slightly rotated, stretched, bent and shifted copies of `image`, shape (copy_count, 784)."""
    y, x = (np.indices((IMAGE_SIZE, IMAGE_SIZE)).reshape(2, -1) / (IMAGE_SIZE / 2) - 1).astype(np.float32)
    basis = np.array([np.ones(PIXEL_COUNT, np.float32), y, x, y * y, y * x, x * x])
    coefficient_stds = np.array([0.4, 0.9, 0.9, 1.2, 1.2, 1.2])
    # A random quadratic warp.
    displacements = (rng.normal(size=(2, copy_count, 6)) * coefficient_stds).astype(np.float32) @ basis

    # Bilinear interpolation, with one pixel of zero padding.
    padded = np.pad(image.reshape(IMAGE_SIZE, IMAGE_SIZE), 1).ravel().astype(np.float32)
    grid = (np.array([y, x])[:, None] + 1) * (IMAGE_SIZE / 2)
    coordinates = np.clip(grid + displacements + 1, 0, IMAGE_SIZE + 0.99)
    rows, columns = coordinates.astype(np.int32)
    dy, dx = coordinates - np.floor(coordinates)
    top_left = rows * (IMAGE_SIZE + 2) + columns
    top, bottom = (
        padded.take(index) * (1 - dx) + padded.take(index + 1) * dx for index in (top_left, top_left + IMAGE_SIZE + 2)
    )
    return (top * (1 - dy) + bottom * dy).astype(np.uint8)


def distort_strokes(strokes: Strokes, rng: np.random.Generator) -> list[Array]:
    """Return one copy of `strokes` under a random sinusoidal warp and a random linear map."""
    frequencies, phases = rng.normal(0, 0.15, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    linear_map = np.eye(2) + rng.normal(0, 0.1, (2, 2))
    return [(stroke + np.sin(stroke @ frequencies + phases)) @ linear_map for stroke in scale_to_digit_box(strokes)]
