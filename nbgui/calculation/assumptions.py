"""The first section of a calculation: Bayes' rule, and what the model assumes about P(x | y)."""

import re

from nbgui.calculation.notation import Line, Section, Span, make_literal_span
from nbgui.pipeline.classifier import Classifier
lazy from nbgui.bayes.discriminant import SparseGaussian
lazy from nbgui.bayes.multinomial import ComplementMultinomial

_BAYES_RULE = [
    Span("P(y | x) = "),
    Span("P(y) · P(x | y)", "P(x)"),
    Span(" = "),
    Span("P(y) · P(x | y)", "Σₖ P(yₖ) · P(x | yₖ)"),
]
_WEIGHT_REMARK = ", with weights a and calibration c"
_WORD_INDEPENDENCE = "P(x | y) = P(w₁ | y) · … · P(wₙ | y)"
_FEATURE_INDEPENDENCE = "P(x | y) = P(x₁ | y) · … · P(xₙ | y)"


def _typeset_formula(formula: str, remark: str) -> Line:
    """Typeset `formula` with one span per operand, so that the line can wrap before each operator."""
    return [*map(Span, re.split("(?= [·+−=] )", formula)), make_literal_span(remark)]


def _typeset_independence(formula: str, subject: str, condition: str = "the class") -> Line:
    return _typeset_formula(formula, f", if {subject} are independent given {condition}")


_WORD_ASSUMPTION = _typeset_independence(_WORD_INDEPENDENCE, "the words")
_COLUMN_ASSUMPTION = _typeset_independence(_FEATURE_INDEPENDENCE, "the columns")
_COMPLEMENT_SCORE = _typeset_formula(
    "s(y) = −t₁ · ln P(w₁ | ¬y) − … − tₙ · ln P(wₙ | ¬y)", ", where t is a word's TF-IDF and ¬y the other classes"
)
_SCORE_NORMALIZATION = _typeset_formula("P(y | x) ∝ exp(s(y))", ", normalized over the classes")
_CLASS_MEAN_LINES = [
    _typeset_formula(
        "P(x | y) = N(x; μ(y), σ²)", ", a Gaussian over the words' TF-IDF, with one variance for all classes"
    ),
    [make_literal_span("Its logarithm is linear in the words. EM estimated the means from the unlabelled rows too:")],
    _typeset_formula(
        "s(y) = ln P(y) + c(y) + t₁ · μ₁(y) + … + tₙ · μₙ(y)", ", where t is a word's weighted TF-IDF and c calibration"
    ),
    _SCORE_NORMALIZATION,
]
_EMBEDDING_LINE = [
    make_literal_span("Each word's term includes its part of a Gaussian likelihood of the text's embedding.")
]
_ASSUMPTIONS: dict[tuple[str, str], list[Line]] = {
    ("digits", "textbook"): [_typeset_independence(_FEATURE_INDEPENDENCE, "the pixels")],
    ("digits", "styles"): [
        _typeset_independence("P(x | s) = P(x₁ | s) · … · P(xₙ | s)", "the edges", "the writing style s"),
        _typeset_formula("P(x | y) = Σₛ P(s | y) · P(x | s)", ", a mixture of the styles of the class"),
        [
            make_literal_span(
                "Adjacent edges are not independent, so this model takes a root of each style's term and calibrates "
                "the result. It may add a second mixture for the pen's movement."
            )
        ],
    ],
    ("text", "bag"): [_WORD_ASSUMPTION],
    ("text", "set"): [_typeset_independence(_WORD_INDEPENDENCE, "the distinct words")],
    ("text", "bernoulli"): [_typeset_independence(_FEATURE_INDEPENDENCE, "the words, present or absent,")],
    ("text", "complement"): [
        _WORD_ASSUMPTION,
        [make_literal_span("This model replaces that product with a score of how badly the other classes fit:")],
        _COMPLEMENT_SCORE,
        _SCORE_NORMALIZATION,
    ],
    ("text", "auto"): [
        _WORD_ASSUMPTION,
        [make_literal_span("Words are not independent, so this model weights and calibrates each term:")],
        _typeset_formula("s(y) = ln P(y) + c(y) + a₁ · ln P(w₁ | y) + … + aₙ · ln P(wₙ | y)", _WEIGHT_REMARK),
        _SCORE_NORMALIZATION,
    ],
    ("table", "textbook"): [_COLUMN_ASSUMPTION],
    ("table", "auto"): [
        _COLUMN_ASSUMPTION,
        [make_literal_span("Columns are rarely independent, so this model may form groups g, and weights each term:")],
        _typeset_formula("s(y) = ln P(y) + c(y) + a₁ · ln P(g₁ | y) + … + aₙ · ln P(gₙ | y)", _WEIGHT_REMARK),
        _SCORE_NORMALIZATION,
    ],
}


def build_assumption_section(classifier: Classifier) -> Section:
    lines = _ASSUMPTIONS[classifier.kind_name, classifier.model_name]
    is_tuned_text_model = (classifier.kind_name, classifier.model_name) == ("text", "auto")
    if is_tuned_text_model and isinstance(classifier.naive_bayes.blocks[0], ComplementMultinomial):
        note = make_literal_span("Cross-validation also weighted and calibrated the terms of the score.")
        lines = [*_ASSUMPTIONS["text", "complement"], [note]]
    if is_tuned_text_model and isinstance(classifier.naive_bayes.blocks[0], SparseGaussian):
        lines = _CLASS_MEAN_LINES
    if is_tuned_text_model and classifier.options.embeddings:
        lines = [*lines, _EMBEDDING_LINE]
    return Section("Bayes' rule", [_BAYES_RULE, *lines])
