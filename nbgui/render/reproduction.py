"""The command lines that reproduce a training run."""

from pathlib import Path

from nbgui.pipeline.option_spec import OptionGroup
from nbgui.pipeline.source import STANDARD_INPUT, ModelSource
from nbgui.pipeline.training import TrainingRun


def is_unsaved_run(run: TrainingRun) -> bool:
    """Return whether no file holds the inputs of `run`. A command cannot remove a saved model's costs or priors."""
    source = run.inputs.source
    if isinstance(source, ModelSource):
        saved, current = source.saved_model.classifier, run.classifier
        has_removed_options = not set(saved.costs) <= set(current.costs) or bool(saved.priors and not current.priors)
        return saved.naive_bayes is not current.naive_bayes or has_removed_options
    return source.is_edited or not source.paths


def list_data_file_names(run: TrainingRun) -> list[str]:
    if is_unsaved_run(run):
        return ["edited.nbgui" if run.dataset is None else "edited.csv"]
    return [_format_file_name(path, run) for path in run.inputs.source.paths]


def _format_file_name(path: Path, run: TrainingRun) -> str:
    """Return the name without directories, which may identify the user, unless the parent is needed to be unique."""
    if any(other.name == path.name and other != path for other in run.inputs.input_paths):
        return str(Path(path.parent.name, path.name))
    return f"./{path.name}" if path.name.startswith("-") and path != STANDARD_INPUT else path.name


def build_reproduction_commands(run: TrainingRun) -> list[list[str]]:
    """Return the argument lists of the commands that reproduce the score of `run`."""
    inputs, classifier, test_source = run.inputs, run.classifier, run.inputs.test_source
    decision_arguments = _format_options(run, run.trained_classifier.decision_options)
    test_arguments = (
        [_format_file_name(test_source.paths[0], run), *_format_options(run, test_source.read_options)]
        if test_source
        else ["DATA"]
    )
    if run.dataset is None:
        return [["nbgui", "evaluate", *list_data_file_names(run), *test_arguments, *decision_arguments]]
    train_command = [
        "nbgui",
        "train",
        classifier.kind_name,
        *list_data_file_names(run),
        "--model",
        classifier.model_name,
    ]
    train_command += [
        *_format_options(run, inputs.source.read_options),
        *_format_options(run, inputs.options),
        *decision_arguments,
    ]
    if test_source is None:
        return [train_command]
    if test_source.read_options == inputs.source.read_options:
        return [[*train_command, "--test", test_arguments[0]]]
    # One command would read both files by the same options.
    return [[*train_command, "--out", "repeated.nbgui"], ["nbgui", "evaluate", "repeated.nbgui", *test_arguments]]


def _format_options(run: TrainingRun, options: OptionGroup) -> list[str]:
    """Return the arguments for the options that differ from their defaults, except `model`."""
    return [
        argument
        for name, spec in options.get_specs().items()
        if name != "model" and spec.is_accepted_by(run.classifier.kind_name)
        for argument in spec.format_arguments(getattr(options, name))
    ]
