"""Base class of both digit classifiers: segmentation into symbols, and notes on uncertain predictions."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from nbgui.bayes.decision import NO_PREDICTION, compute_posterior
from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.kinds.digits import IMAGE_SIZE
from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.page import Page, PageInk, get_page_inks
from nbgui.kinds.digits.page_assembly import (
    BLANK_NOTE,
    LOW_CONFIDENCE_NOTE,
    LOW_CONFIDENCE_THRESHOLD,
    build_page,
    is_whole_symbol_better,
    is_whole_symbol_candidate,
)
from nbgui.kinds.digits.page_segmentation import (
    ScoreCache,
    SegmentedPage,
    SymbolPrediction,
    SymbolPredictions,
    segment_pages,
)
from nbgui.kinds.digits.segmentation import TYPICAL_OUTLIER_SCORE, SymbolScore
from nbgui.kinds.digits.strokes import Handwriting
from nbgui.kinds.digits.word_detection import reject_words
from nbgui.pipeline.classifier import ZERO_LIKELIHOOD_NOTE, BatchPrediction, Classifier
from nbgui.pipeline.explanation import Explanation
from nbgui.progress import Progress, ignore_progress, limit_blas_threads, make_batch_slices, map_in_parallel
lazy from nbgui.io.sheet import StringArray, to_string_array

PIXEL_TERM_NAMES = [f"row {row}, column {column}" for row in range(IMAGE_SIZE) for column in range(IMAGE_SIZE)]
OUTLIER_NOTE = "Not sure: this is unlike the training images."
DECIMAL_DIGITS = frozenset("0123456789")
PICTURE_BATCH_SIZE = 16
MAX_CACHED_PREDICTION_COUNT = 2000
MAX_WHOLE_SYMBOL_ASPECT = 2.5  # Wider ink is a row of symbols, however well it fits a class.


@dataclass(frozen=True, eq=False)
class Transcription:
    """What `classifier` read in one example."""

    classifier: DigitClassifier
    segmented_pages: Sequence[SegmentedPage]
    pages: tuple[Page, ...]

    @cached_property
    def symbols(self) -> DigitImages:
        """The symbols of all pages, in reading order."""
        return DigitImages.from_handwriting([symbol for page in self.segmented_pages for symbol in page.symbols])

    @cached_property
    def is_single_symbol(self) -> bool:
        """Whether the prediction is one class, as opposed to a text or nothing."""
        return [len(cell.tokens) for page in self.segmented_pages for cell in page.cells] == [1]

    @property
    def is_plain_symbol(self) -> bool:
        """Whether one symbol accounts for all the ink, so that its class probabilities are the whole result."""
        return self.is_single_symbol and all(page.confidence and not page.unread_ink for page in self.pages)

    def explain(self) -> Explanation:
        labels = [symbol.label for page in self.pages for number in page.numbers for symbol in number.symbols]
        if not labels or None in labels:
            note = ZERO_LIKELIHOOD_NOTE if labels else min(self.pages, key=lambda page: page.confidence).note
            return Explanation(None, dict.fromkeys(self.classifier.classes, 0.0), (note,))
        text = "\n".join(page.text for page in self.pages if page.numbers)
        prediction = labels[0] if self.is_single_symbol and labels[0] is not None else text
        notes = tuple(
            f"Page {number}: {page.note}" if len(self.pages) > 1 else page.note
            for number, page in enumerate(self.pages, 1)
            if page.note
        )
        return Explanation(prediction, {prediction: math.prod(page.confidence for page in self.pages)}, notes)


@dataclass(frozen=True, eq=False)
class SegmentedImages:
    images: DigitImages  # one symbol per example; blank if the example has several
    transcriptions: Mapping[int, Transcription] = field(default_factory=dict)  # of each row that has handwriting

    @cached_property
    def sequences_by_row(self) -> dict[int, Transcription]:
        """The transcriptions that the class probabilities of one symbol do not describe."""
        return {row: item for row, item in self.transcriptions.items() if not item.is_plain_symbol}

    def get_symbol_images(self, row: int) -> DigitImages:
        sequence = self.sequences_by_row.get(row)
        return sequence.symbols if sequence and len(sequence.symbols) else self.images[row : row + 1]

    def split_symbols(self) -> list[SegmentedImages]:
        """Return each symbol of the first example, or an empty list if it is one symbol and nothing else."""
        if 0 not in self.sequences_by_row:
            return []
        images = self.sequences_by_row[0].symbols
        handwriting = images.handwriting
        return [
            SegmentedImages(DigitImages(row[None], (item,)))
            for row, item in zip(images.pixels, handwriting, strict=True)
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DigitClassifier(Classifier[DigitImages, SegmentedImages]):
    kind_name = "digits"
    term_name = "pixels"

    @abstractmethod
    def _compute_joint_scores(self, images: DigitImages) -> Array:
        """Return the joint log-likelihoods, shape (image_count, class_count)."""

    def _score_candidates(self, pixels: Array) -> list[SymbolScore]:
        """Score each row of `pixels`. With the default constant, segmentation uses geometry only."""
        return [SymbolScore(TYPICAL_OUTLIER_SCORE, 0, 1)] * len(pixels)

    def _get_outlier_scores(self, images: DigitImages) -> Array:
        return np.zeros(len(images))

    def _detect_outliers(self, images: DigitImages, joint: Array) -> Array:
        """Return a mask of the images that are unlike the training images."""
        return np.zeros(len(images), bool)

    @cached_property
    def _candidate_scores(self) -> ScoreCache:
        return {}

    @cached_property
    def _drawn_symbol_predictions(self) -> dict[tuple[bytes, ...], SymbolPrediction]:
        """A cache by serialized strokes, so that a pen movement classifies only its own symbol."""
        return {}

    def encode(self, examples: DigitImages, progress: Progress = ignore_progress) -> SegmentedImages:
        """Segment the handwriting in `examples`. Feature bits are computed later, per batch, during scoring."""
        handwriting_by_row = {row: item for row, item in enumerate(examples.handwriting) if item}
        if not handwriting_by_row:
            return SegmentedImages(examples)
        items = list(handwriting_by_row.values())
        batches = [items[rows] for rows in make_batch_slices(len(items), PICTURE_BATCH_SIZE)]
        with limit_blas_threads():
            results = map_in_parallel(self._read_batch_pages, batches, progress, "Finding symbols")
        transcriptions = dict(zip(handwriting_by_row, (item for batch in results for item in batch), strict=True))
        pixels, handwriting = examples.pixels.copy(), list(examples.handwriting)
        for row, transcription in transcriptions.items():
            pixels[row], handwriting[row] = 0, None
            if transcription.is_single_symbol:
                pixels[row], handwriting[row] = transcription.symbols.pixels[0], transcription.symbols.handwriting[0]
        return SegmentedImages(DigitImages(pixels, tuple(handwriting)), transcriptions)

    def read_pages(self, handwriting: Handwriting) -> tuple[Page, ...]:
        """Return the numbers and the unread ink of each page of a `Picture`, or of a drawing's strokes."""
        with limit_blas_threads():
            return self._read_batch_pages([handwriting])[0].pages

    def _read_batch_pages(self, batch: Sequence[Handwriting]) -> list[Transcription]:
        inks_by_example = list(map(get_page_inks, batch))
        inks = [ink for example_inks in inks_by_example for ink in example_inks]
        pages_by_ink = {page.ink: page for page in self._find_whole_symbols(inks)}
        other_inks = [ink for ink in inks if ink not in pages_by_ink]
        pages = segment_pages(other_inks, self._score_candidates, self._candidate_scores)
        whole_pages = {
            page: SegmentedPage.from_single_symbol(page.ink) for page in pages if is_whole_symbol_candidate(page)
        }
        predictions = self._predict_symbols([*pages_by_ink.values(), *pages, *whole_pages.values()])
        for page in pages:
            is_whole = page in whole_pages and is_whole_symbol_better(whole_pages[page], page, predictions)
            pages_by_ink[page.ink] = whole_pages[page] if is_whole else reject_words(page, predictions)
        return [self._build_transcription([pages_by_ink[ink] for ink in item], predictions) for item in inks_by_example]

    def _find_whole_symbols(self, inks: Sequence[PageInk]) -> list[SegmentedPage]:
        """Return the pages that are one symbol of a class other than a decimal digit, which may have several marks."""
        names = list(map(str, self.classes))
        if set(names) == DECIMAL_DIGITS:
            return []
        pages = [SegmentedPage.from_single_symbol(ink) for ink in inks if ink.components]
        has_all_digits = DECIMAL_DIGITS.issubset(names)
        if not pages or (not has_all_digits and max(map(len, names)) > 1):  # Longer labels cannot form a text.
            return pages
        symbols = DigitImages.from_handwriting([page.symbols[0] for page in pages])

        def is_whole_symbol(page: SegmentedPage, score: SymbolScore) -> bool:
            if has_all_digits:
                return score.outlier_score <= 1 and names[score.class_index] not in DECIMAL_DIGITS
            left, top, right, bottom = page.symbols[0].bounding_box
            return bool(score.outlier_score <= 1 and right - left <= MAX_WHOLE_SYMBOL_ASPECT * (bottom - top))

        return list(compress(pages, map(is_whole_symbol, pages, self._score_candidates(symbols.pixels), strict=True)))

    def _predict_symbols(self, pages: Sequence[SegmentedPage]) -> SymbolPredictions:
        symbols = [symbol for page in pages for symbol in page.symbols]
        cache = self._drawn_symbol_predictions
        keys = {symbol: tuple(map(np.ndarray.tobytes, symbol.components)) for symbol in symbols if symbol.is_drawn}
        predictions = {symbol: prediction for symbol, key in keys.items() if (prediction := cache.get(key))}
        symbols = [symbol for symbol in symbols if symbol not in predictions]
        for rows in make_batch_slices(len(symbols), 512) if symbols else ():
            images = DigitImages.from_handwriting(symbols[rows])
            batch = self.predict_batch(SegmentedImages(images))
            columns = batch.to_list(), batch.confidence.tolist(), self._get_outlier_scores(images).tolist()
            predictions.update(zip(symbols[rows], map(SymbolPrediction, *columns, strict=True), strict=True))
        if len(cache) > MAX_CACHED_PREDICTION_COUNT:
            cache.clear()
        cache.update((key, predictions[symbol]) for symbol, key in keys.items())
        return predictions

    def _build_transcription(self, pages: Sequence[SegmentedPage], predictions: SymbolPredictions) -> Transcription:
        return Transcription(
            self, pages, tuple(build_page(page, number, predictions) for number, page in enumerate(pages, 1))
        )

    def _explain_sequence(self, sequence: Transcription) -> Explanation:
        if sequence.classifier is not self:  # The reference classifier labels the default classifier's symbols.
            sequence = self._build_transcription(
                sequence.segmented_pages, self._predict_symbols(sequence.segmented_pages)
            )
        return sequence.explain()

    def segment(self, example: DigitImages) -> list[Array]:
        """Return the symbols of one image in reading order."""
        symbols = self.encode(example).get_symbol_images(0)
        return [image.reshape(IMAGE_SIZE, IMAGE_SIZE) for image in symbols.pixels if image.any()]

    def compute_joint_log_likelihood(self, features: SegmentedImages, progress: Progress = ignore_progress) -> Array:
        batches = make_batch_slices(len(features.images), 512)

        def score_batch(rows: slice) -> Array:
            images = features.images if len(batches) == 1 else features.images[rows]
            is_nonblank = images.pixels.any(axis=1, keepdims=True)
            return np.where(is_nonblank, self._compute_joint_scores(images), -np.inf)

        with limit_blas_threads():
            return np.vstack(map_in_parallel(score_batch, batches, progress, "Classifying", serial=len(batches) <= 2))

    def predict_batch(self, features: SegmentedImages, progress: Progress = ignore_progress) -> BatchPrediction:
        """Predict each example. One with several symbols gets all that is written on it as a string."""
        batch = super().predict_batch(features, progress)
        labels = list(batch.labels)
        for row, explanation in self._explain_sequences(features).items():
            batch.confidence[row] = explanation.confidence
            if explanation.prediction is not None and batch.y_pred[row] == NO_PREDICTION:
                batch.y_pred[row] = len(labels)
                labels.append(explanation.prediction)
        return replace(batch, labels=tuple(labels))

    def explain(self, features: SegmentedImages, rival: Label | None = None) -> Explanation:
        with limit_blas_threads():
            if sequence := features.sequences_by_row.get(0):
                return self._explain_sequence(sequence)
            return super().explain(features, rival)

    def _explain_sequences(self, features: SegmentedImages) -> dict[int, Explanation]:
        return {row: self._explain_sequence(sequence) for row, sequence in features.sequences_by_row.items()}

    def _build_uncertainty_notes(self, images: DigitImages, joint: Array) -> Array:
        """Return a note for each image with an uncertain prediction, and an empty string for every other image."""
        confidences = compute_posterior(joint).max(axis=1)
        notes = np.full(len(images), "", object)
        notes[confidences < LOW_CONFIDENCE_THRESHOLD] = LOW_CONFIDENCE_NOTE
        notes[self._detect_outliers(images, joint)] = OUTLIER_NOTE
        notes[confidences == 0] = ""
        return notes

    def build_notes(self, features: SegmentedImages, joint: Array) -> list[str]:
        if np.isneginf(joint).all():
            return [ZERO_LIKELIHOOD_NOTE if features.images.pixels.any() else BLANK_NOTE]
        return list(filter(None, self._build_uncertainty_notes(features.images, joint[None])))

    def build_output_columns(
        self, features: SegmentedImages, joint: Array, y_pred: Array, progress: Progress
    ) -> dict[str, StringArray]:
        notes = self._build_uncertainty_notes(features.images, joint)
        for row in np.flatnonzero(y_pred == NO_PREDICTION).tolist():
            notes[row] = ZERO_LIKELIHOOD_NOTE if features.images.pixels[row].any() else BLANK_NOTE
        for row, explanation in self._explain_sequences(features).items():
            notes[row] = " ".join(explanation.notes)
        return {"note": to_string_array(notes)}
