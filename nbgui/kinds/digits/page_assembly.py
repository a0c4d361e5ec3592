"""Turn a segmented page and the predictions for its symbols into numbers, unread ink and notes."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from nbgui.bayes.model import Array
from nbgui.formatting import format_count
from nbgui.kinds.digits.morphology import label_components
from nbgui.kinds.digits.page import Box, Number, Page, Symbol, UnreadInk
from nbgui.kinds.digits.page_layout import assign_columns, compute_boxes
from nbgui.kinds.digits.page_segmentation import SegmentedCell, SegmentedPage, SymbolPredictions
from nbgui.pipeline.classifier import ZERO_LIKELIHOOD_NOTE

BLANK_NOTE = "No prediction: the image is blank."
NO_NUMBER_NOTE = "No prediction: none of the writing is like the training images."
LOW_CONFIDENCE_THRESHOLD = 0.7
LOW_CONFIDENCE_NOTE = "Not sure: another class comes close."
# Factors of the confidence, for unread ink and for a sign or a decimal mark in an unusual position.
UNREAD_INK_FACTOR, MALFORMED_NUMBER_FACTOR = 0.5, 0.6
WELL_FORMED_PATTERN = re.compile(r"-?[.,]?s+([.,]s+)*")  # with "s" for each symbol
MAX_PIECE_COUNT, WHOLE_SYMBOL_MARGIN, MIN_STACK_COVERAGE = 12, 0.15, 0.85
MAX_OUTLINE_GRID_SIZE = 600


def is_whole_symbol_candidate(page: SegmentedPage) -> bool:
    """Return whether the rows or stray marks of `page` are few enough to be the pieces of one broken symbol."""
    is_scattered = page.unread_components or any(cell.cell.row_index for cell in page.cells)
    return bool(is_scattered) and len(page.ink.components) <= MAX_PIECE_COUNT


def is_whole_symbol_better(whole_page: SegmentedPage, page: SegmentedPage, predictions: SymbolPredictions) -> bool:
    """Return whether the one symbol of `whole_page` is an inlier, and a better reading of the ink than `page`."""
    mean_score = fmean(predictions[symbol].outlier_score for symbol in page.symbols)
    whole_score = predictions[whole_page.symbols[0]].outlier_score
    # Rows have a gap between them, whereas the two rings of an 8 have almost none.
    height = np.ptp(whole_page.symbols[0].bounding_box[1::2])
    symbol_heights = [value for cell in page.cells for value in cell.symbol_heights]
    is_stack = len(page.cells) == len(symbol_heights) == 2 and sum(symbol_heights) > MIN_STACK_COVERAGE * height
    return whole_score < (1 if is_stack and not page.unread_components else min(mean_score - WHOLE_SYMBOL_MARGIN, 1))


def describe_unread_ink(unread_ink: Sequence[UnreadInk]) -> str:
    return f"There is unread ink in {format_count(len(unread_ink), 'area')}." if unread_ink else ""


def build_page(page: SegmentedPage, page_number: int, predictions: SymbolPredictions) -> Page:
    cells = [cell.cell for cell in page.cells]
    row_numbers = {index: number for number, index in enumerate(sorted({cell.row_index for cell in cells}), 1)}
    numbers = tuple(
        _build_number(cell, (page_number, row_numbers[cell.cell.row_index], column_index + 1), predictions)
        for cell, column_index in zip(page.cells, assign_columns(cells), strict=True)
    )
    unread_components = [*page.unread_components, *(part for cell in page.cells for part in cell.unread_components)]
    unread_ink = _group_unread_components(unread_components)
    if not numbers:
        note = page.ink.rejection_note or (NO_NUMBER_NOTE if unread_ink else BLANK_NOTE)
        return Page((), unread_ink, 1.0 if note == BLANK_NOTE else 0.0, note)
    confidence = math.prod(number.confidence for number in numbers)
    confidence *= UNREAD_INK_FACTOR if page.unread_components else 1
    notes = [describe_unread_ink(unread_ink)]
    if len(numbers) == 1:
        notes.insert(0, numbers[0].note)
    elif uncertain_numbers := [number for number in numbers if number.note]:
        first = min(uncertain_numbers, key=lambda number: number.confidence)
        count = format_count(len(uncertain_numbers), "number")
        notes.insert(0, f"Not sure: check {count}, starting at row {first.row}, column {first.column}.")
    return Page(numbers, unread_ink, confidence, " ".join(notes).strip())


def _build_number(cell: SegmentedCell, position: tuple[int, int, int], predictions: SymbolPredictions) -> Number:
    text, pattern, symbols = "", "", []
    for token in cell.tokens:
        if isinstance(token, str):
            text, pattern = text + token, pattern + token
            continue
        label, confidence, _ = predictions[token]
        symbols.append(Symbol(token, label, confidence, len(text)))
        text, pattern = text + ("?" if label is None else str(label)), pattern + "s"
    confidences = np.array([symbol.confidence for symbol in symbols])
    is_outlier = np.array([predictions[symbol].outlier_score > 1 for symbol in cell.symbols])
    layout_confidence = cell.confidence * cell.cell.confidence
    layout_confidence *= 1 if WELL_FORMED_PATTERN.fullmatch(pattern) else MALFORMED_NUMBER_FACTOR
    confidence = float(confidences.prod() * layout_confidence) * (UNREAD_INK_FACTOR if cell.unread_components else 1)
    confidence *= 1 - cell.word_probability
    note = ""
    if any(symbol.label is None for symbol in symbols):
        note = ZERO_LIKELIHOOD_NOTE
    elif is_outlier.any():
        subject = f"symbol {is_outlier.argmax() + 1}" if len(symbols) > 1 else "this"
        note = f"Not sure: {subject} is unlike the training images."
    elif cell.unread_components:
        note = "Not sure: the number has a stray mark."
    elif confidence < LOW_CONFIDENCE_THRESHOLD and 1 - cell.word_probability < min(layout_confidence, *confidences):
        note = "Not sure: this could be a word."
    elif confidence < LOW_CONFIDENCE_THRESHOLD and layout_confidence < confidences.min():
        note = "Not sure: the ink could be split into other symbols or numbers."
    elif confidence < LOW_CONFIDENCE_THRESHOLD:
        note = f"Not sure: another class comes close for symbol {confidences.argmin() + 1}."
        note = note if len(symbols) > 1 else LOW_CONFIDENCE_NOTE
    return Number(Box.from_components(cell.cell.components), *position, text, confidence, note, tuple(symbols))


def _group_unread_components(components: Sequence[Array]) -> tuple[UnreadInk, ...]:
    """Join the `components` whose boxes touch when widened by about half of their typical size."""
    if not components:
        return ()
    boxes = compute_boxes(components).reshape(2, 2, -1)  # corner, axis, component
    boxes = boxes - boxes[0].min(axis=1, keepdims=True)
    step = max(np.median((boxes[1] - boxes[0]).max(axis=0)) / 4, boxes.max() / MAX_OUTLINE_GRID_SIZE, 1e-6)
    left, top, right, bottom = (boxes / step).astype(int).reshape(4, -1)
    grid = np.zeros((bottom.max() + 1, right.max() + 3), bool)
    for index in range(len(components)):
        grid[top[index] : bottom[index] + 1, left[index] : right[index] + 3] = True
    groups: dict[int, list[Array]] = {}
    for label, component in zip(label_components(grid)[0][top, left].tolist(), components, strict=True):
        groups.setdefault(label, []).append(component)
    return tuple(UnreadInk(Box.from_components(group), tuple(group)) for _, group in sorted(groups.items()))
