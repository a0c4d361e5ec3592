"""Typesetting of a query's solution as a `Calculation`, which the window, plain text and LaTeX each render."""

import math

from nbgui.calculation.arithmetic import (
    DECIMAL_CONTEXT,
    MAX_CLASS_COUNT,
    MAX_LOG_SPACE_CLASS_COUNT,
    Solution,
    compute_solution,
    evaluate_term,
    to_decimal,
)
from nbgui.calculation.assumptions import build_assumption_section
from nbgui.calculation.decision import build_decision_section
from nbgui.calculation.expected_loss import build_loss_section
from nbgui.calculation.normalization import build_normalization_sections
from nbgui.calculation.notation import (
    Calculation,
    Line,
    Section,
    Span,
    Term,
    format_log,
    join_spans,
    make_literal_span,
    make_text_span,
    typeset_class,
    typeset_estimate,
    typeset_given_prior,
    typeset_moments,
    typeset_number,
    typeset_result,
    typeset_unreduced,
)
from nbgui.calculation.weighted_sum import build_weighted_calculation
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import CountEstimate, Factor, GaussianDensity, GivenPrior

LOGARITHM_NOTE = "A product of many small factors underflows to 0, so add their logarithms: ln(a·b) = ln a + ln b."
SHIFT_NOTE = "Subtracting the greatest sum m keeps the ratios, and keeps the exponentials from underflowing."


def build_calculation(
    classifier: Classifier, features: object, explanation: Explanation, in_class_order: bool = False
) -> Calculation:
    """Typeset one query's prediction, as a product of factors if the model is one and otherwise as a weighted sum.

    With `in_class_order`, a weighted sum does not put the prediction first, which would reveal it before the last line.
    """
    solution = compute_solution(classifier, features, explanation)
    if solution is None or (explanation.prediction is None and not solution.factors.factors):
        return build_weighted_calculation(classifier, features, explanation, in_class_order)
    return _Typesetter(classifier, solution, explanation).build_calculation()


def _typeset_name(factor: Factor, class_index: int) -> Span:
    return make_text_span(factor.name)._replace(term=Term(factor.name, class_index))


def _typeset_event(factor: Factor, class_index: int) -> Line:
    name = _typeset_name(factor, class_index)
    return [name] if factor.value is None else [name, Span(" = "), make_text_span(factor.value)]


