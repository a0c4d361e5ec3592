"""The section of a calculation that derives the expected loss of each decision."""

from collections.abc import Mapping

from nbgui.calculation.arithmetic import Number, compute_expected_loss
from nbgui.calculation.notation import (
    Section,
    Span,
    join_spans,
    make_literal_span,
    typeset_class,
    typeset_number,
    typeset_result,
)
from nbgui.formatting import format_count
from nbgui.pipeline.classifier import Classifier


def build_loss_section(classifier: Classifier, posteriors: Mapping[int, Number], class_indices: list[int]) -> Section:
    """Typeset R(class) for each of `class_indices`. The section is empty without costs or without `posteriors`."""
    title, lines = "Expected loss of each decision", []
    if classifier.loss_matrix is None or not posteriors:
        return Section(title, [])
    omitted = {index: posterior for index, posterior in posteriors.items() if index not in class_indices}
    for decision in class_indices:
        costs = classifier.loss_matrix[:, decision]
        terms = [
            [Span(f"{costs[index]:.12g} · "), typeset_number(posteriors[index])]
            for index in class_indices
            if costs[index]
        ]
        if omitted:
            note = make_literal_span(f" for {format_count(len(omitted), 'other class')}")
            terms.append([Span("("), typeset_number(compute_expected_loss(costs, omitted)), note, Span(")")])
        left_side = [Span("R("), *typeset_class(classifier, decision), Span(") = ")]
        right_side = join_spans(terms, " + ") or [Span("0")]
        lines.append([*left_side, *right_side, *typeset_result(compute_expected_loss(costs, posteriors))])
    return Section(title, lines, len(class_indices))
