"""Fit the styles model: each class is a mixture of Bernoulli components (writing styles) over edge bits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nbgui.bayes.mixture import (
    BernoulliMixture,
    StyleCounts,
    compute_style_means,
    concatenate_style_counts,
    fit_style_counts,
    sum_by_style,
)
from nbgui.bayes.model import Array, NaiveBayes
from nbgui.bayes.splits import make_holdout_mask
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.bundled_styles import BundledStyles
from nbgui.kinds.digits.edge_features import EDGE_BIT_COUNT, deskew_and_compute_bits
from nbgui.kinds.digits.outlier_calibration import OutlierCalibration, compute_normalized_nll
from nbgui.kinds.digits.pen_features import with_reversed_styles
from nbgui.kinds.digits.pixel_classifier import PixelClassifier
from nbgui.kinds.digits.styles_classifier import StylesClassifier
from nbgui.pipeline.options import TrainingOptions
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

# Tuned on rows held out from MNIST's training set.
MAX_STYLE_COUNT = 128
MIXTURE_COUNT = 2  # per class, fitted from different initializations and pooled
SMOOTHING_ALPHA = 0.05
ROWS_PER_STYLE = 4
CALIBRATION_ROW_COUNT = 4000


@dataclass(frozen=True)
class EdgeFeatures:
    deskewed_images: Array
    bits: Array
    total_intensities: Array

    @classmethod
    def from_images(cls, images: Array, progress: Progress) -> Self:
        image_count = len(images)
        features = cls(
            np.empty((image_count, PIXEL_COUNT), np.uint8),
            np.empty((image_count, EDGE_BIT_COUNT), bool),
            np.empty(image_count),
        )

        def compute_batch(rows: slice) -> None:
            features.deskewed_images[rows], features.bits[rows] = deskew_and_compute_bits(images[rows])
            features.total_intensities[rows] = images[rows].sum(axis=1, dtype=np.uint32)

        map_in_parallel(compute_batch, make_batch_slices(image_count, 128), progress, "Finding edges")
        return features


def _fit_class_styles(
    images: Array, bits: Array, class_index: int, style_count: int, rng: np.random.Generator
) -> tuple[StyleCounts, Array]:
    """Cluster one class's `bits` into at most `style_count` styles; return their counts and mean images."""
    if not len(bits):  # A class that is absent from a fold still needs a style; its prior rules it out.
        images, bits = np.zeros((1, PIXEL_COUNT), np.uint8), np.zeros((1, EDGE_BIT_COUNT), bool)
    styles, assignments = fit_style_counts(bits, class_index, style_count, rng)
    return styles, compute_style_means(images, assignments)


def fit_styles_classifier(
    features: EdgeFeatures,
    rows: Array,
    labels: Array,
    bundled_styles: BundledStyles | None,
    pixel_classifier: PixelClassifier,
    options: TrainingOptions,
    progress: Progress,
) -> StylesClassifier:
    """Fit on the `rows` of `features`, whose class indices are `labels`, and add any `bundled_styles`."""
    class_count = len(pixel_classifier.classes)
    holdout_mask = make_holdout_mask(labels, int(np.clip(len(rows) // CALIBRATION_ROW_COUNT, 5, 100)))
    max_style_count = int(np.clip(4096 // class_count, 4, MAX_STYLE_COUNT))

    def fit_class(class_index: int) -> list[tuple[StyleCounts, Array]]:
        class_rows = rows[(labels == class_index) & ~holdout_mask]
        images, bits = features.deskewed_images[class_rows], features.bits[class_rows]
        style_count = int(np.clip(len(class_rows) // ROWS_PER_STYLE, 1, max_style_count))
        rng = np.random.default_rng(class_index)
        return [_fit_class_styles(images, bits, class_index, style_count, rng) for _ in range(MIXTURE_COUNT)]

    mixtures_by_class = map_in_parallel(fit_class, range(class_count), progress, "Learning styles")
    parts = [part for mixtures in mixtures_by_class for part in mixtures]
    if bundled_styles:
        parts.append((bundled_styles.edge_styles, bundled_styles.mean_images))
    styles, order = concatenate_style_counts(styles for styles, _ in parts).sort_by_class()
    blocks = [BernoulliMixture(SMOOTHING_ALPHA, *styles)]
    if bundled_styles:
        pen_styles, _ = with_reversed_styles(bundled_styles.pen_styles).sort_by_class()
        blocks.append(BernoulliMixture(SMOOTHING_ALPHA, *pen_styles))
    min_total_intensity = float(0.75 * np.quantile(features.total_intensities[rows], 0.0002))
    classifier = StylesClassifier(
        classes=pixel_classifier.classes,
        options=options,
        naive_bayes=NaiveBayes(pixel_classifier.naive_bayes.class_sizes, 1.0, tuple(blocks)),
        label_name=pixel_classifier.label_name,
        missing_values=pixel_classifier.missing_values,
        reference_classifier=pixel_classifier,
        mean_images=np.concatenate([images for _, images in parts])[order],
        outlier_calibration=OutlierCalibration(min_total_intensity=min_total_intensity),
    )
    if not holdout_mask.any():
        return classifier
    return _calibrate_classifier(classifier, features.bits[rows[holdout_mask]], labels[holdout_mask], progress)


def _calibrate_classifier(
    classifier: StylesClassifier, bits: Array, labels: Array, progress: Progress
) -> StylesClassifier:
    """Fit the outlier threshold and score scale on held-out rows, then add each row to its class's nearest style."""
    mixture = classifier.edge_mixture

    def score_batch(rows: slice) -> tuple[Array, Array]:
        scores = mixture.compute_style_scores(bits[rows])
        true_class_scores = np.where(labels[rows, None] == mixture.style_classes, scores, -np.inf)
        return mixture.pool_style_scores(scores), true_class_scores.argmax(axis=1)

    batch_results = map_in_parallel(score_batch, make_batch_slices(len(bits), 500), progress, "Calibrating")
    log_likelihoods, nearest_styles = map(np.concatenate, zip(*batch_results, strict=True))
    normalized_nlls = compute_normalized_nll(log_likelihoods, bits)
    calibration = classifier.outlier_calibration.fit_threshold(normalized_nlls)
    joint = log_likelihoods + classifier.naive_bayes.log_prior
    scale = calibration.fit_score_scale(joint, normalized_nlls / calibration.nll_threshold, labels)
    style_count = len(mixture.style_sizes)
    updated_mixture = replace(
        mixture,
        feature_counts=mixture.feature_counts + sum_by_style(bits, nearest_styles, style_count),
        style_sizes=mixture.style_sizes + np.bincount(nearest_styles, minlength=style_count),
    )
    blocks = (updated_mixture, *classifier.naive_bayes.blocks[1:])
    naive_bayes = replace(classifier.naive_bayes, blocks=blocks, weights=(scale,) * len(blocks), prior_weight=scale)
    return replace(classifier, naive_bayes=naive_bayes, outlier_calibration=calibration)
