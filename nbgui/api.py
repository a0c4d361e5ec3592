"""The Python API: `train`, `load` and `Model`."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.io.atomic_write import validate_output_path
from nbgui.kinds.registry import get_data_kind
from nbgui.persistence.model_file import read_model, write_model
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import ParsedOptions, ReadContext
from nbgui.pipeline.dataset import Dataset, Examples
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.source import SavedModel, open_values
from nbgui.pipeline.training import TrainingInputs, TrainingPipeline, TrainingRun
from nbgui.pipeline.user_examples import remove_user_examples
from nbgui.pipeline.validation import ValidationPlan, ValidationResult
from nbgui.progress import Progress, ignore_progress
from nbgui.render.plain_text import format_model
lazy from nbgui.kinds.digits.classifier import DigitClassifier
lazy from nbgui.kinds.digits.number_sheet import iter_number_records
lazy from nbgui.render.notebook import render_model_html

__all__ = ["Evaluation", "Explanation", "Model", "load", "train"]


@dataclass(eq=False, repr=False)
class Model:
    """A trained model. `data` is a path or examples, and `options` are those of `nbgui predict` with underscores."""

    classifier: Classifier
    scores: Evaluation | None  # from training
    score_summary: str
    input_paths: set[Path]  # the paths that were read, which `save` refuses to overwrite

    def __repr__(self) -> str:
        return repr(self.classifier)

    def __str__(self) -> str:
        return f"{format_model(self.classifier)}\n{self.scores or self.score_summary}".rstrip()

    def _repr_html_(self) -> str:
        return render_model_html(self.classifier, self.scores, self.score_summary)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.classifier.classes

    def predict_proba(self, data: Any, **options: Any) -> Array:
        """Return probabilities of shape (examples, classes). A row is all zeros if there is no prediction."""
        if options.get("costs") is not None:
            raise InputError("costs do not change probabilities; pass them to predict or evaluate")
        classifier, read_options = self._apply_options(options)
        return classifier.predict_proba(self._read_dataset(data, None, False, read_options).examples)

    @overload
    def predict(self, data: Any, *, per_number: Literal[False] = False, **options: Any) -> list[Label | None]: ...

    @overload
    def predict(self, data: Any, *, per_number: Literal[True], **options: Any) -> list[dict[str, Any]]: ...

    def predict(self, data: Any, *, per_number: bool = False, **options: Any) -> list[Any]:
        """Return each example's label, or None. An image of several symbols gets their labels joined in a string.

        With `per_number`, return a dict for each number in the pictures, keyed by the columns of `--per-number`.
        """
        classifier, read_options = self._apply_options(options)
        if per_number:
            if not isinstance(classifier, DigitClassifier):
                raise InputError(f"per_number needs a digits model, and this is a {classifier.kind_name} model")
            dataset: Dataset[Any] = self._read_dataset(data, None, False, read_options)
            return [record._asdict() for record in iter_number_records(classifier, dataset, ignore_progress)]
        features = classifier.encode(self._read_dataset(data, None, False, read_options).examples)
        return classifier.predict_batch(features).to_list()

    def explain(self, example: Any, rival: Label | None = None, **options: Any) -> Explanation:
        """Explain one example's prediction against the class `rival`, by default the runner-up."""
        if isinstance(example, str) and get_data_kind(self.classifier.kind_name).strings_are_examples:
            example = [example]
        classifier, read_options = self._apply_options(options)
        examples = self._read_single_example(example, "explain", read_options)
        return replace(classifier.explain(classifier.encode(examples), rival), origin=(classifier, examples))

    def segment(self, picture: Any) -> list[Array]:
        """Return the symbols of `picture` as 28×28 images, from left to right."""
        example: Any = self._read_single_example(picture, "segment", ReadOptions())
        if not isinstance(self.classifier, DigitClassifier):
            raise InputError(f"a {self.classifier.kind_name} model has no pictures to split into symbols")
        return self.classifier.segment(example)

    def evaluate(self, data: Any, labels: Any = None, **options: Any) -> Evaluation:
        classifier, read_options = self._apply_options(options)
        dataset = self._read_dataset(data, labels, True, read_options)
        plan = ValidationPlan.from_test_data(None, dataset, ignore_progress)
        return ValidationResult.from_plan(plan, [remove_user_examples(classifier)], ignore_progress).evaluation

    def save(self, path: str | PathLike[str]) -> None:
        output_path = Path(path).expanduser()
        validate_output_path(output_path, self.input_paths)
        write_model(output_path, SavedModel(self.classifier, self.score_summary))

    def _apply_options(self, options: dict[str, Any]) -> tuple[Classifier, ReadOptions]:
        """Return the classifier and the read options for one call."""
        parsed = get_data_kind(self.classifier.kind_name).parse_options(options, is_training=False)
        decision_options = self.classifier.decision_options.with_overrides(parsed.decision)
        return self.classifier.with_decision_options(decision_options), parsed.read

    def _read_single_example(self, example: Any, method_name: str, read_options: ReadOptions) -> Examples:
        examples = self._read_dataset(example, None, False, read_options).examples
        if len(examples) != 1:
            raise InputError(f"{method_name} takes one example, and got {len(examples):,}")
        return examples

    def _read_dataset(self, data: Any, labels: Any, is_labeled: bool, read_options: ReadOptions) -> Dataset:
        kind = get_data_kind(self.classifier.kind_name)
        context = ReadContext(read_options, ignore_progress, self.classifier, is_labeled)
        source = open_values(kind, data, labels, context)
        self.input_paths.update(map(Path.absolute, source.input_paths))
        return source.to_dataset(kind, context)


def train(
    kind: str, data: Any, labels: Any = None, *, test: Any = None, progress: Progress | None = None, **options: Any
) -> Model:
    """Train on "digits", "text" or a "table".

    `data` and `test` are each a path or a pair of examples and labels; `data` may also be the examples alone, with
    `labels` beside it. The options are those of `nbgui train`. Bad input raises ValueError.
    """
    pipeline, parsed = _build_pipeline(kind, data, labels, progress or ignore_progress, options)

    def add_test_data(run: TrainingRun) -> TrainingRun:
        context = ReadContext(parsed.read, pipeline.progress, run.classifier)
        return run if test is None else run.with_test_source(open_values(pipeline.kind, test, None, context))

    run = pipeline.train_and_score(parsed.decision, add_test_data)
    return Model(run.classifier, run.evaluation, run.score_summary, set(map(Path.absolute, run.inputs.input_paths)))


def fit_unscored_run(
    kind: str, data: Any, labels: Any, progress: Progress, options: dict[str, Any]
) -> tuple[TrainingPipeline, TrainingRun]:
    """Fit a classifier as `train` does, without scoring it."""
    pipeline, parsed = _build_pipeline(kind, data, labels, progress, options)
    return pipeline, pipeline.fit_run(parsed.decision)


def _build_pipeline(
    kind_name: str, data: Any, labels: Any, progress: Progress, options: dict[str, Any]
) -> tuple[TrainingPipeline, ParsedOptions]:
    kind = get_data_kind(kind_name)
    parsed = kind.parse_options(options)
    source = open_values(kind, data, labels, ReadContext(parsed.read, progress))
    return TrainingPipeline(kind, TrainingInputs(source, parsed.training), progress), parsed


def load(path: str | PathLike[str]) -> Model:
    """Open a saved model."""
    saved = read_model(Path(path).expanduser())
    return Model(saved.classifier, None, saved.score_summary, set())
