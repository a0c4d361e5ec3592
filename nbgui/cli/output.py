"""Results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

from nbgui.formatting import escape_control_characters
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.evaluation import PER_CLASS_KEYS, SUMMARY_KEYS
from nbgui.pipeline.training import TrainingRun
from nbgui.progress import Progress, ignore_progress
from nbgui.render.plain_text import format_evaluation, format_model


@contextmanager
def show_progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    with tqdm(total=100, leave=False, bar_format="{desc:<28.28} {percentage:3.0f}% {bar}", miniters=0) as bar:

        def report_progress(stage: str, fraction: float) -> None:
            bar.set_description_str(escape_control_characters(stage), refresh=False)
            bar.update(round(100 * fraction) - bar.n)

        yield report_progress


def print_to_stderr(*sentences: str) -> None:
    if sentences:
        print(*map(escape_control_characters, sentences), file=sys.stderr)


def print_read_summaries(datasets: Iterable[Dataset]) -> None:
    for dataset in datasets:
        print_to_stderr(f"{dataset.source_name}:", *dataset.read_summary)


def print_scores(run: TrainingRun, as_json: bool) -> None:
    classifier, evaluation = run.classifier, run.evaluation
    print_read_summaries([run.dataset] if run.dataset is not None else [])
    if run.validation and evaluation:
        print_read_summaries([] if evaluation.held_out else [run.validation.plan.dataset])
        print_to_stderr(*evaluation.notes)
    print_to_stderr(*run.with_data_warnings().warnings)
    if as_json:
        model_fields = {
            "kind": classifier.kind_name,
            "model": classifier.model_name,
            "description": classifier.description,
            "train_rows": classifier.train_row_count,
        }
        empty_scores = dict.fromkeys(SUMMARY_KEYS + PER_CLASS_KEYS) | {"classes": classifier.classes, "test_rows": 0}
        print(json.dumps(model_fields | (evaluation.to_dict() if evaluation else empty_scores)))
        return
    print(format_model(classifier))
    if not evaluation:
        print("The rows are all duplicates of one row, so none can be held out; give --test for a score.")
        return
    print(format_evaluation(evaluation))


def print_csv(chunks: Iterable[bytes]) -> None:
    """Write `chunks` unchanged to a pipe or file, and with control characters escaped to a terminal."""
    if sys.stdout.isatty():
        sys.stdout.writelines(escape_control_characters(chunk.decode()) for chunk in chunks)
    else:
        sys.stdout.buffer.writelines(chunks)
