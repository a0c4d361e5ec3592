"""Results as HTML fragments that need no script or style sheet, and suit light and dark themes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.calculation.typesetting import build_calculation
from nbgui.formatting import format_percent, format_signed
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Examples
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import TOP_FACTOR_COUNT
from nbgui.render.plain_text import format_evidence_title, format_model, format_prediction_lines
from nbgui.render.templating import encode_png, render_template

POSITIVE_COLOR, NEGATIVE_COLOR = (48, 120, 220), (230, 125, 20)  # Blue and orange are colorblind-safe.
MAX_CLASS_COUNT = 20
TOP_CLASS_COUNT = 5
MAX_CHARACTER_COUNT = 5000
MAX_BAR_WIDTH = 140
IMAGE_SIZE = 168


class _Bar(NamedTuple):
    name: object
    label: str
    width: int  # pixels
    color: str


def render_model_html(classifier: Classifier, scores: Evaluation | None, record: str) -> str:
    """Render the model's summary with `scores`, or with `record`, the saved score summary, if `scores` is None."""
    if scores:
        return _render_evaluation(scores, [format_model(classifier)])
    paragraphs = [format_model(classifier), record]
    return render_template("notebook_evaluation.html.jinja", paragraphs=paragraphs, evaluation=None)


def render_evaluation_html(scores: Evaluation) -> str:
    return _render_evaluation(scores, [])


def render_explanation_html(classifier: Classifier, example: Examples, explanation: Explanation) -> str:
    preview = example.get_preview(0)
    has_rival = explanation.rival is not None
    images, segments = [], []
    if not isinstance(preview, str):
        images = list(_iter_images(preview, explanation))
    elif isinstance(classifier, TextClassifier):
        segments = list(_iter_text_segments(classifier, preview, explanation))
    return render_template(
        "notebook_explanation.html.jinja",
        prediction_lines=format_prediction_lines(explanation),
        images=images,
        segments=segments,
        probability_bars=_build_probability_bars(explanation) if has_rival else [],
        evidence_title=format_evidence_title(explanation),
        # Single pixels contribute too little to be worth listing.
        evidence_bars=_build_evidence_bars(explanation) if has_rival and not images else [],
        log_odds=explanation.log_odds,
        calculation=build_calculation(classifier, classifier.encode(example), explanation) if has_rival else None,
    )


def _render_evaluation(evaluation: Evaluation, paragraphs: Sequence[str]) -> str:
    """Render `paragraphs`, then the scores and confusion matrix of the `MAX_CLASS_COUNT` largest classes."""
    class_indices = np.sort(np.argsort(-evaluation.support, kind="stable")[:MAX_CLASS_COUNT]).tolist()

    def build_confusion_cell(actual: int, predicted: int) -> tuple[int, str]:
        count = evaluation.confusion[actual, predicted]
        opacity = 0.6 * np.sqrt(count / max(evaluation.support[actual], 1))
        return count, _format_color(actual == predicted, opacity)

    return render_template(
        "notebook_evaluation.html.jinja",
        paragraphs=paragraphs,
        evaluation=evaluation,
        class_indices=class_indices,
        class_names=[evaluation.classes[index] for index in class_indices],
        confusion_rows=[[build_confusion_cell(row, column) for column in class_indices] for row in class_indices],
    )


def _format_color(is_positive: bool, opacity: float) -> str:
    red, green, blue = POSITIVE_COLOR if is_positive else NEGATIVE_COLOR
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def _normalize_values(values: Sequence[float] | Array) -> Array:
    """Divide `values` by their largest finite magnitude, and clip infinities to [-1, 1]."""
    magnitudes = np.abs(values)
    return np.clip(np.divide(values, magnitudes[np.isfinite(magnitudes)].max(initial=0) or 1), -1, 1)


def _build_bar(name: object, label: str, fraction: float) -> _Bar:
    return _Bar(name, label, round(abs(fraction) * MAX_BAR_WIDTH), _format_color(fraction > 0, 0.9))


def _build_probability_bars(explanation: Explanation) -> list[_Bar]:
    top_classes = sorted(explanation.probabilities.items(), key=lambda item: -item[1])[:TOP_CLASS_COUNT]
    return [
        _build_bar(name, format_percent(probability, explanation.is_certain and probability == 1), probability)
        for name, probability in top_classes
    ]


def _build_evidence_bars(explanation: Explanation) -> list[_Bar]:
    names, contributions = zip(*explanation.get_summands(TOP_FACTOR_COUNT), strict=True)
    labels = map(format_signed, contributions)
    return list(map(_build_bar, names, labels, _normalize_values(contributions), strict=True))


def _iter_text_segments(
    classifier: TextClassifier, text: str, explanation: Explanation
) -> Iterator[tuple[str, object, str | None]]:
    """Yield (substring, highlight, color) in text order. Between words, highlight and color are None."""
    highlights = [word for word in classifier.compute_highlights(text, explanation) if word.end <= MAX_CHARACTER_COUNT]
    position = 0
    for word, weight in zip(highlights, _normalize_values([word.contribution for word in highlights]), strict=True):
        yield text[position : word.start], None, None
        yield text[word.start : word.end], word, _format_color(weight > 0, 0.06 + 0.4 * abs(weight) if weight else 0)
        position = word.end
    yield text[position:MAX_CHARACTER_COUNT] + ("…" if len(text) > MAX_CHARACTER_COUNT else ""), None, None


def _iter_images(pixels: Array, explanation: Explanation) -> Iterator[tuple[bytes, str]]:
    """Yield (PNG, title) for the query image and for the heatmap of its pixels' contributions."""
    yield encode_png(255 - pixels, IMAGE_SIZE), "The image"
    if explanation.rival is not None:
        weights = _normalize_values(explanation.term_values[: pixels.size]).reshape(*pixels.shape, 1)
        heatmap = 255 - np.abs(weights) * (255 - np.where(weights > 0, POSITIVE_COLOR, NEGATIVE_COLOR))
        yield encode_png(heatmap, IMAGE_SIZE), "Blue is for the prediction, and orange against it"
