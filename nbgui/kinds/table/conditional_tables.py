"""The textbook model's prior and conditional tables, with a column for each class."""

import math

from nbgui.bayes.likelihoods import Gaussian
from nbgui.calculation.arithmetic import compute_prior
from nbgui.calculation.notation import Calculation, Line, Section, Span, make_text_span, typeset_unreduced
from nbgui.kinds.table.textbook_classifier import TextbookClassifier

MAX_CELL_COUNT = 2000
TOO_LARGE_MESSAGE = "These tables would be too large to read."


def build_conditional_tables(classifier: TextbookClassifier) -> Calculation:
    class_indices = range(len(classifier.classes))
    # A numeric column has two rows: the mean and the standard deviation.
    row_count = sum(len(column.values) if column.values else 2 for column in classifier.columns)
    if row_count * len(class_indices) > MAX_CELL_COUNT:
        return Calculation([Section("Conditional tables", [[make_text_span(TOO_LARGE_MESSAGE)]])])
    label_name = classifier.label_name or "y"

    def build_section(title: str, corner_text: str, rows: list[Line]) -> Section:
        header = [make_text_span(corner_text), *map(make_text_span, classifier.classes)]
        return Section(title, [header, *rows], is_table=True)

    priors = [typeset_unreduced(compute_prior(classifier, class_index)) for class_index in class_indices]
    sections = [build_section(f"P({label_name})", label_name, [[make_text_span("prior"), *priors]])]
    for index, (column, block) in enumerate(zip(classifier.columns, classifier.naive_bayes.blocks, strict=True)):
        if isinstance(block, Gaussian):
            means = [Span("μ"), *(Span(f"{mean:.5g}") for mean in block.means)]
            deviations = [Span("σ"), *(Span(f"{math.sqrt(variance):.5g}") for variance in block.variances)]
            sections.append(build_section(f"p({column.name} | {label_name})", column.name, [means, deviations]))
        elif not column.is_text:
            rows = []
            for code, value in enumerate(column.values or ()):
                estimates = (classifier.build_estimate(index, code, class_index) for class_index in class_indices)
                rows.append([make_text_span(value), *map(typeset_unreduced, estimates)])
            sections.append(build_section(f"P({column.name} | {label_name})", column.name, rows))
    return Calculation(sections)
