"""nbgui's models as scikit-learn estimators. Where the two differ, these follow scikit-learn's rules."""

from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from nbgui.api import Model, fit_unscored_run
from nbgui.bayes.decision import predict_classes
from nbgui.bayes.model import Array, compute_log, estimate_probability
from nbgui.pipeline.labels import Labels
from nbgui.pipeline.options import OPTION_SPECS
from nbgui.progress import ignore_progress

__all__ = ["DigitClassifier", "TableClassifier", "TextClassifier"]


class _Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `model_` is the `nbgui.Model`, which can explain a prediction and be saved."""

    _kind: ClassVar[str]

    def _validate_examples(self, X: Any, reset: bool) -> Any:
        raise NotImplementedError

    def _get_read_options(self) -> dict[str, Any]:
        """Return the read options that the model does not store."""
        return {}

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model without scoring it."""
        examples, targets = self._validate_examples(X, reset=True), column_or_1d(y, warn=True)
        check_classification_targets(targets)
        classes, codes = np.unique(targets, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y holds only one class, and training needs two")
        # Every different value is a class here, even "NA", or "Spam" beside "spam".
        labels = Labels(tuple(classes.tolist()), codes)
        options = self.get_params()
        if isinstance(priors := options["priors"], list | tuple | np.ndarray) and np.ndim(priors) == 1 and len(priors):
            if len(priors) != len(classes):
                raise ValueError(f"priors has {len(priors)} values, expected one for each of {len(classes)} classes")
            options["priors"] = list(zip(labels.classes, priors, strict=True))
        _, run = fit_unscored_run(self._kind, examples, labels, ignore_progress, options)
        self.model_, self.classes_ = Model(run.classifier, None, "", set()), classes
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return probabilities of shape (examples, classes). An example with no prediction gets the prior."""
        check_is_fitted(self)
        proba = self.model_.predict_proba(self._validate_examples(X, reset=False), **self._get_read_options())
        classifier = self.model_.classifier
        # The estimate of `complement` is uniform, and so the class frequencies are a better fallback.
        sizes, alpha = classifier.naive_bayes.class_sizes, classifier.naive_bayes.prior_alpha or 0
        frequencies = estimate_probability(sizes, sizes.sum(), len(sizes), alpha)
        proba[~proba.any(axis=1)] = classifier.class_priors if classifier.priors else frequencies
        return proba

    def predict_log_proba(self, X: Any) -> Array:
        return compute_log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """Return the most probable class or, given `costs`, the class of least expected loss."""
        y_pred = predict_classes(self.predict_proba(X), self.model_.classifier.loss_matrix)
        return self.classes_[y_pred]


def _add_option_parameters[EstimatorT: _Estimator](estimator_class: type[EstimatorT]) -> type[EstimatorT]:
    """Give `estimator_class` a constructor with one keyword parameter for each option of its data kind.

    scikit-learn reads an estimator's parameters from the signature of `__init__`.
    """
    defaults = {
        name: None if spec.default == () else spec.default
        for name, spec in OPTION_SPECS.items()
        if estimator_class._kind in spec.kinds and estimator_class._kind in spec.estimator_kinds
    }
    keywords = (Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items())
    signature = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords])

    def __init__(self: EstimatorT, **parameters: Any) -> None:
        signature.bind(self, **parameters)  # Raises TypeError for an unknown parameter.
        for name, value in (defaults | parameters).items():
            setattr(self, name, value)

    vars(__init__)["__signature__"] = signature
    estimator_class.__init__ = __init__  # type: ignore[method-assign, assignment]
    return estimator_class


@_add_option_parameters
class TableClassifier(_Estimator):
    """For a data frame or an array of categories, numbers, dates and text. The options are those of `nbgui.train`."""

    _kind = "table"

    def _validate_examples(self, X: Any, reset: bool) -> Any:
        """Validate `X`. A data frame is not converted, so that its columns keep their names and types."""
        is_frame = hasattr(X, "columns")
        return validate_data(self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite="allow-nan")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@_add_option_parameters
class TextClassifier(_Estimator):
    """For a list or column of strings, or a data frame that holds some. The options are those of `nbgui.train`."""

    _kind = "text"

    def _validate_examples(self, X: Any, reset: bool) -> Any:
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, str):
            raise ValueError("expected a list of texts, and got a single string")
        return column_or_1d(np.asarray(X, dtype=object))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


@_add_option_parameters
class DigitClassifier(_Estimator):
    """For an array with a square grey image in each row. The options are those of `nbgui.train`."""

    _kind = "digits"

    def _get_read_options(self) -> dict[str, Any]:
        return {"transposed": self.transposed}

    def _validate_examples(self, X: Any, reset: bool) -> Any:
        """Validate `X`. A data frame is not converted, so that its pixel columns are matched by name."""
        return validate_data(self, X, reset=reset, skip_check_array=hasattr(X, "columns"), allow_nd=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.positive_only = True
        return tags
