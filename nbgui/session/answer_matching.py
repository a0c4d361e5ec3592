"""The search for the textbook conventions under which a query gives a student's number."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from nbgui.bayes.decision import compute_posterior
from nbgui.bayes.metrics import Label
from nbgui.bayes.model import compute_log
from nbgui.calculation.arithmetic import DECIMAL_CONTEXT
from nbgui.errors import InputError
from nbgui.formatting import elide_middle
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.options import OPTION_SPECS
from nbgui.pipeline.queries import Drawing
from nbgui.pipeline.training import TrainingPipeline
from nbgui.progress import Progress
from nbgui.session.query_result import QueryResult
from nbgui.session.typed_number import Agreement, TypedNumber, parse_typed_number

SMOOTHING_VALUES = (Fraction(1), Fraction(0), Fraction(1, 2), Fraction(1, 10), Fraction(2))  # commonest first
MAX_MATCH_COUNT = 8
_WEIGHTED_MODEL_NAMES = ("auto", "styles", "complement")
# The phrases for False and for True.
_SWITCH_PHRASES = {
    "smooth_prior": ("prior not smoothed", "prior smoothed"),
    "sample_variance": ("variance over n", "variance over n − 1"),
    "punctuation": ("without punctuation", "with punctuation"),
}


class Quantity(Enum):
    """What a student's number can be. The values are format strings for a class name."""

    POSTERIOR = "the posterior of {}"
    SCORE = "the score of {}, before dividing by P(x)"
    LIKELIHOOD = "the likelihood of {}, without its prior"
    LOG_SCORE = "ln of the score of {}"
    LOG10_SCORE = "log₁₀ of the score of {}"
    LOG2_SCORE = "log₂ of the score of {}"


class _Convention(NamedTuple):
    """The options in which books differ, by their names in `TrainingOptions`."""

    model: str
    smoothing: Fraction | None
    smooth_prior: bool
    sample_variance: bool
    punctuation: bool

    @classmethod
    def from_classifier(cls, classifier: Classifier) -> _Convention:
        options = classifier.options
        smoothing = options.smoothing if classifier.model_name in _WEIGHTED_MODEL_NAMES else options.exact_smoothing
        return cls(classifier.model_name, smoothing, options.smooth_prior, options.sample_variance, options.punctuation)


type _Values = dict[tuple[Quantity, Label], Decimal]


@dataclass(frozen=True)
class AnswerMatch:
    quantity: Quantity
    class_name: Label
    value: Decimal
    agreement: Agreement
    conventions: tuple[str, ...]  # a phrase for each convention that affects `value`
    changes: dict[str, Any]  # to the training options; empty if the current ones give `value`

    @property
    def description(self) -> str:
        subject = self.quantity.value.format(elide_middle(self.class_name, 40))
        value = f"{self.value:.6g}".replace("-", "−")
        remark = {Agreement.TRUNCATED: " (yours is truncated)", Agreement.CLOSE: " (close to yours)"}
        return f"{', '.join(self.conventions)}: {value}{remark.get(self.agreement, '')} is {subject}."


def find_answer_matches(kind: DataKind, result: QueryResult, text: str, progress: Progress) -> list[AnswerMatch]:
    """Return the conventions under which the query of `result` gives the number in `text`, the best match first.

    Matches that are only close, as after rounding each factor, are returned if there is no other.
    """
    number, current = parse_typed_number(text), _Convention.from_classifier(result.classifier)
    if result.features is None:
        return []
    values_by_convention = {current: _compute_values(result.classifier, result.features)}
    for classifier, features in _iter_candidates(kind, result, progress):
        values_by_convention.setdefault(_Convention.from_classifier(classifier), _compute_values(classifier, features))
    matches = []
    for convention, values in values_by_convention.items():
        for (quantity, class_name), value in values.items():
            if (agreement := _compare_quantity(number, quantity, value)) is None:
                continue
            phrases = _describe_convention(kind, convention, (quantity, class_name), values_by_convention)
            changes = {} if convention == current else convention._asdict()
            distance = sum(option != other for option, other in zip(convention, current, strict=True))
            is_uncommon = convention.smoothing not in (*SMOOTHING_VALUES[:2], current.smoothing)
            rank = agreement == Agreement.CLOSE, is_uncommon, agreement, quantity == Quantity.LIKELIHOOD, distance
            matches.append((rank, AnswerMatch(quantity, class_name, value, agreement, phrases, changes)))
    # Conventions that differ only in options without effect are one match: the one nearest to the current options.
    distinct_matches: dict[object, AnswerMatch] = {}
    for _, match in sorted(matches, key=lambda item: item[0]):
        distinct_matches.setdefault((match.quantity, match.class_name, match.conventions), match)
    exact_matches = [match for match in distinct_matches.values() if match.agreement != Agreement.CLOSE]
    return (exact_matches or list(distinct_matches.values()))[:MAX_MATCH_COUNT]


