"""Training runs: a classifier, its score and their inputs. A run is immutable, so these stay consistent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from nbgui.bayes.model import Array
from nbgui.formatting import format_percent
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, FitFunction, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.options import DEFAULT_DECISION_OPTIONS, DecisionOptions, TrainingOptions
from nbgui.pipeline.queries import UserExample
from nbgui.pipeline.source import DataSource, ModelSource
from nbgui.pipeline.user_examples import apply_user_examples, remove_user_examples
from nbgui.pipeline.validation import DEFAULT_FOLD_COUNT, ValidationPlan, ValidationResult
from nbgui.progress import Progress

MIN_BASELINE_TEST_ROW_COUNT = 40  # With fewer test rows, hardly any model is significantly above the baseline.


@dataclass(frozen=True)
class TrainingInputs:
    source: DataSource
    options: TrainingOptions = field(default_factory=TrainingOptions)
    test_source: DataSource | None = None

    @property
    def input_paths(self) -> tuple[Path, ...]:
        return self.source.input_paths + (self.test_source.input_paths if self.test_source else ())


@dataclass(frozen=True, eq=False)
class TrainingRun:
    inputs: TrainingInputs
    classifier: Classifier
    dataset: Dataset | None  # None for a saved model
    validation: ValidationResult | None = None
    reference_run: TrainingRun | None = None  # the reference model on the same rows, if this is the default model
    data_warnings: tuple[str, ...] = ()

    @property
    def evaluation(self) -> Evaluation | None:
        return self.validation.evaluation if self.validation else None

    @cached_property
    def trained_classifier(self) -> Classifier:
        """The classifier without its user examples, which is the one that is scored."""
        return remove_user_examples(self.classifier)

    @property
    def resolved_inputs(self) -> TrainingInputs:
        """The inputs with `model` resolved, so that a default model compares equal to the same explicit one."""
        return replace(self.inputs, options=replace(self.inputs.options, model=self.classifier.model_name))

    @property
    def score_summary(self) -> str:
        """The score in a sentence, or an empty string if there is none."""
        source = self.inputs.source
        if self.evaluation:
            return self.evaluation.accuracy_summary
        if isinstance(source, ModelSource):
            saved = source.saved_model.classifier
            if saved.naive_bayes is self.classifier.naive_bayes and saved.priors == self.classifier.priors:
                return source.saved_model.score_summary
        return ""

    def with_data_warnings(self) -> Self:
        """Return a copy with `data_warnings`. This is a separate step because it is slow on a wide table."""
        if self.dataset is None:
            return self
        return replace(self, data_warnings=self.classifier.detect_data_warnings(self.dataset))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The data warnings, and a warning if the accuracy is not significantly above the baseline."""
        messages, evaluation = self.data_warnings, self.evaluation
        # With a loss matrix, accuracy is not the objective.
        if not evaluation or evaluation.loss_matrix is not None or evaluation.test_rows < MIN_BASELINE_TEST_ROW_COUNT:
            return messages
        if evaluation.accuracy_interval[0] <= evaluation.baseline < 1:
            comparison = "no better" if evaluation.accuracy <= evaluation.baseline else "not clearly better"
            baseline = format_percent(evaluation.baseline)
            messages += (f"The model is {comparison} than always naming the commonest class ({baseline}).",)
        return messages

    def get_holdout_classifier(self, row: int) -> Classifier:
        """Return the classifier that scored `row`. The final classifier was trained on it, and would hide an error."""
        if self.validation is None or (split_index := self.validation.plan.find_split_index(row)) is None:
            return self.classifier
        return self.validation.classifiers[split_index].with_decision_options(self.trained_classifier.decision_options)

    def with_test_source(self, test_source: DataSource) -> Self:
        """Return a copy with `test_source` and no validation result."""
        return replace(self, inputs=replace(self.inputs, test_source=test_source), validation=None)

    def with_adjustments(self, decision_options: DecisionOptions, user_examples: tuple[UserExample, ...]) -> Self:
        """Return the run under `decision_options` and `user_examples`, which apply without retraining."""
        classifier = apply_user_examples(self.classifier, user_examples).with_decision_options(decision_options)
        trained_classifier = remove_user_examples(classifier)
        # The reference run may be reused from an earlier run, and so have other decision options.
        reference_run = self.reference_run and self.reference_run.with_adjustments(
            trained_classifier.decision_options, ()
        )
        if classifier is self.classifier:
            return self if reference_run is self.reference_run else replace(self, reference_run=reference_run)
        validation = self.validation and self.validation.with_decisions_of(trained_classifier)
        return replace(self, classifier=classifier, validation=validation, reference_run=reference_run)


type RunTransform = Callable[[TrainingRun], TrainingRun]


