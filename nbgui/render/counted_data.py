"""The query and the training rows as HTML, with marks on what one line of a calculation counts."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.calculation.arithmetic import compute_row_masks
from nbgui.calculation.notation import Line, Term, find_line_estimate
from nbgui.formatting import elide_right, format_count
from nbgui.io.column_role import ColumnRole
from nbgui.kinds.digits import IMAGE_SIZE
from nbgui.kinds.digits.classifier import PIXEL_TERM_NAMES, SegmentedImages
from nbgui.kinds.digits.pixel_classifier import PixelClassifier
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.factors import CountEstimate
from nbgui.pipeline.queries import Query
from nbgui.render.templating import encode_png, render_template

MAX_ROW_COUNT, MAX_COLUMN_COUNT = 20, 6
MAX_TEXT_LENGTH, MAX_CELL_LENGTH = 160, 24  # characters
MAX_SEARCH_LENGTH = 20_000  # characters of a text in which a word is searched
PIXEL_SIZE = 12
MARK_COLOR, GUIDE_COLOR = (230, 125, 20), (253, 222, 187)


class Mark(StrEnum):
    """The values are the names of CSS classes."""

    NONE = "plain"
    DENOMINATOR = "denominator"
    NUMERATOR = "numerator"


class Segment(NamedTuple):
    text: str
    mark: Mark = Mark.NONE


class MarkedRow(NamedTuple):
    cells: list[list[Segment]]
    mark: Mark


class CountedData(NamedTuple):
    caption: str
    query_segments: list[Segment]
    image: Array | None  # RGB
    header: list[str]
    rows: list[MarkedRow]
    omitted_row_count: int

    def render_html(self) -> str:
        png = None if self.image is None else encode_png(self.image)
        return render_template("counted_data.html.jinja", data=self, png=png)


def mark_counted_data(
    classifier: Classifier, dataset: Dataset | None, query: Query | None, features: object, line: Line
) -> CountedData:
    """Mark what `line` counts. `dataset` has the rows that `classifier` was trained on, or is None."""
    estimate = find_line_estimate(line)
    term = next((span.term for span in line if span.term), None)
    caption = f"{estimate.count:,} of {format_count(estimate.total, estimate.unit)}" if estimate else ""
    if isinstance(features, SegmentedImages):
        return CountedData(caption, [], _mark_pixel(classifier, features, estimate, term), [], [], 0)
    name = term.name if term else None
    if isinstance(classifier, TextClassifier):
        if estimate and estimate.feature_index is not None:  # The term of an absent word has another name.
            (name,) = classifier.vocabulary.get_feature_names(np.array([estimate.feature_index]))
        query_segments = _mark_word(classifier, str(query or ""), name)
    else:
        cells = query if isinstance(query, Mapping) else {}
        query_segments = _mark_query_cells(cells, name)
    if dataset is None:
        return CountedData(caption, query_segments, None, [], [], 0)
    header, rows, omitted_row_count = _mark_rows(classifier, dataset, estimate, term, name)
    return CountedData(caption, query_segments, None, header, rows, omitted_row_count)


def _mark_pixel(
    classifier: Classifier, features: SegmentedImages, estimate: CountEstimate | None, term: Term | None
) -> Array:
    """Return the enlarged image, with a frame around the pixel and guides along its row and column."""
    pixels = features.images.pixels[0]
    if isinstance(classifier, PixelClassifier):
        pixels = 255 * (pixels > classifier.options.threshold)
    gray = (255 - pixels).reshape(IMAGE_SIZE, IMAGE_SIZE).repeat(PIXEL_SIZE, 0).repeat(PIXEL_SIZE, 1)
    image = np.dstack([gray] * 3).astype(np.uint8)
    named_pixels = (index for index, name in enumerate(PIXEL_TERM_NAMES) if term and term.name.endswith(name))
    if (pixel := estimate.feature_index if estimate else next(named_pixels, None)) is None:
        return image
    rows, columns = (slice(PIXEL_SIZE * index, PIXEL_SIZE * (index + 1)) for index in divmod(pixel, IMAGE_SIZE))
    center = image[rows, columns].copy()
    image[rows], image[:, columns] = np.minimum(image[rows], GUIDE_COLOR), np.minimum(image[:, columns], GUIDE_COLOR)
    image[max(rows.start - 4, 0) : rows.stop + 4, max(columns.start - 4, 0) : columns.stop + 4] = MARK_COLOR
    image[rows, columns] = center
    return image


def _mark_query_cells(cells: Mapping[str, str], name: str | None) -> list[Segment]:
    marked_names = (name, *name.split(" × ")) if name else ()
    names = [column for column, cell in cells.items() if cell]
    shown_names = {*names[: 2 * MAX_COLUMN_COUNT], *marked_names}
    segments = []
    for column in filter(shown_names.__contains__, names):
        text = f"{elide_right(column, MAX_CELL_LENGTH)} = {elide_right(cells[column], MAX_CELL_LENGTH)}"
        segments += [Segment(", "), Segment(text, Mark.NUMERATOR if column in marked_names else Mark.NONE)]
    return segments[1:] + ([] if shown_names.issuperset(names) else [Segment(", …")])


def _mark_word(classifier: TextClassifier, text: str, name: str | None) -> list[Segment]:
    """Return an excerpt of `text` with the counted occurrences of the word or bigram `name` marked."""
    text = text[:MAX_SEARCH_LENGTH]
    spans, words = classifier.split_tokens(text if name else "")
    matches = []
    for index, (start, end) in enumerate(spans):
        pair = words[index : index + 2]
        if name == words[index]:
            matches.append((start, end))
        elif name in (" ".join(pair), "".join(pair)) and _is_bigram(classifier, pair):
            matches.append((start, spans[index + 1][1]))
    if classifier.variant in ("set", "bernoulli"):  # These count a word once in each text.
        matches = matches[:1]
    position = max(matches[0][0] - MAX_TEXT_LENGTH // 4, 0) if matches and len(text) > MAX_TEXT_LENGTH else 0
    limit, segments = position + MAX_TEXT_LENGTH, [Segment("…")] if position else []
    for start, end in matches:
        if position <= start < limit:
            segments += [Segment(text[position:start]), Segment(text[start:end], Mark.NUMERATOR)]
            position = end
    return [*segments, Segment(text[position:limit] + ("…" if len(text) > limit else ""))]


def _is_bigram(classifier: TextClassifier, pair: list[str]) -> bool:
    return bool((classifier.vocabulary.find_token_features(pair)[1] >= 0).any())


def _mark_rows(
    classifier: Classifier, dataset: Dataset, estimate: CountEstimate | None, term: Term | None, name: str | None
) -> tuple[list[str], list[MarkedRow], int]:
    """Return the header, the displayed training rows, and the number of other training rows."""
    sheet, labels = dataset.get_sheet(), dataset.require_labels()
    rows = dataset.sample_rows(dataset.labeled_rows, classifier.train_row_count)
    numerator_mask = denominator_mask = np.zeros(len(dataset), bool)
    if estimate:
        numerator_mask, denominator_mask = compute_row_masks(estimate, classifier, dataset)
    elif term and term.class_index is not None:  # A Gaussian is fitted to all of the class's cells.
        numerator_mask = denominator_mask = labels.codes == term.class_index
    levels = numerator_mask.astype(int) + denominator_mask
    shown_rows = np.sort(rows[np.argsort(-levels[rows], kind="stable")[:MAX_ROW_COUNT]]).tolist()
    if isinstance(classifier, TextClassifier):
        header = ["text"]
    else:
        unused_roles = (ColumnRole.LABEL, ColumnRole.IGNORED, ColumnRole.GROUP, ColumnRole.TIME_ORDER)
        names = [column for column, role in dataset.column_roles.items() if role not in unused_roles]
        header = names[:MAX_COLUMN_COUNT]
        if name in names[MAX_COLUMN_COUNT:]:
            header[-1] = name

    def mark_row(row: int) -> MarkedRow:
        is_counted = bool(numerator_mask[row])
        if isinstance(classifier, TextClassifier):
            cells = [_mark_word(classifier, str(dataset.examples.get_preview(row)), name if is_counted else None)]
        else:
            texts = (
                elide_right(sheet.get_cell(row, sheet.column_names.index(column)), MAX_CELL_LENGTH) for column in header
            )
            marks = (Mark.NUMERATOR if is_counted and column == name else Mark.NONE for column in header)
            cells = [[segment] for segment in map(Segment, texts, marks, strict=True)]
        # A prior counts labels, and an absent word has nothing to mark in its text.
        has_mark = any(segment.mark == Mark.NUMERATOR for cell in cells for segment in cell)
        label = elide_right(labels.classes[labels.codes[row]], MAX_CELL_LENGTH)
        cells.append([Segment(label, Mark.NUMERATOR if is_counted and not has_mark else Mark.NONE)])
        return MarkedRow(cells, (Mark.NONE, Mark.DENOMINATOR, Mark.NUMERATOR)[levels[row]])

    titles = [elide_right(title, MAX_CELL_LENGTH) for title in (*header, classifier.label_name or "label")]
    return titles, list(map(mark_row, shown_rows)), len(rows) - len(shown_rows)
