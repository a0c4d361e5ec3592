"""The document model of a calculation (spans, lines and sections), and the notation of numbers and estimates."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from nbgui.calculation.arithmetic import Number, evaluate_term, to_decimal
from nbgui.formatting import format_count, to_single_line
from nbgui.io.cells import is_number
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.factors import CountEstimate, GaussianDensity, GivenPrior

MAX_FRACTION_TERM = 10**6  # A fraction with a larger numerator or denominator is shown as a decimal.


class Term(NamedTuple):
    """The feature that a line of a calculation is about."""

    name: str  # of a column, word or pixel
    class_index: int | None = None  # None if the line compares classes


class Span(NamedTuple):
    text: str
    denominator: str = ""  # If set, the span is the fraction text / denominator.
    is_text: bool = False  # prose or a user's text, as opposed to mathematics
    estimate: CountEstimate | None = None
    exponent: int = 1
    term: Term | None = None


type Line = list[Span]


class Section(NamedTuple):
    title: str
    lines: list[Line]
    column_count: int = 1  # the number of consecutive lines to lay out side by side
    is_table: bool = False  # If set, each line is a row with one span per cell, and the first is the header.


@dataclass(frozen=True)
class Calculation:
    sections: list[Section] = field(default_factory=list)
    estimate_labels: dict[CountEstimate, str] = field(default_factory=dict)  # such as "P(X2 = S | Y = 1)"
    title: str = ""

    @property
    def lines(self) -> list[Line]:
        return [line for section in self.sections for line in section.lines]


def make_text_span(text: object) -> Span:
    """Return a text span of `text`, reduced to a single line."""
    return Span(to_single_line(text), is_text=True)


def make_literal_span(text: str) -> Span:
    """Return a text span of `text` that keeps its leading and trailing spaces."""
    return Span(text, is_text=True)


def is_prose(line: Line) -> bool:
    return all(span.is_text for span in line)


def find_line_estimate(line: Line) -> CountEstimate | None:
    """Return the estimate that `line` derives, or None if it has none or, as a product does, several."""
    estimates = {span.estimate for span in line if span.estimate}
    return estimates.pop() if len(estimates) == 1 else None


def join_spans(operands: Iterable[Sequence[Span]], separator: str) -> Line:
    return [span for operand in operands for span in (Span(separator), *operand)][1:]


def format_log(value: float) -> str:
    return f"{value:.3f}".replace("-", "−").replace("inf", "∞")


def format_rounded(number: Number) -> str:
    """Format `number` to four significant digits."""
    value = to_decimal(number)
    return f"{float(value):.4g}" if value >= Decimal("0.0001") or not value else f"{value:.3e}"


def _format_equality(number: float) -> str:
    """Return " = number" if five significant digits are exact, and otherwise " ≈ number"."""
    rounded = f"{number:.5g}"
    return f" = {rounded}" if math.isclose(float(rounded), number, rel_tol=1e-12) else f" ≈ {rounded}"


def typeset_number(number: Number, estimate: CountEstimate | None = None) -> Span:
    if isinstance(number, Decimal) or max(number.numerator, number.denominator) > MAX_FRACTION_TERM:
        return Span(format_rounded(number), estimate=estimate)
    return Span(str(number.numerator), str(number.denominator) if number.denominator > 1 else "", estimate=estimate)


def typeset_result(number: Number, span: Span | None = None) -> Line:
    """Typeset "= number", or "= span" if given; a fraction is followed by its decimal value."""
    span = span or typeset_number(number)
    rounded = format_rounded(number)
    relation = " = " if Decimal(rounded) == number else " ≈ "
    return [Span(" = "), span, Span(relation + rounded)] if span.denominator else [Span(relation), span]


def typeset_unreduced(term: CountEstimate | GaussianDensity | GivenPrior) -> Span:
    """Typeset `term` as textbooks write a factor: as an unreduced fraction where its smoothed counts are integers."""
    if isinstance(term, GaussianDensity):
        return typeset_number(evaluate_term(term))
    if isinstance(term, GivenPrior):
        return typeset_number(term.probability)
    denominator = term.total + term.category_count * term.smoothing
    if denominator and term.smoothing.denominator == 1:
        return Span(str(term.count + term.smoothing), str(denominator), estimate=term)
    return typeset_number(term.probability, term)


def typeset_estimate(estimate: CountEstimate) -> Line:
    """Typeset "= (count + λ) / (total + categories·λ) = result", omitting the formula if λ = 0."""
    smoothing = estimate.smoothing
    result = typeset_result(estimate.probability, typeset_unreduced(estimate))
    if not smoothing:
        return result
    is_short_decimal = 10**6 % smoothing.denominator == 0
    pseudocount = f"{float(smoothing):g}" if is_short_decimal else f"({smoothing})"
    numerator = f"{estimate.count} + {pseudocount}"
    denominator = f"{estimate.total} + {estimate.category_count}·{pseudocount}"
    return [Span(" = "), Span(numerator, denominator, estimate=estimate), *result]


def typeset_moments(density: GaussianDensity) -> Line:
    """Typeset the derivation of the mean and variance of `density`."""
    mean, count = density.mean, density.count
    if count < 2:
        note = f": with {format_count(count, 'value')}, the variance is estimated from the whole column"
        return [make_literal_span(note)]
    mean_spans = [Span(":  μ = "), Span(f"{mean * count:.6g}", str(count))]
    if density.is_fallback_variance:
        moments = Span(f"{_format_equality(mean)},  σ²{_format_equality(density.variance)}")
        return [*mean_spans, moments, make_literal_span(", the fallback for a class whose values are all equal")]
    divisor = f"{count} − 1" if density.ddof else str(count)
    sum_of_squares = density.variance * (count - density.ddof)
    return [
        *mean_spans,
        Span(f"{_format_equality(mean)},  σ² = "),
        Span("Σ(x − μ)²", "n − 1" if density.ddof else "n"),
        Span(" = "),
        Span(f"{sum_of_squares:.5g}", divisor),
        Span(_format_equality(density.variance)),
    ]


def typeset_class(classifier: Classifier, class_index: int) -> Line:
    """Typeset the event "label = class", or the class alone if the label's name adds nothing."""
    name, value = classifier.label_name, make_text_span(classifier.classes[class_index])
    if name.casefold() in ("label", "class") and not is_number(value.text):
        return [value]
    is_named = name and not name.startswith(("column ", "the "))  # Generated names have these prefixes.
    return [make_text_span(name if is_named else "y"), Span(" = "), value]


def typeset_given_prior(classifier: Classifier, class_index: int, prior: GivenPrior) -> Line:
    remainder = "the rest" if len(classifier.classes) == 2 else "from the rest, divided as in training"
    remark = make_literal_span(f", {'given' if prior.is_named else remainder}")
    return [Span("P("), *typeset_class(classifier, class_index), Span(")"), *typeset_result(prior.probability), remark]
