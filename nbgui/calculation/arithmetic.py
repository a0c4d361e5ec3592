"""The priors, products and posteriors of one query, from the classifier's counts and as fractions where possible."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction

import numpy as np

from nbgui.bayes.model import Array
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import CountEstimate, Factorization, GaussianDensity, GivenPrior

MAX_CLASS_COUNT = 30
MAX_LOG_SPACE_CLASS_COUNT = 3
# The widest exponent range, so that products of densities do not underflow.
DECIMAL_CONTEXT = Context(Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])

type Number = Fraction | Decimal


@dataclass(frozen=True)
class Solution:
    """Each mapping is keyed by class index, in ascending order."""

    priors: dict[int, CountEstimate | GivenPrior]
    factors: Factorization
    products: dict[int, Number]
    posteriors: dict[int, Number]  # includes the classes that are not shown; empty if there is no prediction

    @property
    def evidence(self) -> Number:
        """P(x), the sum of the products."""
        return sum_numbers(list(self.products.values()))


def to_decimal(number: Number) -> Decimal:
    return number if isinstance(number, Decimal) else DECIMAL_CONTEXT.divide(number.numerator, number.denominator)


def evaluate_term(term: CountEstimate | GaussianDensity) -> Number:
    return term.probability if isinstance(term, CountEstimate) else DECIMAL_CONTEXT.exp(Decimal(term.log_density))


def sum_numbers(numbers: list[Number]) -> Number:
    """Return the sum: a Fraction if all `numbers` are, and otherwise a Decimal."""
    if len(fractions := [number for number in numbers if isinstance(number, Fraction)]) == len(numbers):
        return sum(fractions, Fraction(0))
    with localcontext(DECIMAL_CONTEXT):
        return sum(map(to_decimal, numbers), Decimal(0))


def multiply_numbers(numbers: list[Number]) -> Number:
    """Return the product: a Fraction if all `numbers` are, and otherwise a Decimal."""
    if len(fractions := [number for number in numbers if isinstance(number, Fraction)]) == len(numbers):
        return math.prod(fractions, start=Fraction(1))
    with localcontext(DECIMAL_CONTEXT):
        return math.prod(map(to_decimal, numbers), start=Decimal(1))


def estimate_prior(classifier: Classifier, class_index: int) -> CountEstimate:
    smoothing = classifier.options.exact_smoothing * classifier.options.smooth_prior
    count = int(classifier.naive_bayes.class_sizes[class_index])
    return CountEstimate(class_index, None, 1, count, classifier.train_row_count, len(classifier.classes), smoothing)


def compute_prior(classifier: Classifier, class_index: int) -> CountEstimate | GivenPrior:
    """Return the prior in effect: the user's if any is set, and otherwise the estimate."""
    if not classifier.priors:
        return estimate_prior(classifier, class_index)
    is_named = any(classifier.get_class_index(name) == class_index for name, _ in classifier.priors)
    prior = float(classifier.class_priors[class_index])
    simple_fraction = Fraction(prior).limit_denominator(10**6)  # recovers 1/3 from its float
    is_simple = math.isclose(simple_fraction, prior, rel_tol=1e-14)
    return GivenPrior(simple_fraction if is_simple else Fraction(repr(prior)), is_named)


def compute_solution(classifier: Classifier, features: object, explanation: Explanation) -> Solution | None:
    """Solve one query for the most probable classes. Return None if the model is not a product of factors."""
    probabilities = list(explanation.probabilities.values())
    top_classes = np.argsort(np.negative(probabilities), kind="stable")[:MAX_CLASS_COUNT].tolist()
    # With costs, the predicted class need not be among the most probable.
    predicted = [index for index, name in enumerate(classifier.classes) if name == explanation.prediction]
    factors = classifier.compute_factors(features, list(dict.fromkeys(top_classes + predicted)))
    if factors is None:
        return None
    if factors.log_remainder is not None:
        top_classes = top_classes[:MAX_LOG_SPACE_CLASS_COUNT]
    class_indices = sorted({*top_classes, *predicted})
    priors = {index: compute_prior(classifier, index) for index in class_indices}
    products = {}
    for index in class_indices:
        numbers = [evaluate_term(factor.by_class[index]) for factor in factors.factors for _ in range(factor.exponent)]
        if factors.log_remainder is not None:
            numbers.append(DECIMAL_CONTEXT.exp(Decimal(factors.log_remainder[index])))
        products[index] = multiply_numbers([priors[index].probability, *numbers])
    total = sum_numbers(list(products.values()))
    if explanation.prediction is None:
        return Solution(priors, factors, products, {})
    # The posterior is exact only if every class has an exact product; otherwise use the classifier's.
    posteriors: dict[int, Number] = dict(enumerate(map(Decimal, probabilities)))
    for index, product in products.items():
        if isinstance(product, Fraction) and isinstance(total, Fraction) and len(class_indices) == len(probabilities):
            posteriors[index] = product / total
    return Solution(priors, factors, products, posteriors)


def compute_expected_loss(costs: Array, posteriors: Mapping[int, Number]) -> Number:
    """Return Σ costs[y]·posteriors[y] over the classes y in `posteriors`."""
    terms = [[Fraction(f"{costs[index]:.12g}"), posterior] for index, posterior in posteriors.items()]
    return sum_numbers(list(map(multiply_numbers, terms)))


def compute_row_masks(estimate: CountEstimate, classifier: Classifier, dataset: Dataset) -> tuple[Array, Array]:
    """Return masks of the rows of `dataset` counted in the numerator and in the denominator of `estimate`."""
    train_mask = np.zeros(len(dataset), bool)
    train_mask[dataset.sample_rows(dataset.labeled_rows, classifier.train_row_count)] = True
    class_mask = train_mask & (dataset.require_labels().codes == estimate.class_index)
    if estimate.feature_index is None:
        return class_mask, train_mask
    numerator_mask, denominator_mask = classifier.compute_count_masks(estimate, dataset.examples)
    return class_mask & numerator_mask, class_mask & denominator_mask
