"""The digits data kind: dispatch to its readers, and training of its two models."""

import filecmp
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nbgui.assets import get_asset_path
from nbgui.bayes.likelihoods import Bernoulli
from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array, NaiveBayes, sum_bits_by_class
from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.cells import make_match_key
from nbgui.io.format_detection import FileFormat
from nbgui.io.layout import LayoutHints
from nbgui.io.streams import iter_collection_files, read_bytes
from nbgui.kinds.digits.array_reader import read_idx, read_numpy
from nbgui.kinds.digits.column_inference import DRAWING_COLUMN_NAMES, find_named_pixel_columns
from nbgui.kinds.digits.csv_dataset import HEADER_NOTE
from nbgui.kinds.digits.drawing_set import MAX_EDITABLE_IMAGE_COUNT, DrawingSet
from nbgui.kinds.digits.images import DigitImages, build_image_dataset, convert_to_pixels, transpose_images
from nbgui.kinds.digits.pixel_classifier import PixelClassifier
from nbgui.kinds.digits.reader import iter_file_blocks, read_pixel_table
from nbgui.kinds.digits.resizing import is_supported_pixel_count
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.data_kind import DataKind, FitFunction, ReadContext
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels
from nbgui.pipeline.options import ReadOptions, TrainingOptions
from nbgui.pipeline.queries import Drawing, Query
from nbgui.pipeline.source import DataSource
from nbgui.progress import Progress, limit_blas_threads, make_batch_slices, map_in_parallel
lazy from nbgui.io.csv_writer import iter_csv_chunks
lazy from nbgui.io.sheet import Sheet
lazy from nbgui.io.sheet_reader import read_sheet
lazy from nbgui.kinds.digits.bundled_styles import load_bundled_styles
lazy from nbgui.kinds.digits.photo_reader import read_photo_directory, read_photos
lazy from nbgui.kinds.digits.trainer import EdgeFeatures, fit_styles_classifier


def is_decimal_digit_set(classes: Sequence[Label]) -> bool:
    return list(map(make_match_key, classes)) == list("0123456789")


def _is_bundled(source: str) -> bool:
    return Path(source).is_file() and filecmp.cmp(source, get_asset_path("mnist_train.csv.gz"), shallow=False)


def _apply_transposition(
    dataset: Dataset[DigitImages], context: ReadContext, by_default: bool = False
) -> Dataset[DigitImages]:
    is_transposed = by_default if context.read_options.transposed is None else context.read_options.transposed
    return transpose_images(dataset) if is_transposed else dataset


