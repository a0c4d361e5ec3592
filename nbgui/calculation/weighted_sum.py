"""The calculation of a weighted model, whose log-odds are a sum of contributions and not a product of fractions."""

from decimal import Decimal

from nbgui.calculation.arithmetic import Number, compute_prior
from nbgui.calculation.assumptions import build_assumption_section
from nbgui.calculation.decision import build_decision_section
from nbgui.calculation.expected_loss import build_loss_section
from nbgui.calculation.normalization import build_normalization_sections
from nbgui.calculation.notation import (
    Calculation,
    Section,
    Span,
    Term,
    format_log,
    make_literal_span,
    make_text_span,
    typeset_given_prior,
)
from nbgui.formatting import format_signed, to_single_line
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import TOP_FACTOR_COUNT, GivenPrior

LOGARITHM_NOTE = "Logarithms turn the product into a sum, which can be weighted and does not underflow."
REWEIGHTING_NOTE = "These replace the priors of the training data, which reweights the model's posterior."
RATIO_NOTE = "Z adds up the odds of every class against the more probable of these two."


def build_weighted_calculation(
    classifier: Classifier, features: object, explanation: Explanation, in_class_order: bool
) -> Calculation:
    decision_section = build_decision_section(classifier, explanation)
    if explanation.prediction is None or explanation.rival is None:
        return Calculation([decision_section] if decision_section.lines else [])
    indices = [classifier.get_class_index(name) for name in (explanation.prediction, explanation.rival)]
    sign = -1 if in_class_order and indices[0] > indices[1] else 1
    first_index, second_index = indices[::sign]
    first, second = (to_single_line(classifier.classes[index]) for index in (first_index, second_index))
    log_odds, events = sign * explanation.log_odds, classifier.describe_events(features)
    contributions = [
        [Span(f"{format_signed(sign * value)}   "), make_text_span(events.get(name, name))._replace(term=Term(name))]
        for name, value in explanation.get_summands(TOP_FACTOR_COUNT)
    ]
    left_side = [Span("ln (P("), make_text_span(first), Span(" | x) / P("), make_text_span(second), Span(" | x))")]
    posteriors: dict[int, Number] = dict(enumerate(map(Decimal, explanation.probabilities.values())))
    log_ratios = {first_index: min(log_odds, 0), second_index: min(-log_odds, 0)}
    given_priors = [
        typeset_given_prior(classifier, index, prior)
        for index in sorted(indices)
        if isinstance(prior := compute_prior(classifier, index), GivenPrior)
    ]
    assumption_section = build_assumption_section(classifier)
    sections = [
        assumption_section._replace(lines=[*assumption_section.lines, [make_literal_span(LOGARITHM_NOTE)]]),
        Section("Priors", [*given_priors, [make_literal_span(REWEIGHTING_NOTE)]] if given_priors else []),
        Section(f"Contributions for {first} against {second}", contributions, 2),
        Section("Sum", [[*left_side, Span(f" ≈ {format_log(log_odds)}")]]),
        *build_normalization_sections(classifier, [[make_literal_span(RATIO_NOTE)]], log_ratios, posteriors),
        build_loss_section(classifier, posteriors, sorted(indices)),
        decision_section,
    ]
    return Calculation([section for section in sections if section.lines])
