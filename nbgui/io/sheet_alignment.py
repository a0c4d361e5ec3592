"""Alignment of an edited sheet with its original: which original row and column each one derives from."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nbgui.io.sheet import Sheet, StringArray, concatenate_strings, encode_dictionary

NO_ORIGIN = -1
SAMPLE_CELL_COUNT = 1000
MAX_KEY_COLUMN_COUNT = 8
MAX_EXACT_PAIR_COUNT = 250_000  # of rows, for which the quadratic alignment is fast
PROBE_ROW_COUNT = 16


def _sample_values(column: StringArray) -> set[str]:
    return set(column[:SAMPLE_CELL_COUNT].to_pylist()) - {""}


def align_columns(original: Sheet, edited: Sheet) -> list[int]:
    """Return the original index of each column of `edited`, or `NO_ORIGIN`. A renamed one is matched by its values."""
    unmatched = {name: index for index, name in enumerate(original.column_names)}
    origins = [unmatched.pop(name, NO_ORIGIN) for name in edited.column_names]
    for index in (index for index, origin in enumerate(origins) if origin == NO_ORIGIN):
        values = _sample_values(edited.columns[index])
        scores = {
            name: 2 * len(values & _sample_values(original.columns[candidate])) + (candidate == index)
            for name, candidate in unmatched.items()
        }
        if any(scores.values()):
            origins[index] = unmatched.pop(max(scores, key=scores.__getitem__))
    return origins


def align_rows(original: Sheet, edited: Sheet, column_origins: list[int]) -> NDArray[Any]:
    """Return the original index of each row of `edited`, or `NO_ORIGIN`. The other indices are increasing."""
    pairs = [
        (original.columns[origin], column)
        for origin, column in zip(column_origins, edited.columns, strict=True)
        if origin != NO_ORIGIN
    ]
    origins = np.full(len(edited), NO_ORIGIN)
    pairs.sort(key=lambda pair: -len(_sample_values(pair[0])))
    if any(old is new for old, new in pairs):  # Adding or deleting a row would have replaced every column's array.
        return np.arange(len(edited))
    if pairs:
        codes = np.array([encode_dictionary(concatenate_strings(pair))[1] for pair in pairs[:MAX_KEY_COLUMN_COUNT]])
        _align_ranges(codes[:, : len(original)], codes[:, len(original) :], origins, 0)
    return origins


def _count_equal_prefix(old: NDArray[Any], new: NDArray[Any]) -> int:
    length = min(old.shape[1], new.shape[1])
    return int(np.append((old[:, :length] != new[:, :length]).any(axis=0), True).argmax())


def _align_ranges(old: NDArray[Any], new: NDArray[Any], origins: NDArray[Any], offset: int) -> None:
    """Fill `origins` with the index in `old`, plus `offset`, of each row of `new`.

    `old` and `new` are value codes of shape (column_count, row_count), with the most distinctive column first.
    """
    start = _count_equal_prefix(old, new)
    suffix_length = _count_equal_prefix(old[:, start:][:, ::-1], new[:, start:][:, ::-1])
    old_end, new_end = old.shape[1] - suffix_length, new.shape[1] - suffix_length
    origins[:start] = offset + np.arange(start)
    origins[new_end:] = offset + old_end + np.arange(suffix_length)
    old, new, origins, offset = old[:, start:old_end], new[:, start:new_end], origins[start:new_end], offset + start
    if old.shape[1] * new.shape[1] <= MAX_EXACT_PAIR_COUNT or min(old.shape[1], new.shape[1]) < 2 * PROBE_ROW_COUNT:
        for old_index, new_index in _find_best_pairs(old, new):
            origins[new_index] = offset + old_index
    elif np.array_equal(old[0], new[0]):
        origins[:] = offset + np.arange(len(origins))
    else:
        old_split, new_split = _find_split(old, new) if old.shape[1] >= new.shape[1] else _find_split(new, old)[::-1]
        _align_ranges(old[:, :old_split], new[:, :new_split], origins[:new_split], offset)
        _align_ranges(old[:, old_split:], new[:, new_split:], origins[new_split:], offset + old_split)


def _find_split(longer: NDArray[Any], shorter: NDArray[Any]) -> tuple[int, int]:
    """Return the indices in `longer` and in `shorter` of a row that both contain, near the middle of `shorter`."""
    middle = shorter.shape[1] // 2
    windows = sliding_window_view(longer, longer.shape[1] - PROBE_ROW_COUNT + 1, axis=1)
    scores = sum((windows[:, step] == shorter[:, middle + step, None]).sum(axis=0) for step in range(PROBE_ROW_COUNT))
    best_indices = np.flatnonzero(scores == np.max(scores))
    start = int(best_indices[np.abs(best_indices - middle).argmin()])
    # If rows were deleted inside the probe, only a part of it matches.
    is_equal = longer[:, start : start + PROBE_ROW_COUNT] == shorter[:, middle : middle + PROBE_ROW_COUNT]
    best_step = int(is_equal.sum(axis=0).argmax())
    return start + best_step, middle + best_step


def _find_best_pairs(old: NDArray[Any], new: NDArray[Any]) -> list[tuple[int, int]]:
    """Return the increasing (old, new) index pairs that maximize the number of equal cells (Needleman–Wunsch)."""
    if old.shape[1] > new.shape[1]:  # The loop is over the shorter axis.
        return [(second, first) for first, second in _find_best_pairs(new, old)]
    totals = np.zeros((old.shape[1] + 1, new.shape[1] + 1), np.int64)
    for index in range(old.shape[1]):
        # The 1 pairs a row in which every cell changed, and never outweighs an equal cell.
        scores = (new == old[:, index, None]).sum(axis=0) * len(totals) + 1
        totals[index + 1, 1:] = np.maximum.accumulate(np.maximum(totals[index, 1:], totals[index, :-1] + scores))
    pairs, new_end = [], new.shape[1]
    for old_end in range(old.shape[1], 0, -1):
        new_end = int(totals[old_end].searchsorted(totals[old_end, new_end]))
        if totals[old_end, new_end] > totals[old_end - 1, new_end]:
            new_end -= 1
            pairs.append((old_end - 1, new_end))
    return pairs