class DigitKind(DataKind[DigitImages]):
    """Pillow, SciPy, Arrow and the styles model are imported only for the files and models that need them."""

    name = "digits"

    def read_file(self, path: Path, file_format: FileFormat, context: ReadContext) -> Dataset[DigitImages]:
        dataset = self._read_file(path, file_format, context)
        if file_format in (FileFormat.IMAGE, FileFormat.PDF, FileFormat.COLLECTION):
            return dataset
        return _apply_transposition(dataset, context, by_default=path.name.lower().startswith("emnist"))

    def _read_file(self, path: Path, file_format: FileFormat, context: ReadContext) -> Dataset[DigitImages]:
        if file_format == FileFormat.TEXT:
            return read_pixel_table(partial(iter_file_blocks, path, context), path, context)
        if file_format == FileFormat.IDX:
            return read_idx(path, context)
        if file_format == FileFormat.COLLECTION:
            return read_photo_directory(iter_collection_files(path, context.progress), path)
        if file_format in (FileFormat.IMAGE, FileFormat.PDF):
            return read_photos([(str(path), read_bytes(path, context.progress))], str(path))
        if file_format == FileFormat.NUMPY and isinstance(dataset := read_numpy(path, context), Dataset):
            return dataset
        read_options = context.read_options
        hints = LayoutHints(read_options.encoding, header=read_options.header, sheet=read_options.sheet)
        return self.read_sheet(read_sheet(path, file_format, hints, context.progress), context)

    def read_sheet(self, sheet: Sheet, context: ReadContext) -> Dataset[DigitImages]:
        """Convert `sheet` to CSV, so that a single reader infers the label and pixel columns."""
        if sheet.column_names == DRAWING_COLUMN_NAMES and not len(sheet):
            raise InputError("there are no drawings yet", sheet.source)
        read_options = ReadOptions(
            sheet.has_header, ",", "utf-8", missing=context.read_options.missing, label=context.read_options.label
        )
        iter_chunks = partial(iter_csv_chunks, sheet, context.progress, sheet.has_header)
        dataset = read_pixel_table(iter_chunks, Path(sheet.source), replace(context, read_options=read_options))
        # The sheet has its own header note.
        reader_notes = tuple(note for note in dataset.notes if note != HEADER_NOTE)
        return replace(dataset, notes=tuple(dict.fromkeys(sheet.notes + reader_notes)))

    def read_values(self, values: Any, context: ReadContext) -> Dataset[DigitImages]:
        if isinstance(values, list) and values and all(isinstance(value, str | PathLike) for value in values):
            paths = tuple(map(Path, values))
            dataset = read_photos((str(path), read_bytes(path, context.progress)) for path in paths)
            return replace(dataset, companion_paths=paths)
        if not hasattr(values, "columns"):
            pixels, notes = convert_to_pixels(values)
            return _apply_transposition(build_image_dataset(pixels, notes=notes), context)
        label = context.read_options.label or "label"
        names = [name for name in values.columns if name != label]
        if (order := find_named_pixel_columns(list(map(str, names)))) and is_supported_pixel_count(len(order)):
            names = [names[index] for index in order]
        labels = Labels.from_values(values[label], context.missing_values) if label in list(values.columns) else None
        pixels, notes = convert_to_pixels(values[names])
        return _apply_transposition(build_image_dataset(pixels, labels, label_name=str(label), notes=notes), context)

    def concatenate_datasets(self, datasets: Sequence[Dataset[DigitImages]]) -> Dataset[DigitImages]:
        label_lists = [dataset.labels.to_list() if dataset.labels else [""] * len(dataset) for dataset in datasets]
        labels = Labels.from_values([label for label_list in label_lists for label in label_list], ())
        notes = [note for dataset in datasets for note in dataset.notes]
        examples = DigitImages.from_parts([dataset.examples for dataset in datasets])
        combined = build_image_dataset(
            examples.pixels, labels, (), datasets[0].source_name, datasets[0].label_name, list(dict.fromkeys(notes))
        )
        companion_paths = tuple(path for dataset in datasets for path in dataset.companion_paths)
        return replace(combined, examples=examples, companion_paths=companion_paths)

    def to_sheet(self, dataset: Dataset[DigitImages]) -> Sheet:
        if len(dataset) > MAX_EDITABLE_IMAGE_COUNT:
            raise InputError(
                f"has more than {MAX_EDITABLE_IMAGE_COUNT:,} images, too many to add to a set of drawings",
                dataset.source_name,
            )
        return DrawingSet.from_source(DataSource(dataset)).sheet

    def select_model_name(self, dataset: Dataset[DigitImages], options: TrainingOptions) -> str:
        return "styles"

    def build_trainer(self, dataset: Dataset[DigitImages], options: TrainingOptions, progress: Progress) -> FitFunction:
        if options.extra_forms and not (
            options.model == "styles" and is_decimal_digit_set(dataset.require_labels().classes)
        ):
            cause = "extra forms need the styles model and the classes 0 to 9"
            raise InputError(cause, dataset.source_name, OptionSuggestion("extra-forms", ["no"]))
        fit_pixels = partial(_fit_pixels, dataset, self.get_effective_options(options, "textbook"), progress)
        if options.model == "textbook":
            return fit_pixels
        has_extra_forms = _is_bundled(dataset.source_name) if options.extra_forms is None else options.extra_forms
        styles_options = replace(self.get_effective_options(options, "styles"), extra_forms=has_extra_forms)
        with limit_blas_threads():
            features = EdgeFeatures.from_images(dataset.examples.pixels, progress)
        bundled_styles = load_bundled_styles() if has_extra_forms else None

        def fit_styles(rows: Array) -> Classifier:
            with limit_blas_threads():
                return fit_styles_classifier(
                    features,
                    rows,
                    dataset.require_labels().codes[rows],
                    bundled_styles,
                    fit_pixels(rows),
                    styles_options,
                    progress,
                )

        return fit_styles

    def make_query(self, examples: DigitImages, row: int) -> Query:
        return examples.get_drawing(row)

    def make_examples(self, query: Query | None, classifier: Classifier) -> DigitImages:
        return DigitImages.from_drawings(query if isinstance(query, Drawing) else Drawing())


def _fit_pixels(
    dataset: Dataset[DigitImages], options: TrainingOptions, progress: Progress, rows: Array
) -> PixelClassifier:
    labels, classes = dataset.require_labels().codes, dataset.require_labels().classes

    def count_batch(batch: slice) -> Array:
        return sum_bits_by_class(
            dataset.examples.pixels[rows[batch]] > options.threshold, labels[rows[batch]], len(classes)
        )

    first_counts, *other_counts = map_in_parallel(
        count_batch, make_batch_slices(len(rows), 400 * len(classes)), progress, "Counting pixels"
    )
    class_sizes = np.bincount(labels[rows], minlength=len(classes))
    block = Bernoulli(options.alpha, sum(other_counts, first_counts), class_sizes)
    naive_bayes = NaiveBayes(class_sizes, options.prior_alpha, (block,))
    return PixelClassifier(
        classes=classes,
        options=options,
        naive_bayes=naive_bayes,
        label_name=dataset.label_name,
        missing_values=dataset.missing_values,
    )


KIND = DigitKind()