def _iter_candidates(kind: DataKind, result: QueryResult, progress: Progress) -> Iterator[tuple[Classifier, object]]:
    """Yield a classifier for each convention, with the encoded query. Smoothing is changed without counting again."""
    smoothing_values = dict.fromkeys([*SMOOTHING_VALUES, result.classifier.options.exact_smoothing])
    for classifier in _iter_fitted_classifiers(kind, result, progress):
        decision_options = classifier.filter_decision_options(result.classifier.decision_options)
        # A drawing keeps its segmentation, and so its selected symbol.
        is_drawing = isinstance(result.query, Drawing)
        features = result.features if is_drawing else classifier.encode(kind.make_examples(result.query, classifier))
        for smoothing, smooth_prior in product(smoothing_values, (False, True)):
            progress("Trying conventions", 0.5)
            options = replace(classifier.options, smoothing=smoothing, smooth_prior=smooth_prior)
            yield classifier.with_smoothing(options).with_decision_options(decision_options), features


def _iter_fitted_classifiers(kind: DataKind, result: QueryResult, progress: Progress) -> Iterator[Classifier]:
    """Yield a textbook classifier for each convention that changes the counts. A saved model has only its own."""
    run = result.run
    if run.dataset is None:
        if (
            classifier := run.classifier.reference_classifier or run.classifier
        ).model_name not in _WEIGHTED_MODEL_NAMES:
            yield classifier
        return
    axes: dict[str, list[Any]] = {"model": [name for name in kind.models if name not in _WEIGHTED_MODEL_NAMES]}
    axes |= {
        name: [False, True] for name in ("sample_variance", "punctuation") if kind.name in OPTION_SPECS[name].kinds
    }
    for values in product(*axes.values()):
        options = replace(run.inputs.options, **dict(zip(axes, values, strict=True)))
        try:
            pipeline = TrainingPipeline(kind, replace(run.inputs, options=options), progress, run.dataset)
            yield pipeline.fit(run.dataset.labeled_rows)
        except InputError:  # For example, the texts have only symbols.
            continue


def _compute_values(classifier: Classifier, features: object) -> _Values:
    joint = classifier.compute_logits(features)
    if not (posteriors := compute_posterior(joint)[0]).any():
        return {}
    values: _Values = {}
    for index, name in enumerate(classifier.classes):
        values[Quantity.POSTERIOR, name] = Decimal(float(posteriors[index]))
        if classifier.model_name in _WEIGHTED_MODEL_NAMES:  # Its scores are not probabilities.
            continue
        log_score = float(joint[0, index])
        log_likelihood = log_score - float(compute_log(classifier.class_priors)[index])
        values[Quantity.SCORE, name] = DECIMAL_CONTEXT.exp(Decimal(log_score))
        values[Quantity.LIKELIHOOD, name] = DECIMAL_CONTEXT.exp(Decimal(log_likelihood))
        for quantity, base in ((Quantity.LOG_SCORE, math.e), (Quantity.LOG10_SCORE, 10), (Quantity.LOG2_SCORE, 2)):
            values[quantity, name] = Decimal(log_score / math.log(base))
    return values


def _compare_quantity(number: TypedNumber, quantity: Quantity, value: Decimal) -> Agreement | None:
    if quantity == Quantity.POSTERIOR:  # Above 1, it is a percentage without the sign.
        return (number.to_percentage() if number.value > 1 and not number.is_percentage else number).compare_value(
            value
        )
    is_logarithm = quantity not in (Quantity.SCORE, Quantity.LIKELIHOOD)
    return None if is_logarithm and number.value >= 0 else number.compare_value(value)


def _describe_convention(
    kind: DataKind, convention: _Convention, key: tuple[Quantity, Label], values: dict[_Convention, _Values]
) -> tuple[str, ...]:
    """Return phrases for the model, for λ, and for each switch whose opposite would change the value of `key`."""
    phrases = [kind.models[convention.model].title]
    if convention.model in _WEIGHTED_MODEL_NAMES:
        return tuple(phrases)
    phrases.append(f"λ = {convention.smoothing}")
    value = values[convention][key]
    for name, (off_phrase, on_phrase) in _SWITCH_PHRASES.items():
        is_on = getattr(convention, name)
        opposite: dict[str, Any] = {name: not is_on}
        other_value = values.get(convention._replace(**opposite), {key: value}).get(key)
        if other_value is None or TypedNumber(value, Decimal(0)).compare_value(other_value) is None:
            phrases.append(on_phrase if is_on else off_phrase)
    return tuple(phrases)
