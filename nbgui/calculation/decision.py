"""The last section of a calculation, whose last line states the prediction."""

from collections.abc import Sequence

from nbgui.calculation.notation import Section, make_literal_span, make_text_span, typeset_class
from nbgui.formatting import format_percent
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.explanation import Explanation


def build_decision_section(classifier: Classifier, explanation: Explanation, notes: Sequence[str] = ()) -> Section:
    """Typeset `notes`, the notes of `explanation`, and then its prediction if it has one."""
    lines = [[make_text_span(note)] for note in (*notes, *explanation.notes)]
    if explanation.prediction is not None:
        criterion = "the greatest posterior" if classifier.loss_matrix is None else "the least expected loss"
        confidence = format_percent(explanation.confidence, explanation.is_certain)
        event = typeset_class(classifier, classifier.get_class_index(explanation.prediction))
        lines.append([*event, make_literal_span(f", by {criterion}, with a probability of {confidence}.")])
    return Section("Decision", lines)
