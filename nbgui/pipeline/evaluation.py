"""Classification metrics on labeled rows."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from nbgui.bayes.decision import NO_PREDICTION, get_confidence, predict_classes
from nbgui.bayes.metrics import Label, compute_roc_auc, compute_wilson_interval
from nbgui.bayes.model import Array
from nbgui.bayes.priors import compute_class_weights, compute_effective_size
from nbgui.formatting import format_list
lazy from nbgui.render.notebook import render_evaluation_html
lazy from nbgui.render.plain_text import format_evaluation

CALIBRATION_BIN_COUNT = 10
MIN_CLASS_SUPPORT = 10  # A class with fewer rows in a single held-out split gets a note.
MIN_PROBABILITY = 1e-6  # the lower bound on probabilities in the log loss
SUMMARY_KEYS = (
    *("test_rows", "held_out", "folds", "seen_in_training", "correct", "unanswered", "accuracy", "accuracy_interval"),
    *("baseline", "macro_f1", "calibration_error", "log_loss", "auc", "split", "priors", "effective_rows"),
)
PER_CLASS_KEYS = ("precision", "recall", "f1", "support", "confusion")


class SplitMethod(StrEnum):
    TEST_SET = "test_set"
    HOLDOUT = "holdout"
    K_FOLD = "k_fold"
    LEAVE_ONE_OUT = "leave_one_out"
    TIME_ORDER = "time_order"


@dataclass(frozen=True)
class SplitScheme:
    """How the scored rows were separated from the training rows."""

    method: SplitMethod = SplitMethod.TEST_SET
    group_name: str | None = None
    time_order_name: str | None = None
    duplicate_count: int = 0  # labeled rows that are duplicates or near-duplicates of an earlier one

    @property
    def description(self) -> str:
        """The constraints on the split, as clauses that follow the description of the scored rows."""
        clauses = [
            self.time_order_name and f", each later by {self.time_order_name} than its training rows",
            self.group_name and f", grouped by {self.group_name}",
            self.duplicate_count and ", with duplicates kept together",
        ]
        return "".join(clause for clause in clauses if clause)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A classifier's scores, under the names that `--json` gives them.

    Given `class_priors`, the rates and `total_cost` are weighted to them. The counts of rows are never weighted.
    """

    classes: tuple[Label, ...]  # the classifier's, then any that only the test rows have
    y_true: Array
    probabilities: Array
    loss_matrix: Array | None = None
    held_out: bool = False
    folds: int | None = None  # None unless cross-validated
    distinct_row_count: int | None = None  # with each group of rows counted once
    seen_in_training: int = 0  # test rows that were also training rows
    data_notes: tuple[str, ...] = ()  # about the split and the scored rows
    has_selection_bias: bool = False  # whether some rows were labeled by uncertainty sampling
    split_scheme: SplitScheme = field(default_factory=SplitScheme)
    class_priors: Array | None = None  # of the classifier's classes, if the user set any

    def __repr__(self) -> str:
        return f"<Evaluation: {self.accuracy_summary}>"

    def __str__(self) -> str:
        return format_evaluation(self)

    def _repr_html_(self) -> str:
        return render_evaluation_html(self)

    @cached_property
    def y_pred(self) -> Array:
        return predict_classes(self.probabilities, self.loss_matrix)

    @cached_property
    def confidence(self) -> Array:
        return get_confidence(self.probabilities, self.y_pred)

    @cached_property
    def confusion(self) -> Array:
        """Counts of shape (actual classes, predicted classes), of the rows that have a prediction."""
        class_count = len(self.classes)
        cell_indices = (self.y_true.astype(np.intp) * class_count + self.y_pred)[self.y_pred != NO_PREDICTION]
        return np.bincount(cell_indices, minlength=class_count * class_count).reshape(class_count, class_count)

    @cached_property
    def support(self) -> Array:
        return np.bincount(self.y_true, minlength=len(self.classes))

    @property
    def priors(self) -> list[float] | None:
        """The prior of each of `classes`, or None if the scores are not weighted."""
        if self.class_priors is None:
            return None
        return [*self.class_priors.tolist(), *[0.0] * (len(self.classes) - len(self.class_priors))]

    @cached_property
    def class_weights(self) -> Array:
        """The weight of a row of each class."""
        if self.class_priors is None:
            return np.ones(len(self.classes))
        return compute_class_weights(self.class_priors, self.support)

    @cached_property
    def row_weights(self) -> Array:
        return self.class_weights[self.y_true]

    @property
    def weighted_confusion(self) -> Array:
        return self.confusion * self.class_weights[:, None]

    @property
    def weighted_support(self) -> Array:
        return self.support * self.class_weights

    @cached_property
    def effective_rows(self) -> float:
        """The sample size of the interval: duplicates and groups count once, and unequal weights reduce it."""
        row_count = self.distinct_row_count or self.test_rows
        if self.class_priors is None:
            return row_count
        return row_count * compute_effective_size(self.row_weights) / self.test_rows

    @property
    def test_rows(self) -> int:
        return len(self.y_true)

    @property
    def correct(self) -> int:
        return int(self.confusion.trace())

    @property
    def unanswered(self) -> int:
        return self.test_rows - int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float((self.confusion.diagonal() * self.class_weights).sum() / self.weighted_support.sum())

    @property
    def accuracy_interval(self) -> list[float]:
        return list(compute_wilson_interval(self.accuracy, self.effective_rows))

    @cached_property
    def _true_class_probability(self) -> Array:
        is_known_class = self.y_true < self.probabilities.shape[1]
        return np.where(is_known_class, get_confidence(self.probabilities, np.where(is_known_class, self.y_true, 0)), 0)

    @cached_property
    def log_loss(self) -> float:
        log_probabilities = np.log(np.maximum(self._true_class_probability, MIN_PROBABILITY))
        return abs(float(np.average(log_probabilities, weights=self.row_weights)))

    @cached_property
    def auc(self) -> float | None:
        """The macro-averaged one-vs-rest ROC AUC; None if all rows have the same class."""
        is_defined = (self.support > 0) & (self.support < self.test_rows)
        class_indices = np.flatnonzero(is_defined[: self.probabilities.shape[1]]).tolist()
        return float(np.mean(list(map(self.compute_class_auc, class_indices)))) if class_indices else None

    def compute_class_auc(self, class_index: int) -> float:
        weights = None if self.class_priors is None else self.row_weights
        return compute_roc_auc(self.probabilities[:, class_index], self.y_true == class_index, weights)

    @property
    def total_cost(self) -> float:
        """The total loss of the predictions for rows whose true class the classifier knows."""
        class_count = self.probabilities.shape[1]
        loss = 1 - np.eye(class_count) if self.loss_matrix is None else self.loss_matrix
        return float((self.weighted_confusion[:class_count, :class_count] * loss).sum())

    @cached_property
    def misclassification_indices(self) -> Array:
        """The indices of the misclassified rows, in order of decreasing confidence."""
        indices = np.flatnonzero(self.y_pred != self.y_true)
        # Confidences near 1 round to the same float, while the true class's small probabilities still differ.
        return indices[np.lexsort((self._true_class_probability[indices], -self.confidence[indices]))]

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the majority class."""
        return float(self.weighted_support.max() / self.weighted_support.sum())

    @property
    def precision(self) -> Array:
        return self._compute_true_positive_ratio(self.weighted_confusion.sum(axis=0))

    @property
    def recall(self) -> Array:
        return self._compute_true_positive_ratio(self.weighted_support)

    @property
    def f1(self) -> Array:
        return 2 * self._compute_true_positive_ratio(self.weighted_confusion.sum(axis=0) + self.weighted_support)

    @property
    def macro_f1(self) -> float:
        """The mean F1 score of the classes that occur in `y_true` or `y_pred`."""
        return float(self.f1[self.confusion.sum(axis=0) + self.support > 0].mean())

    def _compute_true_positive_ratio(self, totals: Array) -> Array:
        return self.confusion.diagonal() * self.class_weights / np.where(totals > 0, totals, 1)

    @cached_property
    def calibration_curve(self) -> tuple[Array, Array, Array]:
        """The mean confidence, the accuracy and the weighted row count of each nonempty confidence bin.

        It scores each row's most probable class, so that it depends on the probabilities and not on the costs.
        """
        y_top = self.y_pred if self.loss_matrix is None else predict_classes(self.probabilities, None)
        has_prediction = y_top != NO_PREDICTION
        confidence = get_confidence(self.probabilities, y_top)[has_prediction]
        is_correct, weights = (y_top == self.y_true)[has_prediction], self.row_weights[has_prediction]
        bins = np.minimum(confidence * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
        bin_sizes = np.bincount(bins, weights)
        is_nonempty = bin_sizes > 0
        return (
            np.bincount(bins, weights * confidence)[is_nonempty] / bin_sizes[is_nonempty],
            np.bincount(bins, weights * is_correct)[is_nonempty] / bin_sizes[is_nonempty],
            bin_sizes[is_nonempty],
        )

    @property
    def calibration_error(self) -> float:
        confidence, accuracy, bin_sizes = self.calibration_curve
        return float(np.abs(confidence - accuracy) @ bin_sizes / (bin_sizes.sum() or 1))

    @property
    def formatted_accuracy(self) -> tuple[str, str]:
        """The accuracy and its interval, with no more digits than the interval supports."""
        low, high = self.accuracy_interval
        decimals = 0 if high - low >= 0.02 else 1 if high - low >= 0.002 else 2
        while self.accuracy < 1 and round(100 * self.accuracy, decimals) == 100:
            decimals += 1
        return (
            f"{100 * self.accuracy:.{decimals}f}\u00a0%",
            f"{100 * low:.{decimals}f}–{100 * high:.{decimals}f}\u00a0%",
        )

    @property
    def split(self) -> dict[str, object]:
        scheme = self.split_scheme
        return {
            "method": scheme.method.value,
            "group": scheme.group_name,
            "time_order": scheme.time_order_name,
            "duplicates": scheme.duplicate_count,
        }

    @property
    def test_set_description(self) -> str:
        rows = {
            SplitMethod.TEST_SET: "test rows",
            SplitMethod.HOLDOUT: "held-out rows (a stratified fifth)",
            SplitMethod.K_FOLD: f"held-out rows in {self.folds}-fold cross-validation",
            SplitMethod.LEAVE_ONE_OUT: "rows, each held out in turn",
            SplitMethod.TIME_ORDER: "held-out rows",
        }[self.split_scheme.method]
        return f"{self.test_rows:,} {rows}{self.split_scheme.description}"

    @property
    def count_summary(self) -> str:
        unanswered_note = f"; {self.unanswered:,} got no prediction, which counts as wrong" if self.unanswered else ""
        bias_note = " Review picks hard rows to label, so the score may be too low." if self.has_selection_bias else ""
        cost_note = "" if self.loss_matrix is None else " The decisions follow your costs."
        counts = f"{self.correct:,} right of {self.test_set_description}{unanswered_note}."
        return f"{counts}{self.prior_note}{cost_note}{bias_note}"

    @property
    def prior_note(self) -> str:
        """The sentences, each after a space, that say how the scores are weighted; empty if they are not."""
        if self.class_priors is None:
            return ""
        note = f" Scores are weighted to your prior, for an effective sample size of {self.effective_rows:,.0f}."
        absent_classes = [name for name, count in zip(self.classes, self.support, strict=True) if not count]
        return f"{note} They leave out {format_list(absent_classes)}, with no scored row." if absent_classes else note

    @property
    def notes(self) -> tuple[str, ...]:
        """The `data_notes`, and a note on the classes of which a single held-out split scores very few rows."""
        rare_classes = [
            self.classes[index] for index in np.flatnonzero(self.support < MIN_CLASS_SUPPORT) if self.support[index]
        ]
        if not rare_classes or not self.held_out or self.folds:
            return self.data_notes
        cause = f"Fewer than {MIN_CLASS_SUPPORT} held-out rows decide the scores of {format_list(rare_classes)}."
        return (*self.data_notes, f"{cause} To score more of them, set the folds (--folds 5).")

    @property
    def accuracy_summary(self) -> str:
        accuracy, interval = self.formatted_accuracy
        return f"Accuracy {accuracy} (95 % interval {interval}): {self.count_summary}".replace("\u00a0", " ")

    @property
    def metric_summary(self) -> str:
        auc = "" if self.auc is None else f" AUC {self.auc:.3f},"
        return (
            f"Majority baseline {100 * self.baseline:.1f} %, macro-F1 {self.macro_f1:.3f},{auc} "
            f"log loss {self.log_loss:.3f}, calibration error {self.calibration_error:.3f}."
        )

    def to_dict(self) -> dict[str, object]:
        summary = {name: getattr(self, name) for name in SUMMARY_KEYS}
        return (
            {"classes": list(self.classes)} | summary | {name: getattr(self, name).tolist() for name in PER_CLASS_KEYS}
        )
