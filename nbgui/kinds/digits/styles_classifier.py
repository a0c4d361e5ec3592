"""The default digit classifier: a mixture of styles over edge bits and, for drawings, another over pen bits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nbgui.bayes.decision import compute_posterior
from nbgui.bayes.metrics import Label
from nbgui.bayes.mixture import BernoulliMixture
from nbgui.bayes.model import Array
from nbgui.formatting import format_count
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.classifier import PIXEL_TERM_NAMES, DigitClassifier, SegmentedImages
from nbgui.kinds.digits.edge_features import EDGE_BIT_COUNT, compute_edge_bits, map_edge_values_to_pixels
from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.outlier_calibration import OutlierCalibration, compute_normalized_nll
from nbgui.kinds.digits.pen_features import PEN_BIT_COUNT, compute_pen_bits, map_pen_values_to_pixels
from nbgui.kinds.digits.segmentation import SymbolScore
from nbgui.kinds.digits.user_examples import build_edge_styles, build_pen_styles, deduplicate_user_examples
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.queries import UserExample
from nbgui.pipeline.user_examples import TeachableClassifier
from nbgui.progress import make_batch_slices

EDGE_BLOCK_INDEX, PEN_BLOCK_INDEX = 0, 1
PEN_TERM_NAMES = [f"pen at {name}" for name in PIXEL_TERM_NAMES]
# Tuned on held-out Pendigits writers.
PEN_NLL_THRESHOLD = 1.3
PHOTO_OUTLIER_MULTIPLIER = 1.12  # A photo is rendered at a uniform stroke width, so it should fit better than a scan.
DRAWING_WEIGHT = 0.7  # Edge and pen bits are correlated, so their unweighted sum would be overconfident.


class _Scores(NamedTuple):
    joint: Array  # before multiplication by `scale_factors`
    scale_factors: Array
    outlier_scores: Array
    edge_bits: Array
    pen_bits: Array | None  # only for the rows that have strokes


def _compute_edge_bits_in_batches(pixels: Array) -> Array:
    return np.vstack([compute_edge_bits(pixels[rows]) for rows in make_batch_slices(len(pixels), 128)])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StylesClassifier(DigitClassifier, TeachableClassifier[DigitImages, SegmentedImages]):
    """The blocks exclude user examples; `extended_classifier` includes them.

    A class that occurs only in user examples has a class size of 0.
    """

    term_name = "edges"

    mean_images: Array  # the mean deskewed image of each edge style
    outlier_calibration: OutlierCalibration = field(default_factory=OutlierCalibration)

    @property
    def description(self) -> str:
        style_text = format_count(len(self.mean_images), "writing style")
        pen_text = f", and for {len(self.pen_mixture.style_sizes):,} ways to move the pen" if self.pen_mixture else ""
        extra_text = " They include forms that MNIST lacks." if self.options.extra_forms else ""
        return f"A naive Bayes model for each of {style_text}{pen_text}.{extra_text}"

    @property
    def edge_mixture(self) -> BernoulliMixture:
        block = self.naive_bayes.blocks[EDGE_BLOCK_INDEX]
        assert isinstance(block, BernoulliMixture)
        return block

    @property
    def pen_mixture(self) -> BernoulliMixture | None:
        blocks = self.naive_bayes.blocks[PEN_BLOCK_INDEX:]
        return next((block for block in blocks if isinstance(block, BernoulliMixture)), None)

    @property
    def trained_classes(self) -> tuple[Label, ...]:
        return self.classes[: self.edge_mixture.style_classes[-1] + 1]

    def with_user_examples(self, user_examples: tuple[UserExample, ...]) -> Self:
        """Return a copy with `user_examples`. Their new labels become classes after the trained ones."""
        if user_examples == self.user_examples:
            return self
        classes = trained_classes = self.trained_classes
        for example in deduplicate_user_examples(user_examples):
            if ValueIndex(classes).find_index(example.label) < 0:
                classes += (example.label,)
        naive_bayes = self.naive_bayes
        if classes != self.classes:
            trained_count = len(trained_classes)
            class_sizes = np.pad(naive_bayes.class_sizes[:trained_count], (0, len(classes) - trained_count))
            naive_bayes = replace(naive_bayes, class_sizes=class_sizes)
        classifier = replace(self, user_examples=user_examples, classes=classes, naive_bayes=naive_bayes)
        options = classifier.filter_decision_options(self.decision_options)
        return replace(classifier, costs=options.costs, priors=options.priors)

    @cached_property
    def extended_classifier(self) -> Self:
        """A copy whose mixtures include the styles of the user examples."""
        if not self.user_examples:
            return self
        examples = [
            (example, self.get_class_index(example.label)) for example in deduplicate_user_examples(self.user_examples)
        ]
        styles, mean_images = zip(*(build_edge_styles(*example) for example in examples), strict=True)
        mixture, order = self.edge_mixture.with_added_styles(styles)
        blocks = [mixture]
        if pen_mixture := self.pen_mixture:
            pen_styles = (build_pen_styles(*example, pen_mixture) for example in examples)
            blocks.append(pen_mixture.with_added_styles(pen_styles)[0])
        # A new class gets the mean size of the trained classes.
        class_sizes, trained_count = self.naive_bayes.class_sizes.copy(), len(self.trained_classes)
        class_sizes[trained_count:] = np.ceil(class_sizes[:trained_count].mean())
        naive_bayes = replace(self.naive_bayes, class_sizes=class_sizes, blocks=tuple(blocks))
        sorted_images = np.vstack([self.mean_images, *mean_images])[order]
        return replace(self, naive_bayes=naive_bayes, mean_images=sorted_images, user_examples=())

    def _score_candidates(self, pixels: Array) -> list[SymbolScore]:
        bits = _compute_edge_bits_in_batches(pixels)
        log_likelihood = self.extended_classifier.edge_mixture.compute_log_likelihood(bits)
        outlier_scores = compute_normalized_nll(log_likelihood, bits) / self.outlier_calibration.nll_threshold
        posterior = compute_posterior(self.naive_bayes.get_block_weight(EDGE_BLOCK_INDEX) * log_likelihood)
        columns = outlier_scores, posterior.argmax(axis=1), posterior.max(axis=1)
        return list(map(SymbolScore, *(column.tolist() for column in columns), strict=True))

    def _get_outlier_scores(self, images: DigitImages) -> Array:
        return self._get_scores(images).outlier_scores

    def _get_scores(self, images: DigitImages) -> _Scores:
        """Return cached scores: one explanation needs them three times and must be ready within a frame."""
        if self not in images.score_cache:
            images.score_cache[self] = self._compute_scores(images)
        return images.score_cache[self]

    def _compute_scores(self, images: DigitImages) -> _Scores:
        """Sum the blocks here rather than in `NaiveBayes`, because outlier scores need each block's likelihood."""
        naive_bayes, pen_mixture = self.extended_classifier.naive_bayes, self.extended_classifier.pen_mixture
        edge_bits = _compute_edge_bits_in_batches(images.pixels)
        log_likelihood = self.extended_classifier.edge_mixture.compute_log_likelihood(edge_bits)
        joint = naive_bayes.log_prior + naive_bayes.get_block_weight(EDGE_BLOCK_INDEX) * log_likelihood
        outlier_scores = compute_normalized_nll(log_likelihood, edge_bits) / self.outlier_calibration.nll_threshold
        photo_rows = [
            row for row, handwriting in enumerate(images.handwriting) if handwriting and not handwriting.is_drawn
        ]
        outlier_scores[photo_rows] *= PHOTO_OUTLIER_MULTIPLIER
        weights = np.ones(len(images))
        pen_bits = None
        if pen_mixture and (strokes_by_row := images.strokes_by_row):
            rows = list(strokes_by_row)
            pen_bits = np.array([compute_pen_bits(strokes) for strokes in strokes_by_row.values()])
            log_likelihood = pen_mixture.compute_log_likelihood(pen_bits)
            joint[rows] += naive_bayes.get_block_weight(PEN_BLOCK_INDEX) * log_likelihood
            pen_outlier_scores = compute_normalized_nll(log_likelihood, pen_bits) / PEN_NLL_THRESHOLD
            outlier_scores[rows] = np.sqrt((outlier_scores[rows] ** 2 + pen_outlier_scores**2) / 2)
            weights[rows] = DRAWING_WEIGHT
        total_intensities = np.maximum(images.pixels.sum(axis=1, dtype=np.uint32), 1)
        outlier_scores = np.maximum(outlier_scores, self.outlier_calibration.min_total_intensity / total_intensities)
        scale_factors = weights * self.outlier_calibration.compute_shrinkage(weights[:, None] * joint, outlier_scores)
        return _Scores(joint, scale_factors, outlier_scores, edge_bits, pen_bits)

    def _compute_joint_scores(self, images: DigitImages) -> Array:
        scores = self._get_scores(images)
        return scores.scale_factors[:, None] * scores.joint

    def _detect_outliers(self, images: DigitImages, joint: Array) -> Array:
        if self in images.score_cache:
            return self._get_scores(images).outlier_scores > 1
        # Shrinkage caps the confidence of every outlier, so rows above the cap need no rescoring.
        # The cap applies before the user's priors, which `joint` includes.
        confidences = compute_posterior(joint - np.log(self.prior_ratios)).max(axis=1)
        candidate_rows = np.flatnonzero(confidences <= self.outlier_calibration.max_outlier_confidence)
        is_outlier = np.zeros(len(images), bool)
        for start in range(0, len(candidate_rows), 512):
            rows = candidate_rows[start : start + 512]
            is_outlier[rows] = self._get_scores(images[rows]).outlier_scores > 1
        return is_outlier

    def compute_terms(self, features: SegmentedImages, class_indices: list[int]) -> tuple[Sequence[str], Array]:
        """Return the prior, one edge term per pixel and, for a drawing, one pen term per pixel.

        The prior includes the mixture weights of the matching styles.
        """
        images, naive_bayes = features.images, self.extended_classifier.naive_bayes
        scores = self._get_scores(images)
        terms = naive_bayes.compute_terms(EDGE_BLOCK_INDEX, scores.edge_bits, class_indices)
        names, prior = PIXEL_TERM_NAMES, naive_bayes.log_prior[class_indices] + terms[-1]
        edge_terms = [map_edge_values_to_pixels(bit_terms, images.pixels) for bit_terms in terms[:-1].T]
        pixel_terms = [np.column_stack(edge_terms)]
        if scores.pen_bits is not None:
            terms = naive_bayes.compute_terms(PEN_BLOCK_INDEX, scores.pen_bits, class_indices)
            names, prior = PIXEL_TERM_NAMES + PEN_TERM_NAMES, prior + terms[-1]
            pixel_terms.append(map_pen_values_to_pixels(terms[:-1], images.strokes_by_row[0]))
        return names, scores.scale_factors * np.vstack([prior, *pixel_terms])

    def find_best_style(self, image: Array, class_index: int) -> int:
        scores = self.edge_mixture.compute_style_scores(compute_edge_bits(image))[0]
        return int(np.where(self.edge_mixture.style_classes == class_index, scores, -np.inf).argmax())

    def sample_image(self, class_index: int, rng: np.random.Generator) -> Array:
        """Sample a style, then sample binary pixels from its mean image, since edge bits cannot be displayed."""
        weights = self.edge_mixture.style_sizes * (self.edge_mixture.style_classes == class_index)
        mean_image = self.mean_images[rng.choice(len(weights), p=weights / weights.sum())]
        return rng.random(PIXEL_COUNT) * 255 < mean_image

    def validate_state(self) -> None:
        trained_classes = self.trained_classes
        self.edge_mixture.validate_counts(EDGE_BIT_COUNT, len(trained_classes))
        if self.pen_mixture:
            self.pen_mixture.validate_counts(PEN_BIT_COUNT, len(trained_classes))
        if (block_count := len(self.naive_bayes.blocks)) > PEN_BLOCK_INDEX + 1:
            raise ValueError(f"the model has {block_count} blocks, expected at most {PEN_BLOCK_INDEX + 1}")
        if len(self.mean_images) != (style_count := len(self.edge_mixture.style_sizes)):
            raise ValueError(f"mean_images has {len(self.mean_images)} rows, expected {style_count}")
        calibration = self.outlier_calibration
        if not calibration.nll_threshold > 0:
            raise ValueError(f"nll_threshold must be > 0, got {calibration.nll_threshold}")
        if not calibration.min_total_intensity < np.inf:
            raise ValueError(f"min_total_intensity must be finite, got {calibration.min_total_intensity}")
        if self.without_user_examples().with_user_examples(self.user_examples).classes != self.classes:
            raise ValueError("the labels of user_examples do not match classes")
        if self.reference_classifier and self.reference_classifier.classes != trained_classes:
            raise ValueError("reference_classifier.classes differs from trained_classes")