class TrainingPipeline:
    """The steps from inputs to a run. Features are extracted once, for the final classifier and all folds."""

    def __init__(
        self, kind: DataKind, inputs: TrainingInputs, progress: Progress, dataset: Dataset | None = None
    ) -> None:
        self.kind, self.inputs, self.progress = kind, inputs, progress
        self.dataset = inputs.source.to_dataset(kind, ReadContext(progress=progress)) if dataset is None else dataset
        self.dataset = self.dataset.with_split_columns(inputs.source.read_options)
        options = inputs.options
        if options.keywords:
            is_label_explicit = inputs.source.read_options.label is not None
            self.dataset = self.dataset.with_keyword_classes([name for name, _ in options.keywords], is_label_explicit)
        self.dataset.check_trainable()
        self.options = replace(options, model=options.model or kind.select_model_name(self.dataset, options))

    @cached_property
    def _trainer(self) -> FitFunction:
        return self.kind.build_trainer(self.dataset, self.options, self.progress)

    def fit(self, rows: Array) -> Classifier:
        return self._trainer(self.dataset.sample_rows(rows, self.options.rows))

    def fit_run(self, decision_options: DecisionOptions = DEFAULT_DECISION_OPTIONS) -> TrainingRun:
        """Fit on all labeled rows, and return an unscored run."""
        classifier = self.fit(self.dataset.labeled_rows).with_decision_options(decision_options)
        return TrainingRun(self.inputs, classifier, self.dataset)

    def iter_stages(
        self, decision_options: DecisionOptions = DEFAULT_DECISION_OPTIONS, prepare: RunTransform | None = None
    ) -> Iterator[TrainingRun]:
        """Yield the fitted run, and then the scored run.

        `prepare` transforms the run before it is scored, for example to add test data, which can be read only with the
        fitted classifier.
        """
        run = self.fit_run(decision_options)
        if prepare:
            run = prepare(run)
        yield run
        yield self.score_run(run)

    def train_and_score(
        self, decision_options: DecisionOptions = DEFAULT_DECISION_OPTIONS, prepare: RunTransform | None = None
    ) -> TrainingRun:
        """Return the last run of `iter_stages`."""
        *_, run = self.iter_stages(decision_options, prepare)
        return run

    def score_run(self, run: TrainingRun, plan: ValidationPlan | None = None) -> TrainingRun:
        """Score `run` by `plan` if it is given, else on the test data if there is any, else on held-out rows."""
        if plan is None and (run.inputs.test_source or self.dataset.test_dataset is not None):
            return score_on_test_data(self.kind, run, self.progress)
        plan = plan or ValidationPlan.from_training_data(self.dataset, self.options.folds, self.progress)
        if plan is None:
            return run
        classifiers = [self.fit(split.train_rows) for split in plan.splits]
        plan = replace(plan, is_pessimistic=self.inputs.source.has_uncertainty_sampled_rows)
        validation = ValidationResult.from_plan(plan, classifiers, self.progress)
        return replace(run, validation=validation.with_decisions_of(run.trained_classifier))

    def build_reference_pipeline(self, inputs: TrainingInputs) -> TrainingPipeline:
        """Return the pipeline of the reference model on the same dataset."""
        options = self.kind.get_effective_options(self.options, self.kind.models.reference.name)
        return TrainingPipeline(self.kind, replace(inputs, options=options), self.progress, self.dataset)

    def train_reference_run(self, default_run: TrainingRun) -> TrainingRun | None:
        """Train the reference model and score it on the rows of `default_run`; None if that is of another model."""
        if not self.kind.models.is_default(default_run.classifier.model_name):
            return None
        pipeline = self.build_reference_pipeline(default_run.inputs)
        run = pipeline.fit_run(default_run.trained_classifier.decision_options)
        is_held_out = default_run.validation and default_run.validation.plan.is_held_out
        return pipeline.score_run(run, default_run.validation.plan if default_run.validation and is_held_out else None)

    def cross_validate_run(self, run: TrainingRun) -> TrainingRun:
        """Score `run` by k-fold cross-validation, whatever the row count."""
        fold_count = self.options.folds or DEFAULT_FOLD_COUNT
        return self.score_run(run, ValidationPlan.from_training_data(self.dataset, fold_count, self.progress))


def score_on_test_data(kind: DataKind, run: TrainingRun, progress: Progress) -> TrainingRun:
    """Score `run` on its test source, or on its dataset's own test set. Return it unchanged if it has neither."""
    if run.inputs.test_source:
        test_dataset = run.inputs.test_source.to_dataset(
            kind, ReadContext(progress=progress, classifier=run.classifier)
        )
    elif run.dataset is not None and run.dataset.test_dataset is not None:
        test_dataset = run.dataset.test_dataset
    else:
        return run
    plan = ValidationPlan.from_test_data(run.dataset, test_dataset, progress)
    return replace(run, validation=ValidationResult.from_plan(plan, [run.trained_classifier], progress))
