"""A training run as a self-contained HTML file, with no script and no external link."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbgui import __version__
from nbgui.formatting import elide_right, format_percent
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.experiments import compare_runs
from nbgui.pipeline.training import TrainingRun
from nbgui.pipeline.validation import ValidationResult
from nbgui.render.plain_text import format_model
from nbgui.render.reproduction import build_reproduction_commands, is_unsaved_run, list_data_file_names
from nbgui.render.templating import encode_png, render_template

MAX_MISCLASSIFICATION_COUNT = 20
MAX_PREVIEW_LENGTH = 140


class ReportFigure(NamedTuple):
    title: str
    caption: str
    png: bytes


def render_report(
    run: TrainingRun, score_figures: Sequence[ReportFigure], importance_figures: Sequence[ReportFigure]
) -> str:
    join_arguments = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return render_template(
        "report.html.jinja",
        run=run,
        datasets=list(_iter_named_datasets(run)),
        model_summary=format_model(run.classifier),
        score_rows=list(_iter_score_rows(run)),
        comparison_summary=_format_reference_comparison(run),
        score_figures=score_figures,
        importance_figures=importance_figures,
        misclassifications=list(_iter_misclassifications(run.validation)) if run.validation else [],
        unsaved_file_name=list_data_file_names(run)[0] if is_unsaved_run(run) else None,
        commands=list(map(join_arguments, build_reproduction_commands(run))),
        version=__version__,
    )


def _iter_named_datasets(run: TrainingRun) -> Iterator[tuple[str, Dataset]]:
    if run.dataset is not None:
        yield run.inputs.source.name, run.dataset
    if run.validation and not run.validation.plan.is_held_out:
        test_source = run.inputs.test_source
        yield test_source.name if test_source else "Its own test set", run.validation.plan.dataset


def _iter_score_rows(run: TrainingRun) -> Iterator[list[str]]:
    """Yield the formatted scores of `run` and of its reference run."""
    for scored_run in (run, run.reference_run):
        if scored_run and (evaluation := scored_run.evaluation):
            metrics = evaluation.macro_f1, evaluation.auc, evaluation.log_loss, evaluation.calibration_error
            metric_cells = ["" if metric is None else f"{metric:.3f}" for metric in metrics]
            cost_cells = [] if evaluation.loss_matrix is None else [f"{evaluation.total_cost:,.6g}"]
            yield [scored_run.classifier.model_name, *evaluation.formatted_accuracy, *metric_cells, *cost_cells]


def _format_reference_comparison(run: TrainingRun) -> str:
    if run.validation and run.reference_run and (comparison := compare_runs(run, run.reference_run)):
        return comparison.format_summary(run.classifier.model_name, run.reference_run.classifier.model_name)
    return ""


def _iter_misclassifications(validation: ValidationResult) -> Iterator[tuple[list[object], str | bytes]]:
    """Yield the table cells and the preview (text or PNG) of the most confident misclassifications."""
    evaluation = validation.evaluation
    class_names = [*evaluation.classes, "(no prediction)"]
    for index in evaluation.misclassification_indices[:MAX_MISCLASSIFICATION_COUNT]:
        row = int(validation.plan.scored_rows[index])
        actual, predicted = class_names[evaluation.y_true[index]], class_names[evaluation.y_pred[index]]
        preview = validation.plan.dataset.examples.get_preview(row)
        yield (
            [f"{row + 1:,}", actual, predicted, format_percent(evaluation.confidence[index])],
            elide_right(preview, MAX_PREVIEW_LENGTH) if isinstance(preview, str) else encode_png(preview),
        )
