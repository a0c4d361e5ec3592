"""Scoring on rows that the classifier was not trained on: a test set, a holdout split or k folds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nbgui.bayes.decision import compute_posterior
from nbgui.bayes.model import Array
from nbgui.bayes.priors import adjust_posterior
from nbgui.bayes.splits import assign_folds, list_time_splits, make_covering_holdout_mask
from nbgui.errors import InputError
from nbgui.formatting import format_count, format_list
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset, Examples
from nbgui.pipeline.evaluation import Evaluation, SplitMethod, SplitScheme
from nbgui.progress import Progress

DEFAULT_FOLD_COUNT = 5
MIN_KFOLD_ROW_COUNT = 20  # With fewer rows, leave-one-out is used.
MAX_KFOLD_ROW_COUNT = 5000  # With more rows, a single holdout split of one fifth is used.


@dataclass(frozen=True, eq=False)
class Split:
    train_rows: Array  # indices into the training dataset
    test_rows: Array  # indices into the scored dataset


@dataclass(frozen=True, eq=False)
class ValidationPlan:
    """The rows to score, and the training rows for each split of them."""

    dataset: Dataset  # the scored dataset
    splits: tuple[Split, ...]
    distinct_row_count: int
    seen_in_training_count: int = 0
    is_pessimistic: bool = False
    scheme: SplitScheme = field(default_factory=SplitScheme)
    notes: tuple[str, ...] = ()

    @classmethod
    def from_test_data(cls, train_dataset: Dataset | None, test_dataset: Dataset, progress: Progress) -> Self:
        # `searchsorted` is much faster on sorted keys.
        fingerprints = np.sort(test_dataset.examples.compute_fingerprints(progress)[test_dataset.labeled_rows])
        train_rows, seen_count = np.zeros(0, int), 0
        if train_dataset is not None and len(train_dataset.labeled_rows):
            train_rows = train_dataset.labeled_rows
            train_fingerprints = np.sort(train_dataset.examples.compute_fingerprints(progress)[train_rows])
            nearest = train_fingerprints[
                np.searchsorted(train_fingerprints, fingerprints).clip(max=len(train_fingerprints) - 1)
            ]
            seen_count = int(np.count_nonzero((nearest == fingerprints) & (fingerprints != 0)))
        duplicate_count = np.count_nonzero((fingerprints[1:] == fingerprints[:-1]) & (fingerprints[1:] != 0))
        notes = []
        if train_dataset is not None and (name := train_dataset.time_order_name):
            notes.append(f"The test rows are scored as given: the time order by {name} applies only to held-out rows.")
        return cls(
            test_dataset,
            (Split(train_rows, test_dataset.labeled_rows),),
            len(fingerprints) - int(duplicate_count),
            seen_count,
            notes=tuple(notes),
        )

    @classmethod
    def from_training_data(cls, dataset: Dataset, fold_count: int | None, progress: Progress) -> Self | None:
        """Plan `fold_count` folds or, for None, a scheme that suits the row count.

        Return None if all rows are duplicates of one. Raise InputError if the group or time order allows no split.
        """
        rows, groups = dataset.labeled_rows, dataset.get_row_groups(progress)
        if not len(rows):  # The model was trained on keywords alone.
            return None
        notes: list[str] = []
        if dataset.time_ranks is not None:
            method, splits = SplitMethod.TIME_ORDER, _split_by_time(dataset, dataset.time_ranks, groups.ids, fold_count)
            if undated_count := int(np.count_nonzero(dataset.time_ranks[rows] < 0)):
                notes.append(f"The score leaves out {format_count(undated_count, 'row')} with no time.")
        else:
            method, splits = _split_by_group(dataset, groups.ids, fold_count)
        if not splits:
            return None
        scored_rows, labels = np.concatenate([split.test_rows for split in splits]), dataset.require_labels()
        scored_sizes = np.bincount(labels.codes[scored_rows], minlength=len(labels.classes))
        is_unscored = (scored_sizes == 0) & (np.asarray(labels.class_sizes) > 0)
        if unscored_classes := [labels.classes[index] for index in np.flatnonzero(is_unscored)]:
            notes.append(f"No row of {format_list(unscored_classes)} is late enough to be scored.")
        duplicate_count = len(rows) - _count_groups(groups.duplicate_ids[rows])
        scheme = SplitScheme(method, dataset.group_name, dataset.time_order_name, duplicate_count)
        return cls(dataset, tuple(splits), _count_groups(groups.ids[scored_rows]), scheme=scheme, notes=tuple(notes))

    @property
    def is_held_out(self) -> bool:
        return self.scheme.method != SplitMethod.TEST_SET

    @property
    def scored_rows(self) -> Array:
        """The indices of the scored rows, sorted as the evaluation's arrays are."""
        return np.sort(np.concatenate([split.test_rows for split in self.splits]))

    def find_split_index(self, row: int) -> int | None:
        return next((index for index, split in enumerate(self.splits) if row in split.test_rows), None)

    def get_test_examples(self, split: Split) -> Examples:
        examples = self.dataset.examples
        return examples if len(split.test_rows) == len(examples) else examples[split.test_rows]

    def stack_split_arrays(self, arrays: Sequence[Array]) -> Array:
        """Stack one array for each split, with a row for each of its test rows, in the order of `scored_rows`."""
        return np.vstack(arrays)[np.argsort(np.concatenate([split.test_rows for split in self.splits]), kind="stable")]

    def evaluate(self, classifier: Classifier, probabilities: Sequence[Array]) -> Evaluation:
        """Build the evaluation from `probabilities`, one array of shape (test rows, classes) for each split."""
        labels = self.dataset.require_labels()
        indices = np.array([classifier.class_lookup.find_index(name) for name in labels.classes])
        unseen_classes = tuple(name for name, index in zip(labels.classes, indices, strict=True) if index < 0)
        respellings = [
            f"{name} = {classifier.classes[index]}"
            for name, index in zip(labels.classes, indices, strict=True)
            if index >= 0 and str(name) != str(classifier.classes[index])
        ]
        indices[indices < 0] = len(classifier.classes) + np.arange(len(unseen_classes))
        notes = (
            [f"Matched test labels that differ only in spelling: {format_list(respellings)}."] if respellings else []
        )
        if unseen_classes:
            notes.append(f"Training had no {format_list(unseen_classes)}; such test rows count as wrong.")
        if self.seen_in_training_count:
            notes.append(f"{format_count(self.seen_in_training_count, 'test row')} also stood in the training data.")
        return Evaluation(
            classifier.classes + unseen_classes,
            indices[labels.codes[self.scored_rows]],
            self.stack_split_arrays(probabilities),
            classifier.loss_matrix,
            self.is_held_out,
            len(self.splits) if len(self.splits) > 1 else None,
            self.distinct_row_count,
            self.seen_in_training_count,
            (*self.notes, *notes),
            self.is_pessimistic,
            self.scheme,
        )


