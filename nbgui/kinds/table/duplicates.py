"""Near-duplicate table rows: rows that agree in nearly all columns, on values too rare to agree by chance."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from nbgui.bayes.bins import MISSING_CODE
from nbgui.bayes.metrics import compute_wilson_interval
from nbgui.bayes.model import Array
from nbgui.bayes.splits import find_connected_components
from nbgui.io.sheet import to_string_array
from nbgui.kinds.table.noisy_duplicates import find_noisy_duplicates
from nbgui.progress import Progress
lazy from nbgui.kinds.text.texts import Texts

MAX_COLUMN_COUNT = 100  # A wider table is compared on evenly spaced columns.
PARTITION_COUNT = 6  # A band consists of half of these partitions of the columns.
MAX_VARYING_FRACTION = 1 / 3  # of the columns, which may differ between the copies of a row, as an export date does
MIN_VARYING_PAIR_FRACTION = 0.4  # of the candidate pairs, in which such a column differs; half if it has two values
# If the columns are independent: the matches on a band expected for one row, and the probability of a confirmation.
MAX_BAND_CHANCE = 0.1
MAX_CONFIRMATION_CHANCE = 0.05
MAX_CONSTANT_COLUMNS_CHANCE = 3  # the matches expected for one row on all columns that do not vary
MIN_CONFIRMED_FRACTION = 0.7  # of a band's candidate pairs, at the lower end of its 95 % interval
# The sample has this factor times √rows rows, so the expected number of its pairs is independent of the row count.
SAMPLE_SIZE_FACTOR = 30
_MISSING_BITS = np.float64(np.pi).view(np.uint64)


def find_near_duplicate_rows(features: Sequence[Array], rows: Array, progress: Progress) -> Array:
    """Return pairs of indices into the sorted `rows`, of shape (2, pairs). A text feature has the dtype object."""
    text_features = [feature for feature in features if feature.dtype == object]
    features = [feature for feature in features if feature.dtype != object]
    features = features[:: len(features) // (MAX_COLUMN_COUNT + 1) + 1]
    all_pairs = [np.zeros((2, 0), np.intp)]
    for feature in text_features:
        pairs = Texts(to_string_array(feature)).find_near_duplicates(rows, progress)
        difference_counts = np.zeros(pairs.shape[1], int)
        for other_feature in features:
            difference_counts += np.not_equal(*_to_bits(other_feature[rows[pairs]]))
        all_pairs.append(pairs[:, difference_counts <= max(1, MAX_VARYING_FRACTION * len(features))])
    if len(features) > 3:
        all_pairs += _BandSearch(features, rows).find_pairs(progress)
    # One row stands for its exact matches, which would otherwise pass for noisy copies in some of the columns.
    first_indices = find_connected_components(len(rows), np.hstack(all_pairs))
    distinct_indices = np.flatnonzero(first_indices == np.arange(len(rows)))
    all_pairs.append(distinct_indices[find_noisy_duplicates(features, rows[distinct_indices], progress)])
    return np.hstack(all_pairs)


def _to_bits(values: Array) -> Array:
    """Return 64-bit integers that are equal where `values` are: π replaces a missing value, and −0 becomes 0."""
    is_missing = np.isnan(values) if values.dtype.kind == "f" else values == MISSING_CODE
    return np.where(is_missing, np.pi, values + 0.0).astype(np.float64, copy=False).view(np.uint64)


class _BandSearch:
    """Rows that agree on a band (a subset of the columns) are candidates, and the other columns confirm them.

    Dependent columns agree more often than their frequencies predict. They also yield many candidates that fail, so a
    band is used only if most of its candidates in a sample are confirmed.
    """

    def __init__(self, features: Sequence[Array], rows: Array) -> None:
        self.features, self.rows = features, rows
        sample_size = min(len(rows), int(SAMPLE_SIZE_FACTOR * math.sqrt(len(rows))))
        self.sample_rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), sample_size, replace=False))]
        self.sample_bits = [_to_bits(feature[self.sample_rows]) for feature in features]
        self.value_counts = [np.unique(bits, return_counts=True) for bits in self.sample_bits]

    def find_pairs(self, progress: Progress) -> list[Array]:
        column_indices = np.arange(len(self.features))
        partition_count = min(PARTITION_COUNT, len(self.features))
        all_pairs, sample_pairs = [], np.zeros((2, 0), np.intp)
        for partitions in combinations(range(partition_count), math.ceil(partition_count / 2)):
            progress("Finding duplicates", 0)
            band = column_indices[np.isin(column_indices % partition_count, partitions)]
            if not (candidates := self._find_matches(self.sample_bits, band, MAX_BAND_CHANCE)).size:
                continue
            is_confirmed, varying_indices = self._confirm_pairs(self.sample_bits, band, candidates)
            if compute_wilson_interval(is_confirmed.mean(), len(is_confirmed))[0] < MIN_CONFIRMED_FRACTION:
                continue
            if np.equal(
                *find_connected_components(len(self.sample_rows), sample_pairs)[candidates[:, is_confirmed]]
            ).all():
                continue  # The earlier bands link the same rows.
            if len(varying_indices):
                # The other columns identify a row, even where half of them do not.
                key = np.setdiff1d(column_indices, varying_indices)
                new_sample_pairs = self._find_matches(self.sample_bits, key, MAX_CONSTANT_COLUMNS_CHANCE)
                all_pairs.append(self._find_matches(self._all_bits, key, MAX_CONSTANT_COLUMNS_CHANCE))
            else:
                new_sample_pairs = candidates[:, is_confirmed]
                candidates = self._find_matches(self._all_bits, band, MAX_BAND_CHANCE)
                all_pairs.append(candidates[:, self._confirm_pairs(self._all_bits, band, candidates)[0]])
            sample_pairs = np.hstack([sample_pairs, new_sample_pairs])
        return all_pairs

    @cached_property
    def _all_bits(self) -> list[Array]:
        return [_to_bits(feature[self.rows]) for feature in self.features]

    def _find_matches(self, columns: Sequence[Array], key_indices: Array, max_chance: float) -> Array:
        """Return pairs of rows that agree in the columns `key_indices`, if under `max_chance` matches are expected."""
        keys = np.zeros(len(columns[0]), np.uint64)
        for index in key_indices:
            keys += columns[index]
            keys ^= keys >> np.uint64(29)
            keys *= np.uint64(0x9E3779B97F4A7C15)
        order = np.argsort(keys)
        positions = np.flatnonzero(np.diff(keys[order]) == 0)
        pairs = np.array([order[positions], order[positions + 1]])
        log_chances = np.full(len(positions), math.log(len(self.rows)))
        for index in key_indices:
            log_chances += self._get_log_frequencies(index, columns[index][pairs[0]])
        return pairs[:, log_chances < math.log(max_chance)]

    def _confirm_pairs(self, columns: Sequence[Array], band: Array, pairs: Array) -> tuple[Array, Array]:
        """Return a mask of the `pairs` that also agree outside `band`, and the columns that vary in nearly all pairs.

        The pairs may differ in the varying columns or, if that confirms more of them, in any one column. A missing
        value is no difference.
        """
        other_indices = np.setdiff1d(np.arange(len(columns)), band)
        differences, log_chances = [], np.zeros(pairs.shape[1])
        for index in other_indices.tolist():
            first, second = columns[index][pairs]
            differences.append((first != second) & (first != _MISSING_BITS) & (second != _MISSING_BITS))
            log_chances += (first == second) * self._get_log_frequencies(index, first)
        is_different, is_significant = np.array(differences), log_chances < math.log(MAX_CONFIRMATION_CHANCE)
        is_varying = is_different.mean(axis=1) >= MIN_VARYING_PAIR_FRACTION
        is_confirmed = is_significant & (is_different.sum(axis=0) <= 1)
        is_copy = is_significant & ~is_different[~is_varying].any(axis=0)
        if 0 < is_varying.sum() <= MAX_VARYING_FRACTION * len(columns) and is_copy.sum() >= is_confirmed.sum():
            return is_copy, other_indices[is_varying]
        return is_confirmed, other_indices[:0]

    def _get_log_frequencies(self, column_index: int, bits: Array) -> Array:
        """Return the log relative frequency of each of `bits` in the sample, where an absent value counts once."""
        values, counts = self.value_counts[column_index]
        indices = np.searchsorted(values, bits).clip(max=len(values) - 1)
        return np.log(np.where(values[indices] == bits, counts[indices], 1) / len(self.sample_rows))
