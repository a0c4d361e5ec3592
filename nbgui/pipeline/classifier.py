"""A trained classifier: an encoder, a prior and likelihood blocks. It scores examples and explains the scores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from nbgui.bayes.decision import (
    NO_PREDICTION,
    compute_posterior,
    find_min_loss_classes,
    find_runner_up,
    get_confidence,
    predict_classes,
)
from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array, NaiveBayes, compute_log, estimate_probability
from nbgui.bayes.priors import SUM_TOLERANCE, resolve_priors
from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.factors import CountEstimate, Factorization
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.model_specs import MODELS_BY_KIND
from nbgui.pipeline.option_types import MIN_PRIOR
from nbgui.pipeline.options import Costs, DecisionOptions, Priors, TrainingOptions
from nbgui.progress import Progress, ignore_progress
lazy from nbgui.bayes.mixture import BernoulliMixture
lazy from nbgui.io.sheet import StringArray

ZERO_LIKELIHOOD_NOTE = "No prediction: at λ = 0, zero counts rule out every class. Any λ above 0 gives an answer."
CALIBRATION_TERM, MIXTURE_TERM = "(calibration)", "(mixture weights and calibration)"
MIN_MODEL_TERM = 1e-9  # A smaller term is rounding error.
PRIOR_ROUNDING_TOLERANCE = 1e-5  # Priors such as three times 0.333333 are normalized.


@dataclass(frozen=True, eq=False)
class BatchPrediction:
    joint: Array  # logits of shape (examples, classes)
    posterior: Array  # probabilities of the same shape
    labels: tuple[Label, ...]  # the classes, then any predictions that are not a single class
    y_pred: Array  # for each example, an index into `labels`, or NO_PREDICTION
    confidence: Array

    def to_list(self) -> list[Label | None]:
        labels = [*self.labels, None]  # NO_PREDICTION is -1.
        return [labels[index] for index in self.y_pred.tolist()]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classifier[Input = Any, Encoded = Any](ABC):
    """`Input` is a data kind's examples, and `Encoded` is their features as the likelihood blocks take them."""

    kind_name: ClassVar[str]
    term_name: ClassVar[str]  # the plural noun for its terms, such as "words"

    classes: tuple[Label, ...]
    options: TrainingOptions  # with `model` resolved
    naive_bayes: NaiveBayes
    label_name: str = ""
    missing_values: tuple[str, ...] | None = None  # the cells that meant "no value" in training, if the user named them
    costs: Costs = ()
    priors: Priors = ()  # those that the user set; `class_priors` has every class's
    reference_classifier: Classifier | None = None  # a textbook classifier that is saved with this one

    @property
    @abstractmethod
    def description(self) -> str:
        """A one-sentence description of the model."""

    @abstractmethod
    def encode(self, examples: Input, progress: Progress = ignore_progress) -> Encoded: ...

    @abstractmethod
    def compute_joint_log_likelihood(self, features: Encoded, progress: Progress = ignore_progress) -> Array:
        """Return the logits under `estimated_priors`. To predict, call `compute_logits`."""

    @abstractmethod
    def compute_terms(self, features: Encoded, class_indices: list[int]) -> tuple[Sequence[str], Array]:
        """Return one example's term names, and the log terms of shape (1 + terms, classes).

        The first row is the intercept: the log of the estimated prior, plus whatever else belongs to no feature.
        """

    @abstractmethod
    def build_notes(self, features: Encoded, joint: Array) -> list[str]:
        """Return the notes on one example's prediction, or the reasons why it has none."""

    @abstractmethod
    def validate_state(self) -> None:
        """Raise ValueError if the attributes of a loaded classifier are inconsistent."""

    def compute_factors(self, features: Encoded, class_indices: list[int]) -> Factorization | None:
        """Return one example's factors for `class_indices` (most probable first), or None for a weighted model."""
        return None

    def describe_events(self, features: Encoded) -> dict[str, str]:
        """Map the name of each term that has a value to its event, such as "outlook = sunny"."""
        return {}

    def compute_count_masks(self, estimate: CountEstimate, examples: Input) -> tuple[Array, Array]:
        """Return masks of the examples that match the numerator and the denominator of `estimate`, in any class."""
        raise NotImplementedError

    def build_output_columns(
        self, features: Encoded, joint: Array, y_pred: Array, progress: Progress
    ) -> dict[str, StringArray]:
        """Return the columns that an output file has besides `prediction` and `confidence`."""
        return {}

    def detect_data_warnings(self, dataset: Dataset[Any]) -> tuple[str, ...]:
        """Return warnings about properties of the training data that could bias the score."""
        return ()

    def __repr__(self) -> str:
        return f"<{self.kind_name} classifier: {self.description}>"

    @property
    def model_name(self) -> str:
        return str(self.options.model)

    @property
    def train_row_count(self) -> int:
        return int(self.naive_bayes.class_sizes.sum())

    @cached_property
    def class_lookup(self) -> ValueIndex:
        return ValueIndex(self.classes)

    def get_class_index(self, name: Label) -> int:
        if (index := self.class_lookup.find_index(name)) < 0:
            raise InputError(f"there is no class “{name}”; the classes are {format_list(self.classes)}")
        return index

    @cached_property
    def estimated_priors(self) -> Array:
        """P(y) as estimated in training; 0 for a class with no examples, as can occur in a fold."""
        sizes, alpha = self.naive_bayes.class_sizes, self.naive_bayes.prior_alpha
        # A default model is calibrated at the class frequencies, even if its variant has no prior term.
        if alpha is None and not MODELS_BY_KIND[self.kind_name].is_default(self.model_name):
            sizes = np.minimum(sizes, 1)
        return np.where(sizes > 0, estimate_probability(sizes, sizes.sum(), len(sizes), alpha or 0), 0)

    @cached_property
    def class_priors(self) -> Array:
        """P(y) in effect: `priors`, with the rest divided among the other classes as in training."""
        if not self.priors:
            return self.estimated_priors
        return resolve_priors(self._index_priors(self.priors), self.estimated_priors)

    @property
    def prior_ratios(self) -> Array:
        """`class_priors` over `estimated_priors`: the factors by which `priors` reweights the posterior."""
        estimates = self.estimated_priors
        return np.divide(self.class_priors, estimates, out=np.ones(len(estimates)), where=estimates > 0)

    def _index_priors(self, priors: Priors) -> dict[int, float]:
        """Key `priors` by class index. The last entry for a class wins."""
        return {self.get_class_index(name): prior for name, prior in priors}

    def _find_prior_sum_error(self, priors: Priors) -> str | None:
        """Return the reason why `priors` cannot be completed to a distribution over the classes, if there is one."""
        given = self._index_priors(priors)
        total = sum(given.values())
        unnamed_classes = [name for index, name in enumerate(self.classes) if index not in given]
        if unnamed_classes and total > 1 - SUM_TOLERANCE:
            return f"the priors sum to {total:.9g}, which leaves nothing for {format_list(unnamed_classes)}"
        if not unnamed_classes and abs(total - 1) > PRIOR_ROUNDING_TOLERANCE:
            return f"the priors of all classes sum to {total:.9g}, not 1; omit one class to give it the rest"
        return None

    @cached_property
    def loss_matrix(self) -> Array | None:
        """The costs, of shape (actual classes, predicted classes); None for 0-1 loss."""
        if not self.costs:
            return None
        loss = 1 - np.eye(len(self.classes))
        for actual, predicted, cost in self.costs:
            loss[self.get_class_index(actual), self.get_class_index(predicted)] = cost
        return loss

    @property
    def decision_options(self) -> DecisionOptions:
        return DecisionOptions(self.costs, self.priors)

    def validate_decision_options(self, options: DecisionOptions) -> None:
        """Raise InputError if `options` names an unknown class, or if its priors have an impossible sum."""
        for actual, predicted, _ in options.costs:
            self.get_class_index(actual)
            self.get_class_index(predicted)
        if options.priors and (error := self._find_prior_sum_error(options.priors)):
            raise InputError(error)

    def filter_decision_options(self, options: DecisionOptions) -> DecisionOptions:
        """Return `options`, which may be for other classes, without unknown classes and with a valid sum of priors."""
        find_index = self.class_lookup.find_index
        costs = tuple(cost for cost in options.costs if find_index(cost[0]) >= 0 and find_index(cost[1]) >= 0)
        priors = tuple(prior for prior in options.priors if find_index(prior[0]) >= 0)
        if priors and self._find_prior_sum_error(priors):
            completed = resolve_priors(self._index_priors(priors), self.estimated_priors)
            priors = tuple(zip(self.classes, completed.clip(MIN_PRIOR, 1 - MIN_PRIOR).tolist(), strict=True))
        return DecisionOptions(costs, priors)

    def with_decision_options(self, options: DecisionOptions) -> Self:
        """Return a classifier with the same counts that decides under `options`, as does its reference classifier."""
        self.validate_decision_options(options)
        if reference := self.reference_classifier:
            reference = reference.with_decision_options(reference.filter_decision_options(options))
        if (options.costs, options.priors) == (self.costs, self.priors) and reference is self.reference_classifier:
            return self
        return replace(self, costs=options.costs, priors=options.priors, reference_classifier=reference)

    def with_costs(self, costs: Costs) -> Self:
        return self.with_decision_options(replace(self.decision_options, costs=costs))

    def with_smoothing(self, options: TrainingOptions) -> Self:
        """Return a classifier with the same counts and the smoothing of `options`."""
        new_options = replace(self.options, smoothing=options.smoothing, smooth_prior=options.smooth_prior)
        naive_bayes = self.naive_bayes.with_smoothing(new_options.alpha, new_options.smooth_prior)
        return replace(self, options=new_options, naive_bayes=naive_bayes)

    def compute_logits(self, features: Encoded, progress: Progress = ignore_progress) -> Array:
        """Return logits of shape (examples, classes). A row is all −inf if its example has no prediction.

        The priors apply after calibration. For a textbook model, that equals replacing the estimates.
        """
        joint = self.compute_joint_log_likelihood(features, progress)
        return joint + np.log(self.prior_ratios) if self.priors else joint

    def predict_proba(self, examples: Input, progress: Progress = ignore_progress) -> Array:
        return compute_posterior(self.compute_logits(self.encode(examples, progress), progress))

    def predict_batch(self, features: Encoded, progress: Progress = ignore_progress) -> BatchPrediction:
        joint = self.compute_logits(features, progress)
        posterior = compute_posterior(joint)
        y_pred = predict_classes(posterior, self.loss_matrix)
        return BatchPrediction(joint, posterior, self.classes, y_pred, get_confidence(posterior, y_pred))

    def explain(self, features: Encoded, rival: Label | None = None) -> Explanation:
        """Explain one example's prediction against the class `rival`, by default the runner-up."""
        joint = self.compute_logits(features)
        posterior = compute_posterior(joint)
        probabilities = dict(zip(self.classes, posterior[0].tolist(), strict=True))
        notes = self.build_notes(features, joint[0])
        y_pred = predict_classes(posterior, self.loss_matrix)
        if (predicted_index := int(y_pred[0])) == NO_PREDICTION:
            return Explanation(None, probabilities, tuple(notes))
        if len(tied_indices := np.flatnonzero(find_min_loss_classes(posterior, self.loss_matrix)[0])) > 1:
            notes.insert(0, f"These classes tie: {format_list([self.classes[index] for index in tied_indices])}.")
        elif posterior[0, predicted_index] < posterior.max():
            notes.insert(0, "Chosen for its least expected loss, though it is not the most probable.")
        rival_index = predicted_index if rival is None else self.get_class_index(rival)
        if rival_index == predicted_index:
            rival_index = int(find_runner_up(joint, y_pred)[0])
        pair = [predicted_index, rival_index]
        names, terms = self.compute_terms(features, pair)
        log_priors, log_estimates = compute_log(self.class_priors[pair]), compute_log(self.estimated_priors[pair])
        with np.errstate(invalid="ignore"):
            terms = np.vstack([log_priors, terms[0] - log_estimates, terms[1:]])
            ratios = np.nan_to_num(terms[:, 0] - terms[:, 1], nan=0, posinf=np.inf, neginf=-np.inf)
        prior, residual = ratios[:2].tolist()
        model_terms = {self._model_term_name: residual} if abs(residual) > MIN_MODEL_TERM else {}
        prediction, rival = self.classes[predicted_index], self.classes[rival_index]
        return Explanation(prediction, probabilities, tuple(notes), rival, prior, names, ratios[2:], model_terms)

    @property
    def _model_term_name(self) -> str:
        """The name of the difference between the intercept and the log prior."""
        has_mixture = any(isinstance(block, BernoulliMixture) for block in self.naive_bayes.blocks)
        return MIXTURE_TERM if has_mixture else CALIBRATION_TERM
