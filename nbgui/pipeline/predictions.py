"""A file's input columns with a classifier's predictions appended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nbgui.bayes.decision import NO_PREDICTION
from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.io.sheet import Sheet, StringArray, format_probabilities, make_unique_names, to_string_array
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.validation import ValidationResult
from nbgui.progress import Progress


@dataclass(frozen=True, eq=False)
class Predictions:
    input_sheet: Sheet
    output_sheet: Sheet
    y_pred: Array  # class indices; an index past the classes denotes the prediction for a sequence of symbols
    confidence: Array

    @classmethod
    def from_dataset(
        cls, classifier: Classifier, dataset: Dataset, progress: Progress, include_probabilities: bool = False
    ) -> Self:
        features = classifier.encode(dataset.examples, progress)
        batch = classifier.predict_batch(features, progress)
        columns = _build_prediction_columns(batch.labels, batch.y_pred, batch.confidence)
        columns |= classifier.build_output_columns(features, batch.joint, batch.y_pred, progress)
        if include_probabilities:
            for index, name in enumerate(classifier.classes):
                columns[f"p({name})"] = format_probabilities(batch.posterior[:, index], batch.y_pred != NO_PREDICTION)
        return cls(dataset.get_sheet(), _build_sheet(columns), batch.y_pred, batch.confidence)

    @property
    def unanswered_count(self) -> int:
        return int(np.count_nonzero(self.y_pred == NO_PREDICTION))

    @property
    def combined_sheet(self) -> Sheet:
        return append_output_columns(self.input_sheet, self.output_sheet)


def _build_prediction_columns(labels: Sequence[Label], y_pred: Array, confidence: Array) -> dict[str, StringArray]:
    names = to_string_array(["", *map(str, labels)])
    return {
        "prediction": names.take(y_pred + 1),
        "confidence": format_probabilities(confidence, y_pred != NO_PREDICTION),
    }


def _build_sheet(columns: dict[str, StringArray]) -> Sheet:
    return Sheet(tuple(columns), tuple(columns.values()))


def append_output_columns(input_sheet: Sheet, output_sheet: Sheet) -> Sheet:
    """Concatenate the columns. An input column that has the name of an output column gets the suffix "(input)"."""
    output_names = set(map(str.casefold, output_sheet.column_names))
    names = [f"{name} (input)" if name.casefold() in output_names else name for name in input_sheet.column_names]
    return Sheet(make_unique_names([*names, *output_sheet.column_names]), (*input_sheet.columns, *output_sheet.columns))


def build_misclassification_sheet(validation: ValidationResult) -> Sheet:
    """Return the misclassified rows with their predictions, in order of decreasing confidence."""
    evaluation = validation.evaluation
    indices = evaluation.misclassification_indices
    input_sheet = validation.plan.dataset.get_sheet()[validation.plan.scored_rows[indices]]
    columns = _build_prediction_columns(
        validation.classifiers[0].classes, evaluation.y_pred[indices], evaluation.confidence[indices]
    )
    return append_output_columns(input_sheet, _build_sheet(columns))
