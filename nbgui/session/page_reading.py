"""Reading a photo or scan into a `PageTable`, teaching its corrections, and exporting it."""

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice, zip_longest
from pathlib import Path

import numpy as np
from PIL import Image

from nbgui.bayes.model import Array
from nbgui.io.sheet import Sheet
from nbgui.kinds.digits.classifier import DigitClassifier, SegmentedImages
from nbgui.kinds.digits.image_decoding import iter_page_images
from nbgui.kinds.digits.images import DigitImages
from nbgui.kinds.digits.ink_detection import detect_ink
from nbgui.kinds.digits.page import Number, Page, Picture
from nbgui.kinds.digits.page_assembly import describe_unread_ink
from nbgui.kinds.digits.strokes import Handwriting
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.page_table import UNCERTAIN_THRESHOLD, PageTable, PageValue, TablePage
from nbgui.pipeline.queries import Drawing, UserExample
from nbgui.pipeline.user_examples import get_user_examples
from nbgui.progress import Progress

MAX_DISPLAY_SIZE, JPEG_QUALITY = 2400, 85
UNKNOWN_LABEL = "?"
MARK_REMOVAL_TABLE = str.maketrans("", "", "-−.,")


def read_page_table(content: bytes, source: str | Path, classifier: DigitClassifier, progress: Progress) -> PageTable:
    """Read the file `content` page by page, so that only one decoded image is in memory."""
    pages: list[TablePage] = []
    with warnings.catch_warnings(action="ignore"):
        for image in iter_page_images(content, source):
            progress(f"Reading page {len(pages) + 1}", len(pages) / (len(pages) + 1))
            (page,) = classifier.read_pages(Picture.from_pages([detect_ink(image)]))
            pages.append(_build_table_page(page, image))
    return PageTable(Path(source).name, tuple(pages))


def _build_table_page(page: Page, image: Image.Image) -> TablePage:
    point_sets: list[Array] = []
    values: list[PageValue] = []
    for number in page.numbers:
        symbol_points = [np.concatenate(symbol.handwriting.components) for symbol in number.symbols]
        offsets = accumulate(map(len, symbol_points), initial=values[-1].point_offsets[-1] if values else 0)
        values.append(_build_value(number, tuple(offsets)))
        point_sets += symbol_points
    display_image = image.copy()
    display_image.thumbnail((MAX_DISPLAY_SIZE, MAX_DISPLAY_SIZE))
    display_image.save(buffer := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return TablePage(
        np.frombuffer(buffer.getvalue(), np.uint8),
        *image.size,
        tuple(values),
        np.concatenate(point_sets) if point_sets else np.zeros((0, 2)),
        np.array([ink.box for ink in page.unread_ink]).reshape(-1, 4),
        describe_unread_ink(page.unread_ink) if values else page.note,
    )


def _build_value(number: Number, point_offsets: tuple[int, ...]) -> PageValue:
    labels = tuple(UNKNOWN_LABEL if symbol.label is None else str(symbol.label) for symbol in number.symbols)
    starts = [symbol.text_index for symbol in number.symbols]
    ends = [start + len(label) for start, label in zip(starts, labels, strict=True)]
    marks = tuple(number.text[end:start] for end, start in zip_longest([0, *ends], starts))
    confidences = tuple(symbol.confidence for symbol in number.symbols)
    layout_confidence = min(number.confidence / math.prod(confidences), 1.0) if math.prod(confidences) else 1.0
    position = number.row - 1, number.column - 1
    return PageValue(
        *position, tuple(number.box), labels, marks, point_offsets, layout_confidence, confidences, number.note
    )


def get_symbol_drawing(points: Array) -> Drawing:
    """Return the image that is classified for a symbol's skeleton `points`. An image is not segmented again."""
    return Drawing(image=Handwriting([points], is_drawn=False).image)


def update_page_labels(pages: Sequence[TablePage], classifier: Classifier, progress: Progress) -> tuple[TablePage, ...]:
    """Classify the symbols again, keeping the cells. A classifier that lacks one of their labels changes nothing."""
    labels = {label for page in pages for value in page.values for label in value.labels}
    if not labels <= {UNKNOWN_LABEL, *map(str, classifier.classes)}:
        return tuple(pages)
    return tuple(_update_labels_of_page(page, classifier, progress) if page.values else page for page in pages)


def _update_labels_of_page(page: TablePage, classifier: Classifier, progress: Progress) -> TablePage:
    point_sets = (points for value in page.values for points in page.get_symbol_points(value))
    images = DigitImages.from_handwriting([Handwriting([points], is_drawn=False) for points in point_sets])
    batch = classifier.predict_batch(SegmentedImages(images), progress)
    predictions = zip(batch.to_list(), batch.confidence.tolist(), strict=True)
    values = []
    for value in page.values:
        classes, confidences = zip(*islice(predictions, len(value.labels)), strict=True)
        labels = tuple(UNKNOWN_LABEL if label is None else str(label) for label in classes)
        relabeled = replace(value, labels=labels, symbol_confidences=confidences)
        is_note_current = labels == value.labels and relabeled.confidence < UNCERTAIN_THRESHOLD
        values.append(relabeled if is_note_current else replace(relabeled, note=""))
    return replace(page, values=tuple(values))


def find_new_corrections(table: PageTable, classifier: Classifier) -> list[UserExample]:
    """Return a user example for each symbol that a checked text gives another of the classifier's classes.

    A text of another length corrects the segmentation, and is no evidence for any one symbol.
    """
    classes_by_name = {str(label): label for label in classifier.classes}
    existing_examples = {
        (example.drawing.image.tobytes(), example.label)
        for example in get_user_examples(classifier)
        if example.drawing.image is not None
    }
    examples = []
    for index, text in table.checked_texts.items():
        if (value := table.values.get(index)) is None:
            continue
        names = [text] if len(value.labels) == 1 and text in classes_by_name else text.translate(MARK_REMOVAL_TABLE)
        if len(names) != len(value.labels):
            continue
        for name, label, points in zip(
            names, value.labels, table.pages[index.page].get_symbol_points(value), strict=True
        ):
            if name != label and name in classes_by_name:
                drawing = get_symbol_drawing(points)
                if (np.asarray(drawing.image).tobytes(), classes_by_name[name]) not in existing_examples:
                    examples.append(UserExample(drawing, classes_by_name[name]))
    return examples


def build_export_sheet(table: PageTable) -> Sheet:
    """Return the nonempty rows of all pages. With several pages, the first column is the page number."""
    rows = [[str(index + 1), *row] for index in range(len(table.pages)) for row in table.get_rows(index) if any(row)]
    columns = list(zip_longest(*rows, fillvalue="")) or [(), ()]
    names = ["page", *(f"column {number}" for number in range(1, len(columns)))]
    start = 0 if len(table.pages) > 1 else 1
    return Sheet.from_columns(names[start:], columns[start:])
