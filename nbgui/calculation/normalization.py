"""The sections of a calculation that convert logarithms to posteriors."""

import math
from collections.abc import Mapping

from nbgui.calculation.arithmetic import Number
from nbgui.calculation.notation import (
    Line,
    Section,
    Span,
    format_log,
    format_rounded,
    join_spans,
    make_literal_span,
    typeset_class,
)
from nbgui.formatting import format_count
from nbgui.pipeline.classifier import Classifier


def build_normalization_sections(
    classifier: Classifier, introduction: list[Line], log_ratios: Mapping[int, float], posteriors: Mapping[int, Number]
) -> list[Section]:
    """Typeset `introduction`, the normalizing constant Z, and the posterior of each class in `log_ratios`.

    `log_ratios` are the displayed classes' log scores minus their maximum. `posteriors` has every class.
    """
    numerators = {index: [Span(f"exp({format_log(value)})" if value else "1")] for index, value in log_ratios.items()}
    summands, total = list(numerators.values()), sum(map(math.exp, log_ratios.values()))
    if omitted := [float(posterior) for index, posterior in posteriors.items() if index not in log_ratios]:
        reference = max(float(posteriors[index]) for index in log_ratios)
        remainder = sum(omitted) / reference if reference else math.inf
        note = make_literal_span(f" for {format_count(len(omitted), 'other class')}")
        summands.append([Span(f"({_format_sum(remainder)}"), note, Span(")")])
        total += remainder
    total_line = [Span("Z = "), *join_spans(summands, " + "), Span(f" ≈ {_format_sum(total)}")]
    posterior_lines = [
        [
            *(Span("P("), *typeset_class(classifier, index), Span(" | x) = ")),
            *(*numerator, Span(" ÷ Z"), Span(f" ≈ {format_rounded(posteriors[index])}")),
        ]
        for index, numerator in numerators.items()
    ]
    return [
        Section("Normalization", [*introduction, total_line]),
        Section("Posteriors", posterior_lines, len(posterior_lines)),
    ]


def _format_sum(value: float) -> str:
    return f"{value:.5g}".replace("inf", "∞")
