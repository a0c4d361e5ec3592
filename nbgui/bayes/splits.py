"""Deterministic folds, holdout sets and samples of rows."""

import numpy as np

from nbgui.bayes.model import Array


def assign_folds(labels: Array, fold_count: int, groups: Array | None = None, shuffle: bool = True) -> Array:
    """Return a seeded, stratified fold index for each row. Rows with equal `groups` values share a fold.

    Each fold is a contiguous run of each class's (optionally shuffled) rows, so changing one label moves few rows.
    """
    if groups is not None:
        _, first_rows, group_indices = np.unique(groups, return_index=True, return_inverse=True)
        order = np.argsort(first_rows)  # By first occurrence, so that the values of `groups` do not matter.
        return assign_folds(labels[first_rows[order]], fold_count, None, shuffle)[np.argsort(order)][group_indices]
    order = np.random.default_rng(0).permutation(len(labels)) if shuffle else np.arange(len(labels))
    order = order[np.argsort(labels[order].astype(np.int16), kind="stable")]  # numpy uses radix sort for int16.
    # Round-robin assignment fixes each fold's size in each class; sorting within the class makes it contiguous.
    round_robin = np.arange(len(labels)) % fold_count
    folds = np.empty(len(labels), np.int32)
    folds[order] = round_robin[np.lexsort((round_robin, labels[order]))]
    return folds


def make_holdout_mask(labels: Array, fold_count: int, groups: Array | None = None) -> Array:
    """Return a mask of about 1 / `fold_count` of the rows, leaving every class at least one training row."""
    is_held_out = assign_folds(labels, fold_count, groups) == fold_count - 1
    while True:
        train_sizes = np.bincount(labels[~is_held_out], minlength=labels.max() + 1)
        is_required = is_held_out & (train_sizes == 0)[labels]
        if not is_required.any():
            return is_held_out
        is_held_out &= ~is_required if groups is None else ~np.isin(groups, groups[is_required])


def make_covering_holdout_mask(labels: Array, fold_count: int, groups: Array) -> Array:
    """Like `make_holdout_mask`, but hold out at least one group of each class, even if it is the only one."""
    is_held_out = make_holdout_mask(labels, fold_count, groups)
    test_sizes = np.bincount(labels[is_held_out], minlength=labels.max() + 1)
    unscored_rows = np.flatnonzero((test_sizes == 0)[labels])
    _, first_indices = np.unique(labels[unscored_rows], return_index=True)
    return is_held_out | np.isin(groups, groups[unscored_rows[first_indices]])


def list_time_splits(times: Array, groups: Array, split_count: int, test_fraction: float) -> list[tuple[Array, Array]]:
    """Return at most `split_count` pairs of training and test masks that test about the last `test_fraction` of rows.

    In each pair, all test rows have greater `times` than all training rows, and no value of `groups` is in both.
    """
    group_starts = np.full(groups.max() + 1, times.max())
    np.minimum.at(group_starts, groups, times)
    start_times = group_starts[groups]
    # A group is tested in the period of its first row, so none of its rows precedes that period.
    cutoffs = _find_cutoffs(start_times, 1 - test_fraction * np.arange(split_count, 0, -1) / split_count)
    periods = np.searchsorted(cutoffs, start_times, "right")
    splits = [(times < cutoff, periods == period) for period, cutoff in enumerate(cutoffs, 1)]
    if np.mean(periods > 0) >= test_fraction / 4:
        return splits
    # Nearly all groups start together, as in a panel: test the late rows of some groups on the early rows of the rest.
    panel_splits = []
    for cutoff in _find_cutoffs(times, np.array([max(1 - test_fraction, 0.5)])):
        folds = assign_folds(np.zeros(len(times), int), max(split_count, 2), groups)
        panel_splits += [
            ((times < cutoff) & (folds != fold), (times >= cutoff) & (folds == fold)) for fold in set(folds)
        ]
    return [(train, test) for train, test in panel_splits if train.any() and test.any()] or splits


def _find_cutoffs(times: Array, quantiles: Array) -> Array:
    """Return the distinct values of `times`, excluding the minimum, that have about `quantiles` of `times` below."""
    values, counts = np.unique(times, return_counts=True)
    if len(values) < 2:
        return values[:0]
    fractions_below = np.cumsum(counts)[:-1] / len(times)
    return values[1:][np.unique(np.searchsorted((fractions_below[1:] + fractions_below[:-1]) / 2, quantiles))]


def group_duplicates(fingerprints: Array) -> Array:
    """Return, for each row, the index of the first row with equal `fingerprints`. A fingerprint of 0 never matches."""
    group_ids = np.arange(len(fingerprints))
    sorted_values = np.sort(fingerprints)  # Sorting is much faster than `argsort`, and most datasets have no repeats.
    if not ((sorted_values[1:] == sorted_values[:-1]) & (sorted_values[1:] != 0)).any():
        return group_ids
    rows = np.flatnonzero(fingerprints)
    rows = rows[np.argsort(fingerprints[rows])]
    sorted_values = sorted_values[sorted_values != 0]
    run_starts = np.flatnonzero(np.concatenate([[True], sorted_values[1:] != sorted_values[:-1]]))
    group_ids[rows] = np.repeat(np.minimum.reduceat(rows, run_starts), np.diff(run_starts, append=len(rows)))
    return group_ids


def find_connected_components(node_count: int, edges: Array) -> Array:
    """Return the smallest node of each node's component. `edges` has the shape (2, edges)."""
    roots = np.arange(node_count)
    while (edges := edges[:, edges[0] != edges[1]]).size:
        np.minimum.at(roots, edges.max(axis=0), edges.min(axis=0))
        while not np.array_equal(grandparents := roots[roots], roots):
            roots = grandparents
        edges = roots[edges]
    return roots


def select_effective_sample(labels: Array, groups: Array) -> Array:
    """Return a mask of the first m / (1 + (m − 1)ρ) rows of each group of m rows, which is its effective size.

    ρ is the correlation of `labels` within `groups`: 1 if each group has a single label, 0 if they are independent.
    """
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _, cell_sizes = np.unique(group_indices * (labels.max() + 1) + labels, return_counts=True)
    agreement = int(cell_sizes @ (cell_sizes - 1)) / max(int(sizes @ (sizes - 1)), 1)
    chance_agreement = np.square(np.bincount(labels) / len(labels)).sum()
    correlation = np.clip((agreement - chance_agreement) / max(1 - chance_agreement, 1e-9), 0, 1)
    ranks = np.empty(len(groups), int)
    ranks[np.argsort(group_indices, kind="stable")] = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.asarray(ranks < np.rint(sizes / (1 + (sizes - 1) * correlation))[group_indices])


def draw_stratified_sample(labels: Array, size: int) -> Array:
    """Return `size` sorted row indices. Every class is drawn once before any twice, and samples are nested."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    class_sizes = np.bincount(labels)
    rank_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(class_sizes) - class_sizes, class_sizes)
    indices = order[np.argsort(rank_in_class / class_sizes[labels[order]], kind="stable")[:size]]
    return np.sort(indices)
