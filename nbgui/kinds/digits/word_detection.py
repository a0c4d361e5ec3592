"""Tell words and print from handwritten numbers, with a model that has no class for letters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, groupby
from statistics import median

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits.page_layout import assign_columns
from nbgui.kinds.digits.page_segmentation import SegmentedCell, SegmentedPage, SymbolPredictions

# The log-odds that a cell is a word: letters fit digits poorly, and their tops are less level than their bottoms.
# A logistic regression on words made of UJI letters and of fonts, and on numbers from tables, pages and cheques.
MAX_OUTLIER_WEIGHT, MEDIAN_OUTLIER_WEIGHT, TOP_SPREAD_WEIGHT, BOTTOM_SPREAD_WEIGHT = 6.8, 4.3, 11.2, -9.3
WORD_INTERCEPT = -11.8  # Above the fitted value, because a confident word costs more than a doubted number.
WORD_CONTEXT_WEIGHT = 4.0  # added in a column, or a first row, of mostly words
MAX_NUMBER_LOG_ODDS = 2.0  # A cell with higher log-odds is unread.
MIN_WORD_PROBABILITY = 0.03  # A lower probability does not lower the confidence.
# A row is print if its symbols' heights are this uniform and this much smaller than the handwriting's.
MAX_PRINT_HEIGHT_DEVIATION, MAX_PRINT_HEIGHT_RATIO, MIN_PRINT_SYMBOL_COUNT = 0.05, 0.75, 3


def reject_words(page: SegmentedPage, predictions: SymbolPredictions) -> SegmentedPage:
    """Return `page` with its words and print as unread ink, and with `word_probability` set for the other cells.

    A page's only cell is always read.
    """
    if len(page.symbols) < 2:
        return page
    row_indices = np.array([cell.cell.row_index for cell in page.cells])
    column_indices = np.array(assign_columns([cell.cell for cell in page.cells]))
    log_odds = np.array([_compute_word_log_odds(cell, predictions) for cell in page.cells])
    is_word = log_odds > MAX_NUMBER_LOG_ODDS
    is_heading = _find_word_groups(row_indices, is_word) & (row_indices == row_indices[0])
    log_odds += WORD_CONTEXT_WEIGHT * (is_heading | _find_word_groups(column_indices, is_word))
    is_unread = (log_odds > MAX_NUMBER_LOG_ODDS) | np.isin(row_indices, list(_find_printed_rows(page.cells)))
    if len(page.cells) == 1 or (page.ink.is_drawn and is_unread.all()):
        is_unread[:] = False
    probabilities = 1 / (1 + np.exp(-log_odds))
    cells = [
        replace(cell, word_probability=probability) if probability >= MIN_WORD_PROBABILITY else cell
        for cell, probability in zip(page.cells, probabilities.tolist(), strict=True)
    ]
    components = [component for cell in compress(cells, is_unread) for component in cell.cell.components]
    return SegmentedPage(page.ink, list(compress(cells, ~is_unread)), [*page.unread_components, *components])


def _compute_word_log_odds(cell: SegmentedCell, predictions: SymbolPredictions) -> float:
    scores = [predictions[symbol].outlier_score for symbol in cell.symbols]
    boxes = np.array([symbol.bounding_box for symbol in cell.symbols])
    top_spread, bottom_spread = np.ptp(boxes[:, 1::2], axis=0) / max(*cell.symbol_heights, 1e-9)
    fit_term = MAX_OUTLIER_WEIGHT * max(scores) + MEDIAN_OUTLIER_WEIGHT * median(scores)
    return float(WORD_INTERCEPT + fit_term + TOP_SPREAD_WEIGHT * top_spread + BOTTOM_SPREAD_WEIGHT * bottom_spread)


def _find_word_groups(group_indices: Array, is_word: Array) -> Array:
    """Return a mask of the cells whose group has several words, which make up at least half of it."""
    word_counts = np.bincount(group_indices, is_word)
    return ((word_counts > 1) & (word_counts >= np.bincount(group_indices) / 2))[group_indices]


def _find_printed_rows(cells: Sequence[SegmentedCell]) -> set[int]:
    heights, uniform_rows = {}, set()
    for row_index, row in groupby(cells, lambda cell: cell.cell.row_index):
        symbol_heights = np.concatenate([cell.symbol_heights for cell in row])
        heights[row_index] = height = np.median(symbol_heights)
        deviation = np.median(np.abs(symbol_heights - height))
        if len(symbol_heights) >= MIN_PRINT_SYMBOL_COUNT and deviation <= MAX_PRINT_HEIGHT_DEVIATION * height:
            uniform_rows.add(row_index)
    max_height = MAX_PRINT_HEIGHT_RATIO * np.quantile(list(heights.values()), 0.75)
    return {row_index for row_index in uniform_rows if heights[row_index] < max_height}
