"""Detection of a sheet that needs labels before a model can be trained on it."""

from dataclasses import dataclass

from nbgui.errors import InputError
from nbgui.io.column_names import score_label_name
from nbgui.pipeline.data_kind import DataKind, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.label_map import apply_label_map
from nbgui.pipeline.labels import NO_LABEL
from nbgui.pipeline.source import DataSource
from nbgui.pipeline.training import TrainingInputs
from nbgui.progress import Progress


@dataclass(frozen=True, eq=False)
class UnlabeledSheet:
    source: DataSource
    dataset: Dataset  # Its `label_name` is empty if the sheet has no label column.


class MissingLabelsError(InputError):
    def __init__(self, unlabeled_sheet: UnlabeledSheet) -> None:
        super().__init__("it needs labelled rows of two classes, which Review asks for", unlabeled_sheet.source.name)
        self.unlabeled_sheet = unlabeled_sheet


def find_unlabeled_sheet(kind: DataKind, inputs: TrainingInputs, progress: Progress) -> UnlabeledSheet | None:
    """Return the sheet of `inputs` if it is readable, and has unlabeled rows and fewer than two classes."""
    source = inputs.source
    if not source.sheet:
        return None
    try:
        dataset = source.to_unmapped_dataset(kind, ReadContext(progress=progress))
        label_error = dataset.label_error
    except InputError as error:
        label_error = error
    if label_error:
        has_label_name = any(score_label_name(name) > 1 for name in source.sheet.column_names if name != "y")
        if has_label_name or source.read_options.label is not None or label_error.cause.startswith("more than one"):
            return None
        try:
            dataset = source.to_unmapped_dataset(kind, ReadContext(progress=progress, is_labeled=False))
        except InputError:
            return None
    dataset = apply_label_map(dataset, inputs.options.label_map)
    if (labels := dataset.labels) and (len(labels.classes) > 1 or NO_LABEL not in labels.codes):
        return None
    return UnlabeledSheet(source, dataset)
