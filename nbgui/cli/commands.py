"""The `train`, `evaluate` and `predict` commands."""

import glob
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgui.cli.output import print_csv, print_read_summaries, print_scores, print_to_stderr, show_progress_bar
from nbgui.errors import InputError
from nbgui.formatting import format_count
from nbgui.io.atomic_write import validate_output_path
from nbgui.kinds.registry import get_data_kind
from nbgui.persistence.model_file import read_model, write_model
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, ParsedOptions, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import OPTION_SPECS, ReadOptions
from nbgui.pipeline.source import STANDARD_INPUT, ModelSource, SavedModel, open_files
from nbgui.pipeline.training import TrainingInputs, TrainingPipeline, TrainingRun, score_on_test_data
from nbgui.pipeline.validation import DEFAULT_FOLD_COUNT, MAX_KFOLD_ROW_COUNT
from nbgui.progress import Progress
lazy from nbgui.gui.launch import write_report
lazy from nbgui.io.csv_writer import iter_csv_chunks, save_csv
lazy from nbgui.io.sheet import Sheet, concatenate_sheets
lazy from nbgui.kinds.digits.classifier import DigitClassifier
lazy from nbgui.kinds.digits.number_sheet import build_number_sheet
lazy from nbgui.pipeline.predictions import Predictions, build_misclassification_sheet


def _parse_options(kind: DataKind, arguments: Namespace) -> ParsedOptions:
    values = {name: getattr(arguments, name) for name in OPTION_SPECS}
    return kind.parse_options(values, is_training=arguments.command == "train")


def _expand_paths(names: Iterable[str]) -> list[Path]:
    """Expand wildcards, which Windows shells leave to the program."""
    matches = ([name] if os.path.lexists(name) else sorted(glob.glob(name)) or [name] for name in names)  # noqa: PTH207
    return [Path(name) for paths in matches for name in paths]


def _validate_outputs(arguments: Namespace, inputs: Sequence[Path]) -> None:
    """Raise InputError if an output path equals another output or would overwrite one of `inputs`."""
    outputs = [path for name in ("out", "mistakes", "report") if (path := getattr(arguments, name, None))]
    if len(set(map(os.path.abspath, outputs))) < len(outputs):
        raise InputError("two outputs would go to one file; give each its own")
    for output in outputs:
        validate_output_path(output, inputs)
        if STANDARD_INPUT in inputs:
            with suppress(OSError):
                if output.is_file() and os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno())):
                    raise InputError("would overwrite the file on standard input; choose another path", output)


def _load_saved_run(arguments: Namespace) -> tuple[DataKind, TrainingRun, ReadOptions]:
    saved = read_model(arguments.saved)
    kind = get_data_kind(saved.classifier.kind_name)
    options = _parse_options(kind, arguments)
    classifier = saved.classifier.with_decision_options(
        saved.classifier.decision_options.with_overrides(options.decision)
    )
    source = ModelSource(saved_model=saved, paths=(arguments.saved,))
    run = TrainingRun(TrainingInputs(source, classifier.options), classifier, None)
    return kind, run, options.read


def _write_results(run: TrainingRun, arguments: Namespace) -> None:
    if arguments.mistakes and run.validation:
        save_csv(build_misclassification_sheet(run.validation), arguments.mistakes)
    if arguments.report:
        write_report(run, arguments.report)
    print_scores(run, arguments.json)


