"""Results as plain text."""

from nbgui.formatting import (
    elide_right,
    escape_control_characters,
    format_count,
    format_percent,
    format_signed,
    to_single_line,
)
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import TOP_FACTOR_COUNT


def format_model(classifier: Classifier) -> str:
    row_count = format_count(classifier.train_row_count, "row")
    return f"{escape_control_characters(classifier.description)} Trained on {row_count}."


def format_evaluation(evaluation: Evaluation) -> str:
    cost_note = "" if evaluation.loss_matrix is None else f" The mistakes cost {evaluation.total_cost:,.6g} in all."
    lines = [
        evaluation.accuracy_summary + cost_note,
        evaluation.metric_summary,
        "",
        "precision  recall     F1     rows  class",
    ]
    for name, *row in zip(
        evaluation.classes, evaluation.precision, evaluation.recall, evaluation.f1, evaluation.support, strict=True
    ):
        lines.append("{:9.3f} {:7.3f} {:6.3f} {:8,}  ".format(*row) + elide_right(name))
    return "\n".join(lines)


def format_prediction_lines(explanation: Explanation) -> list[str]:
    """Return the prediction and its notes, as sentences."""
    probability = format_percent(explanation.confidence, explanation.is_certain)
    sentence = f"{to_single_line(explanation.prediction)}, with a probability of {probability}."
    notes = list(map(to_single_line, explanation.notes))
    return notes if explanation.prediction is None else [sentence, *notes]


def format_evidence_title(explanation: Explanation) -> str:
    prediction, rival = to_single_line(explanation.prediction), to_single_line(explanation.rival)
    return f"Evidence for {prediction} against {rival}, in log-odds"


def format_explanation(explanation: Explanation) -> str:
    lines = format_prediction_lines(explanation)
    if explanation.rival is not None:
        lines += ["", f"{format_evidence_title(explanation)}:"]
        terms = [*explanation.get_summands(TOP_FACTOR_COUNT), ("in all", explanation.log_odds)]
        lines += [f"{format_signed(value):>9}  {elide_right(name, 60)}" for name, value in terms]
    return "\n".join(lines)
