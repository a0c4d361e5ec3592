"""The textbook digit classifier: Bernoulli naive Bayes on binarized pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbgui.bayes.likelihoods import Bernoulli
from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE, PIXEL_COUNT
from nbgui.kinds.digits.classifier import PIXEL_TERM_NAMES, DigitClassifier, SegmentedImages
from nbgui.kinds.digits.images import DigitImages
from nbgui.pipeline.factors import CountEstimate, Factor, Factorization, select_top_terms


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PixelClassifier(DigitClassifier):
    @property
    def description(self) -> str:
        options = self.options
        return f"Textbook Bernoulli naive Bayes on pixels above {options.threshold}, λ = {options.exact_smoothing}."

    @property
    def block(self) -> Bernoulli:
        (block,) = self.naive_bayes.blocks
        assert isinstance(block, Bernoulli)
        return block

    def _compute_joint_scores(self, images: DigitImages) -> Array:
        return self.naive_bayes.compute_joint_log_likelihood([images.pixels > self.options.threshold])

    def compute_terms(self, features: SegmentedImages, class_indices: list[int]) -> tuple[Sequence[str], Array]:
        terms = self.naive_bayes.compute_terms(0, features.images.pixels > self.options.threshold, class_indices)
        return PIXEL_TERM_NAMES, np.vstack([self.naive_bayes.log_prior[class_indices], terms])

    def build_estimate(self, pixel: int, is_foreground: bool, class_index: int) -> CountEstimate:
        total = int(self.block.class_sizes[class_index])
        count = int(self.block.feature_counts[pixel, class_index])
        smoothing = self.options.exact_smoothing
        return CountEstimate(
            class_index, pixel, is_foreground, count if is_foreground else total - count, total, 2, smoothing, "image"
        )

    def compute_factors(self, features: SegmentedImages, class_indices: list[int]) -> Factorization:
        is_foreground = (features.images.pixels[0] > self.options.threshold).tolist()
        pixels, remainder = select_top_terms(self.compute_terms(features, class_indices)[1][1:], class_indices)
        factors = [
            Factor(
                f"pixel {pixel // IMAGE_SIZE},{pixel % IMAGE_SIZE}",
                str(int(is_foreground[pixel])),
                {index: self.build_estimate(pixel, is_foreground[pixel], index) for index in class_indices},
            )
            for pixel in pixels
        ]
        return Factorization(factors, remainder, f"the other {PIXEL_COUNT - len(factors)} pixels")

    def validate_state(self) -> None:
        feature_counts = self.block.feature_counts
        if len(feature_counts) != PIXEL_COUNT:
            raise ValueError(f"feature_counts has {len(feature_counts)} rows, expected {PIXEL_COUNT}")
        if (feature_counts > self.block.class_sizes).any():
            raise ValueError("feature_counts exceeds class_sizes")