class _Typesetter:
    def __init__(self, classifier: Classifier, solution: Solution, explanation: Explanation) -> None:
        self.classifier, self.solution, self.explanation = classifier, solution, explanation
        self.class_indices = list(solution.priors)
        self.shows_all_classes = len(self.class_indices) == len(classifier.classes)
        self.factors = solution.factors.factors
        self.is_log_space = solution.factors.log_remainder is not None
        self.estimate_labels: dict[CountEstimate, str] = {}

    def build_calculation(self) -> Calculation:
        indices, column_count = self.class_indices, len(self.class_indices)
        conditionals = [self._typeset_conditional(factor, index) for factor in self.factors for index in indices]
        if self.is_log_space:
            posterior_sections = self._build_log_space_sections()
        else:
            posterior_sections = [
                Section("Products", self._typeset_products(), column_count),
                Section("Posteriors", self._typeset_posteriors(), column_count),
            ]
        notes = [*self.solution.factors.notes, *([] if self.shows_all_classes else [self._format_truncation_note()])]
        sections = [
            build_assumption_section(self.classifier),
            Section("Priors", [self._typeset_prior(index) for index in indices], column_count),
            Section("Means and variances", self._typeset_gaussians(), column_count),
            Section("The strongest conditionals" if self.is_log_space else "Conditionals", conditionals, column_count),
            Section("Zero counts", self._typeset_zero_counts()),
            *posterior_sections,
            build_loss_section(self.classifier, self.solution.posteriors, indices),
            build_decision_section(self.classifier, self.explanation, notes),
        ]
        return Calculation([section for section in sections if section.lines], self.estimate_labels)

    def _typeset_class(self, class_index: int) -> Line:
        return typeset_class(self.classifier, class_index)

    def _typeset_equation(self, left_side: Line, estimate: CountEstimate) -> Line:
        """Typeset "left_side = estimate", and record `left_side` as the estimate's label."""
        self.estimate_labels[estimate] = "".join(span.text for span in left_side)
        return [*left_side, *typeset_estimate(estimate)]

    def _typeset_prior(self, class_index: int) -> Line:
        if isinstance(prior := self.solution.priors[class_index], GivenPrior):
            return typeset_given_prior(self.classifier, class_index, prior)
        return self._typeset_equation([Span("P("), *self._typeset_class(class_index), Span(")")], prior)

    def _typeset_conditional(self, factor: Factor, class_index: int) -> Line:
        term = factor.by_class[class_index]
        arguments = [*_typeset_event(factor, class_index), Span(" | "), *self._typeset_class(class_index), Span(")")]
        if isinstance(term, CountEstimate):
            return self._typeset_equation([Span("P("), *arguments], term)
        density = f" = N({term.x:g}; μ = {term.mean:.5g}, σ = {math.sqrt(term.variance):.5g})"
        return [Span("p("), *arguments, Span(density), *typeset_result(evaluate_term(term))]

    def _typeset_gaussians(self) -> list[Line]:
        return [
            [_typeset_name(factor, index), Span(" | "), *self._typeset_class(index), *typeset_moments(term)]
            for factor in self.factors
            for index in self.class_indices
            if isinstance(term := factor.by_class[index], GaussianDensity)
        ]

    def _typeset_zero_counts(self) -> list[Line]:
        prefix, infix, suffix = map(make_literal_span, ("No row of class ", " has ", ", which rules that class out."))
        return [
            [prefix, make_text_span(self.classifier.classes[index]), infix, *_typeset_event(factor, index), suffix]
            for factor in self.factors
            for index in self.class_indices
            if not evaluate_term(factor.by_class[index])
        ]

    def _typeset_products(self) -> list[Line]:
        solution, lines = self.solution, []
        for index in self.class_indices:
            operands = [[typeset_unreduced(solution.priors[index])]]
            for factor in self.factors:
                operands.append([typeset_unreduced(factor.by_class[index])._replace(exponent=factor.exponent)])
            left_side = [Span("P(x, "), *self._typeset_class(index), Span(") = ")]
            lines.append([*left_side, *join_spans(operands, " · "), *typeset_result(solution.products[index])])
        if solution.posteriors and self.shows_all_classes:
            summands = join_spans(([typeset_number(product)] for product in solution.products.values()), " + ")
            lines.append([Span("P(x) = "), *summands, *typeset_result(solution.evidence)])
        return lines

    def _build_log_space_sections(self) -> list[Section]:
        products = self.solution.products
        log_sums = {index: float(DECIMAL_CONTEXT.ln(to_decimal(product))) for index, product in products.items()}
        sum_section = Section("Sums of logs", [[make_literal_span(LOGARITHM_NOTE)], *self._typeset_log_sums(log_sums)])
        if not self.solution.posteriors:
            return [sum_section]
        maximum = max(log_sums.values())
        log_ratios = {index: log_sum - maximum for index, log_sum in log_sums.items()}
        lines = [[make_literal_span(SHIFT_NOTE)], [Span(f"m ≈ {format_log(maximum)}")]]
        lines += [
            [Span("ln P(x, "), *self._typeset_class(index), Span(f") − m ≈ {format_log(log_ratio)}")]
            for index, log_ratio in log_ratios.items()
        ]
        return [
            sum_section,
            *build_normalization_sections(self.classifier, lines, log_ratios, self.solution.posteriors),
        ]

    def _typeset_log_sums(self, log_sums: dict[int, float]) -> list[Line]:
        solution, lines = self.solution, []
        assert solution.factors.log_remainder is not None
        remainder_note = make_literal_span(f" for {solution.factors.remainder_name}")
        for index in self.class_indices:
            operands = [[Span("ln "), typeset_unreduced(solution.priors[index])]]
            for factor in self.factors:
                multiplier = f"{factor.exponent}·" if factor.exponent > 1 else ""
                operands.append([Span(f"{multiplier}ln "), typeset_unreduced(factor.by_class[index])])
            remainder = format_log(solution.factors.log_remainder[index])
            operands.append([Span(f"({remainder}"), remainder_note, Span(")")])
            left_side = [Span("ln P(x, "), *self._typeset_class(index), Span(") = ")]
            lines.append([*left_side, *join_spans(operands, " + "), Span(f" ≈ {format_log(log_sums[index])}")])
        return lines

    def _typeset_posteriors(self) -> list[Line]:
        solution, lines = self.solution, []
        if not solution.posteriors:
            return []
        for index in self.class_indices:
            line = [Span("P("), *self._typeset_class(index), Span(" | x)")]
            if self.shows_all_classes:
                numerator, denominator = typeset_number(solution.products[index]), typeset_number(solution.evidence)
                line += [Span(" = "), numerator, Span(" ÷ "), denominator]
            lines.append([*line, *typeset_result(solution.posteriors[index])])
        return lines

    def _format_truncation_note(self) -> str:
        max_class_count = MAX_LOG_SPACE_CLASS_COUNT if self.is_log_space else MAX_CLASS_COUNT
        suffix = " and the predicted one" if len(self.class_indices) > max_class_count else ""
        return f"Only the {max_class_count} most probable classes{suffix} are shown."
