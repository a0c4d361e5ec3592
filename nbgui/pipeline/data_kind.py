"""The interface of a data kind: reading its data, training on it, and converting queries to examples."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.io.format_detection import FileFormat, detect_format
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset, Examples
from nbgui.pipeline.model_specs import MODELS_BY_KIND, ModelRegistry
from nbgui.pipeline.option_spec import OptionGroup
from nbgui.pipeline.options import OPTION_SPECS, TRAINING_ONLY_OPTIONS, DecisionOptions, ReadOptions, TrainingOptions
from nbgui.pipeline.queries import Query
from nbgui.progress import Progress, ignore_progress
lazy from nbgui.io.sheet import Sheet

type FitFunction = Callable[[Array], Classifier]  # fits a classifier on the rows with these indices


@dataclass(frozen=True)
class ReadContext:
    """The options and purpose of a read: training or, given a `classifier`, scoring (`is_labeled`) or prediction."""

    read_options: ReadOptions = field(default_factory=ReadOptions)
    progress: Progress = ignore_progress
    classifier: Classifier | None = None
    is_labeled: bool = True

    @property
    def missing_values(self) -> tuple[str, ...] | None:
        if self.classifier and self.read_options.missing is None:
            return self.classifier.missing_values
        return self.read_options.missing

    @property
    def classes(self) -> Sequence[Label]:
        """The labels that `classifier` knows, including those that its label map renames."""
        if self.classifier is None:
            return ()
        return tuple(dict.fromkeys([*self.classifier.classes, *dict(self.classifier.options.label_map)]))


class ParsedOptions(NamedTuple):
    read: ReadOptions
    training: TrainingOptions
    decision: DecisionOptions


class DataKind[E: Examples = Any](ABC):
    name: ClassVar[str]
    strings_are_examples: ClassVar[bool] = False  # whether `Model.explain` takes a string as an example, not a path

    @property
    def models(self) -> ModelRegistry:
        return MODELS_BY_KIND[self.name]

    @abstractmethod
    def read_file(self, path: Path, file_format: FileFormat, context: ReadContext) -> Sheet | Dataset[E]:
        """Return a sheet if the rows are editable, and otherwise a dataset."""

    def read_stream(self, path: Path, context: ReadContext) -> Sheet | Dataset[E]:
        """Like `read_file`, for a temporary copy of standard input."""
        return self.read_file(path, detect_format(path), context)

    @abstractmethod
    def read_values(self, values: Any, context: ReadContext) -> Sheet | Dataset[E]:
        """Like `read_file`, for Python values."""

    @abstractmethod
    def read_sheet(self, sheet: Sheet, context: ReadContext) -> Dataset[E]: ...

    @abstractmethod
    def select_model_name(self, dataset: Dataset[E], options: TrainingOptions) -> str: ...

    @abstractmethod
    def build_trainer(self, dataset: Dataset[E], options: TrainingOptions, progress: Progress) -> FitFunction:
        """Return a function that fits a classifier on given rows. Features are extracted once, for all folds."""

    @abstractmethod
    def make_query(self, examples: E, row: int) -> Query: ...

    @abstractmethod
    def make_examples(self, query: Query | None, classifier: Classifier) -> E:
        """Return the single example for `query`, or a blank one for None."""

    def concatenate_datasets(self, datasets: Sequence[Dataset[E]]) -> Dataset[E]:
        """Concatenate datasets. Only a kind whose files are not read as sheets implements this."""
        raise NotImplementedError

    def to_sheet(self, dataset: Dataset[E]) -> Sheet:
        """Convert such a dataset to a sheet, so that it can be appended to rows that the user has created."""
        raise NotImplementedError

    def parse_options(self, arguments: Mapping[str, Any], is_training: bool = True) -> ParsedOptions:
        """Validate and convert command-line or keyword arguments. None selects an option's default."""
        values = {name: value for name, value in arguments.items() if value is not None}
        accepted_names = [name for name, spec in OPTION_SPECS.items() if spec.is_accepted_by(self.name)]
        if not is_training:
            if training_names := [name for name in values if name in TRAINING_ONLY_OPTIONS]:
                raise InputError(f"{format_list(training_names)} can be set only in training, not for a trained model")
            accepted_names = [name for name in accepted_names if name not in TRAINING_ONLY_OPTIONS]
        if unknown_names := [name for name in values if name not in accepted_names]:
            choices = format_list(accepted_names, len(accepted_names))
            raise InputError(f"{self.name} has no option {format_list(unknown_names)}; it has {choices}")
        if "model" in values and str(values["model"]) not in self.models:
            choices = format_list(list(self.models))
            raise InputError(f"{self.name} has no model “{values['model']}”; choose from {choices}")

        def build_group[Group: OptionGroup](group_class: type[Group]) -> Group:
            return group_class(**{name: values[name] for name in group_class.get_specs() if name in values})

        training_options = build_group(TrainingOptions)
        read_options = replace(build_group(ReadOptions), label_map=training_options.label_map)
        return ParsedOptions(read_options, training_options, build_group(DecisionOptions))

    def is_used_by_default_model(self, option_name: str) -> bool:
        return OPTION_SPECS[option_name].is_used_by(self.name, self.models.default.name)

    def list_reference_only_options(self) -> list[str]:
        """Return the names of the options that this kind has and its default model ignores."""
        return [
            name
            for name, spec in OPTION_SPECS.items()
            if self.name in spec.kinds and not self.is_used_by_default_model(name)
        ]

    def get_effective_options(self, options: TrainingOptions, model_name: str) -> TrainingOptions:
        """Return `options` for the model `model_name`, with those that it ignores reset to their defaults."""
        defaults = {
            name: spec.default
            for name, spec in options.get_specs().items()
            if not spec.is_used_by(self.name, model_name)
        }
        return replace(options, model=model_name, **defaults)
