"""User examples, which some classifiers learn without retraining. The functions accept any classifier."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from nbgui.bayes.model import Array
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.queries import UserExample


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TeachableClassifier[Input = Any, Encoded = Any](Classifier[Input, Encoded]):
    user_examples: tuple[UserExample, ...] = ()

    @abstractmethod
    def with_user_examples(self, user_examples: tuple[UserExample, ...]) -> Self:
        """Return a copy whose user examples are `user_examples`."""

    @property
    @abstractmethod
    def extended_classifier(self) -> Self:
        """A classifier with no user examples, whose counts include those of this one."""

    @cached_property
    def estimated_priors(self) -> Array:
        return self.extended_classifier.estimated_priors if self.user_examples else super().estimated_priors

    def without_user_examples(self) -> Self:
        """Return a copy without the user examples and the classes that only they have."""
        return self.with_user_examples(())


def get_user_examples(classifier: Classifier) -> tuple[UserExample, ...]:
    return classifier.user_examples if isinstance(classifier, TeachableClassifier) else ()


def apply_user_examples(classifier: Classifier, user_examples: tuple[UserExample, ...]) -> Classifier:
    """Return `classifier` with `user_examples`, or unchanged if it cannot learn them."""
    if not isinstance(classifier, TeachableClassifier) or user_examples == classifier.user_examples:
        return classifier
    updated = classifier.with_user_examples(user_examples)  # It may have other classes.
    return updated.with_decision_options(updated.filter_decision_options(classifier.decision_options))


def remove_user_examples(classifier: Classifier) -> Classifier:
    """Return `classifier` as it was trained. Scores use this, because a user example may be a test image."""
    return apply_user_examples(classifier, ())
