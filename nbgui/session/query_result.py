"""The result of one query under one run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from nbgui.bayes.metrics import Label
from nbgui.calculation.notation import Calculation
from nbgui.calculation.typesetting import build_calculation
from nbgui.errors import InputError
from nbgui.formatting import elide_middle, elide_right, format_list, format_percent
from nbgui.kinds.digits.classifier import SegmentedImages
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.labels import NO_LABEL
from nbgui.pipeline.queries import Query
from nbgui.pipeline.training import TrainingRun
from nbgui.pipeline.user_examples import remove_user_examples

MAX_SYNCHRONOUS_QUERY_LENGTH = 1500  # characters; a longer query would delay typing
HELD_OUT_NOTE = "Predicted by a model that had not seen this row."


@dataclass(frozen=True, eq=False)
class QueryResult:
    run: TrainingRun
    classifier: Classifier  # the run's, or the one that scored a held-out row
    query: Query | None
    features: object | None  # None if the query is invalid
    explanation: Explanation
    sequence_result: QueryResult | None = None  # the result for all symbols, if this one is for a single symbol
    symbol_index: int = 0
    scored_row: int | None = None  # if the query is a row of the dataset that `run` was scored on

    @classmethod
    def from_query(
        cls,
        kind: DataKind,
        run: TrainingRun,
        query: Query | None,
        rival: Label | None,
        scored_row: int | None,
        symbol_index: int = -1,
    ) -> Self:
        is_held_out = scored_row is not None and run.evaluation is not None and run.evaluation.held_out
        classifier = (
            run.get_holdout_classifier(scored_row) if is_held_out and scored_row is not None else run.classifier
        )
        try:
            features = classifier.encode(kind.make_examples(query, classifier))
        except InputError as error:
            explanation = Explanation(None, dict.fromkeys(classifier.classes, 0.0), (f"No prediction: {error.cause}.",))
            return cls(run, classifier, query, None, explanation, scored_row=scored_row)
        sequence_result = None
        if isinstance(features, SegmentedImages) and (symbols := features.split_symbols()):
            sequence_result = cls(run, classifier, query, features, classifier.explain(features))
            symbol_index = min(symbol_index, len(symbols) - 1) % len(symbols)
            features = symbols[symbol_index]
        explanation = classifier.explain(features, rival if rival in classifier.classes else None)
        explanation = replace(explanation, notes=(*explanation.notes, HELD_OUT_NOTE)) if is_held_out else explanation
        return cls(run, classifier, query, features, explanation, sequence_result, symbol_index, scored_row)

    @property
    def actual_label(self) -> Label | None:
        """The label of `scored_row`, if there is one."""
        if self.scored_row is None or self.run.validation is None:
            return None
        labels = self.run.validation.plan.dataset.require_labels()
        return None if (code := labels.codes[self.scored_row]) == NO_LABEL else labels.classes[code]

    @property
    def summary(self) -> str:
        """The prediction and, unless it is a drawing, the query."""
        explanation, query = self.explanation, self.query
        summary = "No prediction"
        if explanation.prediction is not None:
            confidence = format_percent(explanation.confidence, explanation.is_certain)
            summary = f"Prediction: {elide_middle(explanation.prediction, 40)} ({confidence})"
        if isinstance(query, Mapping):
            return f"{summary} for {format_list([f'{name} = {value}' for name, value in query.items() if value])}"
        return f"{summary} for “{elide_right(query, 200)}”" if isinstance(query, str) else summary

    @cached_property
    def reference_result(self) -> QueryResult:
        """The result under the classifier's reference classifier, or `self` if it has none."""
        if self.classifier.reference_classifier is None or self.features is None:
            return self
        decision_options = remove_user_examples(self.classifier).decision_options
        classifier = self.classifier.reference_classifier.with_decision_options(decision_options)
        return replace(self, classifier=classifier, explanation=classifier.explain(self.features))

    @cached_property
    def calculation(self) -> Calculation:
        if self.features is None or self.query in (None, ""):
            return Calculation()
        return build_calculation(self.classifier, self.features, self.explanation)
