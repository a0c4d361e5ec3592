"""Build the three styles of a user example: the exact drawing, its distorted copies, and the mean of both."""

from collections.abc import Sequence

import numpy as np

from nbgui.bayes.mixture import BernoulliMixture, StyleCounts
from nbgui.bayes.model import Array
from nbgui.kinds.digits.augmentation import distort_image, distort_strokes
from nbgui.kinds.digits.edge_features import compute_edge_bits, deskew_and_compute_bits
from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.pen_features import compute_pen_bits, with_reversed_styles
from nbgui.pipeline.queries import UserExample

DISTORTED_COPY_COUNT = 24


def deduplicate_user_examples(user_examples: Sequence[UserExample]) -> list[UserExample]:
    """Keep only the last of the user examples whose drawings have identical edge bits."""
    examples_by_bits = {}
    for user_example in user_examples:
        bits = compute_edge_bits(DigitImages.from_drawings(user_example.drawing).pixels)
        examples_by_bits[bits.tobytes()] = user_example
    return list(examples_by_bits.values())


def _build_style_counts(bits: Array, distorted_bits: Array, class_index: int) -> StyleCounts:
    exact_counts, distorted_counts = bits * DISTORTED_COPY_COUNT, distorted_bits.sum(axis=0)
    counts = np.array([exact_counts, (exact_counts + distorted_counts) // 2, distorted_counts], np.int32)
    return StyleCounts(counts, np.full(3, DISTORTED_COPY_COUNT), np.full(3, class_index))


def build_edge_styles(user_example: UserExample, class_index: int) -> tuple[StyleCounts, Array]:
    """Return the edge styles of `user_example`, and a mean image for each."""
    (image,) = DigitImages.from_drawings(user_example.drawing).pixels
    deskewed_image, (bits,) = deskew_and_compute_bits(image)
    distorted_bits = compute_edge_bits(distort_image(image, DISTORTED_COPY_COUNT, np.random.default_rng(0)))
    return _build_style_counts(bits, distorted_bits, class_index), np.repeat(deskewed_image, 3, axis=0)


def build_pen_styles(user_example: UserExample, class_index: int, pen_mixture: BernoulliMixture) -> StyleCounts:
    strokes = DigitImages.from_drawings(user_example.drawing).strokes_by_row.get(0)
    if strokes is None:  # An image has no pen data, but a new class needs a style, so use the average of all.
        feature_counts, style_size = pen_mixture.feature_counts.sum(axis=0), pen_mixture.style_sizes.sum()
        return StyleCounts(feature_counts[None], style_size[None], np.array([class_index]))
    rng = np.random.default_rng(0)
    distorted_bits = np.array([compute_pen_bits(distort_strokes(strokes, rng)) for _ in range(DISTORTED_COPY_COUNT)])
    return with_reversed_styles(_build_style_counts(compute_pen_bits(strokes), distorted_bits, class_index))