def run_train_command(arguments: Namespace) -> None:
    kind = get_data_kind(arguments.kind)
    options = _parse_options(kind, arguments)
    paths = _expand_paths(arguments.data)
    _validate_outputs(arguments, [*paths, *filter(None, [arguments.test])])
    with show_progress_bar() as progress:

        def add_test_data(run: TrainingRun) -> TrainingRun:
            if arguments.test:
                context = ReadContext(options.read, progress, run.classifier)
                run = run.with_test_source(open_files(kind, [arguments.test], context))
            _validate_outputs(arguments, run.inputs.input_paths)
            return run

        inputs = TrainingInputs(open_files(kind, paths, ReadContext(options.read, progress)), options.training)
        pipeline = TrainingPipeline(kind, inputs, progress)
        dataset = pipeline.dataset
        has_test_data = arguments.test or dataset.test_dataset is not None
        if arguments.mistakes and not has_test_data and len(dataset.labeled_rows) > MAX_KFOLD_ROW_COUNT:
            # A holdout split would leave four fifths of the rows unchecked.
            kfold_options = replace(options.training, folds=options.training.folds or DEFAULT_FOLD_COUNT)
            pipeline = TrainingPipeline(kind, replace(inputs, options=kfold_options), progress, dataset)
        run = pipeline.train_and_score(options.decision, add_test_data)
        if arguments.report:
            run = replace(run, reference_run=pipeline.train_reference_run(run))
    if arguments.out:
        write_model(arguments.out, SavedModel(run.classifier, run.score_summary))
    ignored_names = [name for name in kind.list_reference_only_options() if getattr(arguments, name) is not None]
    if ignored_names and kind.models.is_default(run.classifier.model_name):
        flags = " and ".join(OPTION_SPECS[name].flag for name in ignored_names)
        reference_name = kind.models.reference.name
        print_to_stderr(f"Only the textbook model uses {flags}; give --model {reference_name} for its score.")
    if arguments.folds and has_test_data:
        print_to_stderr("--folds has no effect, since the model is scored on the test data.")
    _write_results(run, arguments)


def run_evaluate_command(arguments: Namespace) -> None:
    kind, run, read_options = _load_saved_run(arguments)
    with show_progress_bar() as progress:
        run = run.with_test_source(
            open_files(kind, [arguments.data], ReadContext(read_options, progress, run.classifier))
        )
        _validate_outputs(arguments, run.inputs.input_paths)
        run = score_on_test_data(kind, run, progress)
    _write_results(run, arguments)


def _predict_rows(
    classifier: Classifier, datasets: Sequence[Dataset], progress: Progress, include_probabilities: bool
) -> tuple[Sheet, int]:
    """Return the input rows with their predictions, and the number of rows without one."""
    predictions = [
        Predictions.from_dataset(classifier, dataset, progress, include_probabilities) for dataset in datasets
    ]
    sheet = concatenate_sheets([prediction.combined_sheet for prediction in predictions])
    unanswered_count = sum(prediction.unanswered_count for prediction in predictions)
    return sheet.with_columns_last(predictions[0].output_sheet.column_names), unanswered_count


def _predict_numbers(classifier: Classifier, datasets: Sequence[Dataset[Any]], progress: Progress) -> tuple[Sheet, int]:
    """Return a row for each number in the pictures, and the number of rows without a prediction."""
    if not isinstance(classifier, DigitClassifier):
        raise InputError(f"--per-number needs a digits model, and this is a {classifier.kind_name} model")
    sheet = concatenate_sheets([build_number_sheet(classifier, dataset, progress) for dataset in datasets])
    return sheet, sheet.columns[sheet.column_names.index("prediction")].to_pylist().count("")


def run_predict_command(arguments: Namespace) -> None:
    kind, run, read_options = _load_saved_run(arguments)
    paths = _expand_paths(arguments.inputs)
    _validate_outputs(arguments, [arguments.saved, *paths])
    with show_progress_bar() as progress:
        context = ReadContext(read_options, progress, run.classifier, is_labeled=False)
        sources = [open_files(kind, [path], context) for path in paths]
        _validate_outputs(arguments, [file for source in sources for file in source.input_paths])
        datasets = [source.to_dataset(kind, context) for source in sources]
        if arguments.per_number:
            sheet, unanswered_count = _predict_numbers(run.classifier, datasets, progress)
        else:
            sheet, unanswered_count = _predict_rows(run.classifier, datasets, progress, arguments.probabilities)
        if arguments.out:
            save_csv(sheet, arguments.out, progress)
    print_read_summaries(dataset for dataset in datasets if len(datasets) == 1 or len(dataset) > 1)
    if not arguments.out:
        print_csv(iter_csv_chunks(sheet))
    if unanswered_count:
        print_to_stderr(f"No prediction for {format_count(unanswered_count, 'row')}.")