def _split_by_group(dataset: Dataset, group_ids: Array, fold_count: int | None) -> tuple[SplitMethod, list[Split]]:
    rows = dataset.labeled_rows
    labels, groups = dataset.require_labels().codes[rows], group_ids[rows]
    if fold_count is None and len(rows) > MAX_KFOLD_ROW_COUNT:
        mask = make_covering_holdout_mask(labels, DEFAULT_FOLD_COUNT, groups)
        if 0.5 <= DEFAULT_FOLD_COUNT * mask.mean() <= 1.5:  # A few large groups may not allow a fifth.
            return SplitMethod.HOLDOUT, [Split(rows[~mask], rows[mask])]
    group_count = _count_groups(groups)
    fold_count = min(
        fold_count or (DEFAULT_FOLD_COUNT if len(rows) >= MIN_KFOLD_ROW_COUNT else group_count), group_count
    )
    method = SplitMethod.LEAVE_ONE_OUT if fold_count == group_count else SplitMethod.K_FOLD
    if fold_count < 2:
        if dataset.group_name:
            cause = f"column {dataset.group_name} puts all labelled rows in one group, and a score needs two"
            raise InputError(cause, dataset.source_name)
        return method, []
    folds = assign_folds(labels, fold_count, groups)
    return method, [Split(rows[folds != index], rows[folds == index]) for index in range(fold_count)]


def _split_by_time(dataset: Dataset, time_ranks: Array, group_ids: Array, fold_count: int | None) -> list[Split]:
    """Test the last fifth of a large dataset, and otherwise each of consecutive periods except the first."""
    rows = dataset.labeled_rows[time_ranks[dataset.labeled_rows] >= 0]
    if fold_count is None and len(rows) > MAX_KFOLD_ROW_COUNT:
        split_count, test_fraction = 1, 1 / DEFAULT_FOLD_COUNT
    else:
        split_count = min(fold_count or DEFAULT_FOLD_COUNT, len(rows))
        test_fraction = split_count / (split_count + 1)
    masks = list_time_splits(time_ranks[rows], group_ids[rows], split_count, test_fraction) if len(rows) else []
    if not masks:
        cause = f"by column {dataset.time_order_name}, no labelled row is later than a row outside its group"
        raise InputError(f"{cause}, so the time order leaves none to score", dataset.source_name)
    return [Split(rows[train_mask], rows[test_mask]) for train_mask, test_mask in masks]


def _count_groups(groups: Array) -> int:
    return int(np.count_nonzero(np.bincount(groups)))


@dataclass(frozen=True, eq=False)
class ValidationResult:
    plan: ValidationPlan
    evaluation: Evaluation
    classifiers: tuple[Classifier, ...]  # one for each split
    estimated_posterior: Array  # the evaluation's probabilities under the priors that were estimated in training

    @classmethod
    def from_plan(cls, plan: ValidationPlan, classifiers: Sequence[Classifier], progress: Progress) -> Self:
        """Score each split's test rows with its classifier, under the decision options of the first."""
        features = (
            classifier.encode(plan.get_test_examples(split), progress)
            for classifier, split in zip(classifiers, plan.splits, strict=True)
        )
        return cls.from_features(plan, classifiers, features, progress)

    @classmethod
    def from_features(
        cls, plan: ValidationPlan, classifiers: Sequence[Classifier], features: Iterable[object], progress: Progress
    ) -> Self:
        """Like `from_plan`, given the encoded test rows of each split."""
        posteriors = [
            compute_posterior(classifier.compute_joint_log_likelihood(split_features, progress))
            for classifier, split_features in zip(classifiers, features, strict=True)
        ]
        evaluation = plan.evaluate(classifiers[0], posteriors)
        return cls(plan, evaluation, tuple(classifiers), evaluation.probabilities).with_decisions_of(classifiers[0])

    def with_decisions_of(self, classifier: Classifier) -> Self:
        """Return the result under the costs and priors of `classifier`, without classifying the rows again."""
        probabilities, class_priors = self.estimated_posterior, None
        if classifier.priors:
            options, class_priors = classifier.decision_options, classifier.class_priors
            ratios = [
                np.tile(split_classifier.with_decision_options(options).prior_ratios, (len(split.test_rows), 1))
                for split_classifier, split in zip(self.classifiers, self.plan.splits, strict=True)
            ]
            probabilities = adjust_posterior(probabilities, self.plan.stack_split_arrays(ratios))
        evaluation = replace(
            self.evaluation, probabilities=probabilities, loss_matrix=classifier.loss_matrix, class_priors=class_priors
        )
        return replace(self, evaluation=evaluation)
