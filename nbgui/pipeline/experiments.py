"""Sweeps of one option's values, and the paired comparison of two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
lazy from scipy.special import bdtr

from nbgui.bayes.priors import compute_effective_size
from nbgui.formatting import format_count
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.options import TrainingOptions
from nbgui.pipeline.training import TrainingPipeline, TrainingRun
from nbgui.pipeline.validation import ValidationResult
from nbgui.progress import Progress

type SweepValue = int | Fraction
SMOOTHING_GRID = (
    *(Fraction(step, 10**4) * 10**power for power in range(6) for step in (1, 2, 5)),
    Fraction(100),
    Fraction(200),
)
THRESHOLD_GRID = tuple(range(8, 249, 12))[:20]
TRAIN_SIZE_COUNT = 9
SIGNIFICANCE_LEVEL = 0.05


class SweepPoint(NamedTuple):
    model_name: str
    value: SweepValue
    evaluation: Evaluation


def get_sweep_values(run: TrainingRun, option_name: str) -> Sequence[SweepValue]:
    if option_name != "rows":
        return SMOOTHING_GRID if option_name == "smoothing" else THRESHOLD_GRID
    assert run.validation is not None
    max_size = max(len(split.train_rows) for split in run.validation.plan.splits)
    min_size = min(max(2 * len(run.classifier.classes), max_size // 1000), max_size)
    sizes = (int(float(f"{size:.2g}")) for size in np.geomspace(min_size, max_size, TRAIN_SIZE_COUNT)[:-1])
    return sorted({size for size in (*sizes, max_size) if 2 <= size <= max_size})


def run_sweep(
    kind: DataKind, run: TrainingRun, option_name: str, values: Sequence[SweepValue], progress: Progress
) -> Iterator[SweepPoint]:
    """Yield the score for each of `values` on the splits of `run`.

    `option_name` is "smoothing", "threshold" or "rows". Only "rows" is swept for the default model too.
    """
    reference_run = run.reference_run or run
    swept_runs = [reference_run, run] if option_name == "rows" and run.reference_run else [reference_run]
    for swept_run in swept_runs:
        assert swept_run.validation is not None
        model_name = swept_run.classifier.model_name
        sweep = {
            "smoothing": _iter_smoothing_scores,
            "threshold": _iter_threshold_scores,
            "rows": _iter_row_count_scores,
        }[option_name]
        for value, evaluation in zip(
            values, sweep(kind, swept_run, swept_run.validation, values, progress), strict=True
        ):
            yield SweepPoint(model_name, value, evaluation)


def _iter_smoothing_scores(
    kind: DataKind, run: TrainingRun, validation: ValidationResult, values: Sequence[SweepValue], progress: Progress
) -> Iterator[Evaluation]:
    """Reuse each split's classifier and features for all values, since λ changes no count."""
    plan, classifiers = validation.plan, validation.classifiers
    features = [
        classifier.encode(plan.get_test_examples(split), progress)
        for classifier, split in zip(classifiers, plan.splits, strict=True)
    ]
    for value in values:
        options = replace(run.classifier.options, smoothing=Fraction(value))
        smoothed = [classifier.with_smoothing(options) for classifier in classifiers]
        result = ValidationResult.from_features(plan, smoothed, features, progress)
        yield result.with_decisions_of(run.trained_classifier.with_smoothing(options)).evaluation


def _build_pipeline(kind: DataKind, run: TrainingRun, options: TrainingOptions, progress: Progress) -> TrainingPipeline:
    inputs = replace(run.inputs, options=replace(options, model=run.classifier.model_name))
    return TrainingPipeline(kind, inputs, progress, run.dataset)


def _evaluate_classifiers(
    run: TrainingRun, validation: ValidationResult, classifiers: Sequence[Classifier], progress: Progress
) -> Evaluation:
    """Score one classifier for each split of `validation`, under the costs and priors of `run`."""
    result = ValidationResult.from_plan(validation.plan, classifiers, progress)
    return result.with_decisions_of(run.trained_classifier).evaluation


