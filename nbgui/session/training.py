"""Training for a session, in stages that can each be displayed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nbgui.errors import InputError
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, ReadContext
from nbgui.pipeline.label_map import apply_label_map
from nbgui.pipeline.options import TrainingOptions
from nbgui.pipeline.source import ModelSource
from nbgui.pipeline.training import TrainingInputs, TrainingPipeline, TrainingRun, score_on_test_data
from nbgui.pipeline.unlabeled_sheet import MissingLabelsError, find_unlabeled_sheet
from nbgui.progress import Progress
lazy from nbgui.kinds.text.embedding_files import is_model_available


class MissingEmbeddingsError(InputError):
    """Training would have to download the embedding model `source`, which the user has not agreed to."""


def _build_pipeline(
    kind: DataKind, inputs: TrainingInputs, same_source_runs: Sequence[TrainingRun], progress: Progress
) -> TrainingPipeline:
    """Raise MissingLabelsError if the rows lack only labels. Reuse an earlier dataset that has the same classes."""

    def get_class_options(options: TrainingOptions) -> object:
        return options.label_map, list(dict(options.keywords))

    options = inputs.options
    reusable_datasets = (
        run.dataset for run in same_source_runs if get_class_options(run.inputs.options) == get_class_options(options)
    )
    try:
        if (dataset := next(reusable_datasets, None)) is None:
            dataset = inputs.source.to_unmapped_dataset(kind, ReadContext(progress=progress))
            dataset = apply_label_map(dataset, options.label_map)
        pipeline = TrainingPipeline(kind, inputs, progress, dataset)
    except InputError as error:
        if unlabeled_sheet := find_unlabeled_sheet(kind, inputs, progress):
            raise MissingLabelsError(unlabeled_sheet) from error
        raise
    if (
        options.embeddings
        and kind.models.is_default(pipeline.options.model)
        and not is_model_available(options.embeddings)
    ):
        raise MissingEmbeddingsError("the word meanings are not on this computer", options.embeddings)
    return pipeline


def iter_training_stages(
    kind: DataKind, inputs: TrainingInputs, earlier_runs: Sequence[TrainingRun], can_reuse: bool, progress: Progress
) -> Iterator[TrainingRun]:
    """Yield the reference run (only on new data), then the selected model's fitted run, then its scored run.

    If `can_reuse`, a scored run in `earlier_runs` with the same effective options is not trained again.
    """
    if isinstance(inputs.source, ModelSource):
        yield _warm_caches(kind, _build_saved_model_run(kind, inputs, inputs.source.saved_model.classifier, progress))
        return
    same_source_runs = [run for run in earlier_runs if run.inputs.source is inputs.source]
    pipeline = _build_pipeline(kind, inputs, same_source_runs, progress)
    reusable_runs = [
        candidate
        for run in same_source_runs
        for candidate in (run, run.reference_run)
        if can_reuse and candidate and candidate.validation
    ]

    def find_reusable_run(model_name: str) -> TrainingRun | None:
        expected_options = kind.get_effective_options(pipeline.options, model_name)
        matching_runs = (
            run
            for run in reusable_runs
            if kind.get_effective_options(run.inputs.options, run.classifier.model_name) == expected_options
        )
        return next((run for run in matching_runs if run.inputs.test_source is inputs.test_source), None)

    reference_run = None
    if kind.models.is_default(pipeline.options.model) and not (
        reference_run := find_reusable_run(kind.models.reference.name)
    ):
        reference_run = pipeline.build_reference_pipeline(inputs).train_and_score()
        if not any(run.inputs.source.is_version_of(inputs.source) for run in earlier_runs[:1]):
            yield _warm_caches(kind, reference_run)
    if run := find_reusable_run(str(pipeline.options.model)):
        yield _attach_reference_run(replace(run, inputs=inputs), reference_run).with_data_warnings()
        return
    stages = pipeline.iter_stages(prepare=lambda run: _attach_reference_run(run, reference_run))
    yield _warm_caches(kind, next(stages))
    yield _warm_caches(kind, next(stages).with_data_warnings())


def _attach_reference_run(run: TrainingRun, reference_run: TrainingRun | None) -> TrainingRun:
    """Attach `reference_run`. A classifier that embeds a reference classifier takes this one, to save what is shown."""
    classifier = run.classifier
    if reference_run and classifier.reference_classifier:
        classifier = replace(classifier, reference_classifier=reference_run.classifier)
    return replace(run, classifier=classifier, reference_run=reference_run)


def _build_saved_model_run(
    kind: DataKind, inputs: TrainingInputs, classifier: Classifier, progress: Progress
) -> TrainingRun:
    """Build the run of a saved model. Its counts take the λ of `inputs`, unless the model was calibrated for one."""
    reference_classifier = classifier.reference_classifier or classifier
    options, saved_options = inputs.options, reference_classifier.options
    is_same_smoothing = (options.smoothing, options.smooth_prior) == (
        saved_options.smoothing,
        saved_options.smooth_prior,
    )
    if not is_same_smoothing and not kind.models.is_default(reference_classifier.model_name):
        reference_classifier = reference_classifier.with_smoothing(options)
    run = score_on_test_data(kind, TrainingRun(inputs, reference_classifier, None), progress)
    if classifier.reference_classifier is None or options.model == reference_classifier.model_name:
        return run
    return _attach_reference_run(score_on_test_data(kind, TrainingRun(inputs, classifier, None), progress), run)


def _warm_caches(kind: DataKind, run: TrainingRun) -> TrainingRun:
    """Fill the caches of `run` on the worker thread, so that the first query does not block the GUI thread."""
    for classifier in filter(None, (run.classifier, run.classifier.reference_classifier)):
        classifier.predict_proba(kind.make_examples(None, classifier))
    _ = run.score_summary, run.reference_run and run.reference_run.score_summary, run.dataset and run.dataset.summary
    return run
