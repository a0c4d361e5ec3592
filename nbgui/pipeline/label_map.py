"""Renaming and merging of a dataset's classes."""

from collections.abc import Sequence
from dataclasses import replace

from nbgui.bayes.metrics import Label
from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.options import LabelMap


def map_classes(classes: Sequence[Label], label_map: LabelMap) -> list[Label]:
    """Return the new name of each of `classes`. The pairs apply simultaneously, so two classes can swap names."""
    class_lookup = ValueIndex(classes)
    # An old label that is spelled exactly as a class takes precedence over one that only resembles it.
    pairs = sorted(label_map, key=lambda pair: pair[0] in classes)
    new_labels = {class_lookup.find_index(old): new for old, new in pairs}
    target_names = [name for index, name in enumerate(classes) if index not in new_labels]
    names = list(classes)
    for index, new in new_labels.items():
        if index >= 0:
            if (target_index := ValueIndex(target_names).find_index(new)) < 0:
                target_names.append(new)
            names[index] = target_names[target_index]
    return names


def apply_label_map(dataset: Dataset, label_map: LabelMap) -> Dataset:
    if not label_map or (labels := dataset.labels) is None:
        return dataset
    test_dataset = None if dataset.test_dataset is None else apply_label_map(dataset.test_dataset, label_map)
    return replace(
        dataset, labels=labels.with_class_names(map_classes(labels.classes, label_map)), test_dataset=test_dataset
    )


def validate_label_map(dataset: Dataset, label_map: LabelMap) -> Dataset:
    """Return `dataset` with a note on the old labels that it lacks, which test data may still have.

    Raise InputError for a pair whose new label would not be a class either.
    """
    if not label_map or dataset.labels is None:
        return dataset
    classes = dataset.labels.classes
    old_lookup, new_lookup = ValueIndex(classes), ValueIndex(map_classes(classes, label_map))
    unused_pairs = {old: new for old, new in label_map if old_lookup.find_index(old) < 0}
    for old, new in unused_pairs.items():
        if new_lookup.find_index(new) < 0:
            cause = f"there is no class “{old}” to map to “{new}”; the classes are {format_list(classes)}"
            raise InputError(cause, dataset.source_name)
    note = f"No training row has the mapped label {format_list(list(unused_pairs))}."
    return replace(dataset, notes=(*dataset.notes, note)) if unused_pairs else dataset