def _iter_threshold_scores(
    kind: DataKind, run: TrainingRun, validation: ValidationResult, values: Sequence[SweepValue], progress: Progress
) -> Iterator[Evaluation]:
    for value in values:
        pipeline = _build_pipeline(kind, run, replace(run.inputs.options, threshold=int(value)), progress)
        classifiers = [pipeline.fit(split.train_rows) for split in validation.plan.splits]
        yield _evaluate_classifiers(run, validation, classifiers, progress)


def _iter_row_count_scores(
    kind: DataKind, run: TrainingRun, validation: ValidationResult, values: Sequence[SweepValue], progress: Progress
) -> Iterator[Evaluation]:
    """Extract the features once, for all sample sizes."""
    pipeline = _build_pipeline(kind, run, replace(run.inputs.options, rows=None), progress)
    for value in values:
        classifiers = [
            pipeline.fit(pipeline.dataset.sample_rows(split.train_rows, int(value))) for split in validation.plan.splits
        ]
        yield _evaluate_classifiers(run, validation, classifiers, progress)


@dataclass(frozen=True)
class RunComparison:
    first_only_count: int  # rows that only the first run classified correctly
    second_only_count: int
    p_value: float  # of McNemar's exact test
    is_weighted: bool = False  # whether the test weights the rows to the user's priors

    def format_summary(self, first_name: str, second_name: str) -> str:
        if not self.first_only_count + self.second_only_count:
            return f"The same rows are right under {first_name} and under {second_name}."
        p_value_text = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        conclusion = "is unlikely to be chance" if self.p_value < SIGNIFICANCE_LEVEL else "could be chance"
        rows = format_count(self.first_only_count, "row") + (" is" if self.first_only_count == 1 else " are")
        test_name = "McNemar's test, weighted to your prior" if self.is_weighted else "McNemar's test"
        return (
            f"{rows} right only under {first_name}, and {self.second_only_count:,} only under {second_name}. "
            f"The difference {conclusion} ({test_name}, {p_value_text})."
        )


def compare_runs(first: TrainingRun, second: TrainingRun) -> RunComparison | None:
    """Compare two runs by McNemar's exact test. Return None unless they scored the same rows and labels."""
    if not (first.validation and second.validation and _has_same_test_rows(first.validation, second.validation)):
        return None
    first_scores, second_scores = first.validation.evaluation, second.validation.evaluation
    is_first_correct, is_second_correct = (
        first_scores.y_pred == first_scores.y_true,
        second_scores.y_pred == second_scores.y_true,
    )
    masks = is_first_correct & ~is_second_correct, ~is_first_correct & is_second_correct
    only_first, only_second = (int(mask.sum()) for mask in masks)
    # Under the user's priors, the discordant rows' effective sample size is divided in proportion to their weights.
    weights = first_scores.row_weights * (masks[0] | masks[1])
    weight_scale = compute_effective_size(weights) / (weights.sum() or 1)
    counts = (weight_scale * float(weights @ mask) for mask in masks)
    # The rows of a group are not independent trials, so the counts are scaled to the number of groups.
    distinct_fraction = (first_scores.distinct_row_count or first_scores.test_rows) / first_scores.test_rows
    smaller_count, larger_count = sorted(round(distinct_fraction * count) for count in counts)
    p_value = min(1.0, 2 * float(bdtr(smaller_count, smaller_count + larger_count, 0.5)))
    return RunComparison(only_first, only_second, p_value, first_scores.class_priors is not None)


def _has_same_test_rows(first: ValidationResult, second: ValidationResult) -> bool:
    first_scores, second_scores = first.evaluation, second.evaluation
    return (
        first.plan.dataset.source_name == second.plan.dataset.source_name
        and np.array_equal(first.plan.scored_rows, second.plan.scored_rows)
        and first_scores.classes == second_scores.classes
        and np.array_equal(first_scores.y_true, second_scores.y_true)
    )
